"""Hashes and versions that tie a lesson's outputs to the code that made them."""

import hashlib
import json
import platform
from importlib.metadata import version
from pathlib import Path

from surrogate_lab.course.source import course_notebook, has_tag, is_code, saved_notebook

LIBRARY = Path(__file__).parents[1]
PACKAGES = ("matplotlib", "numpy", "pandas", "scikit-learn", "scipy", "torch")


def digest(value: object) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def notebook_hash(path: Path, as_saved: bool = False) -> str:
    """A hash of what the author wrote. Tables and answers count only if `as_saved`."""
    cells = (saved_notebook(path) if as_saved else course_notebook(path))["cells"]
    written = (cell for cell in cells if cell["source"])
    return digest([(c["cell_type"], c["metadata"].get("tags", []), c["source"]) for c in written])


def code_hash(path: Path, stubs: bool = False) -> str:
    """A hash of the cells that make the results: no prose, and no exercises unless `stubs`."""
    return digest(
        [
            (has_tag(cell, "parameters"), cell["source"])
            for cell in course_notebook(path)["cells"]
            if is_code(cell) and (stubs or not has_tag(cell, "exercise"))
        ]
    )


def library_hash() -> str:
    """A hash of the library's source and shipped data, whatever their line ends."""
    files = {
        path.relative_to(LIBRARY).as_posix(): path.read_bytes().replace(b"\r\n", b"\n")
        for path in LIBRARY.rglob("*")
        if path.is_file() and not _is_litter(path.relative_to(LIBRARY))
    }
    return digest({name: hashlib.sha256(data).hexdigest() for name, data in files.items()})


def _is_litter(path: Path) -> bool:
    return any(part == "__pycache__" or part.startswith(".") for part in path.parts)


def library_versions() -> dict[str, str]:
    """The versions that can change a lesson's numbers or pictures."""
    return {"python": platform.python_version()} | {name: version(name) for name in PACKAGES}
