"""Run a simulator on a design, and lose no run that has finished."""

import hashlib
import inspect
import json
import os
import re
import sys
import warnings
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, suppress
from numbers import Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout
from tqdm import tqdm

from . import resume, workers
from .fingerprint import Fingerprint
from .log import Log
from .outputs import RESERVED, Row, run


def run_simulator(
    f: Callable[..., Any],
    X: pd.DataFrame,
    log: str | os.PathLike[str] | None = None,
    n_jobs: int = 1,
    verbose: bool = True,
    version: str | None = None,
    timeout: float | None = None,
) -> pd.DataFrame:
    """Call `f(**row)` for each row of X. It returns a number, an array, or a dict of them and text.

    The answer has X's rows and columns, then the outputs ("y", "y[0]", ..., or the dict's keys),
    then "error": the reason why a run failed, or "". If f requires a `seed` that X lacks, each run
    gets its own. `n_jobs` runs go on at once, and one that takes over `timeout` seconds fails.

    With a `log`, each run is written there as it finishes, and a second call does only the rows
    that are missing. A log belongs to one simulator, known by its code and the values that it uses,
    or by `version` if you give one. If `log` is a folder, each simulator gets a file there.

    >>> runs = run_simulator(lambda a: 1 / a, pd.DataFrame({"a": [2, 0]}), verbose=False)
    >>> runs["y"].tolist(), runs["error"].tolist()
    ([0.5, nan], ['', 'ZeroDivisionError: division by zero'])
    """
    names = list(getattr(X, "columns", []))
    if not (names and all(isinstance(name, str) for name in names)) or X.columns.has_duplicates:
        raise ValueError("X must be a DataFrame whose columns have the names of f's arguments.")
    if set(RESERVED) & set(names) or X.isna().any(axis=None):
        raise ValueError('X must have no missing value, and no column "error" or "simulator".')
    if timeout is not None and not (isinstance(timeout, Real) and timeout > 0):
        raise ValueError(f"timeout must be a positive number of seconds, or None, not {timeout!r}.")
    arguments, needs_seed, mismatch = _check_arguments(f, names)
    points = X.to_dict("records")
    seeds = _seeds(points) if needs_seed else []
    file, results = None, dict[int, Row]()

    with ExitStack() as stack:
        if log is not None:
            file, label, results = _resume(f, log, version, names, points, seeds, arguments, stack)
            if verbose and not file.rows:
                print(f"Starting the log {file.path}", file=sys.stderr)
        added = [{"seed": seed} for seed in seeds] or [{}] * len(X)
        results = {i: added[i] | result for i, result in results.items()}
        todo = {i: points[i] | added[i] for i in range(len(X)) if i not in results}
        # Replicates with no seed fill their rows in the order of the log, as on a second call.
        replicates = defaultdict[str, deque[int]](deque)
        for i, point in todo.items():
            replicates[repr(point)].append(i)
        failed = sum(bool(result["error"]) for result in results.values())
        bar = tqdm(total=len(X), initial=len(results), unit="run", disable=not verbose)
        stack.enter_context(bar)
        finished = stack.enter_context(closing(_run_all(f, todo, n_jobs, timeout, file)))
        try:
            for i, result in finished:
                if mismatch and re.match("TypeError: .* argument", result["error"]):
                    raise ValueError(mismatch)
                mismatch = ""  # the first run has accepted the names
                i = replicates[repr(todo[i])].popleft()
                results[i] = added[i] | result
                if file is not None:
                    file.add(points[i] | results[i] | {"simulator": label})
                failed += bool(result["error"])
                if failed:
                    bar.set_postfix(failed=failed, refresh=False)
                bar.update()
        except BaseException as stop:
            if results:
                stop.runs = _table(X, results, file, needs_seed)  # type: ignore[attr-defined]
                stop.add_note(f"The {len(results)} finished runs are in this exception's `runs`.")
            raise

    table = _table(X, results, file, needs_seed)
    if failed == len(X) > 0:
        ((cause, count),) = Counter(table["error"]).most_common(1)
        retry = "" if file is None else f" To run them again, delete their lines in {file.path}."
        message = f"All {failed} runs failed, {count} of them with: {cause}.{retry}"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    if "y" in names and "y_out" in table:
        warnings.warn('"y" is an input, so the output is in the column "y_out".', stacklevel=2)
    return table


def _check_arguments(f: Callable[..., Any], names: list[str]) -> tuple[set[str], bool, str]:
    """f's arguments, whether it needs a seed, and what to say if its first run rejects the names.

    A decorator may supply arguments itself, so only the outermost signature can refuse at once.
    """
    if not callable(f):
        raise ValueError(f"The simulator must be a function, not {type(f).__name__}.")
    outer = inner = inspect.signature(lambda **anything: None)
    with suppress(TypeError, ValueError):  # a compiled function may have none
        inner = inspect.signature(f)
        outer = inspect.signature(f, follow_wrapped=False)
    passes_on = any(p.kind is p.VAR_KEYWORD for p in outer.parameters.values())
    parameters = {**(inner.parameters if passes_on else {}), **outer.parameters}
    seed = parameters.get("seed")
    needs_seed = seed is not None and seed.default is seed.empty and "seed" not in names
    arguments = set(parameters) - ({"seed"} if needs_seed else set())
    for signature in outer, inner:
        try:
            signature.bind(**dict.fromkeys([*names, "seed"] if needs_seed else names))
        except TypeError as error:
            mismatch = (
                f"The simulator takes {inner}, but X has the columns {names}: {error}. Give them "
                "the same names. Any log was left as it is."
            )
            if signature is outer:
                raise ValueError(mismatch) from None
            return arguments, needs_seed, mismatch
    return arguments, needs_seed, ""


