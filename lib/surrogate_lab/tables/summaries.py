"""The rows that sum up the table, above or below it: known by their label or their arithmetic."""

import numpy as np
import pandas as pd

from .body import Body
from .spelling import SUMMARY, is_number

SUBTOTAL = r"(?i)(.* )?(sub-?)?total\b.*"
# How many rows at the head and at the foot may be summaries, the most first.
ENDS = [ends for k in range(12, 0, -1) for ends in ((0, k), (k, 0))] + [(1, 1)]
CHANCE = 1e-4  # that a row of data would match as closely


def without_labelled(body: Body, positions: np.ndarray) -> np.ndarray:
    """Drop the labelled summaries at both ends of the table, and the footnotes below it."""
    positions = positions[: len(positions) - _labelled(body, positions[::-1], footnotes=True)]
    return positions[_labelled(body, positions, footnotes=False) :]


def _labelled(body: Body, inwards: np.ndarray, footnotes: bool) -> int:
    """How many rows, from one end inwards, are no data."""
    count, before = 0, dict[str, int]()  # the count before each label
    for i, row in enumerate(body.grid.rows(inwards)):
        label = row.filled[0]
        among_numbers = row.cells.index(label) in body.numeric
        if footnotes and body.is_prose(row):
            count = i + 1
        elif not body.is_summary(row):
            break
        elif label in before and not among_numbers:
            return before[label]  # a category that the top of the table did not show
        elif not is_number(label):  # 25% is a quantile only between other summaries
            before[label] = count
            if len(before) > 1 or among_numbers or SUMMARY.fullmatch(label):
                count = i + 1
    return count


def by_arithmetic(body: Body, positions: np.ndarray, frame: pd.DataFrame) -> list[int]:
    """The rows of `frame` that hold the sums, means or spreads of others."""
    values = frame.select_dtypes("number").to_numpy(dtype=float).T
    subtotals = _subtotals(frame, values)
    rest = np.delete(np.arange(len(frame)), subtotals)
    if subtotals:
        values, positions = values[:, rest], positions[rest]
    for head, foot in ENDS:
        stop = len(rest) - foot
        if stop - head < 5:
            continue
        ends = [*range(head), *range(stop, len(rest))]
        set_apart = (
            len({values[:, i].tobytes() for i in ends}) > 1
            or body.grid.follows_blank(positions[head or stop])
            or len(body.grid[positions[ends[0]]].filled) < body.filled
        )
        if all(_sums_up(values[:, head:stop], values[:, i], set_apart) for i in ends):
            return [*subtotals, *rest[ends]]
    return subtotals


def _subtotals(frame: pd.DataFrame, values: np.ndarray) -> list[int]:
    """The rows labelled as totals that sum up the rows since the last one, or until the next."""
    labelled = np.zeros(len(frame), dtype=bool)
    for _, labels in frame.select_dtypes(exclude=["number", "datetime"]).items():
        if "otal" in "".join(labels.to_numpy(dtype=object, na_value="")).lower():
            labelled |= labels.str.fullmatch(SUBTOTAL, na=False).to_numpy()
    marks = [-1, *np.flatnonzero(labelled).tolist(), len(frame)]
    return [
        i
        for last, i, following in zip(marks, marks[1:], marks[2:], strict=False)
        if _sums_up(values[:, last + 1 : i], values[:, i])
        or _sums_up(values[:, i + 1 : following], values[:, i])
    ]


def _sums_up(data: np.ndarray, row: np.ndarray, set_apart: bool = False) -> bool:
    """Whether the numbers in `row` are statistics of `data` (columns, rows), beyond chance.

    Two kinds of data row match by design, and prove nothing: the centre of a symmetric column is
    its mean, and each of 1, 2, 4, 8, … is about the sum of those before it.
    """
    chance, sums, misses = 1.0, 0, 0
    for column, value in zip(data, row, strict=True):
        column = column[~np.isnan(column)]
        if np.isnan(value) or len(column) < 2 or not (spread := column.std(ddof=1)):
            continue
        decimals = len(np.format_float_positional(value, trim=".").split(".")[1])
        size, low, high, total = abs(value), column.min(), column.max(), column.sum()
        rounding, largest = 0.5 * 10.0**-decimals + 1e-9 * size, max(high, -low)
        statistics = np.array([total, total / len(column), spread, column.std()])
        doubles = len(column) > 4 and abs(size - 2 * largest) < 0.01 * size
        centre = abs(value - (low + high) / 2) <= rounding and not set_apart
        tolerance = np.clip(rounding, 0.001 * size, 0.01 * size)
        if size > largest and abs(value - total) <= tolerance and not doubles:
            chance, sums = chance * CHANCE / 2, sums + 1
        elif min(abs(value - statistics)) > rounding:
            misses += 1
        elif not (centre or doubles):
            chance *= min(1.0, 6 * rounding / spread)
        if misses > sums + 1:
            return False
    return chance < CHANCE and (misses == 0 or misses < sums)
