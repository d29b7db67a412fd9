"""Turns a request into jobs: which notebook, with which parameters, publishing where."""

import ast
import pickle
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from course_runner.errors import BuildError, UsageError
from course_runner.helpers import helper_files
from course_runner.stamps import Stamp, file_hash
from surrogate_lab.course import provenance
from surrogate_lab.course.layout import Layout
from surrogate_lab.course.parameters import BLANK, READING, assignments, chosen
from surrogate_lab.course.source import has_tag, saved_notebook

# Seconds that one cell may take. A user's own table takes as long as it needs.
CELL_TIMEOUTS = {"smoke": 120, "teaching": 300, "production": 1800}


@dataclass(frozen=True)
class Job:
    """One run of one lesson."""

    stem: str
    notebook: Path
    parameters: dict[str, Any]
    folder: Path  # for the figures and the manifest
    executed: Path
    timeout: int | None
    stamp: Stamp
    table: bytes = b""  # what `check_table` has read, for the lesson

    @property
    def own_data(self) -> bool:
        return "DATA" in self.parameters


@dataclass
class Request:
    """What the command line asks of every lesson."""

    layout: Layout
    seed: int
    timeout: int | None = None
    table: dict[str, Any] = field(default_factory=dict)  # a user's settings, by parameter name
    library: str = field(default_factory=provenance.library_hash)
    versions: dict[str, str] = field(default_factory=provenance.library_versions)

    def job(self, stem: str) -> Job:
        """Plan one lesson. papermill only warns of unknown parameters, so they are checked here."""
        layout, notebook = self.layout, self.layout.notebook(stem)
        declared = declared_parameters(notebook)
        parameters: dict[str, Any] = {"RUN_MODE": layout.mode, "SEED": self.seed}
        if missing := sorted(parameters.keys() - declared.keys()):
            raise BuildError(f"{notebook}: set {' and '.join(missing)} in a cell tagged parameters")

        folder, executed = layout.figures, layout.executed(stem)
        stamp_file = layout.build / "stamps" / f"{stem}.json"
        timeout: int | None = self.timeout or CELL_TIMEOUTS[layout.mode]
        data, target = self.table.get("DATA", ""), self.table.get("TARGET", "")
        if self.table:
            if unknown := sorted(self.table.keys() - declared.keys()):
                raise BuildError(f"{notebook}: its parameters cell has no {' or '.join(unknown)}")
            parameters |= {"DATA": data, "TARGET": target} | self.table
            folder, timeout = layout.report(self.table, self.seed), self.timeout
            executed, stamp_file = folder / notebook.name, folder / f".{stem}.stamp"

        source = provenance.code_hash(notebook, stubs=True)
        table = data and file_hash(Path(data))
        helpers = {str(path): file_hash(notebook.parent / path) for path in helper_files(notebook)}
        inputs = provenance.digest(
            [source, helpers, self.library, self.versions, parameters, table]
        )
        stamp = Stamp(stamp_file, layout.root, inputs)
        return Job(stem, notebook, parameters, folder, executed, timeout, stamp)


def declared_parameters(notebook: Path) -> dict[str, ast.expr]:
    """The names that the parameters cell sets, with their values."""
    try:
        cells = saved_notebook(notebook)["cells"]
        return dict(assignments("\n".join(c["source"] for c in cells if has_tag(c, "parameters"))))
    except (ValueError, KeyError, TypeError, SyntaxError) as error:
        remedy = f"mend this file or its parameters cell: {error}"
        if "\\" in (getattr(error, "text", "") or "") or "unicodeescape" in str(error):
            remedy = 'write a Windows path with an r and one pair of quotes: r"C:\\Users\\t.csv"'
        raise BuildError(f"{notebook}: {remedy}") from error


def saved_table(notebook: Path) -> dict[str, Any]:
    """The table settings that a user has saved in the parameters cell."""
    declared, saved = declared_parameters(notebook), {}
    for name in BLANK.keys() & declared.keys() if "DATA" in declared else ():
        try:
            saved[name] = ast.literal_eval(declared[name])
        except ValueError:
            raise BuildError(f"{notebook}: write {name} as plain text, numbers or a list") from None
    saved = chosen(saved)
    if "DATA" in saved:  # a path in the cell starts at the notebook, as it does in Jupyter
        saved["DATA"] = str((notebook.parent / Path(str(saved["DATA"])).expanduser()).resolve())
    return saved


def select(lessons: list[str], wanted: list[str]) -> list[str]:
    """The lessons that match a number, a part of a name, or a notebook's path."""
    found = set()
    for word in wanted:
        key = Path(word.strip()).name.removesuffix(".ipynb").lower()
        if key.isdecimal():
            matches = [stem for stem in lessons if int(stem.split("_")[0]) == int(key)]
        else:
            matches = [stem for stem in lessons if key and key in stem.lower()]
        if not matches:
            raise UsageError(f"unknown lesson {word!r}: choose from {', '.join(lessons)}")
        found.update(matches)
    return [stem for stem in lessons if stem in found]


def check_table(job: Job) -> Job:
    """Refuse a user's unreadable table or unknown target before a kernel starts.

    The job that comes back carries the table, so that the lesson need not parse it again.
    """
    from surrogate_lab.problems.columns import choose_columns
    from surrogate_lab.problems.datasets import load_concrete
    from surrogate_lab.tables.reader import read_table

    given = job.parameters
    reading = {name.lower(): given[name] for name in READING if name in given}
    roles = {name.lower(): given[name] for name in ("LEAVE_OUT", "KEEP", "GROUP") if name in given}
    try:
        table = read_table(given["DATA"], **reading) if given["DATA"] else load_concrete()
        choose_columns(table, given["TARGET"], **roles)
    except (ValueError, OSError) as error:
        raise UsageError(str(error)) from error
    return replace(job, table=pickle.dumps(((given["DATA"], reading), table)))
