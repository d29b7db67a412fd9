"""Finds an instructor's own modules and data files that a lesson uses."""

import os
import re
from pathlib import Path

from surrogate_lab.course.source import course_notebook, is_code


def helper_files(notebook: Path) -> list[Path]:
    """The files that the notebook's code names, as paths from its folder.

    Those are the modules and packages that it imports from that folder, the files in or under it
    whose names it quotes, any other file whose path it quotes, and what such modules name in turn.
    """
    folder = notebook.parent
    nearby = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    nearby = [path for path in nearby if not re.search(r"(^|/)(\.|__pycache__)", path.as_posix())]
    code = "\n".join(cell["source"] for cell in course_notebook(notebook)["cells"] if is_code(cell))
    found: set[Path] = set()
    while code:
        imports = " ".join(re.findall(r"(?m)^\s*(?:from|import|%run) (.+)", code))
        modules = set(re.findall(r"\w+", imports))
        quoted = set(re.findall(r"""["']([^"'\n]+\.\w+)(?=["'])""", code))
        named = {Path(text) for text in quoted if os.path.isfile(folder / text)}
        named |= {p for p in nearby if p.name in quoted}
        named |= {p for p in nearby if p.suffix == ".py" and Path(p.parts[0]).stem in modules}
        new = {path for path in named - found if path.suffix != ".ipynb"}
        found |= new
        sources = (folder / path for path in new if path.suffix == ".py")
        code = "\n".join(path.read_text(encoding="utf-8", errors="replace") for path in sources)
    return sorted(found)
