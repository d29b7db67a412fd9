"""Which logged runs a call may reuse: those of the same simulator, at the same points."""

import hashlib
import itertools
import json
import math
import os
import warnings
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

from .fingerprint import Fingerprint
from .log import Log, OtherColumns, replace
from .outputs import Row

AUTOMATIC = "hash ", "code "  # how a label starts that we chose, now and in format 1
SAME = 1e-12  # a spreadsheet keeps 15 digits, and a careless parser spoils two or three more
ROUNDED = 5  # a cell that agrees in this many digits is hardly another point


class Record:
    """`<log>.json`: the log's inputs, and each fingerprint under which its simulator is known."""

    def __init__(self, log: Path, label: str) -> None:
        self.path, self.label = Path(f"{log}.json"), label
        self.inputs: list[str] = []
        self.known: list[dict[str, str]] = []
        with suppress(OSError, ValueError, KeyError):  # without it, we only have to ask more often
            saved = json.loads(self.path.read_bytes())
            if saved["simulator"] == label:
                self.inputs, self.known = saved["inputs"], saved["fingerprints"]

    def save(self, now: Fingerprint) -> None:
        if self.label.startswith(AUTOMATIC) and now.parts not in self.known:
            self.known.append(now.parts)
        saved = {"simulator": self.label, "inputs": self.inputs, "fingerprints": self.known}
        replace(self.path, json.dumps(saved, indent=1))

    def matches(self, now: Fingerprint) -> bool:
        return now.label == self.label or now.parts in self.known

    def changes(self, now: Fingerprint) -> list[str]:
        """The parts in which the simulator differs from the nearest of its known states."""
        return min(map(now.changes, self.known), key=len, default=[])

    def objection(self, now: Fingerprint) -> str:
        """Why the runs may not be those of the simulator as it is now, or ""."""
        if self.matches(now):
            unknown = _listed(now.unknown)
            return f"there is no way to tell whether {unknown} has changed" if unknown else ""
        if self.known:
            return f"{_listed(self.changes(now))} has changed"
        if self.label.startswith(AUTOMATIC):
            return "the log is from an earlier release, or has lost its .json file"
        return f"its runs carry the version {self.label}, and this call names none"


def file_in(folder: Path, inputs: list[str], now: Fingerprint, version: str | None) -> Path:
    """The simulator's own log in a folder."""

    def named(label: str) -> Path:
        digest = hashlib.sha256(ascii([label, sorted(inputs)]).encode()).hexdigest()
        return folder / f"runs-{digest[:12]}.csv"

    if version is not None:
        return named(version)
    others: dict[Record, int] = {}  # the other simulators' logs, each with its number of runs
    for path in sorted(folder.glob("runs-*.csv"), key=_last_used, reverse=True):
        with suppress(OtherColumns):
            rows = Log(path, inputs).rows
            if rows and path == named(rows[0]["simulator"]):
                if (record := Record(path, rows[0]["simulator"])).matches(now):
                    return path
                others[record] = len(rows)
    if unsure := [r for r in others if r.label.startswith(AUTOMATIC) and not r.known]:
        choices = " or ".join(f"version={r.label!r} ({others[r]} runs)" for r in unsure)
        raise ValueError(
            f"{folder} may hold runs of another simulator: {unsure[0].objection(now)}. It was "
            f"left as it is. To start anew, pass {_anew(folder)}. If the simulator gives the same "
            f"results as then, keep the runs with {choices}."
        )
    if others:
        record = min(others, key=lambda other: len(other.changes(now)) or math.inf)
        warnings.warn(
            f"Starting a new log in {folder}. The {others[record]} runs there are of another "
            f"simulator: {record.objection(now)}. If that cannot affect any result, interrupt, and "
            f"pass version={record.label!r} to keep them.",
            stacklevel=4,
        )
    return named(now.label)


def check_simulator(
    log: Log, now: Fingerprint, version: str | None, arguments: set[str], in_folder: bool
) -> Record:
    """The log's record, once it is sure that the runs in it are this simulator's."""
    labels = list(dict.fromkeys(row["simulator"] for row in log.rows))
    if len(labels) > 1:
        raise log.refuse(
            f"holds runs of another simulator too: its last column has {_listed(labels)}",
            "If they are the same, give every line the same text there. If not, delete the others.",
        )
    record = Record(log.path, labels[0] if labels else version or now.label)
    if not labels:
        record.known = []
    elif extra := (set(record.inputs) or arguments & set(log.outputs)) - set(log.inputs):
        raise log.refuse(f"has inputs that X lacks: {sorted(extra)}", "Name another file.")
    elif version != record.label:
        why = record.objection(now) if version is None else f"its version is not {version}"
        if why:
            raise log.refuse(
                f"may hold runs of another simulator: {why}",
                f"To start anew, pass {_anew(log.path.parent if in_folder else log.path)}. If the "
                "simulator gives the same results as then, keep the runs with "
                f"version={record.label!r}.",
            )
    record.inputs = log.inputs
    return record


