"""Box-Cox warps: each column is bent by a power that the data choose."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

NEAREST = 0.1  # a curve ends at this share of the way from its origin to the data
FURTHEST = 20  # ranges of the data: no output is predicted much further beyond them along a curve


@dataclass(frozen=True)
class Warp:
    """w(x) = ((1 + c x)^λ - 1) / (c λ) for standardised columns x, so w(0) = 0 and w'(0) = 1.

    The origin -1/c is the user's zero where a column keeps one sign, so that λ = 0 takes its
    logarithm. We learn the bend w''(0) = c (λ - 1). Some way beyond the data the warp goes on as
    a straight line, so it is finite and invertible everywhere.
    """

    c: Tensor  # (columns,)
    low: Tensor  # where the straight lines begin
    high: Tensor
    logarithm: Tensor  # the bend that takes the logarithm of a column of one sign; else 0
    is_fixed: bool = False  # straight for good

    @classmethod
    def of(cls, x: Tensor, zero: Tensor) -> "Warp":
        """For rows x (n, columns), where the user's 0 is standardised to `zero` (columns,)."""
        # Mirror a negative column, and a signed one whose long tail points down.
        is_signed = (x.amin(0) - 1e-9 <= zero) & (zero <= x.amax(0) + 1e-9)
        side = 1 - 2 * torch.where(is_signed, x.pow(3).mean(0) < -1e-9, zero > 0).to(x)
        low, high = (side * x).amin(0), (side * x).amax(0)
        span = (high - low).clamp(min=1)
        # A column with no origin of its own gets a distant one.
        origin = torch.where(is_signed, low - span, side * zero).maximum(low - 1e3 * span)
        ends = side * torch.stack([origin + NEAREST * (low - origin), high + span / 2])
        return cls(-side / origin, ends.amin(0), ends.amax(0), ~is_signed * side / origin)

    def fixed(self) -> "Warp":
        return replace(self, logarithm=0 * self.logarithm, is_fixed=True)

    def __call__(self, x: Tensor, bend: Tensor) -> Tensor:
        if not bend.any():
            return x
        inner, power = x.clamp(self.low, self.high), self.power(bend)
        curved = torch.expm1(power * torch.log1p(self.c * inner)) / (self.c * power)
        return curved + self.log_slope(x, bend).exp() * (x - inner)

    def log_slope(self, x: Tensor, bend: Tensor) -> Tensor:
        """log w'(x)."""
        return bend / self.c * torch.log1p(self.c * x.clamp(self.low, self.high))

    def inverse(self, w: Tensor, bend: Tensor) -> Tensor:
        """Where w has flattened, a small step beyond its ends would be a leap in x. So there we
        go on at the warp's average slope."""
        low, high, power = self(self.low, bend), self(self.high, bend), self.power(bend)
        inner = w.clamp(low, high)
        logarithm = torch.log1p((self.c * power * inner).clamp(min=-1 + 1e-15)) / power
        x = torch.expm1(logarithm) / self.c
        slope = self.log_slope(x, bend).exp().maximum((high - low) / (self.high - self.low))
        return x + (w - inner) / slope

    def flattens(self, bend: Tensor) -> bool:
        """For one column: whether w grows ever more slowly away from its origin."""
        return bool(bend * self.c < 0)

    def extended(self, bend: Tensor, error: Tensor, span: Tensor) -> "Warp":
        """Keep to such a curve until twice this `error` in w would be the data's `span`."""
        end = torch.expm1((2 * error / span).log() * self.c / bend) / self.c
        if self.c > 0:
            return replace(self, high=end.clamp(self.high, self.high + FURTHEST * span))
        return replace(self, low=end.clamp(self.low - FURTHEST * span, self.low))

    def by_bend(self, x: Tensor, bend: Tensor) -> Tensor:
        """∂w/∂bend."""
        return (self(x, bend + 1e-5) - self(x, bend - 1e-5)) / 2e-5

    def power(self, bend: Tensor) -> Tensor:
        """λ."""
        power = 1 + bend / self.c
        return torch.where(power == 0, 1e-12, power)
