"""The estimators' contract: one distribution, any units, awkward tables and clear errors."""

import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.integrate import cumulative_trapezoid, trapezoid
from scipy.special import expit
from sklearn.utils.estimator_checks import parametrize_with_checks

from surrogate_lab import DifferentiableForestRegressor as Forest
from surrogate_lab import DifferentiableTreeRegressor as Tree
from surrogate_lab.problems.curves import sample_process

MODELS = {
    "tree": lambda: Tree(depth=3),
    "plain": lambda: Tree(depth=3, smooth=False, leaf_type="constant", epistemic=False),
    "forest": lambda: Forest(7, depth=2),
    "adam": lambda: Forest(2, depth=2, solver="adam", n_epochs=10, sparsity=0.5),
}
POINTS = np.array([[0.1, -0.3, 0.5], [-0.9, 0.8, 0.0], [1.6, 0.2, -1.5]])  # the last is outside


@pytest.fixture(scope="module", params=MODELS)
def pair(request):
    """A model of two outputs."""
    return MODELS[request.param]().fit(*sample_process(400, np.random.default_rng(0)))


@pytest.fixture(scope="module", params=MODELS)
def single(request):
    """A model of one skewed output."""
    X, Y = sample_process(400, np.random.default_rng(1))
    return MODELS[request.param]().fit(X, np.exp(Y[:, 0]))


@pytest.fixture
def table():
    rng = np.random.default_rng(2)
    X = rng.uniform(-1, 1, (600, 3))
    truth = np.sin(2 * X[:, 0]) + X[:, 1] ** 2
    return X[:300], truth[:300] + rng.normal(0, 0.1, 300), X[300:], truth[300:]


def rmse(a, b):
    return np.sqrt(np.mean((a - b) ** 2))


@parametrize_with_checks([Tree(depth=2, n_epochs=2), Forest(2, depth=1, n_epochs=2)])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_path_probabilities_sum_to_one(pair):
    pi = pair.path_probabilities(POINTS)
    np.testing.assert_allclose(pi.sum(-1), 1)
    np.testing.assert_array_equal(pair.apply(POINTS), pi.argmax(-1))


@pytest.mark.parametrize("x", POINTS)
def test_moments_and_quantiles_are_those_of_the_density(single, x):
    (mean,), (std,) = single.predict([x], return_std=True)
    grid = mean + std * np.sinh(np.linspace(-6, 6, 10_001))
    density = np.exp(single.log_prob(np.tile(x, (len(grid), 1)), grid))
    assert trapezoid(density, grid) == pytest.approx(1, abs=1e-5)
    assert trapezoid(grid * density, grid) == pytest.approx(mean, abs=1e-4)
    assert trapezoid((grid - mean) ** 2 * density, grid) == pytest.approx(std**2, rel=1e-3)
    assert single.predict([x])[0] == pytest.approx(mean)
    levels, cdf = [0.025, 0.5, 0.9], cumulative_trapezoid(density, grid, initial=0)
    quantiles = single.predict_quantile([x], levels)[0]
    np.testing.assert_allclose(np.interp(quantiles, grid, cdf), levels, atol=1e-4)


def test_samples_follow_the_distribution(pair):
    draws = pair.sample_y(POINTS, 40_000, random_state=0)
    mean, std = pair.predict(POINTS, return_std=True)
    np.testing.assert_allclose((draws.mean(-1) - mean) / std, 0, atol=0.02)
    scale = std[:, :, None] * std[:, None]
    cov = np.array([np.cov(row) for row in draws])
    np.testing.assert_allclose(cov / scale, pair.predict_full_cov(POINTS) / scale, atol=0.05)
    below = draws < pair.predict_quantile(POINTS, [0.2])
    np.testing.assert_allclose(below.mean(-1), 0.2, atol=0.01)


def test_variance_by_source_adds_up(pair):
    parts = pair.predict_components(POINTS)
    assert list(parts) == ["noise", "routing", "epistemic"]
    assert all((part >= 0).all() for part in parts.values())
    np.testing.assert_allclose(sum(parts.values()), pair.predict(POINTS, return_std=True)[1] ** 2)


def test_conditioning_is_a_slice_of_the_joint_density(pair):
    grid = np.linspace(-6, 9, 6001)
    y = np.column_stack([grid, np.full_like(grid, 1.2)])
    weights = np.exp(pair.log_prob(np.tile(POINTS[0], (len(grid), 1)), y))
    mean = np.average(grid, weights=weights)
    std = np.sqrt(np.average((grid - mean) ** 2, weights=weights))
    found = pair.predict_conditional(POINTS[:1], {1: 1.2}, return_std=True)
    np.testing.assert_allclose(np.ravel(found), [mean, std], rtol=1e-4)


