"""From a text file to a grid: its encoding, separator and quotation mark."""

import csv
import re
from collections import Counter
from itertools import accumulate, compress, islice
from pathlib import Path

from bs4 import UnicodeDammit

from .errors import TableError, check_limit
from .grid import TOP_ROWS, Grid, split
from .spelling import COMMENT, is_number

MAX_ROWS = 2_000_000
SEPARATORS = "\t;|, "  # of two that fit equally well, the earlier is the less likely by chance
NAMED = {"tab": "\t", r"\t": "\t", "space": " "}


def text_grid(
    path: Path, encoding: str | None, separator: str | None, decimal: str | None, notes: list[str]
) -> Grid:
    lines = _lines(path, encoding, notes)
    sample = list(islice(filter(str.strip, lines), TOP_ROWS))
    # Of long lines, fewer say as much: keep the first 15,000 characters, and ten lines more.
    sample = sample[: 10 + sum(size < 15_000 for size in accumulate(map(len, sample)))]
    single_quoted = re.search(r"(?m)(^|[\t;|, ])'[^'\n]*'([\t;|, ]|$)", top := "\n".join(sample))
    quote = "'" if single_quoted and '"' not in top else '"'
    separator = NAMED.get(separator, separator) if separator else _separator(sample, quote, decimal)
    if len(separator) != 1 or separator.isalnum() or not separator.isascii():
        raise TableError(f"set separator to one mark, 'tab' or 'space', not {separator!r}.")
    return Grid(lines, separator, quote)


def _lines(path: Path, encoding: str | None, notes: list[str]) -> list[str]:
    data = path.read_bytes() or b"\n"  # `UnicodeDammit` would warn of an empty file
    if encoding:
        try:
            text = data.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise TableError(f"it cannot be read with encoding={encoding!r}: {error}.") from None
    else:
        decoded = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])
        text, encoding = decoded.unicode_markup or "", decoded.original_encoding
    if "\0" in text:
        raise TableError(
            "it holds NUL bytes, so it is a binary file or UTF-16 without a byte-order mark. "
            "Save it as CSV or xlsx, or set encoding."
        )
    if not text.isascii():
        notes.append(f"The text was decoded as {encoding}.")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    check_limit(text.count("\n") - text.endswith("\n"), MAX_ROWS, "rows")
    return text.split("\n")


class Trial:
    """The top of a file under one separator. `body` is the rows that hold most numbers."""

    def __init__(self, lines: list[str], separator: str, quote: str) -> None:
        try:
            rows = [[cell.strip() for cell in row] for row in split(lines, separator, quote)]
        except csv.Error:
            rows = []
        rows = [row for row in rows if row] or [[""]]
        counts = [_digits(row) for row in rows]
        lengths = Counter(map(len, rows))
        digits = {n: sum(compress(counts, (len(row) == n for row in rows))) for n in lengths}
        width = max(lengths, key=lambda length: (digits[length], lengths[length]))
        first = next((i for i, row in enumerate(rows) if len(row) == width and counts[i]), 0)
        self.body = [row for row in rows[first:] if len(row) == width]
        self.above, self.width, self.digits = rows[:first], width, digits[width]
        below_totals = [row for row in self.body[1:2] if not any(map(is_number, row))]
        self.has_names = any(len(row) == width > 1 for row in self.above[-3:] + below_totals)


def _digits(row: list[str]) -> int:
    """How many digits stand in cells that are numbers. A comment has none, but #12 is a label."""
    comment = COMMENT.match(row[0])
    if comment and not row[0][comment.end("mark") :].isalnum():
        return 0
    return sum(map(str.isdigit, "".join(filter(is_number, row))))


def _separator(lines: list[str], quote: str, decimal: str | None) -> str:
    """The separator that turns most of the digits into numbers, in rows of one length."""
    trials = {mark: Trial(lines, mark, quote) for mark in SEPARATORS}
    spaced = trials[" "]
    cells = [cell for row in spaced.body for cell in row]
    # Spaces are common inside cells, so they yield to a mark that also splits the names.
    if any(trials[mark].has_names for mark in SEPARATORS[:-1]) and not all(map(is_number, cells)):
        del trials[" "]
    # Most digits win. Between separators that give no digits at all, most rows do.
    fits = {m: (t.digits, t.digits or len(t.body)) for m, t in trials.items() if t.width > 1}
    best = max(fits, key=lambda mark: fits[mark], default="\t")
    if best in ", " and not trials[","].has_names:
        commas = [cell for cell in cells if "," in cell]
        if commas and all(is_number(cell) and cell[-1] != "," for cell in commas):
            if not (spaced.above or decimal):
                raise TableError(
                    f"the commas in {commas[0]!r} may separate cells or be decimal marks. "
                    "Set separator or decimal to ','."
                )
            if decimal != ".":
                best = " " if spaced.width > 1 else "\t"
    one_column = trials["\t"].width == 1 and trials["\t"].digits > trials[best].digits
    return "\t" if one_column and best != "," else best