def _seeds(points: list[Row]) -> list[int]:
    """A seed for each run, from its point and from how often that came before.

    So it does not depend on the order of the rows. It has 31 bits, which every language accepts.
    """
    seeds, repeats = dict[int, None](), Counter[str]()  # the dict is a set that keeps its order
    for i, point in enumerate(points):
        cells = {n: float(x) if isinstance(x, Real) else str(x) for n, x in point.items()}
        key = json.dumps(cells, sort_keys=True)
        while len(seeds) == i:  # try again if another run has this seed
            repeats[key] += 1
            digest = hashlib.sha256(f"{key} {repeats[key]}".encode()).digest()
            seeds[int.from_bytes(digest[:4]) >> 1] = None
    return list(seeds)


def _resume(
    f: Callable[..., Any],
    log: str | os.PathLike[str],
    version: str | None,
    names: list[str],
    points: list[Row],
    seeds: list[int],
    arguments: set[str],
    stack: ExitStack,
) -> tuple[Log, str, dict[int, Row]]:
    """The log, locked until `stack` closes, its simulator's label, and the results that it has."""
    version = None if version is None else " ".join(str(version).split())
    if version == "":
        raise ValueError("version must not be empty: give it a name, or leave it out.")
    path, now = Path(log).expanduser().resolve(), Fingerprint(f)
    if is_folder := path.is_dir() or os.fspath(log).endswith(("/", os.sep)):
        path = resume.file_in(path, names, now, version)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        stack.enter_context(FileLock(f"{path}.lock", timeout=0))
    except Timeout:
        raise ValueError(f"Another process is writing to {path}: wait for it to end.") from None
    file = Log(path, names, version or now.label)
    record = resume.check_simulator(file, now, version, arguments, is_folder)
    results = resume.logged(file, points, seeds, any_design=is_folder)
    record.save(now)
    if len(results) < len(points):
        file.rewrite()  # so that a log that cannot be written fails before any run
        # What its own runs do to a simulator, such as counting calls, does not make it another.
        stack.callback(lambda: record.save(Fingerprint(f)))
    return file, record.label, results


def _run_all(
    f: Callable[..., Any],
    todo: dict[int, Row],
    n_jobs: int,
    timeout: float | None,
    file: Log | None,
) -> Generator[tuple[int, Row], None, None]:
    """Each position with its result. Runs stay in this process unless they must leave it."""
    if not todo:
        return
    if timeout is not None or not workers.is_serial(n_jobs):
        yield from workers.run_all(f, todo, n_jobs, timeout)
        return
    with TemporaryDirectory(prefix="surrogate-lab-", ignore_cleanup_errors=True) as scratch:
        stderr = Path(scratch, "stderr")
        if file is None:
            yield from ((i, run(f, point, stderr)) for i, point in todo.items())
        else:
            yield from _run_here(f, todo, stderr, Path(f"{file.path}.running"))


def _run_here(
    f: Callable[..., Any], todo: dict[int, Row], stderr: Path, note: Path
) -> Iterator[tuple[int, Row]]:
    """The file `note` names the run in progress, and stays behind only if this process dies.

    After such a death, the runs go to a worker. If f cannot be sent there, they stay here.
    """
    label, fatal, deaths, code = Fingerprint(f).label, None, 0, None
    with suppress(OSError, ValueError, KeyError):
        last = json.loads(note.read_bytes())
        if last["simulator"] == label:
            fatal, deaths = last["run"], last["deaths"]
    if deaths:
        warnings.warn(f"The last call died during the run {fatal}.", stacklevel=4)
        with suppress(ValueError):
            code = workers.pack(f)
    if code is not None:
        yield from workers.in_processes(code, todo, 1, None)
        note.unlink()
        return
    try:
        for i, point in todo.items():
            before = deaths if repr(point) == fatal else 0
            if before > 1:  # once may have been a kill from outside
                yield i, {"error": "the run crashed its process twice"}
                continue
            running = {"simulator": label, "run": repr(point), "deaths": before + 1}
            note.write_text(json.dumps(running))
            yield i, run(f, point, stderr)
    finally:
        note.unlink(missing_ok=True)


def _table(
    X: pd.DataFrame, results: dict[int, Row], file: Log | None, has_seed: bool
) -> pd.DataFrame:
    """The rows of X that have a result, with their seed, their outputs and "error"."""
    done = sorted(results)
    found = pd.DataFrame([results[i] for i in done], columns=None if done else ["error"])
    order = found.columns if file is None else file.outputs
    added = ["seed"] if has_seed and done else []
    outputs = [name for name in order if name in found and name not in ["error", *added]]
    if not outputs:
        outputs = ["y_out" if "y" in X else "y"]
        found[outputs[0]] = np.nan
    found = found[[*added, *outputs, "error"]].astype(dict.fromkeys(added, "int64"))
    given = X.iloc[done]
    table = pd.concat([given.reset_index(drop=True), found], axis=1)
    return table.set_axis(given.index)
