"""What all regressors promise alike: honest intervals, bounds, safe refits and designs."""

import pickle
import signal

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import surrogate_lab as lab

Tree, Forest = lab.DifferentiableTreeRegressor, lab.DifferentiableForestRegressor
Linear, Deep = lab.ActiveSubspaceRegressor, lab.DeepActiveSubspaceRegressor
every_model = pytest.mark.parametrize(
    "Model", [Tree, Forest, Linear, Deep, lab.ActiveGPRegressor, lab.PolynomialChaosRegressor]
)
both_trees = pytest.mark.parametrize("Model", [Tree, Forest])


def inputs(n, D=3, seed=0):
    rng = np.random.default_rng(seed)
    return rng, rng.uniform(-1, 1, (n, D))


def hill(X):
    return np.cos(X[:, 0] + X[:, 1]) + X[:, 2] / 2


def inside(model, X, y):
    bounds = model.predict_quantile(X, [0.025, 0.975])
    return (bounds[..., 0] <= y) & (y <= bounds[..., 1])


@every_model
def test_two_noisy_outputs_get_honest_intervals_that_widen_far_away(Model):
    rng, X = inputs(3400)
    Y = np.c_[hill(X), 100 * X[:, 0] ** 3] + rng.normal(0, [0.1, 5], (3400, 2))
    model = Model().fit(X[:400], Y[:400])
    np.testing.assert_allclose(inside(model, X[400:], Y[400:]).mean(0), 0.95, atol=0.03)

    points = np.array([[0.2, 0.1, 0.0], [6, 6, 6]])
    mean, std = model.predict(points, return_std=True)
    np.testing.assert_allclose(std[0], [0.1, 5], rtol=0.35)
    assert (std[1] > 3 * std[0]).all()
    draws = model.sample_y(points, 20_000, random_state=0)
    np.testing.assert_allclose((draws.mean(-1) - mean) / std, 0, atol=0.03)
    np.testing.assert_allclose(draws.std(-1), std, rtol=0.05)
    slopes = [
        (model.predict(X[:5] + h) - model.predict(X[:5] - h)) / 2e-4 for h in 1e-4 * np.eye(3)
    ]
    np.testing.assert_allclose(model.predict_jacobian(X[:5]), np.stack(slopes, -1), atol=0.01)

    design = model.inverse_design({0: 1.0, 1: 20.0})
    assert design.reached and hill(design.x[None])[0] == pytest.approx(1, abs=0.1)
    assert not model.inverse_design({0: 3.0}).reached


@every_model
def test_an_exact_function_reaches_its_targets(Model):
    _, X = inputs(150)
    model = Model().fit(X, X[:, 0] + X[:, 1] ** 2)
    for target in 0.0, 0.8, 1.3:
        design = model.inverse_design({0: target})
        assert design.reached
        assert design.x[0] + design.x[1] ** 2 == pytest.approx(target, abs=0.03)


@both_trees
def test_coverage_holds_at_every_level_of_noise(Model):
    rng, X = inputs(12_000, seed=1)
    sigma = 10 ** (1.5 * X[:, 1] - 1.5)
    y = rng.normal(hill(X), sigma)
    model = Model().fit(X[:2000], y[:2000])
    fifth = pd.qcut(sigma[2000:], 5, labels=False)
    assert pd.Series(inside(model, X[2000:], y[2000:])).groupby(fifth).mean().min() > 0.91
    too_wide = model.predict(X[2000:], return_std=True)[1] / sigma[2000:]
    assert np.median(too_wide[fifth == 0]) < 3


@every_model
@pytest.mark.parametrize("kind", ["spending", "counts", "shares"])
def test_a_target_that_piles_up_at_a_bound_stays_within_it(Model, kind):
    rng, X = inputs(2500, seed=2)
    y = {
        "spending": (rng.random(2500) < 0.2 + X[:, 1] / 10) * rng.gamma(4, np.exp(X[:, 0] / 2)),
        "counts": rng.poisson(np.exp(X[:, 0])),
        "shares": rng.normal(0.5 + X[:, 0] / 2, 0.2).clip(0, 1),
    }[kind]
    model, X_new, y_new = Model().fit(X[:500], y[:500]), X[500:], y[500:]
    assert inside(model, X_new, y_new).mean() > 0.92
    draws = model.sample_y(X_new[:50], 20_000, random_state=0)
    assert draws.min() == model.predict_quantile(X_new, [0.01]).min() == 0
    assert kind != "shares" or draws.max() == 1
    mean, std = model.predict(X_new[:50], return_std=True)
    np.testing.assert_allclose((draws.mean(1) - mean) / std, 0, atol=0.04)
    assert np.median(draws.std(1) / std) == pytest.approx(1, abs=0.02)
    assert model.predict(X_new).mean() == pytest.approx(y_new.mean(), rel=0.2)
    assert not model.inverse_design({0: -0.1}).reached


