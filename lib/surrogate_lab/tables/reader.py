"""Read a table as people save it.

`text` and `workbook` make a grid of the file. `body` finds the data in it, `beside` what stands to
their right, `header` the names above them and `summaries` the totals among them. `values` gives
each column its type.
"""

import difflib
import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from . import beside
from .body import Body
from .errors import NoSuchFile, TableError, check_limit
from .header import find_header
from .summaries import summary_rows
from .text import text_grid
from .values import typed_frame, with_gaps
from .workbook import SUFFIXES, workbook_grid

MAX_BYTES = 500_000_000


def read_table(
    path: str | os.PathLike[str],
    encoding: str | None = None,
    *,
    sheet: str | int | None = None,
    header: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    missing: Iterable[str | float] | str | float | None = None,
    totals: Iterable[int] | int | None = None,
) -> pd.DataFrame:
    """Read CSV, TSV, whitespace-separated text or a workbook.

    Parameters
    ----------
    path : str or path
        The file. Each setting left at None is found from its content.
    encoding : str, optional
        Needed only for text that is not UTF-8, Windows-1252 or UTF-16 with a byte-order mark.
    sheet : str or int, optional
        A sheet's name, or its place counted from 1.
    header : int, optional
        The row of names, numbered as a spreadsheet shows it; 0 if there is none.
    separator : str, optional
        One character, "tab" or "space".
    decimal : {".", ","}, optional
    missing : str, number or list of them, optional
        Further marks for a gap. An empty list says that a number such as -999 is real.
    totals : int or list of them, optional
        The rows that sum up others, numbered as for `header`. An empty list says that none does.

    Returns
    -------
    DataFrame
        Columns of numbers, dates or text. `frame.attrs["notes"]` says, a sentence each, what was
        skipped, renamed or converted. `row_numbers(frame)` says where each row stands in the file.

    Raises
    ------
    ValueError
        If the file is ambiguous, damaged or past a limit. The message names the row and a remedy.
    """
    path = Path(path).expanduser()
    _check_path(path)
    codes = [missing] if isinstance(missing, str | int | float | np.number) else missing
    gaps = None if codes is None else {str(code).strip() for code in codes}
    listed = list(totals) if isinstance(totals, Iterable) else [] if totals is None else [totals]
    notes: list[str] = []
    try:
        if decimal not in (None, ".", ","):
            raise TableError(f"set decimal to '.' or ',', not {decimal!r}.")
        check_limit(path.stat().st_size, MAX_BYTES, "bytes")
        if stored := path.suffix.lower() in SUFFIXES:
            grid = workbook_grid(path, sheet, decimal, notes)
        else:
            grid = text_grid(path, encoding, separator, decimal, notes)
        for name, given in {"header": [header] if header else [], "totals": listed}.items():
            if not all(number in grid.numbers for number in given):
                raise TableError(f"set {name} to a row of the table, as a spreadsheet numbers it.")
        body = beside.without_margin(Body(grid, header, gaps or set()), notes)
        names, start, used = find_header(body, notes)
        positions, end = body.extent(min(used, default=start), start, notes)
        positions = positions[~np.isin(body.grid.numbers[positions], listed)]
        if not len(positions):
            raise TableError(f"it has no data below {body.grid[min(start, end) - 1]}.")
        body.check_lengths(positions, len(names))

        frame, told = typed_frame(body, positions, names, decimal, stored)
        if totals is None and (sums := summary_rows(body, positions, frame, notes)):
            positions = np.delete(positions, sums)
            frame, told = typed_frame(body, positions, names, decimal, stored)
        rows = body.grid.numbers[positions]
        for name in frame.select_dtypes("number"):
            frame[name] = with_gaps(frame[name], gaps, rows, told)
    except TableError as error:
        raise TableError(f"{path.name}: {error}") from None

    if skipped := np.delete(np.arange(end), np.r_[used, positions].astype(int)).tolist():
        more = f" and {len(skipped) - 5:,} more" if len(skipped) > 5 else ""
        shown = ", ".join(map(str, body.grid.rows(skipped[:3] + skipped[-2:] if more else skipped)))
        notes.append(f"Skipped, as neither names nor data: {shown}{more}.")
    # As text, such as "2-31 33-40": pandas copies and compares `attrs` at every step.
    runs = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
    frame.attrs = {"notes": notes + told, "rows": " ".join(f"{r[0]}-{r[-1]}" for r in runs)}
    return frame


def row_numbers(frame: pd.DataFrame) -> pd.Series:
    """The number that a spreadsheet shows for each row of `frame`, also after rows are dropped."""
    if "rows" not in frame.attrs:  # names in the first row, and data right below
        return pd.Series(frame.index + 2, frame.index, name="row")
    runs = (map(int, run.split("-")) for run in frame.attrs["rows"].split())
    numbers = np.concatenate([np.arange(first, last + 1) for first, last in runs])
    return pd.Series(numbers[frame.index], frame.index, name="row")


def _check_path(path: Path) -> None:
    if not os.path.isfile(path):
        others = os.listdir(path.parent) if os.path.isdir(path.parent) else []
        close = difflib.get_close_matches(path.name, set(others) - {path.name}, n=1)
        remedy = f"Did you mean {close[0]!r}?" if close else "Give the full path of your table."
        if not str(path).isprintable():
            remedy = 'Put an r before a Windows path, as in r"C:\\tables\\new.csv".'
        raise NoSuchFile(f"There is no file {str(path.absolute())!r}. {remedy}")
