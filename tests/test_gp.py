"""`ActiveGPRegressor`, against a textbook computation, known functions and awkward tables."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal, qmc
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern, WhiteKernel
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.utils.estimator_checks import parametrize_with_checks

from surrogate_lab import ActiveGPRegressor as GP
from surrogate_lab import PolynomialChaosRegressor
from surrogate_lab.core.warps import Warp
from surrogate_lab.gp.kernels import matern, rbf
from surrogate_lab.gp.likelihood import climb, derivatives
from surrogate_lab.gp.posterior import Parameters, Posterior
from surrogate_lab.gp.rows import Rows
from surrogate_lab.gp.search import plain_start
from surrogate_lab.problems.engineering import borehole


def cube(n, D, seed=0):
    return np.random.default_rng(seed).uniform(0, 1, (n, D))


def covered(model, X, y):
    bounds = model.predict_quantile(X, [0.025, 0.975])
    return np.mean((bounds[..., 0] <= y) & (y <= bounds[..., 1]))


@parametrize_with_checks([GP()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("f", [lambda x: np.sin(5 * x), lambda x: np.abs(x - 0.5) ** 1.5])
def test_the_plain_model_is_the_textbook_process_at_the_top_of_its_likelihood(f):
    X, X_new = cube(80, 2), cube(50, 2, 1)
    y = np.random.default_rng(0).normal(f(X[:, 0]) + f(X[:, 1]) / 2, 0.003)
    model = GP(n_components=0, warp=False).fit(X, y)
    p, x, x_new = model.params_, (X - X.mean(0)) / X.std(0), (X_new - X.mean(0)) / X.std(0)
    lengths, target = p["length_scales"], (y - y.mean()) / y.std() - p["mean"]
    shape = RBF(lengths) if p["kernel"] == "rbf" else Matern(lengths, nu=2.5)
    kernel = ConstantKernel(p["amplitude"]) * shape + WhiteKernel(p["noise"], (1e-12, 1))
    textbook = GaussianProcessRegressor(kernel, alpha=0, optimizer=None).fit(x, target)
    mean, std = textbook.predict(x_new, return_std=True)
    expected = y.mean() + y.std() * (mean + p["mean"]), y.std() * std
    assert_allclose(model.predict(X_new, return_std=True), expected, rtol=1e-5)
    tuned = GaussianProcessRegressor(kernel, alpha=0).fit(x, target)
    assert tuned.log_marginal_likelihood() - textbook.log_marginal_likelihood() < 0.5


@pytest.mark.parametrize("kernel", [rbf, matern])
def test_the_gradient_of_the_likelihood_matches_finite_differences(kernel):
    rng = np.random.default_rng(1)
    x, y = torch.tensor(rng.normal(size=(25, 3))), torch.tensor(rng.normal(size=25))
    warps = Warp.of(x, [-9, 0, -4]), Warp.of(y[:, None], [0])
    fields = [torch.tensor(rng.normal(0, 0.2, shape)) for shape in (2, 1, 3, 3, (2, 3))]
    p = Parameters(kernel, *warps, *fields, spread=lambda x: x[:, 0].exp())
    rows = Rows(x, y, torch.arange(25) % 6)
    costs = [
        (Posterior.of(p.moved(h), rows).cost - Posterior.of(p.moved(-h), rows).cost) / 2e-5
        for h in 1e-5 * torch.eye(len(p.theta)).double()
    ]
    assert_allclose(derivatives(Posterior.of(p, rows), rows)[0], costs, atol=1e-5)


def test_the_borehole_from_a_hundred_runs():
    f, errors, coverage = borehole(), [], []
    for seed in range(10, 15):
        X, X_new = f.sample(100, seed), f.sample(1000, 99)
        model = GP().fit(X, f(X))
        errors.append(rmse(f(X_new), model.predict(X_new)))
        coverage.append(covered(model, X_new, f(X_new)))
    assert np.median(errors) < 0.02
    assert np.mean(coverage) > 0.9


@pytest.mark.parametrize("spread", [2, 4, 20])
def test_a_power_law_is_found_to_be_linear_in_logarithms(spread):
    X = 1 + spread * cube(50, 3)
    p = GP().fit(X, X[:, 0] ** 1.5 * X[:, 1] ** -0.7 * X[:, 2] ** 2).params_
    assert_allclose([p["output_power"], *p["input_powers"]], 0, atol=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_a_warp_reaches_beyond_the_runs_only_as_far_as_it_is_sure(seed):
    def peak(X):
        return np.exp(-300 * ((X - [0.3, 0.6]) ** 2).sum(1)) + 0.05 * X[:, 0]

    X, X_new = cube(60, 2, seed), cube(2000, 2, 9)
    growth = GP().fit(X, np.exp(8 * X.prod(1))).predict([[1, 1]])
    assert growth == pytest.approx(np.exp(8), rel=0.01)
    assert GP().fit(X, peak(X)).predict(X_new).max() < 2


def test_one_direction_in_thirty_inputs():
    rng = np.random.default_rng(2)
    X, w = rng.normal(size=(1100, 30)), rng.normal(size=30) / 30**0.5
    model = GP().fit(X[:100], np.tanh(X[:100] @ w))
    assert model.score(X[100:], np.tanh(X[100:] @ w)) > 0.999
    assert abs(np.corrcoef(model.transform(X)[:, 0], X @ w)[0, 1]) > 0.999


def test_too_few_runs_in_many_inputs_give_a_wide_band():
    X = np.random.default_rng(3).normal(size=(1060, 30))
    y = np.sin(X).sum(1) + X[:, 0] * X[:, 1]
    assert covered(GP().fit(X[:60], y[:60]), X[60:], y[60:]) > 0.85


@pytest.mark.parametrize(("noise", "least", "most"), [(0, 0, 0.003), (0.1, 0.08, 0.13)])
def test_it_tells_an_exact_simulator_from_a_noisy_one(noise, least, most):
    X = cube(150, 2)
    y = np.random.default_rng(4).normal(np.sin(3 * X[:, 0]) * X[:, 1], noise)
    assert least < np.median(GP().fit(X, y).predict(cube(200, 2, 1), return_std=True)[1]) < most


def test_noise_that_grows_with_the_output_is_skewed_and_keeps_its_mean():
    X, rng = cube(2300, 2), np.random.default_rng(5)
    y = rng.lognormal(2 * X[:, 0], 0.6)
    model = GP().fit(X[:300], y[:300])
    assert model.predict(X[:300]).mean() == pytest.approx(y[:300].mean(), rel=0.02)
    assert covered(model, X[300:], y[300:]) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize("noise", [0, 0.05])
def test_curves_with_bands_that_include_what_the_components_leave_out(noise):
    X, t, rng = cube(260, 3), np.linspace(0, 4, 400), np.random.default_rng(6)
    truth = (1 + X[:, :1]) * np.exp(-X[:, 1:2] * t) * np.cos((2 + X[:, 2:]) * t + 0.3)
    Y = rng.normal(truth, noise)
    model = GP().fit(X[:60], Y[:60])
    assert rmse(truth[60:], model.predict(X[60:])) < 0.02 + noise / 5
    among = (X.clip(*model.bounds_) == X).all(1) & (np.arange(260) >= 60)
    assert rmse(truth[among], model.predict(X[among])) < 0.01 + noise / 2.5
    assert 0.9 < covered(model, X[60:], Y[60:]) < 0.995
    assert model.predict_jacobian(X[:2]).shape == (2, 400, 3)
    assert model.inverse_design({50: truth[70, 50], 200: truth[70, 200]}).reached
    if noise:
        mean, cov = model.predict(X[:1])[0], model.predict_full_cov(X[:1])[0]
        assert_allclose(model.log_prob(X[:1], Y[:1]), multivariate_normal(mean, cov).logpdf(Y[0]))
        given = mean[1:] + cov[1:, 0] / cov[0, 0] * (3 - mean[0])
        assert_allclose(model.predict_conditional(X[:1], {0: 3.0})[0], given)
        draws = model.sample_y(X[:1], 5000, random_state=0)[0]
        assert_allclose(draws.std(1), cov.diagonal() ** 0.5, rtol=0.06)


GRID = np.stack(np.meshgrid(*3 * [[0.0, 0.5, 1.0]]), axis=-1).reshape(-1, 3)


@pytest.mark.parametrize(
    ("X", "limit"),
    [
        (np.vstack([cube(30, 3), cube(30, 3), cube(30, 3) + 1e-9]), 0.01),
        (np.c_[cube(30, 2), np.full(30, 0.5)], 0.01),
        (GRID, 0.15),
        (GRID.repeat(2, axis=0), 0.15),
        (cube(3, 3), 1.5),
    ],
    ids=["duplicates", "constant column", "grid", "repeated grid", "three rows"],
)
def test_awkward_designs(X, limit):
    def f(X):
        return np.exp(X[:, 0]) + X[:, 1]

    model, X_new = GP().fit(X, f(X)), cube(200, 3, 1)
    assert rmse(f(X_new), model.predict(X_new)) < limit
    mean, std = model.predict([[-1e9, 1e9, 0], [-3, 0, 0], [0.5, 0.5, 0.5]], return_std=True)
    assert np.isfinite([mean, std]).all() and std[0] > std[2] > 0


def test_a_constant_target():
    mean, std = GP().fit(cube(20, 2), np.full(20, 4.2)).predict(cube(5, 2, 1), return_std=True)
    assert (mean == 4.2).all() and (std < 1e-6).all()


@pytest.mark.parametrize(
    ("model", "shape", "outputs", "cause"),
    [
        (GP(), (5001, 2), 1, "limit is 5,000. Use DifferentiableForestRegressor"),
        (GP(), (9, 201), 1, "201 inputs"),
        (GP(), (9, 2), 1001, "1,001 outputs"),
        (GP(3), (9, 2), 1, "at most 2"),
        (GP(warp="yes"), (9, 2), 1, "True or False"),
    ],
)
def test_refusals_name_their_cause(model, shape, outputs, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(np.zeros(shape), np.zeros((shape[0], outputs)))


@pytest.mark.parametrize("n", [8, 60])
def test_an_event_that_one_run_has_seen(n):
    X = cube(n, 2)
    y = np.maximum(X.sum(1) - np.sort(X.sum(1))[-2], 0)
    model = GP().fit(X, y)
    assert (np.median(model.predict(cube(100, 2, 1), return_std=True), axis=1) < y.max()).all()
    assert np.isfinite(model.log_prob(X, y)).all()


def test_a_power_law_holds_well_below_the_least_run():
    X = 1 + cube(30, 2)
    assert GP().fit(X, X[:, 0] ** 2 / X[:, 1]).predict([[0.4, 1]]) == pytest.approx(0.16, rel=0.05)


def test_a_weak_input_is_not_lost_on_the_way_to_the_logarithms():
    def wing(U):
        low = np.array([150, 220, 6, -10, 16, 0.5, 0.08, 2.5, 1700, 0.025])
        high = np.array([200, 300, 10, 10, 45, 1, 0.18, 6, 2500, 0.08])
        X = low + (high - low) * U
        powers = [0.758, 0.0035, 0.6, 0, 0.006, 0.04, -0.3, 0.49, 0.49, 0]
        sweep = np.cos(np.radians(X[:, 3])) ** -0.9
        return X, 0.009 * np.prod(X**powers, axis=1) * sweep + X[:, 0] * X[:, 9]

    X_new, y_new = wing(cube(500, 10, 99))
    errors = [rmse(y_new, GP().fit(*wing(cube(60, 10, s))).predict(X_new)) for s in range(8)]
    assert max(errors) < 0.005 * y_new.std()


def test_a_direction_that_has_shrunk_to_nothing_does_not_overflow():
    x = torch.tensor(cube(40, 3))
    rows = Rows(x, x.sum(1).sin())
    start = plain_start(rows, (Warp.of(x, [0, 0, 0]), Warp.of(rows.y[:, None], [0])))
    fit = climb(replace(start, directions=1e-160 * x[:1]), False, rows, 5)
    assert fit.score == pytest.approx(climb(start, False, rows, 5).score, abs=0.01)


def relative_errors(f, D, n, seeds, low=0, high=1):
    X_new = low + (high - low) * cube(2000, D, 99)
    designs = [low + (high - low) * qmc.LatinHypercube(D, rng=s).random(n) for s in seeds]
    models = [GP().fit(X, f(*X.T)) for X in designs]
    return [rmse(f(*X_new.T), m.predict(X_new)) / f(*X_new.T).std() for m in models], models


def test_a_polynomial_or_a_sum_of_waves_goes_to_the_chaos():
    (error,), (model,) = relative_errors(lambda a, b, c, d: a * b**2 - c**3 + d, 4, 50, [0], -1, 2)
    assert error < 1e-9 and model.params_["weights"] == {"chaos": 1}
    # The leading direction is that of the whole function, and not of what the trend leaves.
    assert abs(model.components_[0, 2]) > 0.5
    waves, _ = relative_errors(lambda a, b, c: np.cos(3 * a) + np.sin(4 * b) * c, 3, 80, [1], -2, 2)
    assert waves[0] < 0.01


def test_no_design_lets_a_saturating_curve_explode_near_zero():
    errors, models = relative_errors(lambda a, b: b * -np.expm1(-6 * a), 2, 32, range(8))
    assert max(errors) < 0.01
    edge = np.c_[np.zeros(11), np.linspace(0, 1, 11)]
    assert max(np.abs(model.predict(edge)).max() for model in models) < 0.05


@pytest.mark.parametrize("seed", range(3))
def test_the_band_at_zero_knows_that_a_root_goes_on_falling(seed):
    X = cube(30, 2, seed)
    mean, std = GP().fit(X, X[:, 0] ** 0.4 * X[:, 1] ** 0.5).predict([[0, 0.8]], return_std=True)
    assert std < 0.2 and abs(mean) < 5 * std


@pytest.mark.parametrize("decades", [6, 11, 25])
def test_an_output_over_many_decades_keeps_its_relative_accuracy(decades):
    X, X_new = cube(40, 2), 0.05 + 0.9 * cube(200, 2, 1)
    y, truth = (-(10 ** (-decades * x[:, 0])) * (2 + x[:, 1]) for x in (X, X_new))
    assert_allclose(GP().fit(X, y).predict(X_new), truth, rtol=0.05)


@pytest.mark.parametrize("decades", [5, 12, 24])
def test_an_input_over_many_decades_is_taken_in_logarithms(decades):
    U, U_new = cube(40, 2), 0.05 + 0.9 * cube(200, 2, 1)
    X, X_new = (np.c_[10 ** (decades * (u[:, 0] - 0.5)), u[:, 1]] for u in (U, U_new))
    y, truth = (np.sin(4 * u[:, 0]) + u[:, 1] for u in (U, U_new))
    assert rmse(truth, GP().fit(X, y).predict(X_new)) < 1e-3


def test_a_polynomial_of_high_degree_levels_off_beyond_the_runs_and_says_so():
    X, far = 4 * qmc.LatinHypercube(2, rng=0).random(60) - 2, np.array([[6.0, 0], [0, -6]])
    y, truth = (np.sin(3 * x[:, 0]) + np.cos(2 * x[:, 1]) for x in (X, far))
    model = GP().fit(X, y)
    mean, std = model.predict(far, return_std=True)
    assert "chaos" in model.params_["weights"] and (np.abs(mean - truth) < 3 * std).all()
    whole = PolynomialChaosRegressor().fit(X, y).predict(far)
    assert np.abs(mean).max() < np.abs(whole).max() / 100


@pytest.mark.parametrize("seed", [3107, 4205], ids=["wiggles", "peaks"])
def test_a_noisy_region_is_not_taken_for_an_exact_one(seed):
    # On these rows, a process that interpolates the noise beats one with even noise.
    rng = np.random.default_rng([seed, 8, 0])
    X = rng.uniform(-1, 1, (2200, 3))
    noise = np.where(X[:, 2] > 0.4, 1, 0.05)
    y = rng.normal(X[:, 0] + X[:, 1] ** 2, noise)
    std = GP().fit(X[:200], y[:200]).predict(X[200:], return_std=True)[1]
    for level in 0.05, 1:
        assert np.median(std[noise[200:] == level]) == pytest.approx(level, rel=0.4)
