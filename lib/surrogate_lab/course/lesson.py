"""The one object that a notebook talks to."""

import errno
import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import ipywidgets
import numpy as np
import pandas as pd
import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that the thread limit reaches it)
import sklearn  # noqa: F401  (the same for scikit-learn's OpenMP)
import torch
from IPython import get_ipython
from IPython.display import display
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from surrogate_lab.course import display as blocks
from surrogate_lab.course import outputs, provenance
from surrogate_lab.course.budget import Budget
from surrogate_lab.course.claims import ClaimError, NothingToCompare, compare
from surrogate_lab.course.copies import running_copy, running_file
from surrogate_lab.course.layout import STAGING_VARIABLE, Layout, find_root
from surrogate_lab.course.parameters import chosen
from surrogate_lab.course.progress import Progress
from surrogate_lab.course.report import Report
from surrogate_lab.course.settings import parse_mode, parse_seed
from surrogate_lab.plots.style import use_course_style
from surrogate_lab.tables.reader import read_table

SLIDE_DPI, SCREEN_DPI = 200, 100


class Lesson:
    """Opens a lesson, and keeps its figures, numbers and claims for the slides.

    Parameters
    ----------
    name : the notebook's file name without `.ipynb`.
    mode, seed : `RUN_MODE` and `SEED` from the parameters cell.
    smoke, teaching, production : the three budgets, with the same entries in each.
    data, target : a user's table and its column. With either, the outputs and an HTML report go
        to a folder of their own under `reports/`, and the slide figures stay as they are.
    settings : the other settings for a table, by their names in the parameters cell. Each choice
        of them has a report of its own, which states them.
    adapted : whether the user has changed another setting, with the same effect.
    """

    def __init__(
        self,
        name: str,
        mode: str,
        seed: int,
        *,
        smoke: Mapping[str, Any],
        teaching: Mapping[str, Any],
        production: Mapping[str, Any],
        data: str | Path | None = "",
        target: str | None = "",
        settings: Mapping[str, Any] | None = None,
        adapted: bool = False,
    ) -> None:
        self.name, self.mode, self.seed = name, parse_mode(mode), parse_seed(seed)
        budgets = {"smoke": smoke, "teaching": teaching, "production": production}
        self.budget = Budget(self.mode, budgets)
        self.interactive = blocks.is_interactive()

        data, target = ("" if value is None else str(value) for value in (data, target))
        settings = chosen({"DATA": data, "TARGET": target, **(settings or {})})
        self.own_data = bool(settings or adapted)
        self._layout = Layout(find_root(Path.cwd()) or Path.cwd(), self.mode)
        subject = Path(data).name or target or name
        stated = settings | {"RUN_MODE": self.mode, "SEED": self.seed}
        stated |= {"DATA": Path(data).name} if data else {}  # its folder is no colleague's business
        self._report = Report(f"{self._layout.course.title} report: {subject}", stated)
        notebook, self._staged = self._layout.notebook(name), STAGING_VARIABLE in os.environ
        copy = "" if self._staged else running_copy(notebook, self.interactive)
        if self._staged:
            self.folder = Path(os.environ[STAGING_VARIABLE])
        elif self.own_data:
            self.folder = self._layout.report(settings, self.seed, copy)
        else:
            self.folder = self._layout.figures_of_copy(copy) if copy else self._layout.figures

        self._manifest: outputs.Manifest = {
            "format_version": outputs.FORMAT_VERSION,
            "lesson": name,
            "mode": self.mode,
            "seed": self.seed,
            "source_hash": provenance.notebook_hash(notebook) if notebook.exists() else None,
            "code_hash": provenance.code_hash(notebook) if notebook.exists() else None,
            "library_hash": provenance.library_hash(),
            "versions": provenance.library_versions(),
            "figures": {},
            "numbers": {},
            "timings": {},
        }
        # Keyed, so that running a cell again replaces what it said before.
        self._claims: dict[str, dict[str, object]] = {}
        shell = None if self._staged else get_ipython()  # the runner stops at the first error
        self._progress = Progress.opened(shell, running_file(notebook)) if shell else None

        # Sums taken in another order round differently: one thread, however the lesson began.
        torch.set_num_threads(1)
        threadpool_limits(1)
        use_course_style()
        display(blocks.line(f"{self.mode} mode, seed {self.seed}. {self.budget}", blocks.NEUTRAL))

    def read_table(self, path: str | Path, **settings: Any) -> pd.DataFrame:
        """`read_table`, unless the runner has just read this file in this way to check it."""
        checked = self.folder / outputs.TABLE
        if self._staged and checked.exists():
            asked, table = pd.read_pickle(checked)
            if asked == (path, {key: v for key, v in settings.items() if v is not None}):
                return table
        return read_table(path, **settings)

    def figure(self, figure: Figure, name: str, *, alt: str, timing: bool = False) -> None:
        """Show a figure, and save `<name>.png` and `<name>.pdf`. Mark plots of times `timing`."""
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", name):
            raise ValueError(f"bad figure name {name!r}: use small letters, digits, _ and -")
        png, pdf = blocks.to_png(figure, SLIDE_DPI), blocks.to_pdf(figure, SLIDE_DPI)
        self._manifest["figures"][name] = {"alt": alt, "timing": timing}
        if not timing:  # the manifest repeats byte for byte, its timings aside
            self._manifest["figures"][name]["sha256"] = hashlib.sha256(png).hexdigest()
        self._report.add(blocks.embedded_picture(png, alt), f"figure {name}")
        display(blocks.picture(png, alt))
        with self._saving("The figure"):
            outputs.write_atomically(self.folder / f"{name}.png", png)
            outputs.write_atomically(self.folder / f"{name}.pdf", pdf)

    def slider(
        self,
        draw: Callable[[Any], Figure],
        label: str,
        *,
        values: Sequence[Any],
        start: Any,
        alt: str,
    ) -> None:
        """Redraw `draw(value)` as a slider moves; without a kernel, `draw(start)` remains."""
        values = np.asarray(values).tolist()
        first = values.index(start) if start in values else 0  # a student has edited the values

        def png(index: int) -> bytes:
            return blocks.to_png(draw(values[index]), SCREEN_DPI)

        opening = png(first)
        if not self.interactive:
            display(blocks.picture(opening, alt))
            return
        view = ipywidgets.HTML(blocks.live_picture(opening, alt))
        slider = ipywidgets.SelectionSlider(
            options=[(blocks.format_value(value), index) for index, value in enumerate(values)],
            value=first,
            description=label,
            continuous_update=False,
            style={"description_width": "initial"},
            layout={"width": "32em"},
        )

        def redraw(change: Any) -> None:
            view.value = blocks.live_picture(png(change.new), alt)

        slider.observe(redraw, "value")
        display(ipywidgets.VBox([slider, view]), blocks.still_picture(opening, alt))

    def record(self, **numbers: Any) -> None:
        """Keep numbers (or lists of them, or text) for the slides, and show them folded away."""
        self._record("numbers", numbers)

    def record_timing(self, **numbers: Any) -> None:
        """Like `record`, for times and whatever else differs from run to run."""
        self._record("timings", numbers)

    def claim(self, sentence: str, *chain: Any, quiet: bool = False) -> None:
        """Check a sentence, as in `claim("Deep wins.", deep, "<", linear)`.

        A false claim fails a headless run. In Jupyter it says so and the lesson goes on.
        A `quiet` claim is checked and recorded like any other, but shows only if it is false.
        """
        try:
            holds, evidence = compare(*chain)
        except NothingToCompare:
            if not self.interactive:
                raise
            self._claims.pop(sentence, None)
            text = f"○ These settings leave nothing to compare: {sentence}"
            if quiet:
                self._report.remove(f"claim {sentence}")
            else:
                self._show(blocks.line(text, blocks.NEUTRAL), f"claim {sentence}")
            return
        self._claims[sentence] = {"sentence": sentence, "evidence": evidence, "holds": holds}
        if holds and quiet:
            self._report.remove(f"claim {sentence}")
            return
        stated = f"{sentence}  ({evidence})" if evidence else sentence
        verdict = "✓ Holds" if holds else "✗ This does not hold with these settings"
        color = blocks.GOOD if holds else blocks.BAD
        self._show(blocks.line(f"{verdict}: {stated}", color), f"claim {sentence}")
        if not holds and not self.interactive:
            raise ClaimError(f"false claim: {stated}")

    def note(self, text: str) -> None:
        """Show a sentence of plain text."""
        self._show(blocks.line(text))

    def interval(self, label: str, low: float, high: float, estimate: float | None = None) -> None:
        """Show an interval, and an estimate in it, with as many digits as its width needs."""
        shown = partial(blocks.format_within, width=high - low)
        ends = f"{shown(low)} to {shown(high)}"
        text = ends if estimate is None else f"{shown(estimate)} ({ends})"
        self.note(f"{label}: {text}")

    def listing(self, text: str) -> None:
        """Show text in a fixed-width font."""
        self._show(blocks.listing(text))

    def table(self, frame: pd.DataFrame, caption: str = "", digits: int = 4) -> None:
        """Show a table, with floats to `digits` significant digits, or more in an interval."""
        self._show(blocks.table(frame, caption, digits), f"table {caption}" if caption else "")

    def heading(self, text: str) -> None:
        """Start a section of the HTML report, or start it afresh. Jupyter shows nothing."""
        self._report.start(text)

    def summary(self, *sentences: str) -> None:
        """Show the conclusions, and put them at the top of the report."""
        self._report.summary = [blocks.line(text, blocks.NEUTRAL) for text in sentences]
        display(*self._report.summary)

    def finish(self) -> None:
        """Write `<name>.json`, which also proves to the runner that the lesson reached its end."""
        unread = self.budget.unread()
        if unread and not (self.interactive or self.own_data):
            raise ValueError(f"the lesson never reads budget.{unread[0]}: use it or remove it")
        if self._progress and (cell := self._progress.out_of_date()):
            text = f"✗ Not saved: {cell} has not run since a cell above it was edited."
            display(blocks.line(f"{text} Run all cells from that one down.", blocks.BAD))
            return
        claims = list(self._claims.values())
        held = sum(bool(claim["holds"]) for claim in claims)
        summary = f"{held} of {len(claims)} claims hold. Figures: {len(self._manifest['figures'])}"
        with self._saving("The record of this run"):
            if self.own_data:
                self._write_report()
            if skipped := self._skipped():
                text = f"This run left out {len(skipped)} of the last run's results, such as "
                text += f"{skipped[0]}. They are kept: run all cells to renew them."
                display(blocks.line(text, blocks.NEUTRAL))
            else:
                outputs.write_manifest(self.folder, self.name, self._manifest | {"claims": claims})
            if not self._staged:
                where = self.folder / outputs.REPORT if self.own_data else self.folder
                summary += f", in {where.relative_to(self._layout.root)}"
        display(blocks.line(f"{summary}.", blocks.GOOD if held == len(claims) else blocks.BAD))

    def _skipped(self) -> list[str]:
        """The figures and numbers of the last run whose cells may not have run this time."""
        previous = outputs.read_manifest(self.folder, self.name)
        if previous is None:
            return []
        if not self.interactive and previous.get("source_hash") != self._manifest["source_hash"]:
            return []  # a program ran every cell of a changed notebook: the author dropped them
        kinds = "figures", "numbers", "timings"
        return [
            name for k in kinds for name in previous.get(k, {}) if name not in self._manifest[k]
        ]

    @contextmanager
    def _saving(self, what: str) -> Iterator[None]:
        """Go on without the files in a folder that is read-only, as a shared checkout is."""
        try:
            yield
        except OSError as error:
            if self._staged or error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
                raise
            display(blocks.line(f"{what} was not saved: {self.folder} is read-only."))

    def _write_report(self) -> None:
        if stale := self._report.stale:
            text = f"Out of date, and left out: {'; '.join(stale)}. Run all cells to renew them."
            self._report.summary = [blocks.line(text, blocks.BAD)]
            display(*self._report.summary)
        path, page = self.folder / outputs.REPORT, self._report.page()
        outputs.write_atomically(path, page)
        if self.interactive:
            # JupyterLab shows a page that it has open as it was, so each version gets its own name.
            path = path.with_stem(f"{path.stem}-{hashlib.sha256(page).hexdigest()[:6]}")
            outputs.write_atomically(path, page)
            display(blocks.report_links(Path(os.path.relpath(path)).as_posix(), page))

    def _record(self, kind: str, numbers: dict[str, Any]) -> None:
        # Through JSON and back: arrays become lists, and NaN and infinity become null.
        text = json.dumps(numbers, default=lambda value: value.tolist())
        self._manifest[kind] |= json.loads(text, parse_constant=lambda _: None)
        lines = (f"{name} = {blocks.format_value(value)}" for name, value in numbers.items())
        display(blocks.folded("Kept for the slides", "\n".join(lines)))

    def _show(self, block: blocks.Block, key: str = "") -> None:
        self._report.add(block, key)
        display(block)
