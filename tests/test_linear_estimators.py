"""`ActiveSubspace` and `ActiveSubspaceRegressor`, as a user calls them."""

import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.stats import qmc
from sklearn.base import clone
from sklearn.datasets import make_friedman1
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.utils.estimator_checks import parametrize_with_checks

from surrogate_lab import ActiveSubspace, ActiveSubspaceRegressor
from surrogate_lab.problems.distributions import Normal
from surrogate_lab.problems.engineering import borehole, otl_circuit, piston
from surrogate_lab.problems.ridges import radial_ridge, random_directions, ridge
from surrogate_lab.subspaces.spectrum import subspace_distance

both_routes = pytest.mark.parametrize("given", [True, False], ids=["gradients", "values"])
both_links = pytest.mark.parametrize("link", ["polynomial", "gp"])


def gaussian_ridge(D, d, link):
    return ridge(random_directions(d, D, 7), link, Normal())


def cubic(z):
    return z + 0.3 * z**2 + 0.1 * z**3


def fitted(model, problem, n, given, noise=0.0, seed=0):
    rng = np.random.default_rng(seed)
    X = problem.sample(n, rng)
    y = problem(X) + noise * rng.standard_normal(n)
    return model.fit(X, y, problem.gradient(X) if given else None)


def relative_error(model, problem):
    X = problem.sample(1000, 12345)
    return rmse(problem(X), model.predict(X)) / problem(X).std()


def miss(model, problem):
    return subspace_distance(model.components_ / model.scale_, problem.directions)


@parametrize_with_checks(
    [ActiveSubspace(), ActiveSubspaceRegressor(), ActiveSubspaceRegressor(link="gp")]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("make", "first", "scores"),
    [
        (piston, 0.069314, [1.7836e-3, 4.3659e-2, 2.3064e-2, 7.423e-4, 6.43e-5, 1.57e-7, 1.22e-6]),
        (otl_circuit, 4.3339, [2.3779, 1.619, 0.26174, 0.075235, 1.17e-7, 6.58e-5]),
    ],
)
def test_activity_scores_match_quadrature(make, first, scores):
    problem = make().in_coordinates("symmetric")
    X = 2 * qmc.Sobol(problem.n_inputs, rng=1).random(2**14) - 1
    model = ActiveSubspace(standardize=False).fit(X, gradients=problem.gradient(X))
    assert model.eigenvalues_[0] == pytest.approx(first, rel=1e-3)
    assert_allclose(model.activity_scores_, scores, rtol=0.02)


@both_routes
@pytest.mark.parametrize(("d", "limit"), [(1, 2.4), (2, 1.3), (3, 0.45), (4, 0.13)])
def test_borehole_errors(given, d, limit):
    problem, errors = borehole().in_coordinates("standard"), []
    for seed in range(5):
        model = fitted(ActiveSubspaceRegressor(d), problem, 500, given, seed=seed)
        X = problem.sample(1000, 100 + seed)
        errors.append(rmse(problem(X), model.predict(X)))
    assert np.median(errors) <= limit


@both_routes
def test_units_change_nothing(given):
    problem, units = piston(), np.logspace(-4, 4, 7)
    X, X_new = problem.sample(150, 0), problem.sample(20, 1)
    y, G = problem(X), problem.gradient(X)
    for model in (ActiveSubspace(3), ActiveSubspaceRegressor()):
        before = clone(model).fit(X, y, G if given else None)
        model.fit((X + 1) * units, 1000 * y + 7, 1000 * G / units if given else None)
        assert_allclose(model.transform((X_new + 1) * units), before.transform(X_new), atol=1e-6)
        assert_allclose(model.activity_scores_, 1e6 * before.activity_scores_, rtol=1e-5)
    assert_allclose(model.predict((X_new + 1) * units), 1000 * before.predict(X_new) + 7)


def test_radial_ridge_from_values_alone():
    problem = radial_ridge(20)
    model = fitted(ActiveSubspace(standardize=False), problem, 1500, given=False)
    assert model.n_components_ == 2
    assert miss(model, problem) < 0.01
    assert_allclose(model.eigenvalues_[:2], 4 / 25, rtol=0.15)


def test_a_stiff_link_does_not_blur_the_directions():
    problem = radial_ridge(20)
    assert miss(fitted(ActiveSubspaceRegressor(2), problem, 2000, given=False), problem) < 0.05


