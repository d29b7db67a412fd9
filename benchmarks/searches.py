"""The runs and the time that a search for a minimum needs, beside BoTorch's."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy.optimize import differential_evolution

import surrogate_lab as lab

from .harness import Table, Target, timed
from .study_problems import branin, camel

FIRST, MOST = 10, 40  # runs of a search
GAP = 0.01  # from the least feasible value, at which a search has arrived


@dataclass(frozen=True)
class Task:
    """`f` gives the cost, then any outputs that must be at most 0."""

    f: Callable[..., list[Any]]
    inputs: dict[str, Any]

    @cached_property
    def least(self) -> float:
        """The least feasible cost, from many thousands of runs."""

        def penalised(x: np.ndarray) -> np.ndarray:
            cost, *limits = self.f(*x)
            return cost + 100 * np.clip(limits, 0, None).sum(0)

        box = [(values[0], values[-1]) for values in self.inputs.values()]
        whole = [isinstance(values, range) for values in self.inputs.values()]
        options: dict[str, Any] = {"vectorized": True, "updating": "deferred", "polish": False}
        search = partial(differential_evolution, penalised, box, tol=1e-6, integrality=whole)
        return min(search(rng=seed, popsize=50, **options).fun for seed in range(3))

    def outputs(self, X: pd.DataFrame) -> np.ndarray:
        return np.column_stack(self.f(*X.to_numpy(float).T))

    def runs_needed(self, propose: Callable[..., Any], seed: int) -> int:
        """Until a feasible run is within `GAP` of the least cost; MOST + 1 means never."""
        X = lab.space_filling(self.inputs, FIRST, seed)
        torch.manual_seed(seed)
        while True:
            Y = self.outputs(X)
            if ((Y[:, 0] <= self.least + GAP) & (Y[:, 1:] <= 0).all(1)).any():
                return len(X)
            if len(X) == MOST:
                return MOST + 1
            X = pd.concat([X, propose(self.inputs, X, Y, [seed, len(X)])], ignore_index=True)


def _two_constraints(a: Any, b: Any) -> list[Any]:
    wavy = 1.5 - a - 2 * b - 0.5 * np.sin(2 * np.pi * (a**2 - 2 * b))
    return [a + b, wavy, a**2 + b**2 - 1.5]


def _gears(teeth: Any, stages: Any, width: Any) -> list[Any]:
    ratio = stages * np.log(teeth / 8)
    return [(ratio - 2.5) ** 2 + 0.2 * stages + 3 * (width - 0.02 * teeth) ** 2 + 0.3 * width]


def _mystery(a: Any, b: Any) -> list[Any]:
    """Sasena's (2002), with its cost divided by 10."""
    bowl = 2 + 0.01 * (b - a**2) ** 2 + (1 - a) ** 2 + 2 * (2 - b) ** 2
    return [(bowl + 7 * np.sin(a / 2) * np.sin(0.7 * a * b)) / 10, -np.sin(a - b - np.pi / 8)]


def _can(radius: Any, height: Any, wall: Any) -> list[Any]:
    metal, volume = 2 * np.pi * radius * (radius + height) * wall, np.pi * radius**2 * height
    return [metal, 1 - volume, 0.08 * radius * (1 + height / 3) / wall - 1]


def _stock(n: Any, m: Any, q: Any) -> list[Any]:
    return [2 / n + 0.1 * n * m**0.5 + np.exp(-m * q) + (q - 0.3 * n**0.5) ** 2]


CONSTRAINED = {
    "wavy boundary": Task(_two_constraints, {"a": (0, 1), "b": (0, 1)}),
    "bands": Task(
        lambda a, b: [np.cos(2 * a) * np.cos(b) + np.sin(a), np.cos(a + b) + 0.5],
        {"a": (0, 6), "b": (0, 6)},
    ),
    "mystery": Task(_mystery, {"a": (0, 5), "b": (0, 5)}),
    "Branin in a disk": Task(
        lambda a, b: [branin(a, b) / 5, (a - 2.5) ** 2 + (b - 7.5) ** 2 - 50],
        {"a": (-5, 10), "b": (0, 15)},
    ),
    "camel in stripes": Task(
        lambda a, b: [camel(a, b), np.sin(2 * a + b) + 0.3], {"a": (-2, 2), "b": (-1, 1)}
    ),
    "can": Task(_can, {"radius": (0.3, 1.5), "height": (0.3, 3), "wall": (0.03, 0.2)}),
}
MIXED = {
    "Branin, one whole": Task(lambda a, b: [branin(a, b)], {"a": range(-5, 11), "b": (0, 15)}),
    "gears": Task(_gears, {"teeth": range(10, 31), "stages": range(1, 6), "width": (0, 1)}),
    "camel, one whole": Task(lambda a, b: [camel(a / 5, b)], {"a": range(-10, 11), "b": (-1, 1)}),
    "stock": Task(_stock, {"n": range(1, 13), "m": range(1, 7), "q": (0, 2)}),
    "waves": Task(
        lambda k, a, b: [np.sin(k / 2 + 2 * a) + (b - a / 2) ** 2 + 0.05 * k + 0.3 * a**2],
        {"k": range(12), "a": (-1, 1), "b": (-1, 1)},
    ),
}


