"""The names of the columns, from the rows that stand above the body."""

import re
import unicodedata

import numpy as np

from .beside import side_by_side
from .body import Body
from .errors import TableError
from .grid import Row, split
from .spelling import COMMENT, is_number, value_of

UNITS = re.compile(
    r"[(\[].*[)\]]|.*[/%°²³^$€£].*|[-=:+ ]+|[kcmnµμuMG]?(m[23]?|g|s|Pa|Nm?|Wh?|Hz|V|J|[lL]|mol|bar)"
    r"|K|h|mA|(?i:deg ?\w*|sec|min|hrs?|days?|years?|yr|psi|rpm|pp[mb]|ft|in|lbs?|usd|eur|gbp)"
    r"|(?i:units?|percent|kelvin|celsius|seconds|minutes|hours|met(er|re)s|volts|dollars)"
)
PROSE = {"by", "of", "the", "from", "with", "for", "and", "on"}  # words of a remark, and no names


def find_header(body: Body, notes: list[str]) -> tuple[list[str], int, list[int]]:
    """The names, the position at which the data start, and the positions of the rows of names."""
    grid, header = body.grid, body.header
    if header is not None:
        used = [grid.position(header)] if header else []
    elif body.numeric:
        used = _rows_of_names(body)
    else:
        used = [next(i for i in range(len(grid)) if body.is_wide(grid[i]))]
    if not used:
        start = body.start() if body.numeric else 0
        while start and _may_be_data(body, grid[start - 1]) and not grid.follows_blank[start]:
            start -= 1
        notes.append("No row of names was found, so the columns are called 'column 1' and so on.")
        return [""] * body.length, start, []

    start = used[-1] + 1
    while start < len(grid) and _is_legend(body, grid[start]):
        start += 1
    names = _joined(body, used, start)
    first, *others = [name for name in names if name] or [""]
    if header is None and first in others[1:-1]:  # as in day, price, day, price
        raise side_by_side(f"the names start again with a second {first!r}")
    where = " and ".join(str(grid.numbers[i]) for i in used)
    notes.append(f"The column names are in {'rows' if len(used) > 1 else 'row'} {where}.")
    return _distinct(names, notes), start, used


def _may_be_data(body: Body, row: Row) -> bool:
    """Whether `row` has some numbers in place, as a row with gaps or an odd cell has."""
    numbers, words = body.read(row)
    fits = len(row.cells) == body.length and not body.is_comment(row)
    return fits and bool(numbers) and (body.is_wide(row) or not words)


def _is_units(row: Row) -> bool:
    units = sum(bool(UNITS.fullmatch(cell)) for cell in row.filled)
    return units >= len(row.filled) / 2 and not any(map(is_number, row.filled))


def _is_legend(body: Body, row: Row) -> bool:
    """Whether a row below the names holds units or descriptions, and no data."""
    numbers, words = body.read(row)
    only_units = bool(body.numeric) and all(map(UNITS.fullmatch, row.filled))
    one_odd_cell = len(words) == len(body.numeric) == 1 and not _is_units(row)
    return not numbers and (only_units or bool(words) and not one_odd_cell)


def _rows_of_names(body: Body) -> list[int]:
    """Of the rows next above the data, the one that names every column, or else those that do."""
    grid, start = body.grid, body.start()
    if start + 2 < len(grid) and not (start and body.is_words(grid[start - 1])):
        row = grid[start + 1]
        numbers, words = body.read(row)
        if len(words) > 1 and not numbers and _is_complete(body, row) and not _is_units(row):
            start += 2  # the first row of numbers was totals, above the names
    above = [i for i in range(start) if _could_name(body, grid[i])]
    commented = [i for i in above if body.is_comment(grid[i])]
    above = [i for i in above if i not in commented]
    complete = [i for i in above if _is_complete(body, grid[i])]
    # Numbers can be names, as years are, unless there are other names right above them.
    edge = start - 1 if start and _may_be_data(body, grid[start - 1]) else start
    for i in range(edge, min(start + 1, len(grid))):
        named = any(i - 2 <= j < i and _adjacent(body, j, i) for j in complete)
        if not named and _numbers_are_names(body, grid[i], i > 0 and body.is_words(grid[i - 1])):
            return [i]
    units = {i for i in above if _is_units(grid[i]) and {i - 1, i - 2} & {*complete}}
    odd = {i for i in above if _may_be_data(body, grid[i]) and i - 1 in complete}
    above = [i for i in above if i not in units | odd]
    if commented and not {*above} & {*complete}:
        return _commented_names(body, commented, start)
    if not above:
        return []
    # The row nearest to the data has the names, unless the one above it is a rival or a heading.
    last = above[-1]
    upper = max(set(range(last)) - units, default=None)
    if upper is None or not _adjacent(body, upper, last):
        return [last]
    if upper in complete and upper in above:
        if last not in complete:
            return [upper]
        if body.length > 2 or len(body.numeric + body.dated) == 1:  # else "Operator, Bob"
            raise TableError(
                f"{grid[upper]} and {grid[last]} could each be the names. "
                f"Set header to {grid.numbers[upper]} or {grid.numbers[last]}."
            )
    return [upper, last] if last not in complete and _is_heading(body, grid[upper]) else [last]


