"""From a workbook to a grid: the sheet that holds the table, with merged cells filled."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from .errors import TableError, check_limit
from .grid import TOP_ROWS, Grid
from .spelling import is_number

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_UNPACKED_BYTES = 2_000_000_000
UNSAVED = re.compile(rb'<c r="([A-Z]+\d+)"[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')
ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

Area = tuple[tuple[int, int], tuple[int, int]]  # the first and last (row, column)


def workbook_grid(
    path: Path, sheet: str | int | None, decimal: str | None, notes: list[str]
) -> Grid:
    is_ods = path.suffix.lower() == ".ods"
    try:
        if zipfile.is_zipfile(path):
            _check_archive(path, notes)
        with CalamineWorkbook.from_path(path) as book:
            name = _fullest(book) if sheet is None else _named(book.sheet_names, str(sheet))
            if len(book.sheet_names) > 1:
                notes.append(
                    f"Of the sheets {', '.join(map(repr, book.sheet_names))}, only {name!r} was "
                    "read. Set sheet to read another."
                )
            page = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
            rows = page.to_python(skip_empty_area=False, preserve_errors=True)
            merged = list(_ods_merges(path, name)) if is_ods else page.merged_cell_ranges
    except (CalamineError, zipfile.BadZipFile) as error:
        raise TableError(
            f"it is not a readable {path.suffix[1:].lower()} workbook ({error}). "
            "Save it as CSV or xlsx."
        ) from None
    _fill(rows, merged)
    return Grid.of_cells([_spelled(value, decimal or ".") for value in row] for row in rows)


def _check_archive(path: Path, notes: list[str]) -> None:
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        check_limit(unpacked, MAX_UNPACKED_BYTES, "bytes when unpacked")
        sheets = (archive.read(name) for name in archive.namelist() if "worksheets/" in name)
        if unsaved := next(filter(None, map(UNSAVED.search, sheets)), None):
            notes.append(
                f"The workbook has formulas without saved values, as in {unsaved[1].decode()}, "
                "which count as missing. Open it in a spreadsheet program and save it."
            )


def _named(names: list[str], wanted: str) -> str:
    """A sheet by its name in any letter case, or else by its place, counted from 1."""
    known = {str(place): name for place, name in enumerate(names, start=1)}
    known |= {name.strip().casefold(): name for name in names}
    if (key := wanted.strip().casefold()) not in known:
        raise TableError(f"it has no sheet {wanted!r}. Set sheet to one of {names}.")
    return known[key]


def _fullest(book: CalamineWorkbook) -> str:
    """The first visible sheet with ten rows of several numbers, else the one with most numbers."""
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    totals = {}
    for name in visible if len(visible) > 1 else ():
        top = book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=TOP_ROWS)
        counts = [sum(is_number(str(value)) for value in row) for row in top]
        if sum(count > 1 for count in counts) >= 10:
            return name
        totals[name] = sum(counts)
    return max(visible or book.sheet_names, key=lambda name: totals.get(name, 0))


def _fill(rows: list[list[Any]], merged: list[Area]) -> None:
    """A merged cell holds for all its rows. Text across columns is a heading, and stays single."""
    for (top, left), (bottom, right) in merged:
        if top < len(rows) and left < len(rows[top]):
            value = rows[top][left]
            last = left if isinstance(value, str) else right
            for row in rows[top : bottom + 1]:
                row[left : last + 1] = [value for _ in row[left : last + 1]]


def _ods_merges(path: Path, name: str) -> Iterator[Area]:
    """The merged cells of an OpenDocument sheet, which calamine does not report."""
    with zipfile.ZipFile(path) as archive:
        tables = ElementTree.fromstring(archive.read("content.xml")).iter(f"{ODS}table")

    def count(element: ElementTree.Element, what: str) -> int:
        return int(element.get(f"{ODS}number-{what}", 1))

    i = 0
    for row in next(t for t in tables if t.get(f"{ODS}name") == name).iter(f"{ODS}table-row"):
        j = 0
        for cell in row:
            down, across = count(cell, "rows-spanned"), count(cell, "columns-spanned")
            if down * across > 1:
                yield (i, j), (i + down - 1, j + across - 1)
            j += count(cell, "columns-repeated")
        i += count(row, "rows-repeated")


def _spelled(value: object, decimal: str) -> str:
    """A cell as text. A fourth decimal keeps a stored 1.234 from being taken for 1234."""
    if isinstance(value, float):
        text = repr(value).removesuffix(".0")
        return (f"{text}0" if text[-4:-3] == "." else text).replace(".", decimal)
    return value.value if isinstance(value, CellError) else str(value).strip()
