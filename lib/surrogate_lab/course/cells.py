"""A notebook's code cells as its file has them: what each is called, sets and reads."""

import ast
import difflib
from dataclasses import dataclass
from pathlib import Path

from surrogate_lab.course.source import has_tag, is_code, saved_notebook, statements


@dataclass(frozen=True)
class CodeCell:
    """One cell. `section` is the last heading above it."""

    key: str
    source: str
    section: str

    def __str__(self) -> str:
        first = self.source.strip().splitlines()[0]
        where = f" under “{self.section}”" if self.section else ""
        return f"the cell that begins `{first}`{where}"

    def names(self) -> tuple[set[str], set[str]]:
        """The names that this cell may set or change, and those that it reads."""
        try:
            pending: list[ast.AST] = [*statements(self.source)]
        except SyntaxError:  # running the cell will say so
            return set(), set()
        names = [n for top in pending for n in ast.walk(top) if isinstance(n, ast.Name)]
        changed = set()
        while pending:
            match node := pending.pop():
                case ast.FunctionDef(name) | ast.ClassDef(name):
                    changed.add(name)
                    continue  # what it sets inside is its own
                case (
                    ast.Name(name, ast.Store())
                    | ast.Subscript(ast.Name(name), _, ast.Store())
                    | ast.Attribute(ast.Name(name), _, ast.Store())
                    | ast.Expr(ast.Call(ast.Attribute(ast.Name(name))))  # as in model.fit(X, y)
                ):
                    changed.add(name)
            pending += ast.iter_child_nodes(node)
        return changed, {n.id for n in names if isinstance(n.ctx, ast.Load)}


def code_cells(path: Path) -> list[CodeCell]:
    """The cells that make results, from the top. Exercises and their checks make none."""
    try:
        found = saved_notebook(path)["cells"]
    except (OSError, ValueError):  # renamed, or being saved at this moment
        return []
    cells, section = [], ""
    for cell in found:
        source = cell["source"]
        if cell["cell_type"] == "markdown":
            headings = [line for line in source.splitlines() if line.startswith(("## ", "### "))]
            section = headings[-1].lstrip("# ") if headings else section
        elif is_code(cell) and not (has_tag(cell, "exercise") or has_tag(cell, "check")):
            cells.append(CodeCell(cell.get("id", source), source, section))
    return cells


def place_of(cells: list[CodeCell], key: str | None, source: str) -> int | None:
    """Where a running cell stands: by the id that JupyterLab sends, or else by its lines."""
    keys = [cell.key for cell in cells]
    if key in keys:
        return keys.index(key)
    lines = [cell.source.strip().splitlines() for cell in cells]
    alike = difflib.get_close_matches(source.strip().splitlines(), lines, n=1, cutoff=0.5)
    return lines.index(list(alike[0])) if alike else None
