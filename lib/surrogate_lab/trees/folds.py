"""Cross-validation inside an ensemble: each tree is tested on rows that it did not train on."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..core.folds import ENOUGH_ROWS, FOLDS, deal
from ..core.mixture import Mixture
from .routing import Trees
from .settings import Settings

HELD_OUT_ROWS = 200, 2000  # the limits on how many rows are used for testing
HELD_OUT_NUMBERS = 2**21  # between them, fewer rows test a deep forest or many outputs


@dataclass(frozen=True)
class Folds:
    """Members come in groups, and each member of a group leaves out a different fifth of the rows.

    A resampled forest consists of such groups. Otherwise the groups are extra members, which
    follow the real ones and are dropped after calibration.
    """

    trains: Tensor  # (all members, 1, n): 1 or 0
    held: Tensor  # (h,): the rows used for testing
    absent: Tensor  # (groups, h): the member of each group that left each of them out

    @classmethod
    def of(
        cls, family: np.ndarray, settings: Settings, k: int, rng: np.random.Generator
    ) -> "Folds":
        """For k outputs. Rows with the same `family` (n,) share a fold."""
        groups, families = settings.groups(), family.max() + 1
        if settings.bootstrap:
            first, folds = 0, FOLDS
            fold = np.stack([deal(family, rng) for _ in range(groups)])
        else:
            first = settings.n_estimators  # the real members, which train on every row
            folds = min(FOLDS - 1, math.ceil(FOLDS * ENOUGH_ROWS / families))
            fold = np.tile(deal(family, rng), (groups, 1))
        trains = (fold[:, None] != np.arange(folds)[:, None]).reshape(-1, len(family))
        trains = np.vstack([np.ones((first, len(family))), trains], dtype=np.float32)
        most = np.clip(HELD_OUT_NUMBERS // (groups * 2**settings.depth * k**3), *HELD_OUT_ROWS)
        held = np.flatnonzero(fold[0] < folds)[:most]
        absent = first + folds * np.arange(groups)[:, None] + fold[:, held]
        return cls(*map(torch.as_tensor, (trains[:, None], held, absent)))

    def unseen(self, trees: Trees, design: Tensor) -> Mixture:
        """At each held row, the mixtures of the members absent from it: (..., groups, L, h)."""
        groups = []
        for absent in self.absent:
            # To save memory, each member sees its own rows only. `order` sorts the rows by member.
            order = absent.argsort(stable=True)
            members, counts = absent.unique(return_counts=True)
            pieces = []
            for m, rows in zip(members.tolist(), order.split(counts.tolist()), strict=True):
                parts = trees[m : m + 1].forward(design[:, self.held[rows]]).parts()
                pieces.append([part.expand(*part.shape[:-1], len(rows)) for part in parts])
            groups.append(
                [torch.cat(p, -1)[..., order.argsort()] for p in zip(*pieces, strict=True)]
            )
        return Mixture(*(torch.cat(parts, -3) for parts in zip(*groups, strict=True)))
