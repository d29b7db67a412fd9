"""The rows that sum up the others. A label says which statistic to try, and the numbers decide."""

from collections.abc import Callable
from itertools import pairwise, takewhile

import numpy as np
import pandas as pd

from .body import Body
from .errors import TableError

MOST = 12  # summaries at one end of a table
CHANCE, LABELLED_CHANCE = 1e-4, 0.05  # the most that a row of data may have of matching so well
STATISTICS: dict[str | None, Callable] = {  # by label: of a column, and its two usual deviations
    None: lambda x, sd: [total := x.sum(), total / len(x), *sd],
    "total": lambda x, sd: [x.sum(), x.mean()],
    "centre": lambda x, sd: [x.mean(), *np.percentile(x, [25, 50, 75])],
    "spread": lambda x, sd: [sd, sd**2, sd / len(x) ** 0.5],
    "other": lambda x, sd: [len(x), np.ptp(x), *sd / (x.mean() or 1)],
    "min": lambda x, sd: x.min(),
    "max": lambda x, sd: x.max(),
}


def summary_rows(body: Body, rows: np.ndarray, frame: pd.DataFrame, notes: list[str]) -> list[int]:
    """The places in `frame` of the summaries. `rows` are its rows' positions in the grid."""
    values, grid = frame.select_dtypes("number").to_numpy(dtype=float).T, body.grid

    def judged(i: int, data: np.ndarray, one_of_several: bool) -> bool | None:
        label = body.summary_label(row := grid[rows[i]])
        inner_edge = rows[min(max(i, 1), len(rows) - 1)]  # a first row's blank line is below it
        apart = one_of_several or grid.follows_blank[inner_edge] or len(row.filled) < body.filled
        return _sums_up(data, values[:, i], label and label.lastgroup, apart)

    found = _subtotals(frame, values)
    rest = np.delete(np.arange(len(frame)), found)
    others = values[:, rest] if found else values
    # The longest block at the foot or head that sums up the rest, or else one row at each end.
    for head, foot in [*(e for k in range(MOST, 0, -1) for e in ((0, k), (k, 0))), (1, 1)]:
        ends, inner = [*rest[:head], *rest[len(rest) - foot :]], slice(head, len(rest) - foot)
        enough = len(rest) - head - foot >= 5  # rows of data, for their statistics to mean anything
        if enough and all(judged(i, others[:, inner], len(ends) > 1) for i in ends):
            found, rest = found + ends, rest[inner]
            break
    # Labelled rows that are still at an end: each is a summary, data, or a question for the user.
    runs = (takewhile(lambda i: body.summary_label(grid[rows[i]]), r) for r in (rest, rest[::-1]))
    ends = sorted({i for run in map(list, runs) if len(run) <= MOST for i in run})
    verdicts = {i: judged(i, values[:, np.setdiff1d(rest, ends)], len(ends) > 1) for i in ends}
    found += [i for i in ends if verdicts[i]]
    if doubts := [i for i in ends if verdicts[i] is None]:
        every, sure = (sorted(grid.numbers[rows[r]].tolist()) for r in (found + doubts, found))
        raise TableError(
            f"{grid[rows[doubts[0]]]} may be data or a summary: its numbers only resemble those of "
            f"one. Set totals to {every} to skip it, or to {sure or 'an empty list'} to keep it."
        )
    notes += [f"Kept, as it sums up nothing: {grid[rows[i]]}." for i in ends if not verdicts[i]]
    return found


def _subtotals(frame: pd.DataFrame, values: np.ndarray) -> list[int]:
    """The rows labelled as totals that sum up the rows since the last one, or until the next."""
    labelled = np.zeros(len(frame), dtype=bool)
    for _, labels in frame.select_dtypes(exclude=["number", "datetime"]).items():
        if "otal" in "".join(labels.to_numpy(dtype=object, na_value="")).lower():  # a quick test
            labelled |= labels.str.fullmatch(r"(?i)(.* )?(sub-?)?total\b.*", na=False).to_numpy()
    marks = [-1, *np.flatnonzero(labelled).tolist(), len(frame)]
    blocks = (values[:, after + 1 : before] for after, before in pairwise(marks))
    sides = zip(marks[1:], pairwise(blocks), strict=False)
    return [i for i, both in sides if any(_sums_up(block, values[:, i]) for block in both)]


def _sums_up(
    data: np.ndarray, row: np.ndarray, kind: str | None = None, apart: bool = False
) -> bool | None:
    """Whether `row` holds statistics of `data` (columns, rows) beyond chance; None if in doubt.

    Without a label, two kinds of match prove nothing: the centre of a symmetric design is its mean,
    unless it is set `apart`, and each of 1, 2, 4, 8, … is about the sum of those before it.
    """
    chance = 1.0  # the probability that a row of data would match as well as this one has so far
    cells = sums = misses = hints = near = 0  # each counts columns
    for column, value in zip(data, row, strict=True):
        column = column[~np.isnan(column)]
        if np.isnan(value) or len(column) < 2 or not (spread := column.std(ddof=1)):
            continue
        decimals = len(np.format_float_positional(value, trim=".").split(".")[1])
        size, low, high = abs(value), column.min(), column.max()
        rounding, largest = 0.5 * 10.0**-decimals + 1e-9 * size, max(high, -low)
        deviations = spread * np.sqrt([1, 1 - 1 / len(column)])
        distance = np.min(abs(value - np.array(STATISTICS[kind](column, deviations))))
        doubles = not kind and len(column) > 4 and abs(size - 2 * largest) < 0.01 * size
        centre = not (kind or apart) and abs(value - (low + high) / 2) <= rounding
        beyond = kind in (None, "total") and size > largest and not doubles
        if beyond and abs(value - column.sum()) <= np.clip(rounding, 0.001 * size, 0.01 * size):
            chance, sums = chance * CHANCE / 2, sums + 1
        elif distance > rounding:
            misses += 1
        elif not (centre or doubles):  # a match is as likely as the rounding is coarse
            chance *= np.clip(6 * rounding / spread, np.mean(column == value), 1)
        cells += 1
        near += distance < spread / 4
        hints += beyond or distance <= rounding
        if not kind and misses > sums + 1:
            return False
    if not kind:
        return chance < CHANCE and (misses == 0 or misses < sums)
    sure = chance < (CHANCE if misses else LABELLED_CHANCE) or cells > 2 and not misses
    enough_hints = hints >= cells / 2 if kind == "total" else hints > cells / 2
    doubt = cells > 0 and (near == cells or enough_hints)
    return True if sure else None if doubt else False
