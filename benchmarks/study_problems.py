"""Problems with known answers for the studies, and the loop that adds runs to a design."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import norm

from surrogate_lab import ActiveGPRegressor, next_runs, space_filling
from surrogate_lab.problems.engineering import borehole, otl_circuit, piston


@dataclass(frozen=True)
class Case:
    f: Callable[[np.ndarray], np.ndarray]
    inputs: Any

    def fit(self, X: pd.DataFrame) -> ActiveGPRegressor:
        return ActiveGPRegressor().fit(X, self.f(X.to_numpy()))

    def design(self, first: int, total: int, batch: int, seed: int, **goal: Any) -> pd.DataFrame:
        X, rng = space_filling(self.inputs, first, seed), np.random.default_rng(seed)
        while len(X) < total:
            new = next_runs(self.fit(X), self.inputs, batch, random_state=rng, **goal)
            X = pd.concat([X, new], ignore_index=True)
        return X


def case(f: Callable[..., np.ndarray], *laws: Any) -> Case:
    return Case(lambda X: f(*X.T), {f"x{j}": law for j, law in enumerate(laws)})


def _four_branch(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    curved = 3 + 0.1 * (a - b) ** 2 - np.abs(a + b) / 2**0.5
    return np.minimum(curved, 6 / 2**0.5 - np.abs(a - b))


def branin(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    valley = b - 5.1 * a**2 / (4 * np.pi**2) + 5 * a / np.pi - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10


def camel(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + 4 * (b**2 - 1) * b**2


UNIT = (0, 1)
SMOOTH = {p.__name__: Case(p(), p().inputs) for p in (borehole, otl_circuit, piston)}
ISHIGAMI = case(
    lambda a, b, c: np.sin(a) * (1 + 0.1 * c**4) + 7 * np.sin(b) ** 2, *3 * [(-np.pi, np.pi)]
)
FOUR_BRANCH = case(_four_branch, norm(), norm())
LOCAL = {
    "peak": case(lambda a, b: a * b + np.exp(-80 * ((a - 0.3) ** 2 + (b - 0.6) ** 2)), UNIT, UNIT),
    "front": case(lambda a, b: np.tanh(20 * (a**2 + b**2 - 0.3)) + b, UNIT, UNIT),
    "corner": case(lambda a, b, c: 1 / (0.1 + a**2 + b**2 + c**2) + np.sin(3 * c), *3 * [UNIT]),
}
MINIMA = {  # each with its least value
    "Branin": (case(branin, (-5, 10), (0, 15)), 0.397887358),
    "Forrester": (case(lambda x: (6 * x - 2) ** 2 * np.sin(12 * x - 4), UNIT), -6.020740056),
    "six-hump camel": (case(camel, (-2, 2), (-1, 1)), -1.031628453),
    "bowl in 4": (case(lambda *x: np.log1p(sum((v - 0.3) ** 2 for v in x)), *4 * [(-1, 1)]), 0.0),
}
