"""One input: the values that it can take, how likely each is, and the scale to search it on.

Studies hold every input as a float, a category as its code. Both classes answer four questions:
`ppf(u)` is the value at the quantile level u, `at_place(t)` the value at the place t from 0 to 1
along a search, `place(x)` its inverse, and `typed(x)` the value as the user wrote it.
"""

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

EDGE = 1e-3  # a search over an unbounded input leaves out this much of each tail
TINY = 1e-15  # the rarest quantile level that double precision tells from 1
MOST_LEVELS = 10_000  # whole numbers are listed up to here, and past it found by rounding
FORMS = (
    "a finite pair (low, high), a SciPy distribution, a range of whole numbers, a set of numbers, "
    "a list of texts, or one fixed value"
)


@dataclass(frozen=True)
class Range:
    """A continuous input or, with a `step`, one with too many values to list."""

    quantile: Callable[[np.ndarray], np.ndarray]
    low: float  # the ends of a search
    high: float
    step: int = 0
    is_category = is_fixed = False

    def ppf(self, u: np.ndarray) -> np.ndarray:
        return self._rounded(self.quantile(np.clip(u, TINY, 1 - TINY)))

    @cached_property
    def is_log(self) -> bool:
        return self.low > 0 and _spans_decades(self.ppf)

    @property
    def count(self) -> float:
        return (self.high - self.low) // self.step if self.step else 0

    def at_place(self, t: np.ndarray) -> np.ndarray:
        low, high = self.low, self.high
        x = low ** (1 - t) * high**t if self.is_log else low * (1 - t) + high * t
        return self._rounded(x.clip(low, high))

    def place(self, x: np.ndarray) -> np.ndarray:
        x, low, high = x.clip(self.low, self.high), self.low, self.high
        return np.log(x / low) / np.log(high / low) if self.is_log else (x - low) / (high - low)

    def typed(self, x: np.ndarray) -> np.ndarray:
        return x.astype(int) if self.step else x

    def _rounded(self, x: np.ndarray) -> np.ndarray:
        return self.low + self.step * np.round((x - self.low) / self.step) if self.step else x


@dataclass(frozen=True)
class Levels:
    """An input with a list of values. A search gives each an equal stretch of places."""

    labels: np.ndarray  # (m,): as the user wrote them
    values: np.ndarray  # (m,), ascending: as floats
    weights: np.ndarray  # (m,): their probabilities
    searched: np.ndarray  # the values that a search may choose
    is_category: bool = False  # the values are codes, whose order means nothing

    @classmethod
    def of(cls, labels: Any, weights: Any = None, is_bounded: bool = True) -> "Levels":
        labels = np.asarray(labels)
        weights = np.full(len(labels), 1 / len(labels)) if weights is None else weights
        is_text = labels.dtype == object
        values = np.arange(float(len(labels))) if is_text else labels.astype(float)
        below = np.cumsum(weights)
        is_usual = (below >= EDGE) & (below - weights <= 1 - EDGE)
        return cls(labels, values, weights, values[is_usual | is_bounded], is_text)

    def recoded(self, values: np.ndarray, is_category: bool) -> "Levels":
        """The same levels, under the codes that a model knows them by."""
        order, searched = values.argsort(), np.sort(values[np.isin(self.values, self.searched)])
        return Levels(self.labels[order], values[order], self.weights[order], searched, is_category)

    @property
    def is_fixed(self) -> bool:
        return len(self.values) == 1

    @cached_property
    def is_log(self) -> bool:
        return not self.is_category and self.values[0] > 0 and _spans_decades(self.ppf)

    def ppf(self, u: np.ndarray) -> np.ndarray:
        return self.values[np.cumsum(self.weights)[:-1].searchsorted(u)]

    @property
    def count(self) -> int:
        return len(self.searched)

    def at_place(self, t: np.ndarray) -> np.ndarray:
        return self.searched[(t * self.count).astype(int).clip(0, self.count - 1)]

    def place(self, x: np.ndarray) -> np.ndarray:
        return (np.interp(x, self.searched, np.arange(self.count)).round() + 0.5) / self.count

    def typed(self, x: np.ndarray) -> np.ndarray:
        return self.labels[self.values.searchsorted(x)]


