"""Regressors that fit one output at a time. A curve is first reduced to a few scores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .estimator import Table, check_limit
from .folds import Folds, deal
from .outputs import FEW_OUTPUTS, Combined, left_over, principal_components
from .predictive import Predictive
from .recording import Recording
from .surrogate import Surrogate

MAX_OUTPUTS = 1000
MAX_COMPONENTS = 20  # of a curve
USELESS = 0.9  # the share of a component's variance, held out, past which the rest are noise


@dataclass(frozen=True)
class Score:
    """One scaled output, or one principal component of a curve, at rows in random order."""

    x: Tensor  # (n, D)
    y: Tensor  # (n,)
    zero: np.ndarray  # (1,): where the user's 0 lies on the scale of y
    recording: Recording
    folds: Folds
    group: Tensor | None  # (n,)


class ScoreRegressor(Surrogate):
    """A subclass supplies `_fit_score`."""

    def _fit_score(self, score: Score) -> tuple[Predictive, Tensor]:
        """The model of one score, and its errors on some held-out rows."""
        raise NotImplementedError

    def _most_components(self, n: int) -> int:
        return MAX_COMPONENTS

    def _solve(self, table: Table) -> None:
        rng, (n, k) = np.random.default_rng(self.random_state), table.Y.shape
        self.x_scaler_ = self.x_scaler_.keeping_digits()
        if k <= FEW_OUTPUTS:
            self.y_scaler_ = self.y_scaler_.keeping_digits()
        order = rng.permutation(n)
        # A model is chosen on the first rows, so some of a rare regime must be among them.
        rare = np.flatnonzero(table.is_rare[order])[:10]
        order = np.r_[order[rare], np.delete(order, rare)]
        (x, Y), folds = self._standardise(table, order), Folds(deal(table.family, rng)[order])
        group = None if table.group is None else torch.from_numpy(table.group[order])

        fits = []
        if k <= FEW_OUTPUTS:
            zero, recording = self.y_scaler_.zero, self.recording_.standardised(self.y_scaler_)
            for j, y in enumerate(Y):
                score = Score(x, y, zero[[j]], recording[[j]], folds, group)
                fits.append(self._fit_score(score)[0])
            basis, rest = torch.eye(k).to(Y), Y.new_zeros(k)
        else:
            self.recording_ = Recording.none(k)
            basis = principal_components(Y.T, self._most_components(n))
            spread = (Y.T @ basis).std(0, correction=0).clamp(min=1e-12)
            for y in (Y.T @ basis / spread).T:
                score = Score(x, y, np.zeros(1), Recording.none(1), folds, group)
                predictive, errors = self._fit_score(score)
                fits.append(predictive)
                if errors.square().mean() > USELESS:
                    break
            basis, rest = (basis * spread)[:, : len(fits)], left_over(Y.T, len(fits), folds)
        self._scores = tuple(fits)
        self.predictive_: Any = Combined(self._scores, basis, rest) if k > 1 else self._scores[0]

    def _each(self, describe: Callable[[Any], Any]) -> Any:
        """Something about the model of the output, or a tuple for several."""
        described = tuple(describe(score.model) for score in self._scores)
        return described if self.n_outputs_ > 1 else described[0]

    def _check(self, n: int, D: int, k: int) -> None:
        check_limit(k, MAX_OUTPUTS, "outputs", "Keep fewer points of each curve")
