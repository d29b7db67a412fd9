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
from scipy.special import erfcx, ndtr
from sklearn.gaussian_process.kernels import Matern
from sklearn.utils import check_scalar

from ..core.names import finite
from .inputs import Seed
from .subject import CERTAIN, Subject

GOALS = "accuracy", "minimum", "maximum", "threshold"
MOST_RUNS = 500
CANDIDATES = 2048
TYPICAL = 0.5  # a calibrated std allows for rare large misses; a search wants the usual one
POOL = 2**16  # draws in which to find the candidates near a threshold


@dataclass(frozen=True)
class Spacing:
    """How much a run teaches about its neighbours, for a model that cannot say.

    It is the posterior of a plain Matérn process, given the runs so far, on inputs that are
    weighted by their effect. The model itself says how large the errors are.
    """

    weights: np.ndarray  # (D,)
    done: np.ndarray  # (n, D)
    failed: np.ndarray  # (m, D)

    def distance(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        return cdist(A * self.weights, B * self.weights)

    def _kernel(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        return Matern(2.0, nu=2.5)(A * self.weights, B * self.weights)

    @cached_property
    def _tried(self) -> tuple[np.ndarray, np.ndarray]:
        """All runs, the latest last, and the Cholesky factor of their kernel."""
        tried = np.vstack([self.failed, self.done])
        return tried, np.linalg.cholesky(self._kernel(tried, tried) + 1e-10 * np.eye(len(tried)))

    def _explained(self, X: np.ndarray) -> np.ndarray:
        """Squared, row i is the variance at X that run i removes after those before it."""
        tried, root = self._tried
        return solve_triangular(root, self._kernel(tried, X), lower=True, check_finite=False)

    def left_by_last(self, count: int, X: np.ndarray) -> np.ndarray:
        """The share of the variance at X that the last `count` runs have left."""
        removed = self._explained(X) ** 2
        return (1 - removed.sum(0)).clip(1e-12) / (1 - removed[:-count].sum(0)).clip(1e-12)

    def correlation(self, X: np.ndarray) -> np.ndarray:
        explained = self._explained(X)
        cov = self._kernel(X, X) - explained.T @ explained + 1e-10 * np.eye(len(X))
        return cov / np.sqrt(np.outer(cov.diagonal(), cov.diagonal()))

    def is_open(self, X: np.ndarray) -> np.ndarray:
        """Whether each point is new, and nearer to a run that worked than to one that failed."""
        nearest = self.distance(X, self.done).min(1)
        return (nearest > 1e-7) & (nearest < self.distance(X, self.failed).min(1, initial=np.inf))


def next_runs(
    model: Any,
    inputs: Mapping[Any, Any],
    n: int = 1,
    goal: str = "accuracy",
    threshold: float | None = None,
    output: int | str = 0,
    random_state: Seed = None,
    runs: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """The n inputs to run next, one a row.

    goal : "accuracy" over the inputs' distribution; the "minimum" or "maximum" of the output; or
        "threshold", to learn where the output crosses `threshold`.
    runs : the table from `run_simulator`. The model knows only the runs that worked, so pass
        this to keep away from those that failed.
    """
    check_scalar(n, "n", Integral, min_val=1, max_val=MOST_RUNS)
    if goal not in GOALS:
        raise ValueError(f"goal must be one of {GOALS}; got {goal!r}.")
    if (goal == "threshold") != (threshold is not None):
        raise ValueError('Give threshold= with goal="threshold", and only with that goal.')
    subject, rng = Subject.of(model, inputs, within_data=False), np.random.default_rng(random_state)
    j, space, done = subject.output(output), subject.inputs, model.X_sample_
    failed = done[:0] if runs is None else runs[runs["error"].fillna("") != ""][space.names]

    X = space.at(space.draw(POOL if goal == "threshold" else CANDIDATES, rng))
    slopes, spread = subject.slopes(X[:256])[:, j], X.std(0)
    effect = np.sqrt((slopes**2).mean(0)) * spread + 1e-300
    effect = (effect / effect.max()).clip(0.01) ** 0.5
    spacing = Spacing(
        effect / np.linalg.norm(effect) / spread, done, np.asarray(failed, dtype=float)
    )
    if goal in ("minimum", "maximum"):
        chosen = _improve(subject, j, 1 if goal == "minimum" else -1, spacing, n, rng)
        return space.frame(chosen)[list(inputs)]

    X = X[np.concatenate([spacing.is_open(part) for part in np.array_split(X, 32)])]
    if len(X) < n:
        raise ValueError("Nearly all of these inputs lie next to a failed run: change the ranges.")
    if goal == "accuracy":
        mean, error, _ = subject.forecast(X, j)
        loss = error**2 * _bending(subject, j, spacing, X, mean)
    else:
        # Keep points in proportion to their chance of lying on the wrong side.
        level = finite(threshold, "threshold", [()])
        mean, error, _ = subject.quick_forecast(X, j, lambda mean: np.abs(mean - level) / CERTAIN)
        doubt = ndtr(-np.abs(mean - level) / (error + 1e-300))
        doubt += 1e-12 / (1 + np.abs(mean - level) / mean.std()) ** 8
        kept = np.argsort(rng.exponential(size=len(X)) / doubt)[: CANDIDATES // 2]
        X, loss = X[kept], doubt[kept].clip(doubt.sum() / len(kept))
    own = model._error_correlation(X, j)
    correlation = spacing.correlation(X) if own is None else own
    return space.frame(X[_most_telling(correlation, loss, n)])[list(inputs)]


def _bending(subject: Subject, j: int, spacing: Spacing, X: np.ndarray, mean: np.ndarray) -> Any:
    """How much more than usual the function bends near each point: errors gather there."""
    distance = spacing.distance(X, spacing.done)
    nearest = distance.argmin(1)
    level, slope = subject.mean(spacing.done)[nearest, j], subject.slopes(spacing.done)[nearest, j]
    miss = mean - level - np.vecdot(slope, X - spacing.done[nearest])
    bend = np.abs(miss) / distance.min(1) ** 2 + 1e-300
    return 1 + bend / bend.mean()


def _most_telling(cov: np.ndarray, loss: np.ndarray, n: int) -> list[int]:
    """Greedily, the candidates that remove most `loss` from all the others.

    A run at c removes the share cov(x, c)² / var(c) of the variance at x, whatever its result.
    """
    chosen: list[int] = []
    for _ in range(n):
        gain = loss @ cov**2 / cov.diagonal().clip(1e-9)
        gain[chosen] = -1
        chosen.append(c := int(gain.argmax()))
        cov = cov - np.outer(cov[c], cov[c] / max(cov[c, c], 1e-9))
    return chosen


def log_expected_improvement(gap: np.ndarray, std: np.ndarray) -> np.ndarray:
    """log E[max(gap + std · Z, 0)] = log std + log(z Φ(z) + φ(z)), safe far into the tail."""
    z = (gap / std).clip(-1e6)
    tail, rest = z.clip(max=0), z.clip(min=0)
    below = np.log1p(tail * np.sqrt(np.pi / 2) * erfcx(-tail / np.sqrt(2))) - tail**2 / 2
    above = np.log(np.sqrt(2 * np.pi) * rest * ndtr(rest) + np.exp(-(rest**2) / 2))
    return np.log(std / np.sqrt(2 * np.pi)) + below + above


def _improve(
    subject: Subject, j: int, sign: int, spacing: Spacing, n: int, rng: np.random.Generator
) -> np.ndarray:
    """Maximise the expected improvement, n times. Each choice is believed to go as predicted."""
    (low, high), now = subject.inputs.box, spacing
    seen = sign * subject.mean(spacing.done)[:, j]
    record, leaders = seen.min(), spacing.done[seen.argsort()[:4]].clip(low, high)

    def score(X: np.ndarray) -> np.ndarray:
        mean, error, _ = subject.forecast(X, j)
        if planned := len(now.done) - len(spacing.done):
            error = error * np.sqrt(now.left_by_last(planned, X))
        value = log_expected_improvement(record - sign * mean, TYPICAL * error + 1e-100)
        return np.where(now.is_open(X), value, -np.inf)

    for _ in range(n):
        X = low + (high - low) * subject.inputs.draw(CANDIDATES // 2, rng)
        for radius in 0.2, 0.05, 0.015, 0.004, 0.001:  # ever smaller clouds around the best points
            best = X[np.argsort(-score(X))[:4]]
            centres = np.vstack([best, leaders]).repeat(48, axis=0)
            X = np.vstack([best, rng.normal(centres, radius * (high - low)).clip(low, high)])
        choice = X[[score(X).argmax()]]
        record = min(record, sign * subject.mean(choice)[0, j])
        now = replace(now, done=np.vstack([now.done, choice]))
    return now.done[-n:]
