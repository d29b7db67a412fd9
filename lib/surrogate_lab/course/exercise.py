"""Checks a student's function on several inputs, and recognises common mistakes."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial, wraps
from typing import Any, Literal

import numpy as np
from torch import Tensor

from surrogate_lab.course import display as blocks
from surrogate_lab.course import feedback, stopwatch

Function = Callable[..., Any]
Outcome = Literal["correct", "untouched", "wrong"]


def close(answer: Any, expected: Any) -> bool:
    """The same shape and values, up to rounding. Tuples are compared part by part.

    An array of one element will do for a number.
    """
    if isinstance(expected, tuple):
        return len(answer) == len(expected) and all(map(close, answer, expected))
    answer, expected = (
        np.asarray(value.detach() if hasattr(value, "detach") else value, dtype=float)
        for value in (answer, expected)
    )
    if expected.ndim == 0:
        answer = answer.squeeze()
    # An entry that should be zero may be off by the rounding error of the largest one.
    slack = 1e-9 * np.abs(expected[np.isfinite(expected)]).max(initial=1e-3)
    return answer.shape == expected.shape and np.allclose(
        answer, expected, rtol=1e-5, atol=slack, equal_nan=True
    )


@dataclass(repr=False)
class Verdict:
    """What a check answers. It is true only if the function is correct."""

    outcome: Outcome
    message: str

    def __bool__(self) -> bool:
        return self.outcome == "correct"

    def __repr__(self) -> str:
        return {"correct": "✓ ", "untouched": "○ ", "wrong": "✗ "}[self.outcome] + self.message

    def _repr_html_(self) -> str:
        color = {"correct": blocks.GOOD, "untouched": blocks.NEUTRAL, "wrong": blocks.BAD}
        return blocks.line(repr(self), color[self.outcome]).html


@dataclass
class Exercise:
    """The check behind one exercise.

    Parameters
    ----------
    cases : draws a list of argument tuples from a random generator.
    reference : a right answer.
    mistakes : for each hint, a function that makes the mistake it describes.
    agree : whether an answer matches an expected one.

    Examples
    --------
    >>> spread = Exercise(
    ...     cases=lambda rng: [(rng.normal(size=5),), (rng.normal(size=9),)],
    ...     reference=np.std,
    ...     mistakes={"That is the variance: take its square root.": np.var},
    ... )
    >>> spread.check(lambda y: np.mean((y - y.mean()) ** 2)).message.splitlines()[0]
    'Not yet. That is the variance: take its square root.'
    """

    cases: Callable[[np.random.Generator], Sequence[tuple[Any, ...]]]
    reference: Function
    mistakes: Mapping[str, Function] = field(default_factory=dict)
    agree: Callable[[Any, Any], Any] = close

    def check(self, function: Function) -> Verdict:
        """Run `function` on every case. This never raises, so Run All goes on."""
        if hasattr(function, "__code__") and function is not self.reference:
            stopwatch.ANSWERS.add(function.__code__)

        def wrong(text: str, index: int) -> Verdict:
            cases = self._cases()
            text += f"\nThat was test input {index + 1} of {len(cases)}:"
            return Verdict("wrong", f"{text}\n{feedback.name_arguments(function, cases[index])}")

        answers = []
        for index, arguments in enumerate(self._cases()):
            try:
                with np.errstate(all="ignore"):
                    answers.append(function(*arguments))
            except NotImplementedError:
                return Verdict("untouched", "Not started: write the function above, then run both.")
            except Exception as error:
                return wrong(feedback.failure(function, error), index)
            if answers[-1] is None:
                return wrong("Your function gave None. Is `return` missing?", index)

        expected = self._answers(self.reference)
        matches = [_holds(self.agree, *pair) for pair in zip(answers, expected, strict=True)]
        if all(matches):
            for index, pair in enumerate(zip(answers, expected, strict=True)):
                if advice := feedback.other_type(*pair):
                    return wrong(f"Not yet. {advice}", index)
            return Verdict("correct", f"Correct on all {len(answers)} test inputs.")

        miss, same = matches.index(False), partial(_holds, close)
        if self.agree is close:
            how = feedback.difference(answers[miss], expected[miss], same)
        else:  # several answers are right, so single entries need not match ours
            given, ours = feedback.describe(answers[miss]), feedback.describe(expected[miss])
            how = f"you gave {given}. One right answer is {ours}."
        if hint := self._hint(answers):
            return wrong(f"Not yet. {hint}\nHere {how}", miss)
        ratio = feedback.common_ratio(answers, expected, same)
        return wrong(f"Not yet: {how}{ratio}", miss)

    def use(self, function: Function) -> Function:
        """What the lesson computes with: `function` if it passes its check, or else the reference.

        The check forgives an answer that overwrites an array it is given, or returns a tensor for
        an array, or an array of one element for a number. These are put right on each call.
        """
        if not self.check(function):
            return self.reference
        examples = self._answers(self.reference)

        @wraps(function)
        def adapted(*arguments: Any, **options: Any) -> Any:
            copies = [a.copy() if isinstance(a, np.ndarray) else a for a in arguments]
            return _like(function(*copies, **options), examples)

        return adapted

    def _hint(self, answers: list[Any]) -> str:
        """The hint of the listed mistake that gives these answers on every test input."""
        for hint, mistake in self.mistakes.items():
            mistaken = self._answers(mistake)
            # A lenient `agree` can confuse two mistakes, so their sizes must match as well.
            matches = map(partial(_holds, self.agree), answers, mistaken)
            if all(matches) and feedback.alike_in_size(answers, mistaken):
                return hint
        return ""

    def _cases(self) -> list[tuple[Any, ...]]:
        # Fresh copies, in case a function changes its arguments.
        return [copy.deepcopy(case) for case in self.cases(np.random.default_rng(0))]

    def _answers(self, function: Function) -> list[Any]:
        with np.errstate(all="ignore"):
            return [function(*arguments) for arguments in self._cases()]


def _like(answer: Any, examples: Sequence[Any]) -> Any:
    """A correct answer in the form that the reference's answers have."""
    if isinstance(examples[0], tuple):
        return tuple(map(_like, answer, zip(*examples, strict=True)))
    if isinstance(answer, Tensor) and not isinstance(examples[0], Tensor):
        answer = answer.detach().numpy()
    if isinstance(answer, np.ndarray | Tensor) and all(np.ndim(each) == 0 for each in examples):
        return answer.squeeze()[()]
    return answer


def _holds(agree: Callable[[Any, Any], Any], answer: Any, expected: Any) -> bool:
    try:
        return bool(agree(answer, expected))
    except Exception:  # an answer of another type or shape is simply not a match
        return False
