"""One run of a simulator: whatever it returns, as named cells, or the reason why it failed."""

import dataclasses
import math
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager, redirect_stderr
from functools import cache
from pathlib import Path
from typing import Any, TextIO

Row = dict[str, Any]
RESERVED = ["error", "simulator"]  # the last columns of a log
REASON_LENGTH = 500  # characters of a message, and of the stderr after it: enough for a few lines


def run(f: Callable[..., Any], point: Row, stderr: Path | None = None) -> Row:
    """The outputs of `f(**point)`, then "error".

    If the run has its process to itself, `stderr` names a file for what its programs write there.
    """
    try:
        with ExitStack() as stack:
            if stderr is not None and threading.current_thread() is threading.main_thread():
                stack.enter_context(chdir("."))  # comes back, if the simulator changes folder
                stack.enter_context(_diverted(stderr))
            answer = f(**point)
            cells = list(_cells(None, answer))
    except (Exception, SystemExit) as error:
        message = f"{type(error).__name__}: {error}"
        return {"error": reason(message, _captured(error, stderr))}

    outputs: Row = {}
    for name, value in cells:
        while name in point or name in outputs or name in RESERVED:
            name += "_out"
        outputs[name] = value
    bad = [name for name, x in outputs.items() if isinstance(x, float) and not math.isfinite(x)]
    if answer is None or not outputs:
        problem = "returned nothing"
    elif bad:
        problem = f"returned NaN or infinity for {', '.join(bad)}"
    elif isinstance(answer, subprocess.CompletedProcess):
        problem = f"returned a finished program, with exit code {answer.returncode}, not its output"
    else:
        return outputs | {"error": ""}
    return outputs | {"error": reason(problem, _captured(answer, stderr))}


def reason(message: str, stderr: str) -> str:
    """One line: the start of the message, and the end of stderr, where programs give the cause."""
    message, stderr = " ".join(message.split()), " ".join(stderr.split())[-REASON_LENGTH:]
    if message[: 2 * REASON_LENGTH].endswith(stderr):  # stderr is empty, or already quoted
        return message[: 2 * REASON_LENGTH]
    return f"{message[:REASON_LENGTH]} | stderr: {stderr}"


def read_stderr(path: Path | None) -> str:
    return path.read_text("utf-8", errors="replace") if path and path.exists() else ""


def _cells(name: str | None, value: Any) -> Iterator[tuple[str, float | str]]:
    """Every number and text in `value`, under names such as "y", "y[0]" and "stress.max"."""
    here = "y" if name is None else name
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "columns") and hasattr(value, "items"):  # a DataFrame: a curve a column
        value = {key: column.tolist() for key, column in value.items()}
    elif hasattr(value, "tolist") and (name is not None or not hasattr(value, "items")):
        is_one_number = math.prod(getattr(value, "shape", [0])) == 1
        value = value.tolist()  # an array or tensor. A masked entry becomes None.
        while is_one_number and isinstance(value, list):
            (value,) = value
    if isinstance(value, bytes):
        value = value.decode(errors="replace")

    if isinstance(value, Mapping) or hasattr(value, "items"):
        for key, item in value.items():
            yield from _cells(str(key) if name is None else f"{name}.{key}", item)
    elif isinstance(value, complex):
        yield from _cells(here, {"real": value.real, "imag": value.imag})
    elif value is None or type(value).__name__ == "NAType":  # pandas's missing value
        yield here, math.nan
    elif isinstance(value, Iterable) and not isinstance(value, str):
        for i, item in enumerate(value):
            yield from _cells(f"{here}[{i}]", item)
    elif isinstance(value, str) and name is not None:
        yield here, str(value)
    else:  # a number, perhaps as a program printed it
        try:
            yield here, float(value)
        except (TypeError, ValueError, OverflowError):
            yield here, str(value)


def _captured(source: Any, stderr: Path | None) -> str:
    """The last words of a program that failed, wherever the simulator had them sent."""
    kinds = subprocess.CalledProcessError, subprocess.TimeoutExpired, subprocess.CompletedProcess
    while source is not None and not isinstance(source, kinds):  # it may have raised its own error
        source = source.__context__ if isinstance(source, BaseException) else None
    text = getattr(source, "stderr", "") or read_stderr(stderr) or getattr(source, "stdout", "")
    return text.decode(errors="replace") if isinstance(text, bytes) else text or ""


@contextmanager
def _diverted(path: Path) -> Iterator[None]:
    """Collect what programs and compiled code write to stderr, and pass it on afterwards."""
    original = _real_stderr()  # below, 2 is the file descriptor to which they write
    is_shared = sys.stderr is sys.__stderr__  # Python's warnings and progress bars stay in view
    with path.open("wb") as file, redirect_stderr(original if is_shared else sys.stderr):
        saved = os.dup(2)
        os.dup2(saved, original.fileno(), inheritable=False)
        try:
            os.dup2(file.fileno(), 2)
            yield
        finally:
            os.dup2(saved, 2)
            os.dup2(saved, original.fileno(), inheritable=False)  # a nested call moves it
            os.close(saved)
            original.write(read_stderr(path))


@cache
def _real_stderr() -> TextIO:
    """It is never closed, since a logger that the simulator sets up may keep it."""
    return open(os.dup(2), "w", buffering=1, errors="replace", closefd=False)
