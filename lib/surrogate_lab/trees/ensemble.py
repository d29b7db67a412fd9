"""Fitted trees as one model of p(y | x)."""

import math
from dataclasses import dataclass, replace

from torch import Tensor

from ..core.calibration import Forecast
from ..core.mixture import Mixture, diagonal
from .routing import Trees, design_matrix

SHAPE_SHARE = 0.25  # of the variance between trees, which shapes the pooled mixture


@dataclass(frozen=True)
class Ensemble:
    """M trees. Each gives a mean, and a mixture for the scatter around it."""

    trees: Trees  # the mean is their Σ π μ
    leverage: float | None  # for `pool`; the published recipe mixes its members as they are
    scatter: Trees | None = None  # the trees before smoothing, if there was any

    def __getitem__(self, members: slice) -> "Ensemble":
        return Ensemble(self.trees[members], self.leverage, self.scatter and self.scatter[members])

    def members(self, design: Tensor) -> Mixture:
        """Each tree's own mixture. Shapes (..., M, L, n)."""
        mixture = self.trees.forward(design)
        if self.scatter is None:
            return mixture
        return self.scatter.forward(design).centred_on(mixture.mean())

    def mean(self, x: Tensor) -> Tensor:
        return self.trees.forward(design_matrix(x)).mean().mean(1)

    def forecast(self, x: Tensor) -> Forecast:
        design = design_matrix(x)
        members = self.members(design)
        if self.leverage is None:
            return Forecast(_mixed(members), 0 * members.mean()[:, 0])
        return pool(members, design, self.leverage)

    def chunk_rows(self) -> int:
        return self.trees.chunk_rows()


def pool(members: Mixture, design: Tensor, leverage: float) -> Forecast:
    """The members' joint forecast at the rows `design` (P, n).

    As in any regression, the mean's error grows with the noise and with `leverage` times |x|².
    Trees whose means scatter with variance s² leave a doubt of s² / M in their average. Beyond
    that, the outcome tends to lie toward one tree or another, so they keep part of their spread.
    """
    M = len(members.log_pi)
    doubt = diagonal(members.noise()).mean(1) * (leverage * design.square().mean(0))
    if M > 1:
        apart = (members.mean() - members.mean().mean(1, keepdim=True))[:, :, None]
        doubt = doubt + apart.square().sum((1, 2)) / (M * (M - 1))
        kept = math.sqrt(SHAPE_SHARE * M / (M - 1))
        members = replace(members, mu=members.mu - (1 - kept) * apart)
    return Forecast(_mixed(members), doubt)


def _mixed(members: Mixture) -> Mixture:
    """One mixture of all M L leaves, in which the trees weigh equally."""
    log_pi, mu, cov = (part.flatten(-3, -2) for part in members.parts())
    return Mixture(log_pi - math.log(len(members.log_pi)), mu, cov)
