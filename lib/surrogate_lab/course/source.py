"""A notebook as the course has it, whatever a user has saved in it."""

import ast
import json
import re
from pathlib import Path
from typing import Any

from surrogate_lab.course.parameters import blanked

Cell = dict[str, Any]


def saved_notebook(path: Path) -> dict[str, Any]:
    """The notebook as its file has it, with each cell's lines joined into one text."""
    notebook = json.loads(path.read_bytes())
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"])
    return notebook


def course_notebook(path: Path) -> dict[str, Any]:
    """The notebook without a user's table in its parameters, and without answers in its stubs."""
    notebook = saved_notebook(path)
    checks = "\n".join(cell["source"] for cell in notebook["cells"] if has_tag(cell, "check"))
    asked = set(re.findall(r"\.check\(\s*(\w+)\s*\)", checks))
    for cell in notebook["cells"]:
        if has_tag(cell, "parameters"):
            cell["source"] = blanked(cell["source"])
        elif has_tag(cell, "exercise") and cell["cell_type"] == "code":
            cell["source"] = _unanswered(cell["source"], asked)
    return notebook


def has_tag(cell: Cell, tag: str) -> bool:
    return tag in cell["metadata"].get("tags", [])


def is_code(cell: Cell) -> bool:
    return cell["cell_type"] == "code" and bool(cell["source"].strip())


def statements(source: str) -> list[ast.stmt]:
    """A cell's top-level statements. IPython's `%` and `!` lines count as `pass`."""
    try:
        return ast.parse(source).body
    except SyntaxError:
        return ast.parse(re.sub(r"(?m)^([ \t]*)[%!].*", r"\1pass", source)).body


def _unanswered(source: str, asked: set[str]) -> str:
    """The cell as it is, unless a function that a check asks for has been written."""
    try:
        found = statements(source)
    except SyntaxError:  # running the cell will say so
        return source
    stubs, answered = [], False
    for node in found:
        if isinstance(node, ast.FunctionDef) and node.name in asked:
            answered |= not _is_stub(node)
            kept = node.body[:1] if ast.get_docstring(node) else []
            node.body = [*kept, ast.Raise(ast.Name("NotImplementedError"))]
            stubs.append(ast.unparse(node))
        elif isinstance(node, ast.Assign) and (name := ast.unparse(node.targets[0])) in asked:
            answered = True
            stubs.append(f"def {name}(*arguments):\n    raise NotImplementedError")
    # Helpers and trials beside an answer are part of it.
    return "\n\n\n".join(stubs) if answered else source


def _is_stub(function: ast.FunctionDef) -> bool:
    """Whether a `raise NotImplementedError` comes before the function's own `return`."""
    for node in function.body:
        if isinstance(node, ast.Return):
            return False
        if "raise NotImplementedError" in ast.unparse(node):
            return True
    return False
