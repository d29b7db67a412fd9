"""The parts of the linear estimators against brute force and SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.gaussian_process.kernels import RBF
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from surrogate_lab.subspaces.bases import GaussianKernel, Polynomial, count_terms
from surrogate_lab.subspaces.link import fit_link
from surrogate_lab.subspaces.sample import Sample
from surrogate_lab.subspaces.spectrum import choose_dimension, subspace_distance


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_polynomial_features_are_orthogonal_under_gaussian_quadrature():
    nodes, weights = np.polynomial.hermite_e.hermegauss(6)
    Z = np.stack(np.meshgrid(nodes, nodes), axis=-1).reshape(-1, 2)
    w = np.outer(weights, weights).ravel() / (2 * np.pi)
    Phi = Polynomial(2, 4).features(Z)
    gram = (Phi.T * w) @ Phi
    assert Phi.shape[1] == count_terms(2, 4) - 1 == 14
    assert_allclose(gram - np.diag(gram.diagonal()), 0, atol=1e-12)
    assert gram.diagonal().min() > 1e-6


def test_gaussian_features_reproduce_the_kernel(rng):
    Z, lengths = rng.normal(size=(15, 2)), np.array([0.7, 2.0])
    Phi = GaussianKernel(Z, lengths).features(Z)
    trend = (Phi @ Phi.T - RBF(lengths)(Z)) / (Z @ Z.T)
    assert_allclose(trend, trend[0, 0], atol=1e-6)


@pytest.mark.parametrize("degree", [1, 3, 5, None])
def test_slopes_match_finite_differences(rng, degree):
    Z = rng.normal(size=(20, 3))
    basis = Polynomial(3, degree) if degree else GaussianKernel(Z[:9], np.array([1.0, 2, 3]))
    coef = rng.normal(size=(basis.features(Z).shape[1], 2))
    changes = [(basis.features(Z + h) - basis.features(Z - h)) @ coef for h in 1e-6 * np.eye(3)]
    assert_allclose(basis.slopes(Z, coef), np.stack(changes, axis=2) / 2e-6, atol=1e-7)


def test_link_and_its_error_match_a_refit_for_every_row(rng):
    X = rng.normal(size=(40, 2))
    y = np.sin(X[:, 0]) + 0.2 * rng.normal(size=40)
    function = fit_link(Sample(X, y[:, None], np.ones(40)), np.eye(2), Polynomial(2, 3))
    Phi, ridge = function.basis.features(X), Ridge(function.penalty)
    assert_allclose(function(X)[:, 0], ridge.fit(Phi, y).predict(Phi), atol=1e-9)
    left_out = cross_val_predict(ridge, Phi, y, cv=LeaveOneOut())
    assert_allclose(function.held_out[:, 0], left_out, atol=1e-9)


def test_a_link_fitted_in_blocks_uses_every_row_with_its_weight(rng):
    X, w = rng.normal(size=(9000, 1)), rng.uniform(0.5, 1.5, 9000)
    y, w = np.tanh(X[:, 0]) + rng.normal(size=9000), w / w.mean()
    function = fit_link(Sample(X, y[:, None], w), np.eye(1), Polynomial(1, 3))
    Phi = function.basis.features(X)
    assert_allclose(function(X)[:, 0], Ridge(function.penalty).fit(Phi, y, w).predict(Phi))


@pytest.mark.parametrize("angle", [1e-10, 0.3, 1.5])
def test_subspace_distance_is_the_sine_of_a_known_angle(rng, angle):
    e = np.linalg.qr(rng.normal(size=(9, 9))).Q
    tilted = np.cos(angle) * e[1] + np.sin(angle) * e[8]
    A, B = rng.normal(size=(2, 2)) @ [e[0], tilted], rng.normal(size=(4, 4)) @ e[:4]
    expected = np.sin(angle)
    assert_allclose([subspace_distance(A, B), subspace_distance(B, A)], expected, atol=1e-13)


@pytest.mark.parametrize(
    ("eigenvalues", "d"),
    [
        ([1, 0], 1),
        ([1, 1, 0, 0], 2),
        ([1, 0.02, 0], 2),
        ([1, 0.1, 0.03, 0.004, 1e-12], 1),  # the widest gap follows a negligible eigenvalue
        ([1, 0.9, 0.8], 3),  # no gap
        ([0, 0], 1),
        ([3], 1),
    ],
)
def test_choose_dimension(eigenvalues, d):
    assert choose_dimension(np.array(eigenvalues, dtype=float)) == d
