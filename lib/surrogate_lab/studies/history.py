"""What a table of runs says that the model cannot: where runs fail, and which are under way."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.special import log_expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF, ConstantKernel

from .marginals import Levels, read_marginal
from .subject import Subject

SAFE = 0.97  # a point must be this likely to work, relative to the typical run that did work
MOST_RUNS = 150  # of each kind, for the classifier, whose cost grows as their cube


@dataclass(frozen=True)
class History:
    """Points (n, D) by their fate."""

    subject: Subject
    worked: np.ndarray
    failed: np.ndarray
    pending: np.ndarray

    @classmethod
    def of(cls, subject: Subject, runs: pd.DataFrame | None) -> "History":
        if runs is None:
            return cls(subject, subject.done, subject.done[:0], subject.done[:0])
        names = subject.columns.names
        if not isinstance(runs, pd.DataFrame) or not set(names) <= set(runs):
            raise ValueError(f"runs must be a table from run_simulator, with the columns {names}.")
        if runs[names].isna().any(axis=None):
            raise ValueError("runs has a row with a missing input: fill it in, or leave it out.")
        others = runs.drop(columns=[*subject.given, "error"], errors="ignore")
        outputs = others[[name for name in subject.outputs if name in others] or list(others)]
        has_failed = _has_failed(runs)
        is_pending = outputs.isna().all(axis=1).to_numpy() & ~has_failed
        worked = np.vstack([subject.done, subject.read(runs[~has_failed & ~is_pending])])
        failed, pending = subject.read(runs[has_failed]), subject.read(runs[is_pending])
        return cls(subject, np.unique(worked, axis=0), failed, pending)

    def margins(self, X: np.ndarray) -> np.ndarray:
        """Numbers (n, 2) that are at least 0 where a run is expected to work; (n, 0) if all did.

        The classifier must find success likely. Since it may put a lone failure down to chance,
        the nearest run must also be one that worked. A run that worked needs no classifier.
        """
        if not len(self.failed):
            return X[:, :0]
        classifier, spread, typical = self._classifier
        x, worked, failed = (
            self.subject.coordinates(points) / spread for points in (X, self.worked, self.failed)
        )
        likely = log_expit(_log_odds(classifier, x)) - typical - np.log(SAFE)
        weights = classifier.kernel_.k1.k2.length_scale**-2.0 * np.ones(x.shape[1])
        to_failed, to_worked = (cdist(x, runs, w=weights).min(1) for runs in (failed, worked))
        has_worked = (to_worked < 1e-9) & (to_failed > 1e-9)
        return np.column_stack(
            [np.where(has_worked, likely.clip(0), likely), to_failed - to_worked]
        )

    @cached_property
    def _classifier(self) -> tuple[GaussianProcessClassifier, np.ndarray, float]:
        """A Gaussian process for the log odds that a run works, with a length scale an input.

        Also the spread that its coordinates are divided by, and the median log chance that it
        gives the runs that worked. Failures scattered at random leave it nearly constant.
        """
        rng = np.random.default_rng(0)
        worked, failed = (rng.permutation(runs)[:MOST_RUNS] for runs in (self.worked, self.failed))
        x, works = self.subject.coordinates(np.vstack([worked, failed])), len(worked)
        spread = np.where(np.ptp(x, axis=0) > 0, x.std(0), 1)
        kernel = ConstantKernel(30, (1e-2, 1e4)) * RBF(np.full(x.shape[1], 3.0), (0.5, 100))
        classifier = GaussianProcessClassifier(kernel + ConstantKernel(10, "fixed"))
        # An input that has no bearing on failure rightly ends at the longest length scale.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            classifier.fit(x / spread, np.arange(len(x)) < works)
        odds = _log_odds(classifier, x[:works] / spread)
        return classifier, spread, float(np.median(log_expit(odds)))


def _log_odds(classifier: GaussianProcessClassifier, x: np.ndarray) -> np.ndarray:
    """The posterior mean of the latent process (Rasmussen and Williams, equation 3.21)."""
    fit = classifier.base_estimator_
    return fit.kernel_(x, fit.X_train_) @ (fit.y_train_ - fit.pi_)


def _has_failed(runs: pd.DataFrame) -> np.ndarray:
    errors = runs.get("error", pd.Series("", runs.index))
    return (errors.notna() & (errors != "")).to_numpy()


class Unseen(NamedTuple):
    """A level of a category that the model has not seen."""

    name: Any
    level: Any
    was_tried: bool  # whether a run there has failed or is pending
    levels: list[Any]  # all those of its input


def unseen_levels(model: Any, inputs: Mapping[Any, Any], runs: Any) -> list[Unseen]:
    columns, unseen = getattr(model, "categories_", None), []
    if columns is None or not isinstance(inputs, Mapping):
        return []
    for j, seen in columns.levels.items():
        name = columns.names[j]
        if name in inputs and isinstance(marginal := read_marginal(name, inputs[name]), Levels):
            tried = set(runs.get(name, [])) if isinstance(runs, pd.DataFrame) else set()
            levels = marginal.labels.tolist()
            unseen += [Unseen(name, x, x in tried, levels) for x in levels if x not in seen]
    return unseen


def without_levels(inputs: Mapping[Any, Any], unseen: list[Unseen]) -> Any:
    """The inputs less these levels. One with no other keeps a level, for the model to refuse."""
    for name, level, _, levels in unseen:
        left = set(levels) - {other.level for other in unseen if other.name == name}
        inputs = {**inputs, name: left or {level}}
    return inputs
