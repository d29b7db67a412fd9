"""The training rows, as the EM solver reads them: in chunks, with a weight for each member."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from torch import Tensor

from .algebra import pair_products
from .routing import Trees

PAIR_NUMBERS = 2**22  # caps the products xxᵀ that are held at once


@dataclass(frozen=True)
class Rows:
    """Standardised rows in random order, so that the first few are a fair sample."""

    design: Tensor  # (P, n)
    y: Tensor  # (k, n)
    weight: Tensor  # (M, 1, n): 0 where a member leaves a row out
    blur: Tensor  # (k,): the variance that rounding adds to each output

    def __len__(self) -> int:
        return self.y.shape[1]

    def __getitem__(self, rows: slice) -> "Rows":
        if rows.indices(len(self)) == (0, len(self), 1):
            return self  # a small table keeps its `pairs` from pass to pass
        return Rows(self.design[:, rows], self.y[:, rows], self.weight[..., rows], self.blur)

    @cached_property
    def pairs(self) -> Tensor:
        """The products xxᵀ of each row, packed."""
        return pair_products(self.design)

    def chunks(self, trees: Trees) -> Iterator["Rows"]:
        """Consecutive pieces, each small enough for one pass through `trees`."""
        P = len(self.design)
        # With many inputs, a chunk must be long enough to repay adding up its Gram matrices.
        size = max(16, min(max(trees.chunk_rows(), 16 * P), 2 * PAIR_NUMBERS // P**2))
        pieces = max(1, round(len(self) / size))
        size = math.ceil(len(self) / pieces)
        return (self[start : start + size] for start in range(0, len(self), size))