@both_trees
@pytest.mark.parametrize("levels", [2, 3])
def test_exact_levels_get_a_small_sigma_and_no_spike(Model, levels):
    _, X = inputs(800, seed=3)
    model = Model().fit(X, 7.0 * np.floor(levels * (X[:, 0] + 1) / 2))
    mean, std = model.predict([[0.8, 0, 0]], return_std=True)
    assert mean[0] == pytest.approx(7 * (levels - 1), abs=0.2) and std[0] < 0.7
    chances = [7 * np.exp(model.log_prob(X, np.full(800, 7.0 * v))) for v in range(levels)]
    np.testing.assert_allclose(sum(chances), 1, atol=1e-6)


@both_trees
def test_two_modes_are_covered(Model):
    rng, X = inputs(3000, seed=4)
    y = X[:, 0] + rng.choice([-1, 1], 3000) + rng.normal(0, 0.1, 3000)
    model = Model().fit(X[:1000], y[:1000])
    assert inside(model, X[1000:], y[1000:]).mean() > 0.92
    assert -model.log_prob(X[1000:], y[1000:]).mean() < 0.5  # one Gaussian scores 1.42


@pytest.mark.parametrize("Model", [Tree, Forest, Linear])
def test_reached_is_one_test_for_many_outputs(Model):
    rng, X = inputs(330, seed=5)
    weights = rng.normal(size=(3, 8))
    Y = rng.normal(X @ weights, 0.1)
    model = Model(n_estimators=5) if Model is Forest else Model()
    model.fit(X[:300], Y[:300])
    orders = rng.normal(0.7 * X[300:] @ weights, 0.1)
    assert sum(model.inverse_design(dict(enumerate(y))).reached for y in orders) >= 26
    orders[:, 0] += 1.5  # each output alone could be had, but not all together
    assert not any(model.inverse_design(dict(enumerate(y))).reached for y in orders[:5])


@every_model
def test_ignorance_reaches_nothing(Model):
    rng, X = inputs(250, 1, seed=6)
    model = Model().fit(X, rng.normal(-((X[:, 0] - 1) ** 2) / 4, 0.02))
    assert not model.inverse_design({0: 0.25}, bounds=(-1, 6)).reached
    guess = Model().fit(inputs(250)[1], rng.normal(size=250)).inverse_design({0: 0.1})
    assert not guess.reached and "explains almost nothing" in guess.message


@every_model
@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
def test_an_interrupted_or_refused_refit_leaves_the_old_model(Model):
    rng, X = inputs(2000)
    model = Model().fit(X[:100], hill(X[:100]))
    before = model.predict(X, return_std=True)
    handler = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
        with pytest.raises(KeyboardInterrupt):
            model.fit(1000 * X[:, :2], rng.normal(500 * hill(X), 50))
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)
    with pytest.raises(ValueError, match="limit"):
        model.fit(np.zeros((30, 2500)), np.arange(30))
    np.testing.assert_array_equal(model.predict(X, return_std=True), before)


@every_model
def test_a_constant_column_changes_nothing_and_targets_keep_their_order(Model, capsys):
    rng, X = inputs(120)
    Y = pd.DataFrame({"u": rng.normal(hill(X), 0.05), "v": rng.normal(50 * X[:, 0])})
    model = Model(verbose=True).fit(np.c_[X, np.full(120, 3.0)], Y)
    assert "100%" in capsys.readouterr().err
    same, moved = (model.predict(np.c_[X, np.full(120, c)], return_std=True) for c in (3.0, 900.0))
    np.testing.assert_array_equal(moved, same)
    with pytest.raises(ValueError, match=r"reorder them to \['u', 'v'\]"):
        model.score(np.c_[X, np.full(120, 3.0)], Y[["v", "u"]])


@every_model
def test_a_model_from_another_version_is_refused(Model):
    _, X = inputs(30)
    saved = pickle.dumps(Model().fit(X, hill(X)))
    with pytest.raises(pickle.UnpicklingError, match="another version.*Fit it again"):
        pickle.loads(saved.replace(b"_version\x94", b"_unknown\x94"))


