"""Put the studies to a random problem, and judge each answer by brute force."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

import surrogate_lab as lab

from .harness import Table, Target
from .random_problems import Problem

DRAWS = 2**16
REFUSALS = (
    "reaches far beyond",
    "could be placed",
    "Do not trust",
    "predicts NaN",
)  # any other error is a fault


@dataclass(frozen=True)
class Verdict:
    """How many half-widths the truth lies outside the interval, and how wide that is."""

    possible: bool = True
    outside: float = 0.0
    width: float = np.nan

    @classmethod
    def of(cls, possible: Any, truth: Any, low: Any, high: Any, slack: Any, unit: Any) -> "Verdict":
        """Of the worst of several intervals. `slack` is the error of the brute force itself."""
        truth, low, high = (np.asarray(part, dtype=float) for part in (truth, low, high))
        miss = (np.maximum(low - truth, truth - high) - slack).clip(0)
        is_possible = bool(possible and np.isfinite([low, high]).all() and (low <= high).all())
        outside = np.max(miss / ((high - low) / 2 + 1e-300))
        return cls(is_possible, float(outside), float(np.max((high - low) / unit)))


@dataclass
class Trial:
    """One problem with its runs and its model. Each study has a generator of its own."""

    seed: int
    may_fail: bool
    Model: Any = lab.ActiveGPRegressor

    def __post_init__(self) -> None:
        self.problem = Problem.of(self.seed)
        self.inputs, self.runs = self.problem.inputs, self.problem.runs(self.rng(0), self.may_fail)
        self.least = float(self.problem.parts["x0"].ppf(np.array([0.3]))[0])  # of a constraint
        self.good = self.runs[self.runs["error"] == ""]
        self.model = self.Model().fit(self.good[list(self.inputs)], self.good["y"])

    def rng(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream])

    @cached_property
    def population(self) -> tuple[pd.DataFrame, np.ndarray]:
        """Draws of the inputs, and the true mean at each."""
        X = self.problem.draws(DRAWS, self.rng(1))
        return X, self.problem.mean(X)

    @cached_property
    def constraint(self) -> Callable[[Any], Any] | None:
        """For a third of the problems each: none, a comparison, and a margin."""
        least = self.least
        return [None, lambda x: x.x0 >= least, lambda x: x[0] - least][self.rng(2).integers(3)]

    def obeys(self, X: pd.DataFrame) -> bool:
        slack = 1e-5 * np.ptp(self.runs["x0"])
        meets = self.constraint is None or (X["x0"] >= self.least - slack).all()
        return self.problem.allows(X) and bool(meets)

    def optimize(self) -> Verdict:
        """The truth is the function at the point that comes back, which no draw may beat."""
        maximize = bool(self.rng(3).integers(2))
        best = lab.optimize(
            self.model, self.inputs, 0, maximize, self.constraint, self.seed, runs=self.runs
        )
        X, spread = pd.DataFrame([dict(best.x)]), self.population[1].std()
        rivals = self.problem.draws(4096, self.rng(8), edge=0.002)
        if self.constraint is not None:
            rivals = rivals[rivals["x0"] >= self.least]
        if len(self.good) < len(self.runs):  # stay well clear of the failures
            rivals = rivals[rivals["x0"] <= self.good["x0"].median()]
        gains = (self.model.predict(pd.concat([X, rivals])) - best.predicted) * (
            1 if maximize else -1
        )
        possible = best.feasible and self.obeys(X) and gains.max() <= 0.01 * spread + 1e-12
        low, high = best.predicted + np.array([-2, 2]) * best.std
        return Verdict.of(possible, self.problem.mean(X), low, high, 1e-6 * spread, spread)

    def next_runs(self) -> Verdict:
        goal = str(self.rng(4).choice(["accuracy", "minimum", "maximum", "threshold"]))
        level = np.quantile(self.population[1], 0.9) if goal == "threshold" else None
        new = lab.next_runs(
            self.model,
            self.inputs,
            3,
            goal,
            level,
            random_state=self.seed,
            runs=self.runs,
            constraints=self.constraint,
            correlation=self.problem.correlation,
        )
        repeats = pd.concat([self.runs[list(new)], new]).duplicated().iloc[-3:].any()
        return Verdict(len(new) == 3 and self.obeys(new) and not repeats)

    def sobol_indices(self) -> Verdict:
        """The truth is Jansen's estimator of the total indices, on the function itself."""
        found, rng = lab.sobol_indices(self.model, self.inputs, self.seed), self.rng(5)
        A, B = (self.problem.draws(DRAWS // 4, rng, correlated=False) for _ in "AB")
        y = self.problem.mean(A)
        changes = np.array([self.problem.mean(A.assign(**{name: B[name]})) - y for name in A])
        terms = changes**2 / (2 * y.var() + 1e-300)
        total, slack = terms.mean(1), 4 * terms.std(1) / len(y) ** 0.5
        possible = list(found.total.index) == list(A) and (found.first <= found.total).all(
            axis=None
        )
        return Verdict.of(possible, total, found.total_low["y"], found.total_high["y"], slack, 1)

    def tail_probability(self) -> Verdict:
        rng = self.rng(6)
        side, y = rng.choice([1, -1]), self.problem.outcome(self.population[0], rng)
        level = side * np.quantile(side * y, 1 - 10 ** rng.uniform(-3, -0.5))
        event: dict[str, Any] = {"above" if side > 0 else "below": level}
        tail = lab.tail_probability(
            self.model,
            self.inputs,
            **event,
            random_state=self.seed,
            correlation=self.problem.correlation,
        )
        truth = np.mean(side * y > side * level)
        possible = 0 <= tail.low <= tail.estimate <= tail.high <= 1
        slack = 3 * np.sqrt((truth + 1 / DRAWS) / DRAWS)
        return Verdict.of(possible, truth, tail.low, tail.high, slack, max(truth, 1e-3))

    def estimate_inputs(self) -> Verdict:
        """The truth is the median of each number, with the draws weighted by their likelihood."""
        (X, mean), rng = self.population, self.rng(7)
        error = 10 ** rng.uniform(-2, -0.5) * (mean.std() or self.problem.unit)
        observed = rng.normal(mean[0], error)
        found = lab.estimate_inputs(
            self.model,
            self.inputs,
            {"y": observed},
            {"y": error},
            self.seed,
            correlation=self.problem.correlation,
        )
        X, weights = X.select_dtypes("number"), softmax(-(((mean - observed) / error) ** 2) / 2)
        X = X.loc[:, X.nunique() > 1].astype(float)
        median = np.quantile(X, 0.5, axis=0, weights=weights, method="inverted_cdf")
        low, high = found.summary.loc[list(X), ["low", "high"]].to_numpy().T
        possible = self.problem.allows(found.samples[:50]) and self.problem.allows(found.modes)
        if not found.consistent:  # it says not to trust the intervals
            raise ValueError(found.headline())
        return Verdict.of(possible, median, low, high, 0, np.ptp(X.quantile([0.05, 0.95]), axis=0))


SEARCHES = "optimize", "next_runs"
STUDIES = *SEARCHES, "sobol_indices", "tail_probability", "estimate_inputs"


def verdicts(seeds: Iterable[int], each: int) -> pd.DataFrame:
    """A row for each answer. Each problem gets `each` of the studies, which take turns."""
    rows = []
    for seed in seeds:
        trial_for = cache(partial(Trial, seed))
        for turn in range(each):
            study = STUDIES[(seed + turn) % len(STUDIES)]
            # Where a simulator fails, a tail, an index or a posterior has no true value.
            trial = trial_for(study in SEARCHES and Problem.of(seed).fails_past < np.inf)
            try:
                verdict, refused = getattr(trial, study)(), False
            except ValueError as error:
                if not any(reason in str(error) for reason in REFUSALS):
                    raise
                verdict, refused = Verdict(), True
            about = {"seed": seed, "shape": trial.problem.shape, "design": trial.problem.design}
            rows.append({**about, "study": study, "refused": refused, **vars(verdict)})
    return pd.DataFrame(rows).eval("wrong = ~possible | (outside > 3)")


def random_problems(seeds: Iterable[int] = range(6000, 6500), each: int = 2) -> Table:
    """With `each=5` every problem gets every study, which takes 2.5 times as long."""
    found = verdicts(seeds, each)
    rows = [
        {
            "study": study,
            "answers": len(part),
            "impossible": (~part["possible"]).sum(),
            "confidently wrong": part["wrong"].sum(),
            "refused": part["refused"].sum(),
            "median width": "" if part["width"].isna().all() else part["width"].median(),
        }
        for study, part in found.groupby("study")
    ]
    impossible, (wrong, refused) = (~found["possible"]).sum(), found[["wrong", "refused"]].mean()
    targets = [
        Target("no impossible answer", str(impossible), impossible == 0),
        Target("at most 1% confidently wrong", f"{wrong:.1%}", wrong <= 0.01),
        Target("at most 5% refused", f"{refused:.1%}", refused <= 0.05),
    ]
    method = (
        f"{found['seed'].nunique()} seeded problems, each with {each} of the five studies: a "
        "smooth, kinked, saturating, peaked, bounded or noisy function of up to five inputs of any "
        "kind, on a Sobol', grid or repeated design. An answer is confidently wrong if it is "
        "impossible, or if brute force puts the truth over three half-widths outside its "
        "interval. Widths are in units of the output's std (optimum), the whole variance (the "
        "widest index), the true probability (tail) and the prior's interval (the widest input "
        "of a posterior)."
    )
    return Table("Random problems", method, rows, targets)
