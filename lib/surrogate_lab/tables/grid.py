"""The rows of a file, measured once and split into cells on demand."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, compress, repeat
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from .errors import TableError, check_limit
from .spelling import COMMENT

MAX_COLUMNS = 5_000
TOP_ROWS = 200  # the layout is judged from these
BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001))))  # all that `str.strip` removes


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    text: str  # as it stands in the file
    cells: list[str]

    def __str__(self) -> str:
        return f"row {self.number} ({' '.join(self.filled)[:50]!r})"

    @property
    def filled(self) -> list[str]:
        return list(filter(None, self.cells))

    @property
    def is_remark(self) -> bool:
        """Whether this is a comment mark, a space and then anything: a comment in any table."""
        comment = COMMENT.match(self.text)
        return bool(comment and " " in comment["space"])


def split(lines: Iterable[str], separator: str, quote: str) -> Any:
    """A `csv.reader`. A space as the separator stands for any run of spaces and tabs."""
    ended = (f"{line}\n" for line in _untabbed(lines, separator))
    return csv.reader(ended, delimiter=separator, quotechar=quote, skipinitialspace=True)


def _untabbed(lines: Iterable[str], separator: str) -> Iterable[str]:
    return (line.replace("\t", " ").strip() for line in lines) if separator == " " else lines


class Grid:
    """The rows that are not empty, each with its text, its number and its count of cells.

    A sheet of a workbook comes as text too, so that one set of rules reads both.
    """

    def __init__(self, lines: list[str], separator: str, quote: str = '"') -> None:
        self.separator, self.quote = separator, quote
        # Counting separators outside quoted cells is several times faster than splitting.
        quoted = re.compile(rf"{quote}(?<![^\n{re.escape(separator)}]{quote})[^{quote}]*{quote}")
        bare = [quoted.sub("_", line) if quote in line else line for line in lines]
        if separator == " ":
            lengths = np.fromiter((len(line.encode().split()) for line in bare), int)
        else:
            lengths = np.fromiter(map(str.count, bare, repeat(separator)), int) + 1
        starts = np.ones(len(lines), dtype=bool)  # false where a line continues a quotation
        for i in [i for i, line in enumerate(bare) if quote in line]:
            comment = COMMENT.match(lines[i])  # in which a quotation mark means nothing
            if starts[i] and not (comment and comment["space"]):
                end, lengths[i] = self._split_record(lines, i, starts)
                lines[i], starts[i + 1 : end] = "\n".join(lines[i:end]), False
        contents = map(str.lstrip, lines, repeat(separator + quote + BLANKS))
        initials = np.fromiter(contents, "U1", len(lines))  # "U1" keeps the first character
        kept = starts & (initials != "")
        if not kept.any():
            raise TableError("the file is empty.")
        self.records = list(compress(lines, kept.tolist()))
        self.numbers, self.lengths = starts.cumsum()[kept], lengths[kept]
        self.follows_blank = np.diff(self.numbers, prepend=self.numbers[0]) > 1
        self.marked = np.isin(initials[kept], [*"#%/!"])  # the rows that may be comments
        check_limit(self.lengths.max(), MAX_COLUMNS, "columns")

    @classmethod
    def of_cells(cls, rows: Iterable[Iterable[str]], separator: str = ",") -> Self:
        text = io.StringIO()
        csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
        return cls(text.getvalue().replace("\r", "").split("\n"), separator)

    def _split_record(self, lines: list[str], i: int, starts: np.ndarray) -> tuple[int, int]:
        """Where the row at line `i` ends, and its count of cells."""
        # Only a quotation that is still open reaches the added line.
        rest = chain((lines[k] for k in range(i, len(lines))), [""])
        reader = split(rest, self.separator, self.quote)
        with suppress(csv.Error):
            length = len(next(reader))
            if i + reader.line_num <= len(lines):
                return i + reader.line_num, length
        raise TableError(
            f"row {starts[: i + 1].sum()} opens a quotation mark that is never closed. "
            "Close or remove it."
        )

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, i: int) -> Row:
        cells = next(split([self.records[i]], self.separator, self.quote))
        return Row(int(self.numbers[i]), self.records[i], [*map(str.strip, cells)])

    def rows(self, positions: Iterable[int]) -> Iterator[Row]:
        return (self[i] for i in positions)

    def position(self, number: int) -> int:
        """Where the row with this number stands, or else the next one."""
        return int(np.searchsorted(self.numbers, number))

    def parse(self, positions: np.ndarray, decimal: str, text: list[int]) -> pd.DataFrame:
        """These rows through pandas: columns of plain numbers as such, the others as text."""
        records = _untabbed([self.records[i] for i in positions.tolist()], self.separator)
        width, data = self.lengths[positions].max(), "\n".join(records).encode()
        if pd.__version__ < "3" and b"0" * 8 in data and re.search(rb"0[.,]0{8,}[1-9]", data):
            text = [*range(width)]  # pandas 2 keeps 17 digits, and counts leading zeros
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                io.BytesIO(data),
                sep=self.separator,
                quotechar=self.quote,
                skipinitialspace=True,
                names=range(width),
                decimal=decimal,
                dtype=dict.fromkeys(text, object),
                keep_default_na=False,
                na_values={j: [""] if j in text else ["", "NA"] for j in range(width)},
            )