def _commented_names(body: Body, fitting: list[int], start: int) -> list[int]:
    """The last comment with a name for each column. Between spaces, no remark may follow it."""
    grid = body.grid
    units = [i for i in fitting[1:] if _is_units(_uncommented(body, grid[i]))]
    last = max({*fitting} - {*units})
    later = "".join(grid.records[i] for i in range(last + 1, start) if i not in units)
    return [] if grid.separator == " " and re.search(r"\w", later) else [last]


def _adjacent(body: Body, upper: int, lower: int) -> bool:
    """Whether only units, or a few totals, stand between two rows."""
    return not body.grid.follows_blank[upper + 1] and all(
        _is_units(row) or body.read(row).numbers and not body.is_wide(row)
        for row in body.grid.rows(range(upper + 1, lower))
    )


def _could_name(body: Body, row: Row) -> bool:
    """Whether `row` is wide enough for names, has words above numbers, and is no remark."""
    bare = _uncommented(body, row)
    if body.is_comment(row):
        prose = body.grid.separator == " " and PROSE & {*bare.cells}
        if prose or len(bare.cells) != body.length or bare.cells[0].endswith((":", "=")):
            return False
    numbers, words = body.read(row)
    if body.summary_label(row) and numbers and len(words) < 2:
        return False
    unnamed_index = body.numeric == [0] and not bare.cells[0]
    wide = len(row.filled) >= body.filled / 2 if len(row.filled) > 1 else body.filled == 1
    return wide and bool(unnamed_index or words or body.read(bare).words)


def _is_complete(body: Body, row: Row) -> bool:
    """Whether `row` has a word of its own for each column of numbers, the first aside."""
    cells = _uncommented(body, row).cells
    names = [cells[j] for j in body.numeric if j < len(cells) and (j or cells[0])]
    words = [name for name in names if not is_number(name)]
    fits = len(cells) == body.length and len(words) > len(names) / 2
    return fits and all(names) and len(set(names)) == len(names)


def _is_heading(body: Body, row: Row) -> bool:
    """Whether `row` names groups of columns. A title has only a first cell."""
    fits = len(row.cells) == body.length and not body.is_comment(row)
    return fits and any(row.cells[1:]) and not body.read(row).numbers


