"""Words for a wrong answer: what went in, what came out, and how it differs."""

import inspect
import textwrap
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor

from surrogate_lab.course.display import format_value

SHOWN = 12  # entries of an array that are written out
LONGEST = 200  # characters of anything else


def describe(value: Any) -> str:
    """A short value in full, and a long one by its shape and beginning."""
    if isinstance(value, tuple | list):
        parts = ", ".join(map(describe, value[:SHOWN])) + (", …" if len(value) > SHOWN else "")
        return f"({parts})" if isinstance(value, tuple) else f"[{parts}]"
    if (array := _numbers(value)) is not None and array.ndim > 0:
        if array.size > SHOWN:
            span = f"from {format_value(array.min())} to {format_value(array.max())}"
            start = format_value(array.flat[:3])
            return f"an array of shape {array.shape}, with values {span}, that begins {start}"
        return format_value(array)
    if inspect.isroutine(value):
        return f"the function {value.__name__}"
    return format_value(value if array is None else array)[:LONGEST]


def name_arguments(function: Callable[..., Any], arguments: Sequence[Any]) -> str:
    """A line for each argument, under the name that the student's function gives it."""
    try:
        named = inspect.signature(function).bind(*arguments).arguments
    except (TypeError, ValueError):
        named = {f"argument {i}": value for i, value in enumerate(arguments, 1)}
    return "\n".join(f"  {name} = {describe(value)}" for name, value in named.items())


def failure(function: Callable[..., Any], error: BaseException) -> str:
    """The exception, with the student's own line that led to it, not one inside NumPy."""
    frames = traceback.extract_tb(error.__traceback__)[1:]  # the first is the check's own call
    own = getattr(getattr(function, "__code__", None), "co_filename", None)
    lines = [frame for frame in frames if frame.filename == own] or frames[:1]
    text = f"Your function raised {type(error).__name__}: {textwrap.shorten(str(error), 400)}"
    if not lines:
        return text
    last = lines[-1]
    where = last.name if last.name.isidentifier() else Path(last.filename).name
    return f"{text}\nat line {last.lineno}, in {where}" + (f": {last.line}" if last.line else "")


def difference(answer: Any, expected: Any, same: Callable[[Any, Any], bool]) -> str:
    """How `answer` misses `expected`. `same` judges the parts of a tuple."""
    if isinstance(expected, tuple):
        if not isinstance(answer, tuple | list) or len(answer) != len(expected):
            return f"you gave {describe(answer)}, where we expect a tuple of {len(expected)} parts."
        for part, pair in enumerate(zip(answer, expected, strict=True), 1):
            if not same(*pair):
                return f"part {part} of {len(expected)} differs: {difference(*pair, same)}"
    plain = f"you gave {describe(answer)}, where we expect {describe(expected)}."
    got, wanted = _numbers(answer), _numbers(expected)
    if got is None or wanted is None:
        return plain
    if got.shape != wanted.shape and not (got.size == 1 and wanted.ndim == 0):
        kind = f"shape {wanted.shape}" if wanted.ndim else "one number"
        hint = " Transpose it." if same(got.T, wanted) else ""
        return f"you gave shape {got.shape}, where we expect {kind}.{hint}"
    got = got.reshape(wanted.shape)
    wrong = np.argwhere(~np.isclose(got, wanted, rtol=1e-5, atol=1e-12, equal_nan=True))
    if wanted.size > SHOWN and len(wrong):
        at = tuple(wrong[0])
        plain = (
            f"{len(wrong)} of {wanted.size} entries differ. At {wrong[0].tolist()} you gave "
            f"{describe(got[at])}, where we expect {describe(wanted[at])}."
        )
    if np.isfinite(wanted).all() and not np.isfinite(got).all():
        plain += " Look for a division by zero, or the root or logarithm of a negative number."
    return plain


def common_ratio(
    answers: Sequence[Any], expected: Sequence[Any], same: Callable[[Any, Any], bool]
) -> str:
    """A factor between the answers and ours. It must hold on every test input: on one, it may be
    an accident. Of tuples, the first part that differs is examined."""
    if isinstance(expected[0], tuple):
        if all(isinstance(a, tuple | list) and len(a) == len(expected[0]) for a in answers):
            for part, ours in enumerate(zip(*expected, strict=True)):
                if not all(map(same, theirs := [answer[part] for answer in answers], ours)):
                    ratio = common_ratio(theirs, ours, same)
                    return f" In part {part + 1}:{ratio}" if ratio else ""
        return ""
    got, wanted = _entries(answers), _entries(expected)
    if got.shape != wanted.shape or not np.isfinite([got, wanted]).all():
        return ""
    if np.count_nonzero(wanted) < 2:  # any one number is a multiple of any other
        return ""
    factor = got @ wanted / (wanted @ wanted)  # by least squares
    if factor == 0 or not np.allclose(got, factor * wanted, rtol=1e-5, atol=1e-9 * abs(got).max()):
        return ""
    if np.isclose(factor, -1):
        return " The sign is flipped."
    return "" if np.isclose(factor, 1) else f" Yours is {factor:.4g} times ours throughout."


def alike_in_size(answers: Sequence[Any], others: Sequence[Any]) -> bool:
    """Whether the typical entries agree within a factor of two, as two random draws would."""
    both = _entries(answers), _entries(others)
    small, large = sorted(float(np.linalg.norm(x[np.isfinite(x)])) for x in both)
    return large <= 2 * small


def other_type(answer: Any, expected: Any) -> str:
    """What to return instead, if later cells could not compute with `answer` as with ours."""
    if isinstance(expected, tuple):
        return next(filter(None, map(other_type, answer, expected)), "")
    given = f"The values are right, but their type is {type(answer).__name__}. The lesson needs"
    if isinstance(answer, Tensor):
        return ""
    if isinstance(expected, Tensor):
        return f"{given} a torch tensor: compute with torch throughout, so that gradients can flow."
    if isinstance(expected, np.ndarray) and expected.ndim and type(answer) is not np.ndarray:
        return f"{given} a NumPy array: wrap the result in np.array(...)."
    if isinstance(expected, float | np.number) and isinstance(answer, list | tuple | str):
        return f"{given} a plain number."
    return ""


def _entries(value: Any) -> np.ndarray:
    """All the numbers in nested lists of arrays, in one row."""
    if isinstance(value, tuple | list):
        return np.concatenate([np.empty(0), *map(_entries, value)])
    array = _numbers(value)
    return np.empty(0) if array is None else array.astype(float).ravel()


def _numbers(value: Any) -> np.ndarray | None:
    """As an array, if it is one of numbers. A tensor may be part of a graph."""
    try:
        array = np.asarray(value.detach() if hasattr(value, "detach") else value)
    except (TypeError, ValueError, RuntimeError):
        return None
    return array if array.dtype.kind in "biuf" else None
