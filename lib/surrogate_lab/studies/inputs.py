"""The one description of a simulator's inputs, and designs that fill their space."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import ndtr, ndtri
from sklearn.utils import check_scalar

from .marginals import TINY, Levels, Marginal, read_marginal

Seed = int | np.random.Generator | None
Correlation = Mapping[tuple[Any, Any], float] | None


@dataclass(frozen=True)
class Inputs:
    """D named inputs, d of which are free: not held fixed.

    Points X (n, D) hold floats, and a category's code. They come from independent uniform levels
    or normal scores (n, d), which follow the inputs' distribution, or from the places (n, d) of
    a search, which spread evenly along each input's own scale.
    """

    names: list[Any]
    marginals: list[Marginal]
    correlation: np.ndarray  # (D, D), of the normal scores: a Gaussian copula

    @classmethod
    def of(cls, inputs: Mapping[Any, Any], correlation: Correlation = None) -> "Inputs":
        if not isinstance(inputs, Mapping) or not inputs:
            raise ValueError(f"inputs must be a dict such as {{'rate': (0, 1)}}; got {inputs!r}.")
        marginals = {name: read_marginal(name, given) for name, given in inputs.items()}
        return cls(list(inputs), list(marginals.values()), _matrix(correlation, marginals))

    @property
    def free(self) -> list[int]:
        """The positions of the inputs that are not held fixed."""
        return [j for j, marginal in enumerate(self.marginals) if not marginal.is_fixed]

    @property
    def is_grid(self) -> bool:
        """Whether every input has a list of values, so that points can recur."""
        return all(isinstance(marginal, Levels) for marginal in self.marginals)

    def draw(self, n: int, rng: Seed) -> np.ndarray:
        """The first n points (n, d) of a scrambled Sobol' sequence, inside the unit cube."""
        with warnings.catch_warnings(action="ignore"):  # a power of two is best, but any n is good
            return stats.qmc.Sobol(len(self.free), rng=rng).random(n).clip(TINY)

    def sample(self, n: int, rng: Seed) -> np.ndarray:
        """n points that follow the inputs' distribution evenly."""
        return self.at_levels(self.draw(n, rng))

    def at_scores(self, z: np.ndarray) -> np.ndarray:
        return self.at_levels(ndtr(z))

    def at_levels(self, u: np.ndarray) -> np.ndarray:
        R = self.correlation[np.ix_(self.free, self.free)]
        if np.triu(R, 1).any():
            u = ndtr(ndtri(u.clip(TINY, 1 - TINY)) @ np.linalg.cholesky(R).T)
        return np.column_stack([m.ppf(v) for m, v in self._paired(u)])

    def at_places(self, t: np.ndarray) -> np.ndarray:
        return np.column_stack([m.at_place(v) for m, v in self._paired(t)])

    def places(self, X: np.ndarray) -> np.ndarray:
        """Those of the nearest points that a search may choose."""
        places = [m.place(x) for m, x in zip(self.marginals, X.T, strict=True)]
        return np.column_stack(places)[:, self.free]

    def on_own_scale(self, X: np.ndarray) -> np.ndarray:
        """X with the logarithm of each input that spans decades."""
        scaled = X.copy()
        for j, marginal in enumerate(self.marginals):
            if marginal.is_log:  # a run at zero or below counts as far beneath the others
                floor = 1e-3 * marginal.at_place(np.zeros(1))
                scaled[:, j] = np.log(np.where(X[:, j] > 0, X[:, j], floor))
        return scaled

    def frame(self, X: np.ndarray) -> pd.DataFrame:
        """As the simulator takes them: whole numbers as ints, and categories as text."""
        columns = zip(self.names, self.marginals, X.T, strict=True)
        return pd.DataFrame({name: marginal.typed(x) for name, marginal, x in columns})

    def _paired(self, columns: np.ndarray) -> list[tuple[Marginal, np.ndarray]]:
        """Each input with its column of (n, d). A fixed one has none, and ignores what it gets."""
        given, unused = iter(columns.T), np.zeros(len(columns))
        return [(m, unused if m.is_fixed else next(given)) for m in self.marginals]


def _matrix(correlation: Correlation, marginals: dict[Any, Marginal]) -> np.ndarray:
    """From {(name, name): correlation}."""
    names, R = list(marginals), np.eye(len(marginals))
    form = "correlation must be a dict such as {('a', 'b'): 0.6}"
    if not isinstance(correlation, Mapping | None):
        raise ValueError(f"{form}; got {type(correlation).__name__}.")
    for pair, value in (correlation or {}).items():
        if not (isinstance(pair, tuple) and len(pair) == len(set(pair) & set(names)) == 2):
            raise ValueError(f"{form}, with two of the inputs {names} in each key; got {pair!r}.")
        if not (isinstance(value, Real) and -1 < float(value) < 1):
            raise ValueError(
                f"The correlation of {pair!r} must lie strictly between -1 and 1; got {value!r}. "
                "If one input fixes the other, compute it inside the simulator."
            )
        for name in pair:
            if marginals[name].is_category or marginals[name].is_fixed:
                raise ValueError(
                    f"Input {name!r} is a category or is held fixed, so it has no correlation. "
                    f"Remove {pair!r}."
                )
        i, j = map(names.index, pair)
        if R[i, j] not in (0, value):
            raise ValueError(f"correlation has two values for {pair!r}: keep one.")
        R[i, j] = R[j, i] = value
    if np.linalg.eigvalsh(R)[0] < 1e-12:
        raise ValueError(
            "These correlations contradict each other: their matrix is not positive definite. "
            "A pair that is left out counts as 0, so add the missing pairs or weaken the others."
        )
    return R


def space_filling(
    inputs: Mapping[Any, Any],
    n: int,
    random_state: Seed = 0,
    replicates: int = 1,
    correlation: Correlation = None,
) -> pd.DataFrame:
    """n points that cover the inputs evenly, each `replicates` times, with a column an input.

    They are a scrambled Sobol' sequence, so a longer design starts with a shorter one. Where the
    inputs form a grid, no point recurs until all have been used.

    >>> inputs = {"ribs": range(1, 4), "metal": ["steel", "zinc"], "g": 9.81}
    >>> space_filling(inputs, 6).sort_values(["ribs", "metal"]).values.tolist()[:3]
    [[1, 'steel', 9.81], [1, 'zinc', 9.81], [2, 'steel', 9.81]]
    """
    check_scalar(n, "n", Integral, min_val=1)
    check_scalar(replicates, "replicates", Integral, min_val=1)
    space = Inputs.of(inputs, correlation)
    X = space.sample(max(16 * n, 2**14) if space.is_grid else n, random_state)
    if space.is_grid:
        X = X[pd.DataFrame(X).duplicated().to_numpy().argsort(kind="stable")[:n]]
    return space.frame(X.repeat(replicates, axis=0))
