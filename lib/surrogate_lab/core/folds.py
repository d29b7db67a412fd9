"""Which rows are held out together."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from .calibration import Forecast
from .mixture import Mixture
from .progress import steps

FOLDS = 5
JUDGES = 2000  # at most so many held-out rows set the error bars
ENOUGH_ROWS = 600  # where each further fold costs a whole fit, so many will do
FEWEST_GROUPS = 4


def deal(family: np.ndarray, rng: np.random.Generator, folds: int = FOLDS) -> np.ndarray:
    """Each row's fold (n,). The families, numbered from 0, are shuffled and dealt like cards."""
    return rng.permutation(family.max() + 1)[family] % folds


@dataclass(frozen=True)
class Folds:
    """Cross-validation on shuffled rows."""

    fold: np.ndarray  # (n,): numbers from 0
    used: int = FOLDS  # how many of the folds set the error bars

    @property
    def judges(self) -> np.ndarray:
        """The positions of the rows that do so."""
        return np.flatnonzero(self.fold < self.used)[:JUDGES]

    def training(self) -> list[Tensor]:
        """For each fold, which rows (n,) are left to train on. Of one family, all of them."""
        masks = [self.fold != left_out for left_out in np.unique(self.fold)]
        return [torch.from_numpy(mask if mask.any() else ~mask) for mask in masks]

    def held_out(self, refit: Callable[[Tensor, np.ndarray], Forecast]) -> Forecast:
        """The forecasts at the `judges`, each by a `refit(trains, new)` without its fold."""
        fold, training = self.fold[self.judges], self.training()
        left_out = np.unique(fold)
        found = [
            refit(training[left_out[i]], self.judges[fold == left_out[i]])
            for i in steps(len(left_out), "folds")
        ]
        place = torch.from_numpy(fold.argsort(stable=True).argsort())

        def joined(parts: Iterable[Tensor]) -> Tensor:
            """A part of each fold's forecast, as one part with the rows in their first order."""
            pairs = zip(parts, found, strict=True)
            whole = [part.expand(*part.shape[:-1], f.doubt.shape[1]) for part, f in pairs]
            return torch.cat(whole, -1)[..., place]

        parts = zip(*(f.mixture.parts() for f in found), strict=True)
        return Forecast(Mixture(*map(joined, parts)), joined(f.doubt for f in found))


def read_groups(groups: ArrayLike, n: int) -> np.ndarray:
    """The user's labels for n rows, such as the names of firms, as numbers from 0."""
    if np.shape(groups) not in [(n,), (n, 1)]:
        raise ValueError(
            f"groups has shape {np.shape(groups)}: give one label for each of {n} rows."
        )
    numbers, labels = pd.factorize(np.ravel(np.asarray(groups, dtype=object)))
    if (numbers < 0).any():
        raise ValueError(f"groups has no label at position {numbers.argmin()}: give each row one.")
    if len(labels) < FEWEST_GROUPS:
        raise ValueError(
            f"It takes {FEWEST_GROUPS} groups to learn how they differ, and there are "
            f"{len(labels)}. Add groups; or, to predict for these alone, make the label an input."
        )
    return numbers
