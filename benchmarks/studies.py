"""Studies on `ActiveGPRegressor`, against known answers, brute force and other libraries."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import torch
from SALib.analyze import sobol as analyse
from SALib.sample import sobol as sample
from scipy.stats import gmean

import surrogate_lab as lab

from .harness import Table, Target, timed
from .rare_events import rare_events
from .searches import searches
from .study_problems import FOUR_BRANCH, ISHIGAMI, LOCAL, MINIMA, SMOOTH, Case
from .verdicts import random_problems

SEEDS = range(10, 13)


def tables() -> list[Table]:
    known = [_sobol(), _tails(), _accuracy(), _minima()]
    return [*known, searches(), rare_events(), random_problems()]


def _direct(c: Case, n: int, seed: int) -> np.ndarray:
    """SALib's total indices from n (D + 2) runs of the simulator itself."""
    D = len(c.inputs)
    cube = {"num_vars": D, "names": list(c.inputs), "bounds": [[0, 1]] * D}
    U = sample.sample(cube, n, calc_second_order=False, seed=seed).T
    laws = zip(c.inputs.values(), U, strict=True)
    X = [law.ppf(u) if hasattr(law, "ppf") else np.interp(u, [0, 1], law) for law, u in laws]
    y = c.f(np.transpose(X))
    return analyse.analyze(cube, y, calc_second_order=False, num_resamples=2, seed=1)["ST"]


def _sobol() -> Table:
    rows: list[dict[str, Any]] = []
    for name, c in (SMOOTH | {"Ishigami": ISHIGAMI}).items():
        runs, truth, misses, held = 200 if c is ISHIGAMI else 80, _direct(c, 2**17, 99), [], 0
        for seed in SEEDS:
            found = lab.sobol_indices(
                c.fit(lab.space_filling(c.inputs, runs, seed)), c.inputs, seed
            )
            misses.append(np.abs(found.total["y"] - truth).max())
            held += (found.total_low["y"] - 1e-5 <= truth).all() * (
                truth <= found.total_high["y"] + 1e-5
            ).all()
        error, n = np.median(misses), 16
        while np.median([np.abs(_direct(c, n, s) - truth).max() for s in SEEDS]) > error:
            n *= 2
        saving = n * (len(c.inputs) + 2) / runs
        rows.append(
            {"function": name, "runs": runs, "error": error, "held": held, "saving": saving}
        )
    *smooth, wavy = (row["error"] for row in rows)
    saving, held = min(row["saving"] for row in rows), sum(row["held"] for row in rows)
    targets = [
        Target("within 0.005 from 80 runs", f"{max(smooth):.4f}", max(smooth) <= 0.005),
        Target("Ishigami within 0.015 from 200", f"{wavy:.4f}", wavy <= 0.015),
        Target("20 times fewer runs than direct sampling", f"at least {saving:.0f}×", saving >= 20),
        Target("intervals hold all indices", f"{held} of {4 * len(SEEDS)}", held == 4 * len(SEEDS)),
    ]
    method = (
        "The largest error of a total index, as a median of three designs. The saving is the runs "
        "that SALib needs for the same error, in powers of two, over ours."
    )
    return Table("Sobol' indices", method, rows, targets)


def _tails() -> Table:
    circuit = SMOOTH["otl_circuit"]
    level = np.quantile(circuit.f(lab.space_filling(circuit.inputs, 2**21).to_numpy()), 0.998)
    rows, targets = list[dict[str, Any]](), []
    for name, c, runs, side, threshold, truth, goal in [
        ("four branches", FOUR_BRANCH, 100, "below", 0.0, 4.457e-3, 0.03),
        ("OTL circuit", circuit, 80, "above", level, 0.002, 0.05),
    ]:
        found, event = [], dict[str, Any]({side: threshold})
        for seed in range(10, 20):
            X = c.design(20, runs, 10, seed, goal="threshold", threshold=threshold)
            found.append(lab.tail_probability(c.fit(X), c.inputs, **event, random_state=seed))
        error = float(np.median([abs(tail.estimate / truth - 1) for tail in found]))
        held = sum(tail.low <= truth <= tail.high for tail in found)
        width = np.median([(tail.high - tail.low) / truth for tail in found])
        rows.append({"problem": name, "runs": runs, "error": error, "width": width, "held": held})
        targets.append(Target(f"{name} within {goal:.0%}", f"{error:.1%}", error <= goal))
        targets.append(Target("its interval holds in 9 of 10", f"{held} of 10", held >= 9))
    method = "20 space-filling runs, then batches of 10. Relative errors; medians of ten seeds."
    return Table("Tail probabilities", method, rows, targets)


