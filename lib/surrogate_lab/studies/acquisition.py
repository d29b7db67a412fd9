"""Where the next runs should go."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist
from scipy.special import erfcx, log_ndtr, ndtr
from sklearn.gaussian_process.kernels import Matern
from sklearn.utils import check_scalar

from ..core.names import finite
from .constraints import Constraints
from .history import unseen_levels, without_levels
from .inputs import Correlation, Seed, space_filling
from .search import CENTRES, Search
from .subject import CERTAIN, Subject
from .tails import Tail

GOALS = "accuracy", "minimum", "maximum", "threshold"
MOST_RUNS = 500
CANDIDATES = 2048
POOL = 2**16  # draws in which to find the candidates
TYPICAL = 0.5  # a calibrated std allows for rare large misses; a search wants the usual one
RADII = 0.2, 0.05, 0.015, 0.004, 0.001  # of the clouds, as shares of each input's range
SAME = 1e-7  # points nearer than this, in standard deviations of the inputs, are one point


@dataclass(frozen=True)
class Spacing:
    """How much a run teaches about its neighbours, for a model that cannot say.

    It is the posterior of a plain Matérn process, given the runs so far, on inputs that are
    weighted by their effect. The model itself says how large the errors are.
    """

    subject: Subject
    weights: np.ndarray  # of the subject's coordinates
    known: np.ndarray  # (n, D): the runs that the model has seen
    planned: np.ndarray  # (m, D): those that it has not

    @classmethod
    def of(cls, rules: Constraints, output: int, rng: np.random.Generator) -> "Spacing":
        history, subject = rules.history, rules.history.subject
        X, known = subject.inputs.sample(256, rng), subject.done
        # An input's effect is how far the mean moves when that input alone is drawn again.
        mean, redrawn, D = subject.mean(X)[:, output], rng.permutation(X), X.shape[1]
        mixed = np.where(np.eye(D, dtype=bool)[:, None], redrawn, X).reshape(-1, D)
        effect = (subject.mean(mixed)[:, output].reshape(D, -1) - mean).std(1) + 1e-300
        effect = np.where(np.ptp(X, axis=0) > 0, effect / effect.max(), 1).clip(0.01) ** 0.5
        effect /= np.linalg.norm(effect[subject.inputs.free]) or 1
        # An input that is held fixed takes its unit from the runs.
        drawn, seen = subject.coordinates(X), subject.coordinates(known)
        spread = np.where(np.ptp(drawn, axis=0) > 0, drawn.std(0), seen.std(0))
        spread[np.ptp(np.vstack([drawn, seen]), axis=0) == 0] = np.inf
        spread = np.maximum(spread, 1e-9 * np.abs(drawn).max(0)) + 1e-300
        spacing = cls(subject, effect[subject.columns.source] / spread, known, known[:0])
        unfitted = history.worked[spacing.novelty(history.worked) > SAME][-MOST_RUNS:]
        return replace(spacing, planned=np.vstack([unfitted, history.pending]))

    def distance(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        return cdist(self._scaled(A), self._scaled(B))

    def novelty(self, X: np.ndarray) -> np.ndarray:
        """The distance (n,) to the nearest run, done or planned."""
        return self.distance(X, np.vstack([self.known, self.planned])).min(1)

    def _scaled(self, X: np.ndarray) -> np.ndarray:
        return self.subject.coordinates(X) * self.weights

    def _kernel(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        return Matern(2.0, nu=2.5)(self._scaled(A), self._scaled(B))

    def _explained(self, X: np.ndarray) -> np.ndarray:
        """Squared, row i is the variance at X that run i removes after those before it."""
        runs = np.vstack([self.known, self.planned])
        return solve_triangular(self._root, self._kernel(runs, X), lower=True, check_finite=False)

    @cached_property
    def _root(self) -> np.ndarray:
        runs = np.vstack([self.known, self.planned])
        return np.linalg.cholesky(self._kernel(runs, runs) + 1e-10 * np.eye(len(runs)))

    def left_by_planned(self, X: np.ndarray) -> np.ndarray:
        """The share (n,) of the model's error variance at X that the planned runs will leave."""
        if not len(self.planned):
            return np.ones(len(X))
        removed = self._explained(X) ** 2
        before = 1 - removed[: len(self.known)].sum(0)
        return (1 - removed.sum(0)).clip(1e-12) / before.clip(1e-12)

    def correlation(self, X: np.ndarray) -> np.ndarray:
        """Of the errors at X, given the known runs."""
        explained = self._explained(X)[: len(self.known)]
        cov = self._kernel(X, X) - explained.T @ explained + 1e-10 * np.eye(len(X))
        return cov / np.sqrt(np.outer(cov.diagonal(), cov.diagonal()))


