"""The training rows of one Gaussian process."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from torch import Tensor


@dataclass(frozen=True)
class Rows:
    """Standardised rows in random order, so that the first few are a fair sample."""

    x: Tensor  # (n, D)
    y: Tensor  # (n,)
    group: Tensor | None = None  # (n,): rows with one number share an offset, as a firm's years do

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Any) -> "Rows":
        group = None if self.group is None else self.group[rows]
        return Rows(self.x[rows], self.y[rows], group)

    @cached_property
    def related(self) -> Tensor | None:
        """Whether two rows are of one group. Shape (n, n)."""
        return None if self.group is None else self.group[:, None] == self.group
