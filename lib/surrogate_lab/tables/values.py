"""From rows of data to typed columns: the decimal mark, and the codes that stand for a gap."""

import re

import numpy as np
import pandas as pd

from .body import Body
from .column import Column
from .errors import TableError
from .spelling import marks_of, value_of

NINES = re.compile(r"-?99+(\.9*|\.25)?0*")
NO_MARK = "\x01"  # with this as its decimal mark, pandas reads whole numbers only


def typed_frame(
    body: Body, positions: np.ndarray, names: list[str], decimal: str | None, stored: bool
) -> tuple[pd.DataFrame, list[str]]:
    """Each column as numbers, else dates, else text; and notes. `stored` is for a workbook."""
    grid, allowed, notes = body.grid, decimal or ".,", list[str]()
    # About a thousand cells, from all over the table, show which decimal marks are in use.
    sample = grid.rows(positions[:: 1 + len(positions) * len(body.numeric) // 1000])
    fits = (marks_of(row.cells[j]) for row in sample for j in body.numeric)
    seen = {decimal} if decimal else {marks[0] for marks in fits if len(marks) == 1}
    # pandas gets the mark only if no column can be in doubt about it.
    doubt = len(seen) > 1 or not seen and grid.separator == ";" or stored and seen == {","}
    mark = NO_MARK if doubt and not decimal else min(seen, default=".")
    text = [j for j in range(len(names)) if j not in body.numeric]
    parsed = grid.parse(positions, mark, text).reindex(columns=range(len(names)))
    # A word far down a column, or an infinity, is judged as it was written.
    if odd := [j for j in body.numeric if _is_mixed(parsed[j])]:
        parsed[odd] = grid.parse(positions, mark, odd)[odd]

    typed, undecided = {}, []
    for j in _table_columns(parsed, names, notes):
        name, cells = names[j] or f"column {j + 1}", parsed[j]
        if cells.dtype.kind in "iuf":
            typed[name] = cells
            continue
        column = Column(name, cells, grid.numbers[positions], body.missing, notes)
        marks = column.marks(allowed)
        marked = len(marks) > 1 and next((t for t in column.filled if "." in t or "," in t), "")
        if marked:
            typed[name] = cells  # holds its place until the other columns have shown their mark
            undecided.append((column, marked))
        else:
            typed[name] = column.numbers(marks[0]) if marks else column.dates_or_labels(allowed)
            seen.update(marks if len(marks) == 1 and column.filled else ())
    for column, example in undecided:
        if len(seen) == 1 and not stored:  # stored numbers say nothing of typed ones
            mark = min(seen)
        elif "." in example and "," not in seen and grid.separator != ";":
            mark = "."
        else:
            raise TableError(
                f"{column.cell(example)}, where the mark may be a decimal mark or separate "
                "thousands. Set decimal to '.' or ','."
            )
        typed[column.name] = column.numbers(mark)
        if mark not in example:
            notes.append(f"In {column.name!r}, the mark in {example!r} separates thousands.")
    if "," in seen:
        notes.append(f"{'Some columns have' if '.' in seen else 'Numbers have'} a decimal comma.")
    return pd.DataFrame(typed, copy=False), notes


def _is_mixed(cells: pd.Series) -> bool:
    return cells.dtype == object or cells.dtype == float and bool(np.isinf(cells.to_numpy()).any())


def _table_columns(parsed: pd.DataFrame, names: list[str], notes: list[str]) -> list[int]:
    """The columns with a name or values, but not the remarks in the margin to their right."""
    kept, after_gap = [], False  # whether an empty column stands after the last one that was kept
    for j, name in enumerate(names):
        count = parsed[j].count()
        if 0 < count < len(parsed) / 2 and (after_gap or not name and any(names[:j])):
            first = str(parsed[j].dropna().iloc[0])
            notes.append(f"Column {j + 1} was skipped, as remarks beside the table: {first!r}.")
        elif name or count:
            kept.append(j)
            after_gap = False
        else:
            after_gap = bool(kept)
    return kept


def with_gaps(
    values: pd.Series, missing: set[str] | None, rows: np.ndarray, notes: list[str]
) -> pd.Series:
    """A column of numbers with its codes as gaps, and as integers if all are whole."""
    codes = [code for code in map(value_of, missing or ()) if not np.isnan(code)]
    numbers = (values.mask(values.isin(codes)) if codes else values).to_numpy(dtype=float)
    while (code := _suspect(numbers)) is not None:
        hits = numbers == code
        where = f"row {rows[hits.argmax()]} of column {values.name!r} holds {code:g}"
        where += f" ({hits.sum():,} such cells), far from its other values"
        if codes or missing == set() or code > 0 and hits.sum() == 1:
            notes.append(f"Kept as a number, though it may mark a gap: {where}.")
            break
        if code > 0:
            raise TableError(
                f"{where}. Set missing to {code:g} if it marks a gap, or to an empty list if not."
            )
        notes.append(f"Read as a gap: {where}. To keep it, set missing to an empty list.")
        numbers = np.where(hits, np.nan, numbers)
    whole = np.all(numbers == numbers.round()) and abs(numbers).max() < 2**53  # exact in a float
    return pd.Series(numbers.astype(np.int64) if whole else numbers, copy=False)


def _suspect(numbers: np.ndarray) -> float | None:
    """An extreme such as -999 that is the only negative value, or a range away from the rest."""
    for end in np.fmin.reduce(numbers), np.fmax.reduce(numbers):
        if NINES.fullmatch(f"{end:.2f}"):
            rest = numbers[(numbers != end) & ~np.isnan(numbers)]
            span = np.ptp(rest) if len(rest) >= 8 else 0  # fewer values show no range
            if span and (abs(rest - end).min() > span or end < 0 <= rest.min()):
                return float(end)
    return None