def test_jacobian_matches_finite_differences(pair):
    steps = 1e-6 * np.eye(3)
    slopes = [(pair.predict(POINTS + h) - pair.predict(POINTS - h)) / 2e-6 for h in steps]
    with torch.no_grad():
        jacobian = pair.predict_jacobian(POINTS)
    np.testing.assert_allclose(jacobian, np.stack(slopes, axis=-1), atol=1e-5)


def test_a_pickled_model_predicts_the_same(pair):
    copy = pickle.loads(pickle.dumps(pair))
    np.testing.assert_array_equal(copy.predict(POINTS, True), pair.predict(POINTS, True))


@pytest.mark.parametrize("options", [{}, {"smooth": False}, {"depth": 8}])
def test_params_are_the_model(table, options):
    X, y, X_new, _ = table
    tree = Tree(**options).fit(X, y)
    p, x = tree.params_, (X_new - X.mean(0)) / X.std(0)
    right = expit(p["gamma"][:, None] * (p["W"] @ x.T + p["b"][:, None]))
    reaches = [np.ones(len(x))]
    for node, turn in enumerate(right):
        reaches += [reaches[node] * (1 - turn), reaches[node] * turn]
    pi = np.array(reaches[len(right) :])
    by_hand = (pi * (p["intercept"] + p["slope"][:, 0] @ x.T)).sum(0)
    np.testing.assert_allclose(tree.predict(X_new), y.mean() + y.std() * by_hand)
    np.testing.assert_allclose(tree.path_probabilities(X_new), pi.T, atol=1e-12)


@pytest.mark.parametrize("options", [{}, {"solver": "adam", "n_epochs": 5, "bootstrap": False}])
def test_a_forest_is_the_mean_of_its_distinct_trees(table, options):
    X, y, X_new, _ = table
    forest = Forest(3, depth=2, **options).fit(X, y)
    means = [tree.predict(X_new) for tree in forest.estimators_]
    np.testing.assert_allclose(np.mean(means, axis=0), forest.predict(X_new))
    assert rmse(means[0], means[1]) > 1e-3
    assert forest.estimators_[2].params_["W"].shape == (3, 3)


@pytest.mark.parametrize("model", [Tree, Forest])
def test_units_change_nothing_else(table, model):
    X, y, X_new, truth = table
    unit, shift = np.array([1e-6, 1.0, 1e5]), np.array([0.0, 273.15, 1e7])
    plain, scaled = model(depth=3).fit(X, y), model(depth=3).fit(unit * X + shift, 1000 * y + 1e9)
    mean, std = plain.predict(X_new, return_std=True)
    big_mean, big_std = scaled.predict(unit * X_new + shift, return_std=True)
    np.testing.assert_allclose((big_mean - 1e9) / 1000, mean, atol=1e-3)
    np.testing.assert_allclose(big_std / 1000, std, rtol=2e-3)
    density = scaled.log_prob(unit * X_new + shift, 1000 * truth + 1e9)
    np.testing.assert_allclose(density + np.log(1000), plain.log_prob(X_new, truth), atol=0.01)


def test_a_seed_fixes_the_fit_and_global_state_is_left_alone(table, capsys):
    X, y, X_new, _ = table
    before = torch.get_rng_state(), torch.get_num_threads()
    first, again, other = (Tree(depth=2, random_state=s).fit(X, y) for s in (1, 1, 2))
    np.testing.assert_array_equal(first.predict(X_new), again.predict(X_new))
    assert rmse(first.predict(X_new), other.predict(X_new)) > 0
    assert torch.equal(before[0], torch.get_rng_state()) and before[1] == torch.get_num_threads()
    assert capsys.readouterr().err == ""
    Tree(depth=1, verbose=True).fit(X, y)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("model", [Tree, Forest])
