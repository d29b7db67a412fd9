"""Follows the cells that a kernel runs, so that no result is built on those of another run."""

import ast
import threading
from pathlib import Path
from typing import Any

from IPython.core.error import InputRejected

from surrogate_lab.course import stopwatch
from surrogate_lab.course.cells import CodeCell, code_cells, place_of

SETTINGS = ("SEED", "RUN_MODE")
UNFINISHED = "has not finished: it was interrupted, or it failed"
EARLIER = "has not run since the lesson was opened again, so its results are those of the last run"


class OutOfOrder(InputRejected):
    """A cell was not run, because one above it has no current results."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


class Progress:
    """The state of each cell that has run. A kernel has one, which outlives each `Lesson`.

    IPython calls `before`, `visit` and `after` for every cell. Only `visit` can refuse it.
    """

    def __init__(self, shell: Any) -> None:
        self._shell, self._notebook = shell, Path()
        self._settings: dict[str, object] = {}
        self._opener = ""  # the key of the cell that opens the lesson
        self._just_opened = False
        self._sources: dict[str, str] = {}  # of each cell, as it last ran
        self._must_rerun: dict[str, str] = {}  # the reason for each such cell
        self._before_edit: set[str] = set()  # cells that last ran before an edit above them
        self._running: str | None = None
        self._refusal = ""
        self._cell_ended = threading.Event()
        shell.events.register("pre_run_cell", self.before)
        shell.events.register("post_run_cell", self.after)
        shell.ast_transformers.append(self)

    @classmethod
    def opened(cls, shell: Any, notebook: Path) -> "Progress":
        """The kernel's record, told that the running cell has opened a lesson."""
        self = next((t for t in shell.ast_transformers if isinstance(t, cls)), None) or cls(shell)
        self._notebook, self._just_opened = notebook, True
        self._settings = {name: shell.user_ns.get(name) for name in SETTINGS}
        return self

    def before(self, info: Any) -> None:
        cells = code_cells(self._notebook)
        place = place_of(cells, info.cell_id, info.raw_cell)
        self._running = None if place is None else cells[place].key
        self._refusal = "" if place is None else self._obstacle(cells, place)
        self._cell_ended = stopwatch.start()

    def visit(self, code: ast.AST) -> ast.AST:
        if self._refusal:
            raise OutOfOrder(f"✗ Not run: {self._refusal}. Run all cells from that one down.")
        return code

    def after(self, result: Any) -> None:
        self._cell_ended.set()
        refused, opened = self._refusal, self._just_opened
        self._refusal, self._just_opened = "", False
        if refused or result is None:  # IPython has no result for a cell that it had to cancel
            if not refused and self._running:
                self._must_rerun[self._running] = UNFINISHED
            return
        cells, source = code_cells(self._notebook), result.info.raw_cell
        place = place_of(cells, result.info.cell_id, source)
        if place is None and opened:  # the opening cell has been rewritten, and not yet saved
            place = next((i for i, c in enumerate(cells) if "Lesson(" in c.source), None)
        if place is None:
            return
        key = cells[place].key
        below = {cell.key for cell in cells[place + 1 :]} & self._sources.keys()
        if opened:
            self._opener, self._must_rerun = key, dict.fromkeys(below, EARLIER)
            # The cells above may have run before anyone was following.
            self._sources = {cell.key: cell.source for cell in cells[:place]} | self._sources
        elif self._sources.get(key, source) != source and _is_needed(cells, place):
            self._before_edit |= below
        self._sources[key] = source
        self._before_edit.discard(key)
        self._must_rerun.pop(key, None)
        if not result.success:
            self._must_rerun[key] = UNFINISHED

    def out_of_date(self) -> CodeCell | None:
        """The first cell whose results precede an edit above it, the running cell aside."""
        cells = code_cells(self._notebook)
        old = self._before_edit - {self._running}
        return next((c for i, c in enumerate(cells) if c.key in old and _is_needed(cells, i)), None)

    def _obstacle(self, cells: list[CodeCell], place: int) -> str:
        """Why the cell at this place must wait, if it must."""
        changed = [n for n, value in self._settings.items() if self._shell.user_ns.get(n) != value]
        for above, cell in enumerate(cells[:place]):
            if cell.key == self._opener and changed:
                return f"{cell} has not run since {changed[0]} changed"
            if cell.key in self._must_rerun and _is_needed(cells, above):
                return f"{cell} {self._must_rerun[cell.key]}"
        return ""


def _is_needed(cells: list[CodeCell], place: int) -> bool:
    """Whether a later cell reads what this one sets. A student's own trial seldom is needed."""
    changed, _ = cells[place].names()
    return any(changed & cell.names()[1] for cell in cells[place + 1 :])