def _ours(inputs: Any, X: pd.DataFrame, Y: np.ndarray, seed: Any) -> pd.DataFrame:
    limits = dict.fromkeys(range(1, Y.shape[1]), (None, 0))
    model = lab.ActiveGPRegressor().fit(X, Y)
    return lab.next_runs(model, inputs, goal="minimum", random_state=seed, constraints=limits)


def _botorch(inputs: Any, X: pd.DataFrame, Y: np.ndarray, _: Any) -> pd.DataFrame:
    from botorch.acquisition.analytic import (
        LogConstrainedExpectedImprovement,
        LogExpectedImprovement,
    )
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from botorch.models.transforms import Normalize
    from botorch.optim import optimize_acqf
    from botorch.optim.optimize_mixed import optimize_acqf_mixed_alternating
    from gpytorch.mlls import ExactMarginalLogLikelihood

    box = torch.tensor([(values[0], values[-1]) for values in inputs.values()]).double().T
    whole = {j: list(map(float, v)) for j, v in enumerate(inputs.values()) if isinstance(v, range)}
    x, y = torch.tensor(X.to_numpy(float)), -torch.tensor(Y)  # it maximises
    with warnings.catch_warnings(action="ignore"):
        model = SingleTaskGP(x, y, input_transform=Normalize(x.shape[1], bounds=box))
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        costs = y[(y[:, 1:] >= 0).all(1), 0]
        record = costs.max() if len(costs) else y[:, 0].min()
        limits: Any = dict.fromkeys(range(1, y.shape[1]), (0.0, None))
        gain = (
            LogConstrainedExpectedImprovement(model, record, 0, limits)
            if limits
            else LogExpectedImprovement(model, record)
        )
        search = (
            partial(optimize_acqf_mixed_alternating, discrete_dims=whole)
            if whole
            else optimize_acqf
        )
        found = search(gain, box, q=1, num_restarts=10, raw_samples=512)[0]
    return pd.DataFrame(found.numpy(), columns=X.columns)


def searches(seeds: Iterable[int] = range(10, 15)) -> Table:
    rows, targets = list[dict[str, Any]](), []
    for kind, tasks in ("constrained", CONSTRAINED), ("mixed-integer", MIXED):
        seconds = np.zeros(2)
        for name, task in tasks.items():
            least = task.least  # found before the clocks start
            found = np.array(
                [[timed(partial(task.runs_needed, f, s)) for f in (_ours, _botorch)] for s in seeds]
            )
            times, (ours, theirs) = found[..., 0].sum(0), np.median(found[..., 1], axis=0)
            seconds += times
            rows.append(
                {
                    "problem": name,
                    "least cost": least,
                    "runs": ours,
                    "BoTorch's runs": theirs,
                    "time ratio": times[0] / times[1],
                }
            )
        wins = sum(row["runs"] <= row["BoTorch's runs"] for row in rows[-len(tasks) :])
        ratio = seconds[0] / seconds[1]
        targets += [
            Target(
                f"{kind}: no more runs than BoTorch",
                f"on {wins} of {len(tasks)}",
                wins == len(tasks),
            ),
            Target(f"{kind}: half of its time, fits included", f"{ratio:.2f}×", ratio <= 0.5),
        ]
    method = (
        f"{FIRST} space-filling runs, then one at a time until a feasible run is within {GAP} of "
        f"the least cost; {MOST + 1} means never. Medians of the runs, and sums of the times, over "
        "five seeds. The first six problems have constraints, and the others whole numbers. The "
        "peer is `SingleTaskGP` with log expected improvement: its constrained form, or its "
        "alternating search over whole numbers. It tunes one process for each output, all in "
        "one batch, where we compare about ten for each."
    )
    return Table("Runs for a constrained or mixed-integer minimum", method, rows, targets)