def next_runs(
    model: Any,
    inputs: Mapping[Any, Any],
    n: int = 1,
    goal: str = "accuracy",
    threshold: float | None = None,
    output: int | str = 0,
    random_state: Seed = None,
    runs: pd.DataFrame | None = None,
    constraints: Any = None,
    correlation: Correlation = None,
) -> pd.DataFrame:
    """The n inputs to run next, one a row. None repeats another, or an earlier run.

    goal : "accuracy" over the inputs' distribution; the "minimum" or "maximum" of the output; or
        "threshold", to learn where the output crosses `threshold`.
    runs : the table from `run_simulator`. The model knows only the runs that worked, so pass
        this to keep away from those that failed. A row with no output and no error is pending,
        and counts as a run whose result is on its way.
    constraints : as for `optimize`.
    """
    check_scalar(n, "n", Integral, min_val=1, max_val=MOST_RUNS)
    if goal not in GOALS:
        raise ValueError(f"goal must be one of {GOALS}; got {goal!r}.")
    if (goal == "threshold") != (threshold is not None):
        raise ValueError('Give threshold= with goal="threshold", and only with that goal.')
    unseen, rng = unseen_levels(model, inputs, runs), np.random.default_rng(random_state)
    subject = Subject.of(model, without_levels(inputs, unseen), correlation, within_data=False)
    j, rules = subject.output(output), Constraints.of(subject, constraints, runs)
    spacing = Spacing.of(rules, j, rng)

    # The model can say nothing of a category that has never been run, so each gets a run first.
    untried = [{new.name: new.level} for new in unseen if not new.was_tried][:n]
    first = [_first_run({**inputs, **level}, rules, correlation, rng) for level in untried]
    first = [run for run in first if len(run)]
    if goal in ("minimum", "maximum"):
        X = _improve(rules, j, 1 if goal == "minimum" else -1, spacing, n - len(first), rng)
    else:
        level = None if threshold is None else finite(threshold, "threshold", [()])
        X = _learn(rules, j, level, spacing, n - len(first), rng)
    if len(first) + len(X) < n:
        raise ValueError(
            f"Only {len(first) + len(X)} of the {n} runs could be placed. The other points that "
            "were looked at have been run, are pending, break a constraint or lie where runs fail. "
            "Ask for fewer, or change the inputs or the constraints. To repeat the runs of a noisy "
            "simulator, use space_filling(..., replicates=)."
        )
    return pd.concat([*first, subject.frame(X)], ignore_index=True)


def _first_run(
    inputs: Mapping[Any, Any],
    rules: Constraints,
    correlation: Correlation,
    rng: np.random.Generator,
) -> pd.DataFrame:
    design = space_filling(inputs, CANDIDATES, rng, correlation=correlation)
    return design[(rules.on_table(design) >= 0).all(1)][:1]