Marginal = Range | Levels


def _spans_decades(ppf: Callable[[np.ndarray], np.ndarray]) -> bool:
    """Whether the input covers over a factor of ten, and is more symmetric on a log scale."""
    points = ppf(np.array([0.05, 0.5, 0.95]))
    if not 0 < 10 * points[0] < points[2]:
        return False
    linear, log = (abs((x[1] - x[0]) / (x[2] - x[0]) - 0.5) for x in (points, np.log(points)))
    return bool(log < linear)


def read_marginal(name: Any, given: Any) -> Marginal:
    """From any of the `FORMS`."""
    if hasattr(given, "ppf") or hasattr(given, "icdf"):
        return _distribution(name, given)
    if isinstance(given, range):
        return _whole_numbers(name, given)
    is_single = isinstance(given, str | Mapping) or not isinstance(given, Iterable)
    items = [given] if is_single else list(given)
    if items and all(isinstance(item, str) for item in items):
        # Sorted, since the order of a set of texts differs from one process to the next.
        return Levels.of(np.array(sorted(set(map(str, items))), dtype=object))
    is_numeric = items and all(isinstance(item, Real | np.bool_) for item in items)
    if not (is_numeric and np.isfinite(np.array(items, dtype=float)).all()):
        raise ValueError(f"Input {name!r} must be {FORMS}; got {given!r}.")
    if len(items) == 1 or isinstance(given, Set) or np.asarray(items).dtype == bool:
        return Levels.of(np.unique(items))
    if len(items) > 2:
        raise ValueError(
            f"Input {name!r} is a sequence of {len(items)} numbers. For a uniform range give the "
            "pair (low, high). For these levels alone give a set, such as {16, 32, 64}."
        )
    low, high = map(float, items)
    if low >= high:
        raise ValueError(
            f"The bounds of {name!r} are crossed or equal: {low:g} is not below {high:g}. "
            "Give (low, high) in that order, or one number to hold it fixed."
        )
    return _uniform(low, high)


def _uniform(low: float, high: float, step: int = 0) -> Range:
    return Range(lambda u: low - step / 2 + u * (high - low + step), low, high, step)


def _whole_numbers(name: Any, given: range) -> Marginal:
    if not given:
        raise ValueError(f"Input {name!r} is the empty {given!r}. A range stops before its end.")
    rising = given if given.step > 0 else given[::-1]
    if len(rising) <= MOST_LEVELS:
        return Levels.of(rising)
    return _uniform(rising[0], rising[-1], rising.step)


def _distribution(name: Any, law: Any) -> Marginal:
    quantile = law.ppf if hasattr(law, "ppf") else law.icdf  # SciPy has two interfaces
    try:
        (first,), (median,), (last,) = (quantile(np.array([u])) for u in (EDGE, 0.5, 1 - EDGE))
    except (TypeError, ValueError):
        first = median = last = np.nan
    is_discrete = np.isfinite(median) and hasattr(law, "pmf") and law.pmf(median) > 0
    if not (is_discrete or first < last):
        raise ValueError(
            f"The distribution of {name!r} has no spread: check that it has its parameters, one "
            "valid number for each."
        )
    low, high = law.support() if is_discrete else quantile(np.array([0.0, 1.0]))
    is_bounded = bool(np.isfinite([low, high]).all())
    if is_discrete:
        # Those made by `rv_discrete(values=...)` list their values. The others go in steps of 1.
        listed = getattr(getattr(law, "dist", law), "xk", None)
        start = low if is_bounded else quantile(TINY)
        values = start + (np.arange(MOST_LEVELS) if listed is None else listed - listed[0])
        weights = law.pmf(values)
        if weights.sum() > 1 - 1e-10:
            values, weights = values[weights > 0], weights[weights > 0]
            return Levels.of(
                values if (values % 1).any() else values.astype(int), weights, is_bounded
            )
    if not is_bounded:
        low, high = first, last
    elif low == 0 and _spans_decades(quantile):
        low = first  # a log scale has no zero
    return Range(quantile, float(low), float(high), step=int(is_discrete))
