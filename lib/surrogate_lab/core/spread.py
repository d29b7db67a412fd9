"""Noise that follows the inputs (heteroscedastic): a sparse model of its log variance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .pursuit import pursue

ROUNDS = 4
MOST_TERMS = 1500
# If a variance is right, the standardised error r is standard normal. Then log(r² + OFFSET) has
# this MEAN, and rises at this SLOPE with the true log variance. The offset tames errors near zero.
OFFSET, MEAN, SLOPE = 0.2, -0.3177, 0.5944
# The terms on offer: their width w in fifths of the rows, places t in twentieths, and powers p.
SHAPES = [
    (6, [10], [1, 2]),
    (2, [10, 4, 16, 1, 19], [1, 2]),
    (0.7, range(2, 19, 2), [1]),
    (0.15, range(2, 19), [1]),
]


@dataclass(frozen=True)
class Spread:
    """A factor on a noise variance. Its log is a sum of a few terms c tanh((xⱼ - t) / w)^p.

    A term with p = 1 is a ramp or a step, and one with p = 2 a bump.
    """

    terms: Tensor  # (m, 4): j, t, w and p
    coefficients: Tensor  # (m,)
    limits: tuple[float, float]  # the log stays near its range over the rows

    @classmethod
    def of(cls, x: Tensor, squares: Tensor) -> "Spread | None":
        """From squared standardised errors (n,) at held-out rows x, or None if x tells nothing.

        Each round is a regression on the log squares, and corrects the bias of the last one.
        """
        terms = _candidates(x)
        columns, level = _columns(x, terms), (squares.mean() + 1e-300).log().expand(len(x))
        for _ in range(ROUNDS):
            target = level + ((squares / level.exp() + OFFSET).log() - MEAN) / SLOPE
            chosen = pursue(columns.numpy(), target.numpy())[0]
            if len(chosen) == 1:
                return None
            coefficients = torch.linalg.lstsq(columns[:, chosen], target, driver="gels").solution
            level = columns[:, chosen] @ coefficients
        return cls(terms[chosen], coefficients, (float(level.min()) - 1, float(level.max()) + 1))

    def __call__(self, x: Tensor) -> Tensor:
        """(n, D) -> (n,)."""
        return (_columns(x, self.terms) @ self.coefficients).clamp(*self.limits).exp()


def factors(spreads: Sequence[Spread | None], x: Tensor) -> Tensor:
    """Those of k outputs. Shape (k, n)."""
    return torch.stack([x.new_ones(len(x)) if s is None else s(x) for s in spreads])


def _columns(x: Tensor, terms: Tensor) -> Tensor:
    j, t, w, p = terms.T
    return ((x[:, j.long()] - t) / w).tanh() ** p


def _candidates(x: Tensor) -> Tensor:
    """The constant, then terms at quantiles t of each input, from the widest to the sharpest."""
    D, levels = x.shape[1], np.linspace(0, 1, 21)
    quantiles, terms = np.quantile(x.numpy(), levels, axis=0), [(0, 0, 1, 0)]
    for reach, places, powers in SHAPES:
        for i in places:
            around = quantiles[min(i + 2, 20)] - quantiles[max(i - 2, 0)]
            width = reach * np.where(around > 1e-9, around, 1)
            terms += [(j, quantiles[i, j], width[j], p) for p in powers for j in range(D)]
    return x.new_tensor(terms[: MOST_TERMS + 2 * D])
