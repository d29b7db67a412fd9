"""The deep active subspace as a user meets it."""

import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import spearmanr
from sklearn.datasets import load_diabetes
from sklearn.linear_model import RidgeCV
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.utils.estimator_checks import parametrize_with_checks

from surrogate_lab import DeepActiveSubspaceRegressor as Deep
from surrogate_lab.problems.engineering import borehole
from surrogate_lab.problems.ridges import radial_ridge


def draw(problem, n, seed):
    rng = np.random.default_rng(seed)
    X, X_test = problem.sample(n, rng), problem.sample(1000, rng)
    return X, problem(X), X_test, problem(X_test)


@pytest.fixture(scope="module")
def physical():
    """The borehole in its own units, which differ by a factor of a million."""
    X, y, X_test, y_test = draw(borehole(), 200, 0)
    return Deep(2).fit(X, y), X, y, X_test


@parametrize_with_checks([Deep(max_iter=6, n_starts=1), Deep(solver="adam", n_epochs=100)])
def test_follows_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("d", "limit"), [(1, 0.25), (2, 0.06)])
def test_borehole_error_over_seeds(d, limit):
    errors = []
    for seed in range(5):
        X, y, X_test, y_test = draw(borehole().in_coordinates("standard"), 500, seed)
        errors.append(rmse(y_test, Deep(d, random_state=seed).fit(X, y).predict(X_test)))
    assert np.median(errors) <= limit
    assert max(errors) <= 2 * limit


@pytest.mark.parametrize("seed", range(3))
def test_one_coordinate_finds_the_radius(seed):
    problem = radial_ridge(20, seed)
    X, y, X_test, y_test = draw(problem, 4000, seed)
    model = Deep(random_state=seed).fit(X, y)
    assert rmse(y_test, model.predict(X_test)) ** 2 <= 1e-6
    radius = np.linalg.norm(X_test @ problem.directions.T, axis=1)
    inner = radius < 2
    assert spearmanr(model.transform(X_test)[inner, 0], radius[inner]).statistic < -0.999


def test_oscillation_is_not_mistaken_for_noise():
    X = np.random.default_rng(5).uniform(-np.pi, np.pi, (1000, 3))
    y = np.sin(X[:, 0]) * (1 + 0.1 * X[:, 2] ** 4) + 7 * np.sin(X[:, 1]) ** 2  # Ishigami
    assert Deep().fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.995


@pytest.mark.parametrize("copies", [1, 3])
def test_noisy_ridge_in_100_inputs_is_not_overfitted(copies):
    rng = np.random.default_rng(1)
    X, w = rng.normal(size=(1800, 100)), rng.normal(size=100) / 10
    truth = np.tanh(2 * X @ w)
    y = truth[:800] + 0.2 * rng.normal(size=800)
    model = Deep().fit(np.tile(X[:800], (copies, 1)), np.tile(y, copies))
    assert rmse(truth[800:], model.predict(X[800:])) < 0.12
    assert 0.17 < model.validation_rmse_ < 0.3  # copies of training rows must not flatter it


@pytest.mark.parametrize("shape", [(200, 5), (80, 120)])
def test_pure_noise_gives_a_nearly_flat_fit(shape):
    spreads = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        model = Deep().fit(rng.normal(size=shape), rng.normal(size=shape[0]))
        spreads.append(model.predict(rng.normal(size=(500, shape[1]))).std())
    assert max(spreads) < 0.3  # the truth is flat, and y has a standard deviation of 1


def test_a_signal_in_fewer_rows_than_inputs_survives_cross_validation():
    scores = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(1080, 120))
        y = X[:, 1] + 0.6 * rng.normal(size=1080)  # the true function has an R² of 0.74
        scores.append(Deep().fit(X[:80], y[:80]).score(X[80:], y[80:]))
    assert np.mean(scores) > 0.4


def test_a_weak_signal_in_few_rows_is_kept():
    for seed in range(30, 42):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(1080, 3))
        y = X[:, 1] + rng.normal(size=1080)
        assert Deep(random_state=seed).fit(X[:80], y[:80]).score(X[80:], y[80:]) > 0.2


def test_keeps_up_with_ridge_regression_on_a_nearly_linear_table():
    X, y = load_diabetes(return_X_y=True)
    deep, ridge = (
        rmse(y[350:], m.fit(X[:350], y[:350]).predict(X[350:])) for m in (Deep(), RidgeCV())
    )
    assert deep < 1.1 * ridge


