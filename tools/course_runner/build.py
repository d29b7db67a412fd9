"""One run from start to end: lessons, the closing table, the deck and the handouts."""

import contextlib
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from filelock import FileLock, Timeout

from course_runner.capacity import default_jobs
from course_runner.deck import WHOLE, Deck
from course_runner.errors import BuildError
from course_runner.handouts import build_site
from course_runner.jobs import Job, Request, check_table
from course_runner.results import explain
from course_runner.runner import Result, run_jobs
from surrogate_lab.course.layout import Layout
from surrogate_lab.course.outputs import REPORT, read_manifest


def run_course(request: Request, stems: list[str], n_workers: int | None, force: bool) -> None:
    """Run those of the lessons that need it, then build what rests on them."""
    layout = request.layout
    with _turn(layout):
        jobs, errors = _plan(request, stems)
        due = [job for job in jobs.values() if force or not job.stamp.is_current()]
        due = [check_table(job) if job.own_data else job for job in due]
        results = dict.fromkeys(jobs, Result())
        results |= {stem: Result(error=error) for stem, error in errors.items()}
        if due:
            results |= run_jobs(due, n_workers or default_jobs(), layout.build / "staging")
        _print_table(jobs, results)

        failures = [result.error for _, result in sorted(results.items()) if result.error]
        if failures:
            raise BuildError("\n".join(failures))
        if request.table:
            for job in jobs.values():
                print(f"Report: {job.folder / REPORT}")
        else:
            print(f"Figures: {layout.figures}")
            _build_materials(request, force)


def run_slides(request: Request, only: list[str] | None, force: bool) -> None:
    """Build the slides of some lessons, or all slides, from the outputs at hand."""
    layout = request.layout
    with _turn(layout):
        deck = Deck(layout, force)
        needed = {other for stem in only or deck.stems for other in deck.rests_on(stem)}
        if unusable := {stem: why for stem, why in deck.unusable.items() if stem in needed}:
            raise BuildError(f"The deck needs these lessons:\n{explain(layout, unusable)}")
        if older := [s for s in needed if deck.manifests[s]["library_hash"] != request.library]:
            reasons = dict.fromkeys(older, "the library code has changed since it ran")
            print(f"These slides may be out of date:\n{explain(layout, reasons)}")
        deck.build(only or [*deck.stems, WHOLE])
        deck.finish()
        _print_slides(layout, only or deck.stems, whole=not only)


def list_lessons(request: Request, stems: list[str]) -> None:
    current = _current(request, stems)
    width = max(map(len, stems))
    for stem in stems:
        state = "up to date" if stem in current else "to run"
        print(f"{stem:<{width}}  {state} in {request.layout.mode} mode")


def _build_materials(request: Request, force: bool) -> None:
    layout = request.layout
    deck = Deck(layout, force)
    behind = dict(deck.unusable)
    for stem, manifest in deck.manifests.items():
        if manifest["library_hash"] != request.library:
            behind[stem] = "results from older library code"
        elif manifest["seed"] != request.seed:
            behind[stem] = f"results for seed {manifest['seed']}"
    ready = [stem for stem in deck.stems if not deck.rests_on(stem) & behind.keys()]
    deck.build(ready)
    with ThreadPoolExecutor(1) as pool:  # Typst leaves Python free to write the handouts
        whole = pool.submit(deck.build, [] if behind else [WHOLE])
        index = build_site(layout, _current(request, deck.stems), deck.built, force)
        print(f"Handouts: {index}")
        whole.result()
    deck.finish()
    _print_slides(layout, ready, whole=not behind)
    if behind:
        advice = explain(layout, behind) + (f" --seed {request.seed}" if request.seed else "")
        print(f"The deck was not rebuilt, as these lessons are not current:\n{advice}")


def _print_slides(layout: Layout, stems: list[str], whole: bool) -> None:
    for stem in [WHOLE] if whole else stems:
        print(f"Slides: {layout.slides(stem)}, and {layout.slides(stem, notes=True).name}")
    if whole:
        print(f"Each lesson's slides: {layout.slides(stems[0]).parent}")


def _plan(request: Request, stems: list[str]) -> tuple[dict[str, Job], dict[str, str]]:
    """The jobs, and the errors of the notebooks that cannot even start."""
    jobs, errors = {}, {}
    for stem in stems:
        try:
            jobs[stem] = request.job(stem)
        except BuildError as error:
            errors[stem] = str(error)
    return jobs, errors


def _current(request: Request, stems: list[str]) -> list[str]:
    jobs, _ = _plan(request, stems)
    return [stem for stem, job in jobs.items() if job.stamp.is_current()]


@contextlib.contextmanager
def _turn(layout: Layout) -> Iterator[None]:
    """Runs in one mode take turns. The system frees the lock of a run that was killed."""
    layout.build.mkdir(parents=True, exist_ok=True)
    lock = FileLock(layout.build / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print(f"Waiting for another {layout.mode} run to finish.", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _print_table(jobs: dict[str, Job], results: dict[str, Result]) -> None:
    width = max(map(len, ["lesson", *results]))
    print(f"{'lesson':<{width}}  {'time':>8}  figures  outcome")
    for stem, result in sorted(results.items()):
        manifest = None if result.error else read_manifest(jobs[stem].folder, stem)
        figures = len(manifest["figures"]) if manifest else "-"
        time = "-" if result.seconds is None else f"{result.seconds:.1f} s"
        outcome = "ok" if result.seconds else "skipped (up to date)"
        print(f"{stem:<{width}}  {time:>8}  {figures:>7}  {'FAILED' if result.error else outcome}")
    sys.stdout.flush()
