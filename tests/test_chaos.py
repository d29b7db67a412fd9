"""`PolynomialChaosRegressor`, against classical polynomials and functions that it must recover."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy import special, stats
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.utils.estimator_checks import parametrize_with_checks

from surrogate_lab import PolynomialChaosRegressor as Chaos
from surrogate_lab.chaos.basis import Basis
from surrogate_lab.chaos.expansion import Expansion
from surrogate_lab.core.scaling import Scaler


def design(n, D, seed=0):
    return stats.qmc.LatinHypercube(D, rng=seed).random(n)


def basis_of(X, degree):
    scaler = Scaler.of(X)
    x = torch.from_numpy(scaler.standardise(X))
    return Basis.choices(x, scaler, degree)[0], x


@parametrize_with_checks([Chaos()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_a_uniform_input_gets_legendres_polynomials_and_a_normal_one_hermites():
    u, p = (np.arange(200_000)[:, None] + 0.5) / 200_000, np.arange(4)
    basis, x = basis_of(2 * u - 1, 3)
    assert_allclose(basis(x), special.eval_legendre(p, 2 * u - 1) * (2 * p + 1) ** 0.5, atol=1e-6)
    basis, x = basis_of(z := stats.norm.ppf(u), 3)
    hermite = special.eval_hermitenorm(p, z) / special.factorial(p) ** 0.5
    assert_allclose(basis(x), hermite, rtol=0.01, atol=0.01)


def test_least_squares_and_leave_one_out_match_scikit_learn():
    basis, x = basis_of(design(30, 2), 3)
    y = (x[:, 0] * x[:, 1]).sin()
    fit, Psi = Expansion.of(basis, x, y), basis(x).numpy()
    assert Psi.shape == (30, 10)
    assert_allclose(fit.mean(x)[0], LinearRegression().fit(Psi, y).predict(Psi), atol=1e-10)
    left_out = cross_val_predict(LinearRegression(), Psi, y.numpy(), cv=LeaveOneOut())
    assert_allclose(y - fit.leave_one_out(x, y), left_out, atol=1e-9)


@pytest.mark.parametrize("law", [stats.uniform(-1, 3), stats.norm(5, 2), stats.lognorm(0.7)])
def test_a_sparse_polynomial_is_recovered_from_fewer_runs_than_terms(law):
    def f(X):
        return X[:, 0] ** 3 - 2 * X[:, 3] * X[:, 7] + X[:, 9]

    X, X_new = law.ppf(design(70, 10)), law.ppf(design(200, 10, 1))  # a full cubic has 286 terms
    model = Chaos().fit(X, f(X))
    assert_allclose(model.predict(X_new), f(X_new), atol=1e-6)
    assert model.terms_[np.abs(model.coef_) > 1e-9].sum(1).max() == 3


def test_ishigami_from_sixty_runs_with_a_band_that_holds():
    def f(X):
        return np.sin(X[:, 0]) * (1 + 0.1 * X[:, 2] ** 4) + 7 * np.sin(X[:, 1]) ** 2

    X_new, *designs = (np.pi * (2 * design(n, 3, s) - 1) for s, n in enumerate([500, *5 * [60]]))
    models = [Chaos().fit(X, f(X)) for X in designs]
    assert np.median([rmse(f(X_new), model.predict(X_new)) for model in models]) < 1e-3
    low, high = np.array([model.predict_quantile(X_new, [0.025, 0.975]) for model in models]).T
    assert np.mean((f(X_new) >= low.T) & (f(X_new) <= high.T)) > 0.9


def test_an_input_over_many_decades_enters_by_its_logarithm():
    U, U_new = design(40, 2), design(100, 2, 1).clip(0.03, 0.97)
    X, X_new = (np.c_[1e-14 ** u[:, 0], u[:, 1]] for u in (U, U_new))
    assert_allclose(Chaos().fit(X, U.prod(1)).predict(X_new), U_new.prod(1), atol=1e-8)


def test_the_degree_follows_the_data_and_obeys_its_limit():
    X = design(300, 4)
    noise = np.random.default_rng(0).normal(0, 0.05, 300)
    assert Chaos().fit(X, noise).degree_ == 0
    assert Chaos().fit(X, X[:, 0] * X[:, 1] + noise).degree_ == 2
    assert Chaos(degree=3).fit(X, np.exp(3 * X[:, 0])).degree_ == 3


def test_curves():
    X, t = design(140, 2), np.linspace(0, 2, 50)
    Y = np.exp(-X[:, :1] * t) + X[:, 1:] * t**2
    assert rmse(Y[40:], Chaos().fit(X[:40], Y[:40]).predict(X[40:])) < 1e-3


@pytest.mark.parametrize(
    ("model", "D", "cause"),
    [(Chaos(0), 2, "degree == 0"), (Chaos(21), 2, "degree == 21"), (Chaos(), 201, "201 inputs")],
)
def test_refusals_name_their_cause(model, D, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(np.zeros((9, D)), np.zeros(9))


@pytest.mark.parametrize("n", [1000, 4000])
def test_the_band_holds_when_only_some_folds_are_needed(n):
    rng = np.random.default_rng(n)
    X = rng.uniform(-1, 1, (n + 4000, 3))
    y = rng.normal(np.abs(X[:, 0]) + X[:, 1] * X[:, 2], 0.05)
    low, high = Chaos().fit(X[:n], y[:n]).predict_quantile(X[n:], [0.025, 0.975]).T
    assert np.mean((low <= y[n:]) & (y[n:] <= high)) == pytest.approx(0.95, abs=0.025)
