"""What stands beside the table: remarks in the margin, or a second table.

Only their author knows whether the rows of two tables side by side belong together.
"""

from collections.abc import Iterable
from itertools import zip_longest

from .body import Body
from .errors import TableError
from .grid import TOP_ROWS, Grid, Row


def without_margin(body: Body, notes: list[str]) -> Body:
    """Cut off a short block to the right of an empty column, and refuse a second table."""
    grid, header, start = body.grid, body.header, body.start()
    names = (i for i in range(start) if body.is_words(grid[i]))
    top = grid.position(header) if header else next(names, max(start - 1, 0))
    counts = _filled(grid.rows(range(top, len(grid))[:TOP_ROWS]))
    for j in (j for j, count in enumerate(counts) if not count):
        left, right = ([*filter(None, side)] for side in (counts[:j], counts[j:]))
        if len(left) < 2 or not right:
            continue
        if max(right) > max(left) / 2:  # too long for remarks
            if header is None and len(right) > 1:
                if not _is_spacer(grid, top, j):
                    raise side_by_side(f"column {j + 1} is empty")
                notes.append(f"Column {j + 1} is empty. Its two sides were read as one table.")
            continue
        rows = {row.number: row for row in grid.rows(range(len(grid)))}
        counts = _filled([*rows.values()][top:])  # the top may be unlike the rest
        if not counts[j] and max(counts[j:]) <= max(counts[:j]) / 2:
            first = next(cell for row in rows.values() for cell in row.cells[j:] if cell)
            notes.append(f"What stands right of the empty column {j + 1} was skipped: {first!r}.")
            cells = (rows[n].cells[:j] if n in rows else [] for n in range(1, max(rows) + 1))
            return Body(Grid.of_cells(cells, grid.separator), header, body.missing)
        break
    return body


def _is_spacer(grid: Grid, top: int, j: int) -> bool:
    """Whether both sides of column j start at `top` and end together, and share no name."""
    names, wide = grid[top].cells, (i for i in reversed(range(len(grid))) if grid[i].filled[1:])
    last = grid[next(wide, top)].cells
    aligned = all(any(cells[:j]) and any(cells[j:]) for cells in (names, last))
    titled = any(any(row.cells[j:]) for row in grid.rows(range(top)))
    return aligned and not titled and not {*names[:j]} & {*names[j:]} - {""}


def _filled(rows: Iterable[Row]) -> list[int]:
    return [sum(map(bool, cells)) for cells in zip_longest(*(row.cells for row in rows))]


def side_by_side(sign: str) -> TableError:
    return TableError(
        f"{sign}, so it may hold two tables side by side. Save the one that you want in a file or "
        "sheet of its own. If it is all one table, set header to its row of names, or 0 for none."
    )
