"""What the rows of data look like, and where they stand among the other rows of a file."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from .dates import is_date
from .errors import TableError
from .grid import TOP_ROWS, Grid, Row
from .spelling import COMMENT, FAILED, SUMMARY, is_gap, is_number


class Reading(NamedTuple):
    numbers: dict[int, str]  # by column
    words: list[str]


class Body:
    """The typical row: of the rows at the top, the kind that holds most of the numbers.

    Attributes
    ----------
    rows : a sample of such rows
    length, filled : how many cells one has, and how many of them are not empty
    numeric, dated : the positions of the columns of numbers, and of dates
    categories : the labels that repeat in the other columns, each with its column's position
    """

    def __init__(self, grid: Grid, header: int | None, missing: set[str]) -> None:
        self.grid, self.header, self.missing = grid, header, missing
        first = grid.position(header + 1) if header else 0
        # Of a very wide table, fewer rows say as much.
        sample = range(first, len(grid))[: TOP_ROWS if grid.lengths.max() < 500 else 40]
        if not (top := list(grid.rows(sample))):
            raise TableError(f"it has no data below {grid[first - 1]}.")
        counts = [0 if row.is_remark else sum(map(is_number, row.cells)) for row in top]
        # Ten rows of numbers and then a break are a table, whatever follows them.
        for i in range(10, len(top) - 1):
            if min(counts[i - 10 : i]) > 1 > counts[i] and grid.follows_blank[first + i]:
                top, counts = top[:i], counts[:i]
                break
        counts = counts if any(counts) else [1] * len(top)
        # Each number votes for the length of its row.
        votes = Counter(np.repeat([len(row.cells) for row in top], counts).tolist())
        self.length = max(reversed(votes), key=votes.__getitem__)
        usual = np.median(np.repeat(counts, counts))  # the count in a typical number's row
        fit = [i for i, row in enumerate(top) if len(row.cells) == self.length]
        self.rows = [top[i] for i in fit if counts[i] >= usual / 2] or [top[i] for i in fit]
        self.filled = float(np.median([len(row.filled) for row in self.rows]))
        self.numeric, self.dated = [], []
        self.categories: set[tuple[int, str]] = set()
        for j, cells in enumerate(zip(*(row.cells for row in self.rows), strict=True)):
            present = [cell for cell in cells if not self._is_gap(cell)]
            if present and 2 * sum(map(is_number, present)) >= len(present):
                self.numeric.append(j)
            elif present and is_date(present[len(present) // 2]):
                self.dated.append(j)
            else:
                self.categories |= {(j, label) for label, n in Counter(present).items() if n > 1}

    def _is_gap(self, cell: str) -> bool:
        return cell in self.missing or not (is_number(cell) or cell in ("x", "X")) and is_gap(cell)

    def read(self, row: Row) -> Reading:
        """What `row` has where the data have numbers or dates. Gaps are left out."""
        numbers, words = {}, []
        for j in self.numeric + self.dated:
            cell = row.cells[j] if j < len(row.cells) else ""
            if self._is_gap(cell) or j in self.dated and is_date(cell):
                continue
            if j not in self.dated and (is_number(cell) or FAILED.fullmatch(cell)):
                numbers[j] = cell
            else:
                words.append(cell)
        return Reading(numbers, words)

    def is_wide(self, row: Row) -> bool:
        return len(row.filled) > self.filled / 2

    def is_comment(self, row: Row) -> bool:
        """A line that starts with #, %, // or !, unless that begins a cell such as #12 or #N/A."""
        first = row.cells[0]
        if not COMMENT.match(first) or first == "#N/A" or FAILED.fullmatch(first):
            return False
        fits = len(row.cells) == self.length and (first in "#%" or not self.read(row).words)
        return row.is_remark or not fits

    def is_data(self, row: Row) -> bool:
        numbers, words = self.read(row)
        mostly_known = len(numbers) + len(self.categories & {*enumerate(row.cells)}) > len(words)
        return bool(numbers) and mostly_known and self.is_wide(row) and not self.is_comment(row)

    def is_words(self, row: Row) -> bool:
        """Whether `row` could name the columns."""
        numbers, words = self.read(row)
        return self.is_wide(row) and len(words) > len(numbers)

    def summary_label(self, row: Row) -> re.Match[str] | None:
        """The label, such as Total or SD, with which `row` starts, if that is not a category."""
        label = row.filled[0]
        repeats = (row.cells.index(label), label) in self.categories
        return None if repeats else SUMMARY.fullmatch(label)

    def is_prose(self, row: Row) -> bool:
        """Whether `row` is a title or a footnote, and not a row of data with gaps."""
        numbers, words = self.read(row)
        if self.length == 1 or not self.numeric or self.categories & {*enumerate(row.cells)}:
            return False
        if len(row.cells) != self.length:
            return not numbers or len(words) >= len(numbers) and not self.is_wide(row)
        alone = len(row.filled) == 1 and (" " in row.filled[0] or bool(words))
        return not numbers and (alone and not is_date(row.filled[0]) or len(words) > 1)

    def start(self) -> int:
        """The position of the first row of data. A title or a total above the names is none."""
        rows, top = self.grid.rows, range(len(self.grid))[:TOP_ROWS]
        for i, row in ((i, row) for i, row in enumerate(rows(top)) if self.is_data(row)):
            clean = len(row.cells) == self.length and not self.read(row).words
            if clean and len(row.filled) >= self.filled and not self.summary_label(row):
                return i
            # A doubtful row is data unless names follow it. Below names, those need a word more.
            needed = 3 if any(map(self.is_words, rows(top[max(i - 2, 0) : i]))) else 2
            later = (r for r in rows(top[i + 1 : i + 11]) if len(r.cells) == self.length)
            if not any(self.is_words(r) and len(self.read(r).words) >= needed for r in later):
                return i
        return len(top)

    def extent(self, head: int, first: int, notes: list[str]) -> tuple[np.ndarray, int]:
        """The positions of the data from `first` on, and the table's end. `head` has the names."""
        grid, mark = self.grid, self.grid.separator
        # For speed, look only at rows with a comment mark, a gap above, or an unusual shape.
        odd = grid.marked | (grid.lengths != self.length) | grid.follows_blank
        odd |= np.array([t[-1] == mark and mark not in t.strip(mark) for t in grid.records])
        names = [row.text for row in grid.rows(range(head, first)) if self.is_words(row)]
        skipped = np.array([text in names for text in grid.records])  # repeated on each page
        end = len(grid)
        for i in (np.flatnonzero(odd[first:]) + first).tolist():
            if self.is_comment(grid[i]):
                skipped[i] = True
            elif i > first and (other := self._second_table(i, first)):
                notes.append(
                    f"A second table starts at {grid[i]}, and was not read. "
                    f"To read it instead, set header to {other.number}."
                )
                end = i
                break
        found = first + np.flatnonzero(~skipped[first:end])
        found = found[: len(found) - self._unfit(found[::-1], footnotes=True)]
        return found[self._unfit(found, footnotes=False) :], end

    def _unfit(self, inwards: np.ndarray, footnotes: bool) -> int:
        """How many rows at one end cannot be data: prose, or a Total where a number belongs."""
        count = 0
        for i, row in enumerate(self.grid.rows(inwards), start=1):
            prose = footnotes and self.is_prose(row)
            if not (prose or self.summary_label(row)):
                break
            if prose or len(row.cells) != self.length or row.filled[0] in self.read(row).words:
                count = i
        return count

    def _second_table(self, i: int, first: int) -> Row | None:
        """Its names, if a title or an empty row is followed by names and then numbers."""
        grid = self.grid
        title = len(grid[i].filled) == 1 and self.is_prose(grid[i])
        if not (title or grid.follows_blank[i]) or self.is_data(grid[i]):
            return None
        rows = [row for row in grid.rows(range(i, len(grid))[:6]) if len(row.filled) > 1]
        if len(rows) < 2 or not any(map(is_number, rows[1].cells)):
            return None
        names = rows[0]
        words = [cell for cell in names.filled if not (is_number(cell) or self._is_gap(cell))]
        repeated = not title and first > 0 and names.cells == grid[first - 1].cells
        spaced_out = not title and grid.follows_blank[i - 1] and grid.follows_blank[i + 1]
        # A row of data may have one odd cell, or gaps for all its numbers.
        odd_cells = len(set(self.read(names).words))
        data = len(names.cells) == self.length and odd_cells <= (0 if title else 1)
        fits = len(words) == len(names.filled) and len(rows[1].cells) == len(names.cells)
        return names if fits and not (repeated or spaced_out or data) else None

    def check_lengths(self, positions: np.ndarray, width: int) -> None:
        """Refuse a row with too few cells, or with filled cells past the last column."""
        for row in self.grid.rows(positions[self.grid.lengths[positions] != width]):
            if any(row.cells[width:]) or len(row.cells) < min(width, self.length):
                raise TableError(
                    f"{row} has {len(row.cells)} cells, but the table has {width} columns. Give "
                    "each row one cell a column (NA if it is missing), quote any cell that holds "
                    "the separator, or set separator."
                )