@pytest.mark.parametrize(
    ("d", "link"),
    [
        (1, torch.square),
        (1, lambda z: z**3 - 3 * z),
        (2, torch.mul),
        (3, lambda a, b, c: a * b * c),
    ],
)
def test_polynomials_without_a_trend_are_recovered_exactly(d, link):
    problem = gaussian_ridge(10, d, link)
    model = fitted(ActiveSubspaceRegressor(), problem, 1000, given=False)
    assert model.n_components_ == d
    assert miss(model, problem) < 1e-4
    assert relative_error(model, problem) < 1e-3


@pytest.mark.parametrize(("n", "D"), [(1000, 100), (30_000, 10)])
def test_noisy_ridge_nears_the_statistical_limit(n, D):
    problem = gaussian_ridge(D, 1, cubic)
    model = fitted(ActiveSubspaceRegressor(), problem, n, given=False, noise=0.3)
    limit = 0.3 * np.sqrt(D / n) / np.sqrt(2.23)  # the mean squared slope of the cubic
    assert model.n_components_ == 1
    assert miss(model, problem) < 1.7 * limit


def test_few_inputs_among_many_are_singled_out():
    X, y = make_friedman1(600, 60, noise=0.5, random_state=0)
    scores = ActiveSubspaceRegressor().fit(X, y).activity_scores_
    assert scores[5:].sum() < 0.05 * scores[:5].min()


@both_routes
def test_gp_link_follows_what_a_cubic_cannot(given):
    problem = gaussian_ridge(8, 1, lambda z: torch.tanh(3 * z))
    stiff, flexible = (
        relative_error(fitted(ActiveSubspaceRegressor(link=link), problem, 400, given), problem)
        for link in ("polynomial", "gp")
    )
    assert flexible < 0.02 < 0.2 < stiff


@both_routes
@both_links
@pytest.mark.parametrize(("n", "D"), [(3, 6), (12, 6), (50, 100)])
def test_too_few_rows_are_not_wild(given, link, n, D):
    problem = gaussian_ridge(D, 1, cubic)
    model = fitted(ActiveSubspaceRegressor(4, link, degree=5), problem, n, given, noise=0.1)
    assert relative_error(model, problem) < 1.5


@both_links
def test_pure_noise_gives_a_nearly_flat_fit(link):
    rng, spreads = np.random.default_rng(0), []
    for _ in range(5):
        model = ActiveSubspaceRegressor(link=link)
        model.fit(rng.normal(size=(400, 40)), rng.normal(size=400))
        spreads.append(model.predict(rng.normal(size=(500, 40))).std())
    assert np.mean(spreads) < 0.15  # least squares would give √(40 / 400) = 0.32


def test_a_cubic_link_grows_linearly_far_from_the_data():
    X = np.linspace(-1, 1, 50)[:, None]
    far = ActiveSubspaceRegressor().fit(X, X[:, 0] ** 3).predict([[1.2], [10], [20], [30]])
    assert far[0] == pytest.approx(1.2**3, rel=1e-4)
    assert far[3] - far[2] == pytest.approx(far[2] - far[1])


def test_more_inputs_than_gradients():
    problem = gaussian_ridge(300, 2, lambda a, b: a * b + a)
    model = fitted(ActiveSubspace(), problem, 20, given=True)
    assert model.n_components_ == 2
    assert miss(model, problem) < 1e-10
    assert_allclose(model.eigenvectors_ @ model.eigenvectors_.T, np.eye(300), atol=1e-12)


def test_running_out_of_rows_is_not_taken_for_a_gap():
    rng = np.random.default_rng(0)
    G = rng.normal(size=(6, 50)) * np.r_[20, np.ones(49)]
    assert ActiveSubspace(standardize=False).fit(G, gradients=G).n_components_ == 1


@both_routes
def test_a_constant_column_and_repeated_rows_change_nothing(given):
    problem = otl_circuit()
    X, X_new = problem.sample(80, 0), problem.sample(20, 1)
    y, G = problem(X), problem.gradient(X)

    def padded(A, copies=3):
        return np.tile(np.column_stack([A, np.full(len(A), 0.1)]), (copies, 1))

    plain = ActiveSubspaceRegressor().fit(X, y, G if given else None)
    model = ActiveSubspaceRegressor().fit(padded(X), np.tile(y, 3), padded(G) if given else None)
    assert_allclose(model.predict(padded(X_new, 1)), plain.predict(X_new))
    assert_allclose(model.activity_scores_, [*plain.activity_scores_, 0], atol=1e-9)