@pytest.mark.parametrize(
    "f",
    [lambda X: (X**2).sum(1) - 3, lambda X: 2 - (X[:, :2] ** 2).sum(1), lambda X: X[:, 0] ** 2 + 1],
    ids=["bowl", "dome", "one input"],
)
def test_ties_on_a_symmetric_grid_are_no_bound(f):
    X, centre = np.stack(np.meshgrid(*3 * [[-3.0, -1, 1, 3]]), -1).reshape(-1, 3), np.zeros((1, 3))
    assert lab.ActiveGPRegressor().fit(X, f(X)).predict(centre) == pytest.approx(f(centre), abs=0.2)


def test_a_plateau_on_a_grid_is_a_bound():
    X = np.stack(np.meshgrid(*2 * [np.linspace(-1, 1, 8)]), -1).reshape(-1, 2)
    model = lab.ActiveGPRegressor().fit(X, np.maximum(X[:, 0] + X[:, 1] ** 2, 0.25))
    assert model.predict_quantile(inputs(200, 2)[1], [0.01]).min() == 0.25


def queue(X, rng):
    """The mean wait of 200 customers, by Lindley's recursion. X holds the two rates."""
    wait, total = np.zeros(len(X)), 0
    for _ in range(200):
        wait = np.maximum(wait + rng.exponential(1 / X[:, 1]) - rng.exponential(1 / X[:, 0]), 0)
        total += wait
    return total / 200


NOISY = {  # a simulator, and a number that rises with its noise
    "queue": (lambda X, rng: queue(X / 4 + [0.6, 1.3], rng), lambda X: X[:, 0] - X[:, 1] / 2),
    "fan": (lambda X, rng: rng.normal(X[:, 1], 0.1 * np.exp(2 * X[:, 0])), lambda X: X[:, 0]),
}


@pytest.mark.parametrize("Model", [Forest, lab.ActiveGPRegressor])
@pytest.mark.parametrize("kind", NOISY)
@pytest.mark.parametrize("replicates", [1, 5])
def test_intervals_hold_in_each_fifth_of_the_space_by_noise(Model, kind, replicates):
    (simulator, level), (rng, X_new), coverage = NOISY[kind], inputs(5000, 2, 99), []
    y_new, fifth = simulator(X_new, rng), pd.qcut(level(X_new), 5, labels=False)
    for seed in range(3):
        X = inputs(300 // replicates, 2, seed)[1].repeat(replicates, axis=0)
        hits = inside(Model().fit(X, simulator(X, rng)), X_new, y_new)
        coverage.append(pd.Series(hits).groupby(fifth).mean())
    np.testing.assert_allclose(np.mean(coverage, axis=0), 0.945, atol=0.045)


def test_quiet_runs_weigh_more_in_the_gaussian_process():
    rng, X = inputs(300, 2)
    y = rng.normal(np.sin(3 * X[:, 0]), np.where(X[:, 1] > 0, 1, 0.01))
    calm = X[X[:, 1] < -0.2]
    assert np.std(lab.ActiveGPRegressor().fit(X, y).predict(calm) - np.sin(3 * calm[:, 0])) < 0.01


@every_model
def test_a_refit_keeps_no_attribute_of_the_earlier_model(Model):
    _, X = inputs(40)
    model = Model().fit(pd.DataFrame(X, columns=[*"abc"]), np.c_[hill(X), X[:, 0]])
    if "solver" in model.get_params():
        model.set_params(solver="adam", n_epochs=2)
    assert vars(model.fit(X, hill(X))).keys() == vars(clone(model).fit(X, hill(X))).keys()


@pytest.mark.parametrize("Model", [lab.ActiveGPRegressor, lab.PolynomialChaosRegressor])
def test_the_band_allows_for_the_error_between_the_levels_of_a_grid(Model):
    X, X_new = (
        np.stack(np.meshgrid(*3 * [np.linspace(-1, 1, 4)]), -1).reshape(-1, 3),
        inputs(500)[1],
    )
    y, y_new = (np.exp(x).sum(1) + np.sin(2 * x[:, 0]) for x in (X, X_new))
    model = Model().fit(X, y)
    assert inside(model, X_new, y_new).mean() > 0.9
    assert model.predict(X, return_std=True)[1].max() < 0.01


def test_noise_that_follows_the_inputs_stays_finite_far_from_them():
    rng, X = inputs(200, 2)
    model = lab.ActiveGPRegressor().fit(X, rng.lognormal(X[:, 0], 0.02 + 0.5 * X[:, 1] ** 2))
    assert model.predictive_.model.lead.parameters.spread is not None
    assert np.isfinite(model.predict(100 * X, return_std=True)).all()
