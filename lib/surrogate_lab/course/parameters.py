"""The settings of a user's table in a parameters cell, and the course's lesson without them."""

import ast
from collections.abc import Mapping
from typing import Any

READING = ("ENCODING", "SHEET", "HEADER", "SEPARATOR", "DECIMAL", "MISSING", "TOTALS")
# Each setting with the source of its blank value.
BLANK = {"DATA": 'r""', "TARGET": '""', "GROUP": '""', "LEAVE_OUT": "[]", "KEEP": "[]"}
BLANK |= dict.fromkeys((*READING, "WANTED"), "None")


def chosen(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that are not blank, in one order."""
    blank = {name: ast.literal_eval(source) for name, source in BLANK.items()}
    return {k: v for k, v in sorted(settings.items()) if v is not None and v != blank.get(k)}


def assignments(source: str) -> list[tuple[str, ast.expr]]:
    """Each name that a cell sets, with its value."""
    return [
        (ast.unparse(name), line.value)
        for line in ast.parse(source).body
        if isinstance(line, ast.Assign | ast.AnnAssign) and line.value
        for name in (line.targets if isinstance(line, ast.Assign) else [line.target])
    ]


def blanked(source: str) -> str:
    """A parameters cell with no table in it."""
    try:
        found = assignments(source)
    except SyntaxError:  # running the cell will say so
        return source
    if "DATA" not in dict(found):
        return source
    lines = source.encode().splitlines(keepends=True)  # `ast` counts bytes
    for name, value in reversed(found):
        if name in BLANK:
            first, last = value.lineno - 1, value.end_lineno or value.lineno
            before = lines[first][: value.col_offset]
            after = lines[last - 1][value.end_col_offset :]
            lines[first:last] = [before + BLANK[name].encode() + after]
    return b"".join(lines).decode()
