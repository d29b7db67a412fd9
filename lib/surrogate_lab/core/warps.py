"""Box-Cox warps: each column is bent by a power that the data choose."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

NEAREST = 0.1  # a curve ends at this share of the way from its origin to the data
FURTHEST = 20  # ranges of the data: no output is predicted much further beyond them along a curve


@dataclass(frozen=True)
class Warp:
    """w(x) = m + (u^λ - 1) / (c λ), where u = c (x - origin) is 1 at the column's mean m.

    So w(m) = m and w'(m) = 1. The origin is the user's zero where a column keeps one sign, and
    λ = 0 then takes its logarithm. We learn the bend w''(m) = c (λ - 1). Some way beyond the data
    the warp goes on as a straight line, so it is finite and invertible everywhere.
    """

    origin: Tensor  # (columns,)
    c: Tensor
    low: Tensor  # where the straight lines begin
    high: Tensor
    logarithm: Tensor  # the bend that takes the logarithm of a column of one sign; else 0
    natural: Tensor  # the same, but only for columns whose values spread evenly over decades
    starts_at_zero: Tensor  # whether the runs come about as near to zero as to each other
    is_fixed: bool = False  # straight for good

    @classmethod
    def of(cls, x: Tensor, users_zero: np.ndarray) -> "Warp":
        """For scaled rows x (n, columns), in which the user's 0 lies at `users_zero` (columns,)."""
        zero = x.new_tensor(users_zero)
        # Mirror a negative column, and a signed one whose long tail points down.
        is_signed = (x.amin(0) <= zero) & (zero <= x.amax(0))
        side = 1 - 2 * torch.where(is_signed, skew(x) < -1e-9, zero > x[0]).to(x)
        x, zero = side * x, side * zero
        low, high = x.amin(0), x.amax(0)
        span = (high - low).clamp(min=1)
        # A column with no origin of its own gets a distant one.
        origin = torch.where(is_signed, low - span, zero).maximum(low - 1e3 * span)
        ends = side * torch.stack([origin + NEAREST * (low - origin), high + span / 2])
        c = side / (x.mean(0) - origin)
        spans_decades = ~is_signed & (skew(x) > 1 + skew((x - origin).log()).abs())
        starts_at_zero = ~is_signed & (low - origin < 4 * span / len(x))
        bends = -c * ~is_signed, -c * spans_decades
        return cls(side * origin, c, ends.amin(0), ends.amax(0), *bends, starts_at_zero)

    def fixed(self) -> "Warp":
        return replace(self, logarithm=0 * self.logarithm, is_fixed=True)

    def __call__(self, x: Tensor, bend: Tensor) -> Tensor:
        if not bend.any():
            return x
        power, inner = self.power(bend), x.clamp(self.low, self.high)
        log_u = (self.c * (inner - self.origin)).log()
        curved = self._middle + torch.expm1(power * log_u) / (self.c * power)
        return torch.addcmul(curved, ((power - 1) * log_u).exp(), x - inner)

    def log_slope(self, x: Tensor, bend: Tensor) -> Tensor:
        """log w'(x)."""
        u = self.c * (x.clamp(self.low, self.high) - self.origin)
        return (self.power(bend) - 1) * u.log()

    def inverse(self, w: Tensor, bend: Tensor) -> Tensor:
        """Where w has flattened, a small step beyond its ends would be a leap in x. So there we
        go on at the warp's average slope."""
        if not bend.any():
            return w
        low, high, power = self(self.low, bend), self(self.high, bend), self.power(bend)
        inner = w.clamp(low, high)
        log_u = torch.log1p((self.c * power * (inner - self._middle)).clamp(min=-1 + 1e-15)) / power
        x = self.origin + log_u.exp() / self.c
        slope = self.log_slope(x, bend).exp().maximum((high - low) / (self.high - self.low))
        return x + (w - inner) / slope

    @cached_property
    def longer(self) -> "Warp":
        """The same, with curves that go on toward the origin for two more decades."""
        low, high = (
            self.origin + NEAREST**2 * (end - self.origin) for end in (self.low, self.high)
        )
        return replace(
            self, low=low.where(self.c > 0, self.low), high=high.where(self.c < 0, self.high)
        )

    def flattens(self, bend: Tensor) -> bool:
        """For one column: whether w grows ever more slowly away from its origin."""
        return bool(bend * self.c < 0)

    def extended(self, bend: Tensor, error: Tensor, span: Tensor) -> "Warp":
        """Keep to such a curve until twice this `error` in w would be the data's `span`."""
        end = self.origin + (2 * error / span) ** (1 / (self.power(bend) - 1)) / self.c
        if self.c > 0:
            return replace(self, high=end.clamp(self.high, self.high + FURTHEST * span))
        return replace(self, low=end.clamp(self.low - FURTHEST * span, self.low))

    def power(self, bend: Tensor) -> Tensor:
        """λ. Where zero is in range, a negative power would put it infinitely far from the runs."""
        power = 1 + bend / self.c
        return torch.where(self.starts_at_zero, power.clamp(min=0), power) + 1e-30

    @cached_property
    def _middle(self) -> Tensor:
        return self.origin + 1 / self.c


def skew(x: Tensor) -> Tensor:
    """The skewness of each column."""
    centred = x - x.mean(0)
    return centred.pow(3).mean(0) / (centred.square().mean(0) ** 1.5 + 1e-300)
