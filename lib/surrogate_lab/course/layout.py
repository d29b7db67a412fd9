"""Where a course keeps its lessons and their outputs. Lessons and the runner share this."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from surrogate_lab.course.identity import Course, read_course
from surrogate_lab.course.parameters import chosen
from surrogate_lab.course.source import is_code, saved_notebook

# The runner names a staging folder in this environment variable, and publishes it afterwards.
STAGING_VARIABLE = "SURROGATE_LAB_STAGING"


def find_root(start: Path) -> Path | None:
    """The nearest folder, at or above `start`, that holds `notebooks` and `presentation`."""
    for folder in (start, *start.parents):
        if (folder / "notebooks").is_dir() and (folder / "presentation").is_dir():
            return folder
    return None


@dataclass(frozen=True)
class Layout:
    """The paths of one course in one mode."""

    root: Path
    mode: str

    @property
    def course(self) -> Course:
        return read_course(self.root)

    def lessons(self) -> list[str]:
        """The stems of the lessons that the course teaches, in its order."""
        return self.course.choose(self.available())

    def available(self) -> list[str]:
        """The stems of the numbered notebooks, in order. Duplicates and copies are not lessons."""
        copies = self.copies()
        return [stem for stem in self._numbered() if stem not in copies]

    def copies(self) -> dict[str, str]:
        """Each numbered notebook that opens another notebook's lesson, with that one's stem."""
        opens = {stem: _lesson_opened_by(self.notebook(stem)) for stem in self._numbered()}
        return {stem: name for stem, name in opens.items() if name != stem and name in opens}

    def _numbered(self) -> list[str]:
        stems = (path.stem for path in (self.root / "notebooks").glob("*.ipynb"))
        return sorted(stem for stem in stems if re.fullmatch(r"\d+_\w+", stem))

    def notebook(self, stem: str) -> Path:
        return self.root / "notebooks" / f"{stem}.ipynb"

    def executed(self, stem: str) -> Path:
        return self.build / "notebooks" / f"{stem}.ipynb"

    def lecture(self, stem: str) -> Path:
        return self.root / "presentation" / "lessons" / f"{stem}.typ"

    def slides(self, stem: str = "", notes: bool = False) -> Path:
        """The PDF of one lesson, or without a stem of the whole course."""
        name = f"slides/{stem}" if stem else "slides"
        return self.build / (f"{name}-notes.pdf" if notes else f"{name}.pdf")

    @property
    def build(self) -> Path:
        return self.root / "build" / self.mode

    @property
    def figures(self) -> Path:
        folder = self.root / "presentation" / "figures"
        return folder if self.mode == "production" else folder / self.mode

    def figures_of_copy(self, stem: str) -> Path:
        return self.build / "copies" / stem

    def report(self, settings: Mapping[str, Any], seed: int, copy: str = "") -> Path:
        """The folder for a user's table. Its suffix keeps namesakes and other settings apart."""
        others = {name: str(value) for name, value in chosen(settings).items()}
        data, target = others.pop("DATA", ""), others.pop("TARGET", "").strip().casefold()
        file = Path(data).expanduser().resolve() if data else Path("default")
        key = (str(file), target, *others.items(), *([seed] if seed else []))
        suffix = hashlib.sha256(repr(key).encode()).hexdigest()
        name = "-".join(filter(None, [file.stem, suffix[:6], copy]))
        return self.root / "reports" / name / self.mode


def _lesson_opened_by(notebook: Path) -> str:
    """The name in the notebook's `Lesson(...)`, or "" if none can be read."""
    try:
        code = "\n".join(c["source"] for c in saved_notebook(notebook)["cells"] if is_code(c))
    except (OSError, ValueError, KeyError, TypeError):  # running it will say what is wrong
        return ""
    found = re.search(r"""\bLesson\(\s*["'](\w+)["']""", code)
    return found[1] if found else ""
