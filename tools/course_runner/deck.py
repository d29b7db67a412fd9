"""Builds the slides: a PDF for each lesson and one for the course, with and without notes."""

import json
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from course_runner.errors import BuildError, explained
from course_runner.results import survey
from course_runner.stamps import Stamp, file_hashes
from surrogate_lab.course import provenance
from surrogate_lab.course.layout import Layout
from surrogate_lab.course.outputs import figure_owners, write_atomically

WHOLE = ""  # in place of a lesson's stem: the deck of the whole course


class Deck:
    """A course's slides in one mode. It compiles only those PDFs whose inputs have changed."""

    def __init__(self, layout: Layout, force: bool) -> None:
        self.stems = layout.lessons()
        self.manifests, self.unusable = survey(layout, self.stems)
        self.built: list[str] = []  # the lessons whose own PDF is current after `build`
        self._errors: dict[str, None] = {}  # an ordered set: a fault in the theme fails them all
        self._layout, self._force = layout, force
        self._source, self._version = layout.root / "presentation", version("typst")
        self._files = self._files_by_owner()
        self._names = {owner: self._lessons_named_in(files) for owner, files in self._files.items()}

    def rests_on(self, stem: str) -> set[str]:
        """The lesson, and those whose results or slides it borrows."""
        found = {stem} | self._names[""]
        while more := {other for known in found for other in self._names[known]} - found:
            found |= more
        return found

    def build(self, stems: list[str]) -> None:
        """Build these lessons' PDFs, or `WHOLE`. One that fails keeps its earlier file."""
        for stem in stems:
            try:
                for notes in (False, True):
                    self._build_one(stem, notes)
            except BuildError as error:
                self._errors[str(error)] = None

    def finish(self) -> None:
        """Tidy up, and name what could not be built."""
        self._remove_retired()
        if self._errors:
            raise BuildError("\n".join(["The deck did not build.", *self._errors]))

    def _build_one(self, stem: str, notes: bool) -> None:
        layout, course = self._layout, self._layout.course
        lessons = [stem] if stem else self.stems
        shown = {key: getattr(course, key) for key in ("title", "subtitle", "author", "accent")}
        inputs = {
            "mode": layout.mode,
            "figures": f"/{layout.figures.relative_to(self._source).as_posix()}",
            "lessons": json.dumps(lessons),
            "unscripted": json.dumps([s for s in lessons if not layout.lecture(s).exists()]),
            "course": json.dumps({key: text for key, text in shown.items() if text}),
            "notes": json.dumps(notes),
        }
        owners = ["", *(self.rests_on(stem) if stem else self.stems)]
        files = file_hashes(self._source, (path for o in owners for path in self._files[o]))
        pdf = layout.slides(stem, notes)
        stamp = Stamp(
            layout.build / "stamps" / f"deck-{pdf.stem}.json",
            layout.root,
            provenance.digest([inputs, files, self._version]),
        )
        if self._force or not stamp.is_current():
            try:
                write_atomically(pdf, _compile(self._source, inputs))
            except OSError as error:  # open in a viewer, say: the other PDFs can still be made
                self._errors[explained(error)] = None
                return
            stamp.save([pdf])
        if stem and not notes:
            self.built.append(stem)

    def _files_by_owner(self) -> dict[str, list[Path]]:
        """What the slides may read: each lesson's own files, and under "" the instructor's."""
        layout = self._layout
        owners = {layout.lecture(stem): stem for stem in self.stems}
        owners |= {layout.figures / f"{stem}.json": stem for stem in self.stems}
        for name, stem in figure_owners(layout.figures, besides="").items():
            owners |= {layout.figures / f"{name}.{kind}": stem for kind in ("png", "pdf")}
        drafts = {Layout(layout.root, mode).figures for mode in ("smoke", "teaching")}
        others = drafts - {layout.figures}
        files: dict[str, list[Path]] = {owner: [] for owner in ("", *self.stems)}
        for path in self._source.rglob("*"):
            if path.parent not in others and not path.name.startswith(".") and path.is_file():
                files.get(owners.get(path, ""), files[""]).append(path)
        return files

    def _lessons_named_in(self, files: list[Path]) -> set[str]:
        """Slides borrow by name: `lesson("<stem>")`, or the path of another lesson's file."""
        lectures = self._source / "lessons"
        unlisted = [p for p in files if p.parent == lectures and re.match(r"\d+_", p.name)]
        unlisted = [path for path in unlisted if path.stem not in self.stems]
        sources = (path for path in files if path.suffix == ".typ" and path not in unlisted)
        text = "\n".join(path.read_text(encoding="utf-8", errors="replace") for path in sources)
        names = set(re.findall(r'["/]([\w.-]+)"', text))
        return {
            stem
            for stem in self.stems
            if stem in names or any(path.name in names for path in self._files[stem])
        }

    def _remove_retired(self) -> None:
        """A lesson that has left the course loses the PDFs that, by their stamps, we wrote."""
        for stamp in (self._layout.build / "stamps").glob("deck-[0-9]*.json"):
            name = stamp.stem.removeprefix("deck-")
            if name.removesuffix("-notes") not in self.stems:
                self._layout.slides(name).unlink(missing_ok=True)
                stamp.unlink()


def _compile(source: Path, inputs: dict[str, str]) -> bytes:
    import typst

    try:
        return _compiler(source).compile(sys_inputs=inputs)
    except typst.TypstError as error:
        raise BuildError(error.diagnostic or str(error)) from error


@cache
def _compiler(source: Path) -> Any:
    """One for all PDFs, which share its fonts and pictures."""
    import typst

    # Only the compiler's own fonts, so that pages break alike on every machine.
    return typst.Compiler(source / "slides.typ", root=source, ignore_system_fonts=True)