def test_long_table_uses_every_row():
    rng = np.random.default_rng(3)
    X = rng.normal(size=(12_000, 3))
    truth = np.tanh(X[:, 0] - X[:, 1])
    model = Deep().fit(X, truth + 0.3 * rng.normal(size=len(X)))
    assert rmse(truth, model.predict(X)) < 0.02
    assert model.predict_jacobian(X).shape == X.shape


@pytest.mark.parametrize("solver", ["lm", "adam"])
def test_jacobian_matches_finite_differences(physical, solver):
    _, X, y, X_test = physical
    model, points = Deep(2, solver, n_epochs=50, max_iter=6).fit(X, y), X_test[:20]
    steps = 1e-4 * X.std(axis=0)
    rises = [model.predict(points + h) - model.predict(points - h) for h in np.diag(steps)]
    assert np.allclose(2 * steps * model.predict_jacobian(points), np.transpose(rises), atol=1e-8)


def test_units_change_nothing_else(physical):
    model, X, y, X_test = physical
    scale = np.geomspace(1e-4, 1e4, 8)
    other = Deep(2).fit(X * scale, 1000 * y + 1e6)
    assert np.allclose(
        (other.predict(X_test * scale) - 1e6) / 1000, model.predict(X_test), atol=0.01
    )
    assert np.allclose(other.transform(X_test * scale), model.transform(X_test), atol=0.01)


def test_coordinates_are_standardised_and_rise_with_y(physical):
    model, X, y, _ = physical
    z = model.transform(X)
    assert np.allclose(z.mean(axis=0), 0) and np.allclose(z.std(axis=0), 1)
    assert (y @ z > 0).all()


def test_pickle_and_refit_give_the_same_predictions(physical):
    model, X, y, X_test = physical
    for other in (pickle.loads(pickle.dumps(model)), Deep(2).fit(X, y)):
        assert np.array_equal(other.predict(X_test), model.predict(X_test))


@pytest.mark.parametrize("solver", ["lm", "adam"])
def test_global_state_is_left_alone(physical, solver):
    _, X, y, _ = physical
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    with torch.no_grad():
        Deep(1, solver, n_epochs=3, max_iter=3, random_state=None).fit(X, y)
    assert torch.equal(torch.get_rng_state(), state) and torch.get_num_threads() == threads


@pytest.mark.parametrize("D", [3, 15])
def test_constant_column_and_constant_target(D):
    X = np.random.default_rng(4).normal(size=(100, D))
    X[:, 0] = 0.1
    model = Deep().fit(X, X[:, 1] ** 2)
    assert model.score(X, X[:, 1] ** 2) > 0.99
    assert not model.predict_jacobian(X)[:, 0].any()
    assert np.allclose(Deep().fit(X, np.full(100, 7.3)).predict(X + 1), 7.3)
    assert np.allclose(Deep().fit(np.ones((9, D)), np.arange(9)).predict(X), 4, atol=0.01)


def test_reordered_columns_are_refused(physical):
    _, X, y, _ = physical
    frame = pd.DataFrame(X, columns=borehole().names)
    model = Deep(max_iter=3).fit(frame, y)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame.iloc[:, ::-1])


@pytest.mark.parametrize(
    ("options", "shape", "message"),
    [
        ({"solver": "sgd"}, (20, 3), "'lm' or 'adam'"),
        ({"n_components": 0}, (20, 3), "n_components"),
        ({"n_components": 4}, (20, 3), "at most 3"),
        ({"width": 65}, (20, 3), "width.*64"),
        ({"n_starts": 17}, (20, 3), "n_starts.*16"),
        ({"width": 64, "n_starts": 16, "n_components": 16}, (2000, 20), "Lower width"),
        ({"l2": -1}, (20, 3), "l2"),
        ({"l1": np.nan}, (20, 3), "l1"),
        ({}, (4, 3), "minimum of 5"),
        ({}, (20, 1001), "limit is 1,000"),
        ({}, (10**7, 500), "sample of the rows"),
    ],
)
def test_refusals_name_their_cause(options, shape, message):
    with pytest.raises(ValueError, match=message):
        Deep(**options).fit(np.broadcast_to(1.0, shape), np.broadcast_to(1.0, shape[0]))