class TestAwkwardTables:
    def test_constant_target(self, table, model):
        X, y, X_new, _ = table
        mean, std = model().fit(X, np.full_like(y, 7.3)).predict(X_new, return_std=True)
        np.testing.assert_allclose(mean, 7.3)
        assert 0 < std.min() <= std.max() < 0.01

    def test_constant_and_copied_columns(self, table, model):
        X, y, X_new, truth = table
        fitted = model().fit(np.c_[X, X[:, 0], np.full(300, 0.1)], y)
        same, moved = (fitted.predict(np.c_[X_new, X_new[:, 0], [c] * 300]) for c in (0.1, 50))
        assert rmse(same, truth) < 0.06
        np.testing.assert_allclose(moved, same)

    def test_repeated_rows(self, table, model):
        X, y, X_new, truth = table
        fitted = model().fit(np.repeat(X[:100], 5, axis=0), np.repeat(y[:100], 5))
        mean, std = fitted.predict(X_new, return_std=True)
        y_new = np.random.default_rng(3).normal(truth, 0.1)
        assert rmse(mean, truth) < 0.15
        assert np.mean(np.abs(y_new - mean) < 2 * std) > 0.85

    def test_three_level_columns_in_a_deep_tree(self, model):
        rng = np.random.default_rng(4)
        X = rng.integers(0, 3, (300, 3)).astype(float)
        truth = (X[:, 0] == 1) + X[:, 1] * X[:, 2]
        mean, std = model(depth=8).fit(X, rng.normal(truth, 0.2)).predict(X, return_std=True)
        assert rmse(mean, truth) < 0.1
        assert 0.15 < np.median(std) < 0.3

    def test_twenty_rows(self, table, model):
        X, y, X_new, truth = table
        mean, std = model().fit(X[:20], y[:20]).predict(X_new, return_std=True)
        assert rmse(mean, truth) < 0.7 * truth.std()
        assert np.mean(np.abs(mean - truth) < 2 * std) > 0.85

    def test_a_wild_value_is_left_out_with_a_warning(self, table, model):
        X, y, X_new, truth = table
        y[17] = 1e6
        with pytest.warns(UserWarning, match=r"\[17\]"):
            mean, std = model().fit(X, y).predict(X_new, return_std=True)
        assert rmse(mean, truth) < 0.06
        assert 0.08 < np.median(std) < 0.14

    def test_a_milder_outlier_stays_local(self, table, model):
        X, y, X_new, truth = table
        y[17] = 20
        mean, std = model().fit(X, y).predict(X_new, return_std=True)
        assert np.median(np.abs(mean - truth)) < 0.06
        assert np.median(std) < 0.4

    def test_whole_numbers_neither_spike_nor_collapse(self, table, model):
        X, y, X_new, truth = table
        fitted = model().fit(X, np.round(y))
        y_new = np.round(np.random.default_rng(5).normal(truth, 0.1))
        assert -fitted.log_prob(X_new, y_new).mean() < 0.6
        total = sum(np.exp(fitted.log_prob(X_new, np.full(300, v))) for v in range(-9, 10))
        assert total.max() < 1.02

    def test_outputs_that_copy_each_other(self, table, model):
        X, y, X_new, truth = table
        fitted = model().fit(X, np.c_[y, 2 * y, np.ones(300)])
        expected = np.c_[truth, 2 * truth, np.ones(300)]
        assert rmse(fitted.predict(X_new), expected) < 0.1
        assert np.isfinite(fitted.log_prob(X_new, expected)).all()


@pytest.mark.parametrize(
    ("model", "shape", "outputs", "cause"),
    [
        (Tree(depth=13), (9, 2), 1, "depth == 13, must be <= 12"),
        (Tree(depth=0), (9, 2), 1, "depth"),
        (Tree(solver="sgd"), (9, 2), 1, "solver must be one of"),
        (Tree(leaf_type="linear"), (9, 2), 1, "leaf_type"),
        (Tree(sparsity=-1), (9, 2), 1, "sparsity"),
        (Tree(sigma_init=np.nan), (9, 2), 1, "sigma_init"),
        (Forest(n_estimators=10**6), (9, 2), 1, "n_estimators"),
        (Tree(), (9, 501), 1, "501 inputs, and the limit is 500"),
        (Tree(), (9, 2), 21, "21 outputs"),
        (Forest(depth=12), (9, 100), 1, "Lower depth"),
    ],
)
def test_fit_names_what_is_out_of_range(model, shape, outputs, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(np.zeros(shape), np.zeros((shape[0], outputs)))


def test_queries_name_what_is_wrong():
    X, Y = sample_process(60, np.random.default_rng(6))
    X, Y = pd.DataFrame(X, columns=["a", "b", "c"]), pd.DataFrame(Y, columns=["u", "v"])
    tree = Tree(depth=1).fit(X, Y)
    by_name = tree.predict_conditional(X, {"v": Y["v"]})
    np.testing.assert_array_equal(by_name, tree.predict_conditional(X, {1: Y["v"]}))
    for cause, query in {
        "same order": lambda: tree.predict(X[["b", "a", "c"]]),
        "NaN": lambda: tree.predict(X * np.nan),
        "reorder": lambda: tree.log_prob(X, Y[["v", "u"]]),
        "2 output": lambda: tree.log_prob(X, Y["u"]),
        "between 0 and 1": lambda: tree.predict_quantile(X, [95]),
        "Unknown output 2": lambda: tree.predict_conditional(X, {2: 0.0}),
        "leave at least one": lambda: tree.predict_conditional(X, {0: 0.0, 1: 0.0}),
        "one for each row": lambda: tree.predict_conditional(X, {0: [1.0, 2.0]}),
    }.items():
        with pytest.raises(ValueError, match=cause):
            query()