def _accuracy() -> Table:
    rows: list[dict[str, Any]] = []
    for name, c in (LOCAL | SMOOTH).items():
        X_new, ratios = lab.space_filling(c.inputs, 2000, 99), []
        for seed in SEEDS:
            designs = c.design(30, 60, 10, seed), lab.space_filling(c.inputs, 60, seed)
            errors = [
                np.mean((c.fit(X).predict(X_new) - c.f(X_new.to_numpy())) ** 2) for X in designs
            ]
            ratios.append(np.sqrt(errors[0] / errors[1]))
        rows.append({"function": name, "median": np.median(ratios), "worst": max(ratios)})
    local, smooth = (max(row["median"] for row in part) for part in (rows[:3], rows[3:]))
    targets = [
        Target("lower with a local feature", f"at most {local:.2f}×", local < 1),
        Target("at most 1.2× on smooth functions", f"at most {smooth:.2f}×", smooth <= 1.2),
    ]
    method = "RMSE from 30 space-filling runs and three batches of 10, over that from 60 such runs."
    return Table("Runs for accuracy", method, rows, targets)


def _botorch(c: Case, first: int, total: int, seed: int) -> np.ndarray:
    from botorch.acquisition import LogExpectedImprovement
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from botorch.models.transforms import Normalize
    from botorch.optim import optimize_acqf
    from gpytorch.mlls import ExactMarginalLogLikelihood

    torch.manual_seed(seed)
    X = torch.tensor(lab.space_filling(c.inputs, first, seed).to_numpy())
    box = torch.tensor(list(c.inputs.values())).double().T
    with warnings.catch_warnings(action="ignore"):
        while len(X) < total:
            y = -torch.tensor(c.f(X.numpy()))[:, None]
            model = SingleTaskGP(X, y, input_transform=Normalize(X.shape[1], bounds=box))
            fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
            gain = LogExpectedImprovement(model, y.max())
            X = torch.cat([X, optimize_acqf(gain, box, 1, num_restarts=10, raw_samples=512)[0]])
    return X.numpy()


def _minima() -> Table:
    rows: list[dict[str, Any]] = []
    for name, (c, least) in MINIMA.items():
        found = list[Any]()
        for seed in range(10, 19):
            ours, X = timed(partial(c.design, 10, 30, 1, seed, goal="minimum"))
            theirs, peer = timed(partial(_botorch, c, 10, 30, seed))
            gaps = [np.minimum.accumulate(c.f(np.asarray(runs))) - least for runs in (X, peer)]
            needed = [1 + np.sum(gap > 0.01) for gap in gaps]
            found.append([gaps[0][-1], gaps[1][-1], *needed, ours / theirs])
        columns = "gap", "BoTorch's gap", "runs to 0.01", "BoTorch's runs", "time ratio"
        rows.append({"function": name, **dict(zip(columns, np.median(found, 0), strict=True))})
    wins = sum(row["runs to 0.01"] <= row["BoTorch's runs"] for row in rows)
    ratio = gmean([row["time ratio"] for row in rows])
    targets = [
        Target("Branin within 1e-3", f"{rows[0]['gap']:.1e}", rows[0]["gap"] <= 1e-3),
        Target("no more runs than BoTorch", f"on {wins} of {len(rows)}", wins == len(rows)),
        Target("half of its time, fits included", f"{ratio:.2f}×", ratio <= 0.5),
    ]
    method = (
        "10 space-filling runs, then 20 singly; medians of nine seeds. 31 runs means never. The "
        "peer is BoTorch's `SingleTaskGP` with log expected improvement."
    )
    return Table("Runs for a minimum", method, rows, targets)