def _numbers_are_names(body: Body, row: Row, below_words: bool) -> bool:
    """Whether `row` is like 1990, 2000, 2010: in order, and unlike the numbers below it."""
    numbers, words = body.read(row)
    values = np.array([value_of(cell.split()[0]) for cell in numbers.values()])
    below = [other for other in body.rows if other.number > row.number]
    expected = len(body.numeric) if row.cells[0] else len(body.numeric) - 1  # an unnamed index
    if len(values) < 2 or not below or len(values) + len(words) < expected:
        return False
    if sum(" " in c and not any(" " in r.cells[j] for r in below) for j, c in numbers.items()) > 1:
        return True  # 3 Mo, 1 Yr
    steps = np.diff(values)
    if not (np.all(steps > 0) or np.all(steps < 0)):
        return False
    columns = np.array([[value_of(other.cells[j]) for j in numbers] for other in below])
    low, high = np.fmin.reduce(columns), np.fmax.reduce(columns)
    whole = np.array([cell.isdigit() for cell in numbers.values()])
    years = whole & (values >= 1800) & (values <= 2200) & ((low < 1800) | (high > 2200))
    if below_words and np.all(values > high) and not years.all():
        return False  # totals
    # Names are whole above fractions, or far outside the column's range, or count 1, 2, 3.
    rounder = whole & (np.mean(columns % 1 > 0, axis=0) > 0.75)
    apart = (len(below) >= 5) & ((values < 2 * low - high) | (values > 2 * high - low))
    counts = len(values) > 2 and np.all(steps == 1) and np.mean(np.diff(columns) == 1) < 0.5
    labelled, unlike = len(values) < len(row.cells), np.mean(rounder | apart) > 0.5
    if words or years.all() or counts and labelled or unlike and len(values) > 2:
        return True
    if unlike or counts:
        raise TableError(f"{row} may be names or data. Set header to {row.number}, or 0 for none.")
    return False


def _uncommented(body: Body, row: Row) -> Row:
    """A row of names, without the comment mark that programs put before them."""
    grid, text, comment = body.grid, row.text, COMMENT.match(row.text)
    if comment and body.is_comment(row):
        # With no other comment above it, "% fat,protein" starts with a name.
        is_first = not grid.marked[: grid.position(row.number)].any()
        if not (is_first and comment["mark"] == "%" and grid.separator in ",;"):
            text = text[comment.end() :]
    cells = [cell.strip() for cell in next(split([text], grid.separator, grid.quote))] or [""]
    # Aligned names may hold single spaces, and a unit in brackets belongs to the name before it.
    gaps = (r"\s\s+|\t", r"\s+(?![(\[\s])") if grid.separator == " " else ()
    readings = [cells, *(re.split(gap, text.strip()) for gap in gaps)]
    return row._replace(cells=next((r for r in readings if len(r) == body.length), cells))


def _joined(body: Body, used: list[int], start: int) -> list[str]:
    """One name a column. A group's name holds until the next one."""
    grid, row = body.grid, body.grid[used[-1]]
    names = _fitted(body, row)
    if len(used) > 1:
        group = ""
        for j, own in enumerate(grid[used[0]].cells):
            group = own or group
            names[j] = own if names[j] in ("", group) else f"{group} {names[j]}"
    # The name of a column of labels may stand a row higher or lower than the others.
    for other in grid.rows(i for i in (used[0] - 1, start - 1) if i >= 0 and i not in used):
        if _is_heading(body, other) or other.number > row.number and not _is_units(other):
            first = next((j for j, name in enumerate(names) if name), 0)
            names[:first] = (other.cells + [""] * first)[:first]
    return [unicodedata.normalize("NFC", " ".join(name.split())) for name in names]


def _fitted(body: Body, row: Row) -> list[str]:
    """The names in `row`, padded to one for each column."""
    grid, names = body.grid, _uncommented(body, row).cells
    reach = max(j + 1 for other in body.rows for j, cell in enumerate(other.cells) if cell)
    labels = [other.cells[0] for other in body.rows]
    quoted = body.rows[-1].text.startswith(grid.quote)
    label_like = 0 not in body.numeric or all(map(str.isdigit, labels))
    one_short = (quoted or grid.separator in " \t") and len(names) == reach - 1
    if one_short and label_like and len(set(labels)) == len(labels):
        names = ["", *names]  # R gives its row labels no name
    if len(names) < reach or grid.separator == " " and len(names) != body.length:
        raise TableError(
            f"{row} has {len(names)} names, but the rows below it have {reach} cells. Give each "
            "column one name, quote any name that holds the separator, or set header or separator."
        )
    return names + [""] * (body.length - len(names))


def _distinct(names: list[str], notes: list[str]) -> list[str]:
    taken: set[str] = set()
    for j, name in enumerate(names):
        copies = 1
        while (names[j] or f"column {j + 1}") in taken:
            copies += 1
            names[j] = f"{name or 'column'} ({copies})"
        if copies > 1:
            notes.append(f"The name {name!r} is repeated: column {j + 1} is called {names[j]!r}.")
        taken.add(names[j] or f"column {j + 1}")
    return names
