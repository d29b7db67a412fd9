"""A smooth function with a narrow peak or a cliff that only a few runs have met.

One length scale cannot serve both. The likelihood would call those runs noise, or swing wildly to
pass through them. So one process fits the other runs, and a second adds a bump at each of the few.
"""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from ..core.calibration import Forecast
from ..core.wild import LEAST_NOISE, outliers
from .kernels import matern, squared_distances
from .likelihood import climb, condition
from .posterior import Parameters, Posterior
from .rows import Rows
from .search import STEPS, other_kernel

SHARE = 0.15  # of the runs, at most, that lie on such a feature
APART = 10  # times the error at the other runs, by which these stand out
ONE_SIDED = 0.9  # of the squared misses must have one sign, unless the other runs are exact


@dataclass(frozen=True)
class PeakedKriging:
    pilot: Posterior  # fitted without the runs that stand out
    error: Tensor  # its leave-one-out error
    width: Tensor  # of a bump: the usual gap between runs, since they cannot show a finer one
    height: Tensor  # the mean square of the bumps, which is the doubt between any two runs
    margin: float  # by which another candidate's held-out error must be smaller

    @classmethod
    def of(
        cls, plain: Parameters, learned: Posterior, rows: Rows, whole: Rows
    ) -> "PeakedKriging | None":
        """None unless a few of the `rows` stand out, and the others are exact.

        Among noisy rows they must be outliers of the `whole` table, which the screen found real.
        """
        has_outliers = outliers(rows.y.numpy(), level=0.02).any()
        if not (has_outliers or learned.is_noisy):
            return None
        if (trimmed := _trimmed_fit(plain, rows)) is None:
            return None
        pilot, misses, error, is_exact = trimmed
        # A peak or a cliff lies to one side of the other runs. A noisy region scatters to both.
        sides = (misses.clamp(min=0).square().sum(), misses.clamp(max=0).square().sum())
        is_feature = not pilot.is_noisy and max(sides) > ONE_SIDED * sum(sides)
        is_real = is_exact or is_feature or (has_outliers and outliers(whole.y.numpy()).any())
        if misses.abs().max() <= APART * error or not is_real:
            return None
        points = rows.x.unique(dim=0)
        gaps = torch.cdist(points, points).fill_diagonal_(torch.inf).amin(1)
        # Every refit misses a peak, which hides the differences between candidates as noise does.
        # A few outliers can even predict each other by luck.
        margin = 100 if has_outliers else 2
        return cls(pilot, error, gaps.median(), misses.square().mean(), margin)

    def given(self, rows: Rows) -> "Peaked":
        residual = rows.y - self.pilot.mean(rows.x)[0]
        usual = residual.abs() <= APART * self.error
        gp = condition(self.pilot.parameters, rows[usual]) if usual.any() else self.pilot
        bumps = torch.where(usual, 0, rows.y - gp.mean(rows.x)[0])
        K = self.kernel(rows.x, rows.x)
        K.diagonal().add_(self.error**2 / (self.height * len(rows)) + 1e-8)
        return Peaked(self, gp, rows.x, bumps, torch.linalg.cholesky(K))

    def kernel(self, a: Tensor, b: Tensor) -> Tensor:
        return matern(squared_distances(a / self.width, b / self.width))[0]


def _trimmed_fit(plain: Parameters, rows: Rows) -> tuple[Posterior, Tensor, Tensor, bool] | None:
    """Least trimmed squares: fit without the worst runs, rank all runs anew, and repeat.

    Returns that fit, its miss (n,) at each run, its error at the runs that it kept, and whether
    those are exact. Returns None if the worst runs hold under two thirds of the squared misses.
    """
    misses = condition(plain.with_noise(-3), rows).leave_one_out()[0]
    for _ in range(3):
        usual = misses.abs() <= misses.abs().quantile(1 - SHARE)
        if usual.sum() < 10 or misses[usual].square().sum() > misses.square().sum() / 3:
            return None
        rough = climb(plain, False, rows[usual], STEPS)
        smooth = climb(other_kernel(rough.posterior.parameters), False, rows[usual], STEPS)
        pilot = min(rough, smooth, key=lambda fit: fit.score).posterior
        misses = rows.y - pilot.mean(rows.x)[0]
        misses[usual] = pilot.leave_one_out()[0]
        error = misses[usual].square().mean().sqrt()
        if is_exact := bool(error < LEAST_NOISE * rows.y[usual].std()):
            break
    return pilot, misses, error, is_exact


@dataclass(frozen=True)
class Peaked:
    settings: PeakedKriging
    gp: Posterior  # of the usual runs
    x: Tensor  # (n, D): all runs
    bumps: Tensor  # (n,): what `gp` misses at them
    root: Tensor  # (n, n): of the bumps' kernel

    def mean(self, x: Tensor) -> Tensor:
        return self.gp.mean(x) + self.settings.kernel(x, self.x) @ self._alpha

    def forecast(self, x: Tensor) -> Forecast:
        k, unknown = self._unknown(x)
        return self.gp.forecast(x).plus(k @ self._alpha, unknown * self.settings.height)

    def untested(self, x: Tensor) -> Tensor:
        """Next to a bump, the function may be as high as the bump. Shape (1, n)."""
        k, unknown = self._unknown(x)
        return (unknown * (k @ self.bumps.square()))[None]

    def _unknown(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The kernel between x and the runs, and the share of its variance that they leave."""
        k = self.settings.kernel(x, self.x)
        known = torch.linalg.solve_triangular(self.root, k.T, upper=False).square().sum(0)
        return k, (1 - known).clamp(min=0)

    @cached_property
    def _alpha(self) -> Tensor:
        return torch.cholesky_solve(self.bumps[:, None], self.root)[:, 0]