def _learn(
    rules: Constraints,
    j: int,
    level: float | None,
    spacing: Spacing,
    n: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Up to n runs that remove most error: from the output, or from where it crosses `level`."""
    subject = spacing.subject
    if level is None:
        X, weights = subject.inputs.sample(POOL if rules.any else CANDIDATES, rng), np.ones(POOL)
    else:
        X, weights = _near_threshold(subject, j, level, rng)
    count = CANDIDATES if level is None else CANDIDATES // 2
    X, weights = _allowed(rules, spacing, X, weights, max(2 * n, count))
    if not len(X):
        return X
    if level is None:
        mean, error, _ = subject.forecast(X, j)
        weights = weights * error**2 * _bending(subject, j, spacing, X, mean)
    m, X = len(spacing.planned), np.vstack([spacing.planned, X])
    own = subject.model._error_correlation(subject.encoded(X), j)
    cov = spacing.correlation(X) if own is None else own
    return X[_most_telling(cov, np.r_[np.zeros(m), weights], m, min(n, len(weights)))]


def _near_threshold(
    subject: Subject, j: int, level: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Points in a random order that favours those likely to lie on the wrong side, with weights."""
    space = subject.inputs
    side = 1 if np.median(subject.mean(space.sample(256, rng))[:, j]) < level else -1
    rarer = Tail(subject, j, side, level)
    z, weights = rarer.sampler(rng)(POOL // 2)
    X = space.at_scores(z)
    excess, error, _ = rarer.forecast(X)
    if (excess < -CERTAIN * error).all():  # out of reach: the draws have all run into one corner
        X, weights = space.sample(POOL // 2, rng), np.ones(POOL // 2)
        excess, error, _ = rarer.forecast(X)
    # A model that is sure everywhere still has its nearest points checked.
    distance = np.abs(excess) - np.abs(excess).min()
    doubt = weights * ndtr(-distance / (np.maximum(error, np.quantile(distance, 0.002)) + 1e-300))
    order = np.argsort(np.log(rng.exponential(size=len(X))) - np.log(doubt + 1e-300))
    return X[order], doubt[order].clip(doubt.sum() / (CANDIDATES // 2))


def _allowed(
    rules: Constraints, spacing: Spacing, X: np.ndarray, weights: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """About the first `count` points that are new and meet the constraints, each once."""
    kept = np.arange(0)
    for rows in np.split(np.arange(len(X)), np.arange(count, len(X), count)):
        fine = (rules.on_inputs(X[rows]) >= 0).all(1) & (spacing.novelty(X[rows]) > SAME)
        if rules.outputs:
            fine &= (rules.on_outputs(spacing.subject.mean(X[rows])[:, rules.outputs]) >= 0).all(1)
        kept = np.r_[kept, rows[fine]]
        if len(np.unique(X[kept], axis=0)) >= count / 2:
            break
    points, which = np.unique(X[kept], axis=0, return_inverse=True)
    return points, np.bincount(which, weights[kept])


def _bending(subject: Subject, j: int, spacing: Spacing, X: np.ndarray, mean: np.ndarray) -> Any:
    """How much more than usual the function bends near each point: errors gather there."""
    known, scaled = spacing.known, subject.inputs.on_own_scale
    distance = spacing.distance(X, known)
    nearest = distance.argmin(1)
    level, slope = subject.mean(known)[nearest, j], subject.slopes(known)[nearest, j]
    miss = mean - level - np.vecdot(slope, scaled(X) - scaled(known[nearest]))
    bend = np.abs(miss) / distance.min(1) ** 2 + 1e-300
    return 1 + bend / bend.mean()


def _most_telling(cov: np.ndarray, loss: np.ndarray, planned: int, n: int) -> list[int]:
    """After the first `planned`, greedily the n candidates that remove most `loss` from all.

    A run at c removes the share cov(x, c)² / var(c) of the variance at x, whatever its result.
    """
    chosen: list[int] = []
    for c in range(planned + n):
        if c >= planned:
            gain = loss @ cov**2 / cov.diagonal().clip(1e-9)
            gain[chosen] = -1
            c = int(gain.argmax())
        chosen.append(c)
        cov = cov - np.outer(cov[c], cov[c] / max(cov[c, c], 1e-9))
    return chosen[planned:]


def log_expected_improvement(gap: np.ndarray, std: np.ndarray) -> np.ndarray:
    """log E[max(gap + std · Z, 0)] = log std + log(z Φ(z) + φ(z)), safe far into the tail."""
    z = (gap / std).clip(-1e6)
    tail, rest = z.clip(max=0), z.clip(min=0)
    below = np.log1p(tail * np.sqrt(np.pi / 2) * erfcx(-tail / np.sqrt(2))) - tail**2 / 2
    above = np.log(np.sqrt(2 * np.pi) * rest * ndtr(rest) + np.exp(-(rest**2) / 2))
    return np.log(std / np.sqrt(2 * np.pi)) + below + above


def _improve(
    rules: Constraints, j: int, sign: int, spacing: Spacing, n: int, rng: np.random.Generator
) -> np.ndarray:
    """Up to n times, maximise the expected improvement times the chance of meeting the limits.

    Each planned run is believed to go as predicted.
    """
    subject, space, before = spacing.subject, spacing.subject.inputs, len(spacing.planned)

    def feasible_costs(X: np.ndarray) -> np.ndarray:
        mean = subject.mean(X)
        margins = np.c_[rules.on_outputs(mean[:, rules.outputs]), rules.on_table(subject.frame(X))]
        return np.where((margins >= 0).all(1), sign * mean[:, j], np.inf)

    # The record to beat is that of the runs so far, each moved to the nearest allowed values.
    places = space.places(np.vstack([spacing.known, spacing.planned]))
    seen = feasible_costs(space.at_places(places))
    record, leaders = seen.min(), places[seen.argsort()[:CENTRES]]

    def values(X: np.ndarray) -> np.ndarray:
        mean, error, _ = subject.forecast(X, [j, *rules.outputs])
        error = TYPICAL * error * np.sqrt(spacing.left_by_planned(X))[:, None] + 1e-100
        inside = (rules.on_outputs(mean[:, 1:]) / error[:, 1:]).clip(-1e6, 1e6)
        gain = log_ndtr(inside).sum(1)
        margins = rules.on_inputs(X)
        if np.isfinite(record):  # so the limits can be met: stay within one error of them
            margins = np.c_[margins, rules.on_outputs(mean[:, 1:]) + error[:, 1:]]
            gain += log_expected_improvement(record - sign * mean[:, 0], error[:, 0])
        is_allowed = (spacing.novelty(X) > SAME) & (margins >= 0).all(1)
        return np.column_stack([-gain, margins, is_allowed - 1.0])

    for _ in range(n):
        search = Search(space, values)
        best = search.ranked(space.draw(CANDIDATES // 2, rng))
        best = search.by_clouds(best, RADII, rng, leaders)[0]
        if not search.is_feasible(best):
            break
        choice = space.at_places(best[None])
        record = min(record, feasible_costs(choice)[0])
        spacing = replace(spacing, planned=np.vstack([spacing.planned, choice]))
    return spacing.planned[before:]