@both_links
def test_one_hot_columns_and_a_constant_target(link):
    rng = np.random.default_rng(0)
    X, effects = np.eye(12)[rng.integers(12, size=300)], rng.normal(size=12)
    model = ActiveSubspaceRegressor(link=link)
    assert_allclose(model.fit(X, X @ effects).predict(np.eye(12)), effects, atol=1e-6)
    assert_array_equal(model.fit(X, np.full(300, 0.1)).predict(X), 0.1)


def test_each_level_of_a_category_counts_as_an_input():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"load": rng.normal(size=90), "metal": rng.choice(list("abcd"), 90)})
    y = X["load"] + X["metal"].map({"a": 0, "b": 1, "c": 3, "d": -2})
    assert_allclose(ActiveSubspaceRegressor(3).fit(X, y).predict(X), y, atol=1e-3)


@both_routes
def test_several_outputs_count_equally_whatever_their_units(given):
    W = random_directions(2, 8, 0)
    problems = [ridge(W[0], cubic), ridge(W[1], lambda z: 1e6 * z**2)]
    X = problems[0].sample(300, 0)
    Y = np.column_stack([problem(X) for problem in problems])
    G = np.stack([problem.gradient(X) for problem in problems], axis=1) if given else None
    for model in (ActiveSubspace(), ActiveSubspaceRegressor()):
        model.fit(X, Y, G)
        assert model.n_components_ == 2
        assert subspace_distance(model.components_ / model.scale_, W) < 1e-4
    assert_allclose(model.predict(X) / Y.std(axis=0), Y / Y.std(axis=0), atol=1e-3)


def test_unstandardised_outputs_add_up():
    G = np.random.default_rng(0).normal(size=(30, 2, 4)) * [[1], [5]]
    model = ActiveSubspace(standardize=False).fit(G[:, 0], gradients=G)
    C = (G[:, 0].T @ G[:, 0] + G[:, 1].T @ G[:, 1]) / 30
    assert_allclose(model.eigenvalues_, np.linalg.eigvalsh(C)[::-1])


@pytest.mark.parametrize("standardize", [True, False])
def test_inverse_transform_gives_valid_inputs(standardize):
    problem = piston() if standardize else piston().in_coordinates("cdf")
    X = problem.sample(300, 0)
    model = ActiveSubspace(2, standardize).fit(X, gradients=problem.gradient(X))
    Z = model.transform(X)
    assert_allclose(model.transform(model.inverse_transform(Z)), Z, atol=1e-7)
    far = model.inverse_transform(50 * Z)
    assert_array_equal(far, far.clip(X.min(axis=0), X.max(axis=0)))
    # No training row meets such a z more closely.
    misses = cdist(50 * Z[:20], np.vstack([Z, model.transform(far[:20])]))
    assert (misses[:, 300:].diagonal() <= misses.min(axis=1) + 1e-6).all()


@pytest.mark.parametrize(("given", "n"), [(True, 100), (True, 2000), (False, 300)])
def test_bootstrap_spread_matches_that_of_fresh_samples(given, n):
    problem = gaussian_ridge(6, 2, lambda a, b: 2 * a + 0.3 * b**2)
    model = ActiveSubspaceRegressor(2)
    fresh = [fitted(clone(model), problem, n, given, 0.3, seed) for seed in range(30)]
    replicates = fresh[0].bootstrap(200)
    spread = np.std([other.eigenvalues_[1] for other in fresh])
    assert 0.5 < replicates.eigenvalues[:, 1].std() / spread < 2
    if given:
        assert replicates.distances[:, 1].max() < 1e-6
    else:  # the error of the fit, which resampling its own gradients would hide
        error = np.median([miss(other, problem) for other in fresh])
        assert 0.5 < np.median(replicates.distances[:, 1]) / error < 2


def test_a_pickled_model_answers_the_same_and_global_state_is_untouched():
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    model = fitted(ActiveSubspaceRegressor(link="gp"), otl_circuit(), 60, given=False)
    copy, X = pickle.loads(pickle.dumps(model)), otl_circuit().sample(9, 1)
    assert_array_equal(copy.predict(X), model.predict(X))
    assert_array_equal(copy.bootstrap(5).distances, model.bootstrap(5).distances)
    assert_array_equal(np.random.get_state()[1], state)  # noqa: NPY002


TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3)), columns=list("abc"))
WIDE = np.broadcast_to(0.0, (10**7, 2001))  # 160 GB, were it ever copied


