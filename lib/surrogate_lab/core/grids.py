"""The error between the levels of a coarse grid, which no held-out run can show.

On a grid every run shares its levels with others, so a model can predict each held-out run well
and still be wrong between the levels. A polynomial through m levels s₁ … sₘ has the error
f[s₁ … sₘ, s] · ∏ (s - sᵢ), where f[…] is a divided difference. We take that form for the model too.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

COARSE = 6  # with more levels than this, a smooth function is well resolved
DECAY = 0.5  # the first term of a power series that no run shows, relative to the last that does


@dataclass(frozen=True)
class Gaps:
    """For the input j, which was run at only a few levels."""

    mean: Callable[[Tensor], Tensor]  # of the model: (n, D) -> (k, n)
    rows: Tensor  # (64, D): some of the runs
    j: int
    levels: Tensor  # (m,)
    zero: float | None  # the user's 0, if the levels are more evenly spaced in logarithms

    @classmethod
    def of(cls, mean: Callable[[Tensor], Tensor], x: Tensor, zero: np.ndarray) -> list["Gaps"]:
        """One for each such input among the scaled runs x (n, D)."""
        found = []
        for j, levels in enumerate(map(np.unique, x.T.numpy())):
            steps = np.diff(levels)
            if 2 <= len(levels) <= min(COARSE, len(x) / 2) and steps.min() > 1e-9 * steps.max():
                ratios = np.diff(np.log((levels - zero[j]).clip(1e-300)))
                is_even = ratios.std() * steps.mean() < steps.std() * ratios.mean()
                origin = zero[j] if levels[0] > zero[j] and is_even else None
                found.append(cls(mean, x[:64], j, x.new_tensor(levels), origin))
        return found

    def variance(self, x: Tensor) -> Tensor:
        """At rows x (n, D). It is 0 at the levels. Shape (k, n)."""
        product = self._product(x[:, self.j])
        return self._size * product.square() if product.any() else product[None]

    @cached_property
    def _size(self) -> Tensor:
        """The mean square (k, 1) of the divided difference."""

        def moved(values: Tensor) -> Tensor:
            rows = self.rows.clone()
            rows[:, self.j] = values
            return self.mean(rows)

        # Move each run to every level, and to a point halfway between two of them.
        halfway = ((self.levels[1:] + self.levels[:-1]) / 2).repeat(64)[: len(self.rows)]
        at_levels, m = torch.stack([moved(level) for level in self.levels], -1), len(self.levels)
        coefficients = at_levels @ torch.vander(self._scaled(self.levels)).inverse().T
        polynomial = (torch.vander(self._scaled(halfway), m) * coefficients).sum(-1)
        # The model's own departure from the polynomial is a guess, as is the next term of a series.
        guessed = (moved(halfway) - polynomial).square() / self._product(halfway).square().mean()
        return (guessed + (DECAY * coefficients[..., 0]).square()).mean(1, keepdim=True)

    def _scaled(self, values: Tensor) -> Tensor:
        """On the input's own scale, where the levels run from -1 to 1."""
        s = torch.cat([self.levels[[0, -1]], values])
        s = s if self.zero is None else (s - self.zero).clamp(min=1e-300).log()
        return (2 * s[2:] - s[0] - s[1]) / (s[1] - s[0])

    def _product(self, values: Tensor) -> Tensor:
        return (self._scaled(values)[:, None] - self._scaled(self.levels)).prod(1)