def logged(log: Log, points: list[Row], seeds: list[int], any_design: bool) -> dict[int, Row]:
    """The logged result for each position in `points` that has one. A replicate needs its own."""
    readers = {name: _reader([point[name] for point in points]) for name in log.inputs}

    def point_of(row: Row, roughly: bool = False) -> tuple[Any, ...]:
        return tuple(read(str(row[name]), roughly) for name, read in readers.items())

    positions, lines = defaultdict(list), defaultdict(list)  # of X and of the log, for each point
    for i, point in enumerate(points):
        positions[point_of(point)].append(i)
    for row in log.rows:
        # A line with neither outputs nor a reason is a failed run whose reason was erased.
        if row["error"] or any(name in row for name in log.outputs if name != "seed" or not seeds):
            lines[point_of(row)].append(row)

    extra, missing = lines.keys() - positions.keys(), positions.keys() - lines.keys()
    for row in (lines[key][0] for key in extra):
        if point_of(row, roughly=True) in missing:
            raise log.refuse(
                f"has inputs that were rounded, such as { ({n: row[n] for n in log.inputs}) }",
                "Save it with 15 digits, or take X from the log itself, or delete those lines.",
            )
    if extra and missing and not any_design:
        example = {name: lines[min(extra, key=str)][0][name] for name in log.inputs}
        raise log.refuse(
            f"belongs to other inputs: X lacks {len(extra)} of its points, such as {example}",
            f"To add runs, pass the earlier rows too. To start anew, pass {_anew(log.path)}.",
        )

    # Of a point's replicates, each takes the line with its seed, and the rest go in order.
    found: dict[int, Row] = {}
    for key, free in positions.items():
        by_seed, others = {seeds[i]: i for i in free if seeds}, []
        for row in lines[key]:
            if row.get("seed") in by_seed:
                found[by_seed.pop(row["seed"])] = row
            else:
                others.append(row)
        found.update(zip([i for i in free if i not in found], others, strict=False))
    if extra and len(found) < len(points) and not any_design:
        warnings.warn(
            f"{log.path} has {len(extra)} points that X lacks, and lacks replicates that X has. "
            "These will be run. Were its inputs edited?",
            stacklevel=4,
        )
    columns = [*log.outputs, "error"]
    return {i: {name: row[name] for name in columns if name in row} for i, row in found.items()}


def _reader(values: list[Any]) -> Callable[..., Any]:
    """A function from a cell of the log to the one of these values of an input that it means."""
    spelled = {str(x): x if isinstance(x, int | float) else str(x) for x in values}
    spelled = {str(x).upper(): x for x in values if isinstance(x, bool)} | spelled
    numbers = sorted(x for x in spelled.values() if not isinstance(x, str))

    def read(cell: str, roughly: bool = False) -> Any:
        if cell in spelled:
            return spelled[cell]
        with suppress(ValueError, ArithmeticError):
            x, (_, digits, exponent) = float(cell), Decimal(cell).as_tuple()
            at = bisect_left(numbers, x)
            nearest = min(numbers[max(at - 1, 0) : at + 1], key=lambda value: abs(value - x))
            if isinstance(nearest, int):
                return nearest if Decimal(cell) == nearest else (cell,)
            # A cell with fewer than 15 digits may be off by half a unit of its last one.
            is_short = roughly and ROUNDED <= len(digits) < 15
            slack = 10.0 ** int(exponent) / 2 if is_short else 0
            if math.isclose(x, nearest, rel_tol=SAME, abs_tol=slack):
                return nearest
        return (cell,)  # equal to no value

    return read


def _listed(names: list[str]) -> str:
    names = list(dict.fromkeys(names))
    return ", ".join(names[:6]) + (f" and {len(names) - 6} more" if len(names) > 6 else "")


def _last_used(log: Path) -> float:
    """Every call saves the record, so the log that was last confirmed wins."""
    return max(path.stat().st_mtime for path in (log, Path(f"{log}.json")) if path.exists())


def _anew(path: Path) -> str:
    """The argument that names a new file or folder beside this one."""
    names = (path.with_stem(f"{path.stem}-{n}") for n in itertools.count(2))
    name = str(next(name for name in names if not name.exists()))
    return f"log={name + os.sep if path.is_dir() else name!r}"
