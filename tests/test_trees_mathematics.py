"""The pure functions behind the trees, each against an independent computation."""

import numpy as np
import pytest
import torch
from scipy.special import expit
from scipy.stats import multivariate_normal, norm
from sklearn.linear_model import LinearRegression

import surrogate_lab as lab
from surrogate_lab import DifferentiableTreeRegressor
from surrogate_lab.core.mixture import Mixture
from surrogate_lab.trees import em
from surrogate_lab.trees.routing import Trees, design_matrix, log_path_probabilities
from surrogate_lab.trees.rows import Rows


def random_trees(rng, members=2, depth=3, inputs=4, outputs=2):
    L = 2**depth
    root = rng.normal(size=(members, L, outputs, outputs))
    parts = [
        rng.normal(size=(members, L - 1, inputs + 1)),
        np.ones((members, L - 1, 1)),
        rng.normal(size=(members, L, outputs, inputs + 1)),
        root @ root.swapaxes(-1, -2) + 0.3 * np.eye(outputs),
    ]
    return Trees(*map(torch.tensor, parts))


def random_rows(rng, n, members=2, inputs=4, outputs=2):
    design = design_matrix(torch.tensor(rng.normal(size=(n, inputs))))
    weight = torch.tensor(rng.random((members, 1, n)) < 0.8)
    return Rows(design, torch.tensor(rng.normal(size=(outputs, n))), weight, torch.zeros(outputs))


def test_path_probabilities_are_products_of_turns():
    logits = np.random.default_rng(0).normal(scale=3, size=7)
    expected = []
    for leaf in range(8):
        node, probability = 0, 1.0
        for turn in map(int, f"{leaf:03b}"):
            probability *= expit(logits[node] if turn else -logits[node])
            node = 2 * node + 1 + turn
        expected.append(probability)
    found = log_path_probabilities(torch.tensor(logits)[None, :, None]).exp()
    np.testing.assert_allclose(found.ravel(), expected)


def test_density_and_conditional_match_scipy():
    rng = np.random.default_rng(1)
    trees, y = random_trees(rng, members=1, outputs=3), rng.normal(size=3)
    member = trees.forward(design_matrix(torch.tensor(rng.normal(size=(1, 4)))))
    mixture = Mixture(*(part.squeeze(-3) for part in member.parts()))
    leaves = list(zip(mixture.pi[:, 0], mixture.mu[..., 0].T, trees.cov[0], strict=True))

    def density(keep):
        return sum(
            float(pi) * multivariate_normal(mu[keep], cov[keep][:, keep]).pdf(y[keep])
            for pi, mu, cov in leaves
        )

    at = torch.tensor(y)[:, None]
    assert float(mixture.log_prob(at)) == pytest.approx(np.log(density([0, 1, 2])))
    given_last = mixture.marginal([2, 0]).conditional([0], at[2:]).log_prob(at[:1])
    assert float(given_last) == pytest.approx(np.log(density([0, 2]) / density([2])))


def test_quantiles_of_two_far_components():
    weights, means = torch.tensor([[0.3], [0.7]]).double(), torch.tensor([[[-50.0], [50.0]]])
    mixture = Mixture(weights.log(), means.double(), torch.ones(1, 1, 2, 1).double())
    for q, expected in (0.15, -50), (0.65, 50), (1e-6, -50 + norm.ppf(1e-6 / 0.3)):
        assert float(mixture.quantile(torch.tensor([q], dtype=torch.float64))) == pytest.approx(
            expected, abs=1e-5
        )


def test_e_step_gives_the_gradient_of_the_likelihood_over_many_rows():
    rng = np.random.default_rng(3)
    trees, rows = random_trees(rng), random_rows(rng, 9000)
    sums = em.expect(trees, rows)

    trees.splits.requires_grad_()
    trees.leaves.requires_grad_()
    total = (trees.forward(rows.design).log_prob(rows.y[:, None]) * rows.weight[:, 0]).sum(1)
    by_split, by_leaf = torch.autograd.grad(total.sum(), [trees.splits, trees.leaves])
    np.testing.assert_allclose(sums.gradient, by_split, atol=1e-6)
    np.testing.assert_allclose(torch.linalg.solve(trees.cov, sums.cross), by_leaf, atol=1e-6)
    np.testing.assert_allclose(sums.nll, -total.detach() / rows.weight.sum((1, 2)))


def test_em_recovers_two_regimes():
    rng = np.random.default_rng(4)
    X = rng.uniform(-1, 1, (3000, 2))
    right = X[:, 0] > 0.2
    y = np.where(right, 3 + X[:, 1], -X[:, 1]) + rng.normal(0, np.where(right, 0.3, 0.1))
    tree = DifferentiableTreeRegressor(depth=1, smooth=False, n_epochs=20).fit(X, y)
    assert np.mean(tree.apply(X) == right) > 0.99
    sigma = np.sqrt(tree.params_["cov"].ravel()) * y.std()
    np.testing.assert_allclose(sigma, [0.1, 0.3], rtol=0.25)
    for leaf, rows in enumerate([~right, right]):
        slope = tree.params_["slope"][leaf, 0] * y.std() / X.std(0)
        np.testing.assert_allclose(slope, LinearRegression().fit(X[rows], y[rows]).coef_, atol=0.04)


@pytest.mark.parametrize("solver", ["adam", "em"])
def test_without_epistemic_variance_the_band_is_flat_far_away(solver):
    X = np.linspace(-2, 2, 200)[:, None]
    y = np.random.default_rng(0).normal(np.sin(X[:, 0]), 0.1)
    tree = lab.DifferentiableTreeRegressor(2, solver, "constant", epistemic=False, n_epochs=20)
    far, further = tree.fit(X, y).predict([[1e4], [1e6]], return_std=True)[1]
    assert far == pytest.approx(further) and far < 2 * y.std()


def test_the_published_forest_obeys_the_law_of_total_variance():
    X = np.random.default_rng(1).normal(size=(100, 2))
    forest = lab.DifferentiableForestRegressor(4, 2, "adam", "constant", False, n_epochs=10)
    members = forest.fit(X, X[:, 0] * X[:, 1]).estimators_
    means, stds = np.swapaxes([tree.predict(X, return_std=True) for tree in members], 0, 1)
    variance = forest.predict(X, return_std=True)[1] ** 2
    np.testing.assert_allclose(variance, (stds**2).mean(0) + means.var(0))