@pytest.mark.parametrize(
    ("model", "arguments", "message"),
    [
        (ActiveSubspace(), (TABLE,), "gradients="),
        (ActiveSubspace(4), (TABLE, TABLE.a), "n_components must be an integer from 1 to 3"),
        (ActiveSubspace(1.5), (TABLE, TABLE.a), "n_components must be an integer"),
        (ActiveSubspace(standardize="no"), (TABLE, TABLE.a), "True or False"),
        (ActiveSubspace(), (TABLE, None, TABLE.T), r"shape \(20, 3\)"),
        (ActiveSubspace(), (TABLE, TABLE[["a", "b"]], TABLE), r"shape \(20, 2, 3\)"),
        (ActiveSubspace(), (TABLE, None, TABLE[list("bac")]), "another order"),
        (ActiveSubspace(), (TABLE, None, TABLE * np.nan), "gradients contains NaN"),
        (ActiveSubspace(), (TABLE * 0, TABLE.a), "Every row"),
        (ActiveSubspace(), (WIDE, WIDE[:, 0]), "limit is 2,000"),
        (ActiveSubspaceRegressor(link="tree"), (TABLE, TABLE.a), "link must be one of"),
        (ActiveSubspaceRegressor(degree=0), (TABLE, TABLE.a), "degree must be"),
        (ActiveSubspaceRegressor(10, degree=10), (WIDE[:, :50], WIDE[:, 0]), "184,756 terms"),
        (ActiveSubspaceRegressor(21, "gp"), (WIDE[:, :50], WIDE[:, 0]), 'link="gp"'),
        (ActiveSubspaceRegressor(9), (WIDE[:, :500], WIDE[:, 0]), "pass gradients"),
    ],
)
def test_bad_input_names_its_cause(model, arguments, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*arguments)


@pytest.mark.parametrize(("D", "used", "d"), [(4, 4, 4), (4, 4, None), (5, 3, 3)])
def test_directions_that_pay_only_together_are_found_on_a_factorial_design(D, used, d):
    X = np.stack(np.meshgrid(*D * [[10.0, 20.0, 30.0]]), axis=-1).reshape(-1, D)
    y = ((X[:, :used] - 20) ** 2).sum(axis=1)
    assert ActiveSubspaceRegressor(d, degree=2).fit(X, y).score(X, y) > 0.9999


@pytest.mark.filterwarnings("ignore:The function fitted")
@pytest.mark.parametrize(("n", "D", "power"), [(400, 16, 2), (3000, 14, 2), (300, 25, 1)])
def test_a_function_without_a_subspace_shows_no_gap(n, D, power):
    X = np.random.default_rng(1).normal(size=(n, D))
    model = ActiveSubspace().fit(X, (np.abs(X) ** power).sum(axis=1))
    assert model.n_components_ == D
    low, high = model.bootstrap().eigenvalue_ranges.T
    assert (low < high).all()


def test_a_useless_fit_says_so_and_a_noisy_ridge_keeps_its_gap():
    rng = np.random.default_rng(2)
    X, noise = rng.normal(size=(600, 8)), rng.normal(size=600)
    with pytest.warns(UserWarning, match="held-out R²"):
        model = ActiveSubspace().fit(X, noise)
    assert model.n_components_ == 8 and model.held_out_score_ < 0.05
    model.fit(X, X[:, 0] + noise)
    assert model.n_components_ == 1 and model.held_out_score_ == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("make", [borehole, piston, otl_circuit])
@pytest.mark.parametrize("fault", ["scaled X", "scaled y", "sign", "shuffled"])
def test_gradients_that_disagree_with_the_data_are_refused(make, fault):
    X = make().sample(150, 0)
    y, G = make()(X), make().gradient(X)
    X, y, G = {
        "scaled X": ((X - X.mean(0)) / X.std(0), y, G),
        "scaled y": (X, 10 * y, G),
        "sign": (X, y, -G),
        "shuffled": (X, y, G[:, ::-1]),
    }[fault]
    with pytest.raises(ValueError, match="do not match.*scaler"):
        ActiveSubspaceRegressor().fit(X, y, gradients=G)


@pytest.mark.parametrize("link", [torch.exp, torch.abs, cubic, lambda z: torch.sin(9 * z)])
@pytest.mark.parametrize(("n", "D", "noise"), [(12, 2, 0), (40, 20, 0), (300, 3, 0), (200, 5, 3)])
def test_true_gradients_are_accepted_however_rough_or_noisy_the_data(link, n, D, noise):
    problem = gaussian_ridge(D, 1, link)
    for seed in range(10):
        assert miss(fitted(ActiveSubspace(1), problem, n, True, noise, seed), problem) < 1e-6
