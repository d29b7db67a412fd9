"""The box that an inverse design may search, from the user's bounds and fixed inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from .ascent import Array
from .estimator import Estimator
from .names import by_position, finite


@dataclass(frozen=True)
class Region:
    """lo ≤ x ≤ hi, in the user's units. A fixed input has lo = hi."""

    lo: Array
    hi: Array

    @classmethod
    def of(cls, model: Estimator, bounds: Any, fixed: Any) -> "Region":
        """Check `bounds` and `fixed`; where they are silent, take the training data's range."""
        names, D = getattr(model, "feature_names_in_", None), model.n_features_in_
        labels = range(D) if names is None else list(names)
        stated = _stated_bounds(bounds, names, D)
        lo, hi = np.where(np.isnan(stated), model.x_scaler_.bounds, stated)
        pinned = by_position({} if fixed is None else fixed, "fixed", "input", names, D)
        if (lo > hi).any():
            j = int(np.argmax(lo > hi))
            raise ValueError(
                f"The bounds of input {labels[j]!r} are crossed: the lower, {lo[j]:g}, is above "
                f"the upper, {hi[j]:g}. Give (lo, hi) in that order."
            )
        for j, value in pinned.items():
            if value < stated[0, j] or value > stated[1, j]:
                raise ValueError(
                    f"Input {labels[j]!r} is fixed at {value:g}, outside its bounds, {lo[j]:g} to "
                    f"{hi[j]:g}. Change one of the two."
                )
            lo[j] = hi[j] = value
        return cls(lo, hi)

    @property
    def width(self) -> Array:
        """The length of each side."""
        return self.hi - self.lo

    def clip(self, X: Array) -> Array:
        """The nearest points of the box."""
        return np.clip(X, self.lo, self.hi)

    def admit(self, model: Estimator, starts: ArrayLike) -> Array:
        """The user's starts as rows (S, D) inside the box."""
        columns = list(getattr(starts, "columns", []))
        names = list(getattr(model, "feature_names_in_", []))
        if columns and names and columns != names:
            raise ValueError(f"starts has the columns {columns}; reorder them to {names}.")
        X = check_array(np.atleast_2d(starts), dtype=np.float64, input_name="starts")
        if X.shape[1] != len(self.lo):
            raise ValueError(
                f"starts has shape {np.shape(starts)}; give one row of {len(self.lo)} input(s) "
                "for each start."
            )
        return self.clip(X)

    def candidates(self, rows: Array, count: int, rng: np.random.Generator) -> Array:
        """Points worth screening: the training `rows`, moved into the box, and `count` draws.

        With many inputs, or with inputs that go together, only the rows lie near the data.
        """
        return np.vstack([self.clip(rows), rng.uniform(self.lo, self.hi, (count, len(self.lo)))])


def _stated_bounds(bounds: Any, names: Sequence[str] | None, D: int) -> Array:
    """Lower and upper bounds (2, D), with NaN where the user gave none."""
    stated = np.full((2, D), np.nan)
    if isinstance(bounds, Mapping):
        for j, pair in by_position(bounds, "bounds", "input", names, D, (2,)).items():
            stated[:, j] = pair
    elif bounds is not None:
        if not hasattr(bounds, "__len__") or len(bounds) != 2:
            raise ValueError(f"bounds must be (lo, hi) or {{input: (lo, hi)}}; got {bounds!r}.")
        for row, side in zip(stated, bounds, strict=True):
            if hasattr(side, "items") and names is not None:  # such as X.min(): go by its labels
                labelled = by_position(side, "bounds", "input", names, D)
                row[list(labelled)] = list(labelled.values())
            else:
                row[:] = finite(side, "Each side of bounds", [(), (D,)])
    return stated
