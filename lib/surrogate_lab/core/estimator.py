"""The part of `fit` that every estimator shares: check the table, clean it, and scale it."""

import warnings
from dataclasses import dataclass, replace
from importlib.metadata import version
from pickle import UnpicklingError
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from .categories import Categories
from .folds import read_groups
from .progress import progress
from .repeats import is_grid, originals, sites
from .scaling import Scaler
from .wild import outliers, screen

VERSION = version("surrogate-lab")
OTHER_VERSION = (
    f"This model was saved by another version of Surrogate Lab than this one, {VERSION}. "
    "Fit it again, or install the version that saved it."
)


@dataclass(frozen=True)
class Table:
    """The rows that a solver gets."""

    X: np.ndarray  # (n, D) in the user's units: `x_scaler_` standardises the rows that are needed
    Y: np.ndarray  # (n, k) in the user's units; k = 0 without a target
    site: np.ndarray  # (n,): rows with one number have the same inputs
    position: np.ndarray  # (n,): where each row stood in the user's table
    rows_given: int
    group: np.ndarray | None = None  # (n,): the user's groups, if new rows will be of new groups

    @property
    def family(self) -> np.ndarray:
        """(n,): numbers from 0 for the rows that must be held out together."""
        return self.site if self.group is None else self.group

    @property
    def is_rare(self) -> np.ndarray:
        """(n,): whether an output is an outlier. Those that the screen has left here are real."""
        return np.any([outliers(y) for y in self.Y.T], axis=0)

    def only(self, rows: np.ndarray) -> "Table":
        def renumbered(numbers: np.ndarray) -> np.ndarray:
            return np.unique(numbers[rows], return_inverse=True)[1]

        group = None if self.group is None else renumbered(self.group)
        X, Y, position = self.X[rows], self.Y[rows], self.position[rows]
        return Table(X, Y, renumbered(self.site), position, self.rows_given, group)


class Estimator(BaseEstimator):
    """A subclass checks its parameters in `_check`, and learns from a `Table` in `_solve`."""

    verbose: bool
    random_state: Any
    categories_: Categories | None
    _fewest_rows = 2
    _learnt: tuple[str, ...] = ()  # the attributes that the last fit added

    def _check(self, n: int, D: int, k: int) -> None:
        """Refuse bad parameters, and a table of n rows, D inputs and k outputs past a limit."""
        raise NotImplementedError

    def _solve(self, table: Table) -> None:
        raise NotImplementedError

    @property
    def _is_recipe(self) -> bool:
        """A published recipe takes the table as it is."""
        return getattr(self, "solver", None) == "adam"

    def _fit(
        self, X: ArrayLike, y: ArrayLike | None, groups: ArrayLike | None = None, **extras: Any
    ) -> Self:
        """Fit a copy, and take it over in one step: an error or Ctrl-C leaves the old model."""
        kept = {name: value for name, value in vars(self).items() if name not in self._learnt}
        new = object.__new__(type(self))
        new.__dict__ = kept.copy()
        table = new._read(X, y, groups)
        if new.categories_ and extras.get("gradients") is not None:
            raise ValueError(
                f"The categories {new.categories_.categorical} have no gradients. Fit without "
                "gradients, or fit one model for each category."
            )
        with progress(self.verbose):
            new._solve(table, **extras)
        new._learnt = tuple(name for name in vars(new) if name not in kept) + ("_learnt",)
        self.__dict__ = new.__dict__
        return self

    def _read(self, X: Any, y: Any, groups: Any) -> Table:
        Y = self._read_target(y)
        k = 0 if Y is None else Y.shape[1]
        self.categories_ = Categories.of(X)
        if len(getattr(X, "shape", ())) == 2:
            D = len(self.categories_.source) if self.categories_ else X.shape[1]
            self._check(X.shape[0], D, k)  # before X is copied
        X = self._numbers(X, reset=True, ensure_min_samples=self._fewest_rows)
        self._check(len(X), X.shape[1], k)
        check_consistent_length(X, Y)
        Y, n = X[:, :0] if Y is None else Y, len(X)
        if groups is not None and self._is_recipe:
            raise ValueError("A published recipe has no use for groups: fit the default model.")
        group = None if groups is None else read_groups(groups, n)

        wild = {} if self._is_recipe else screen(X, Y)
        self.wild_rows_ = np.array(list(wild), dtype=int)
        table = Table(X, Y, np.arange(n), np.arange(n), n, group)
        if wild:
            self._warn_of(wild, X, Y)
            table = table.only(np.delete(np.arange(n), self.wild_rows_))
        self.x_scaler_ = Scaler.of(table.X)
        if k:
            table = self._without_copies(replace(table, site=sites(table.X, self.x_scaler_)))
            self.y_scaler_ = Scaler.of(table.Y)
        return table

    def _without_copies(self, table: Table) -> Table:
        """Copies count once. Replicates all count, and are held out together unless on a grid."""
        if table.site.max() + 1 == len(table.X):
            return table
        if not self._is_recipe:
            table = table.only(originals(table.site, table.Y))
            self.x_scaler_ = Scaler.of(table.X)
        points = table.X[np.unique(table.site, return_index=True)[1]]
        return replace(table, site=np.arange(len(table.X))) if is_grid(points) else table

    def _read_target(self, y: Any) -> np.ndarray | None:
        """y as (n, k). Its names and shape are kept, to give answers of the same kind."""
        if y is None:
            return None
        names = list(getattr(y, "columns", [getattr(y, "name", None)]))
        Y = check_array(
            y, dtype=np.float64, ensure_2d=False, ensure_all_finite=False, input_name="y"
        )
        self._flat, Y = Y.ndim == 1, Y.reshape(len(Y), -1)
        if len(failed := np.flatnonzero(~np.isfinite(Y).all(1))):
            raise ValueError(
                f"Input y contains NaN or infinity in {len(failed)} of {len(Y)} rows, at positions "
                f"{_some(failed.tolist())}. If these runs failed, repeat them, or leave them out "
                "of both X and y. A model fitted without them knows nothing of where runs fail."
            )
        self.n_outputs_ = Y.shape[1]
        self.output_names_ = names if all(isinstance(name, str) for name in names) else None
        return Y

    def _warn_of(self, wild: dict[int, int], X: np.ndarray, Y: np.ndarray) -> None:
        row, column = next(iter(wild.items()))
        names = self._columns
        names += getattr(self, "output_names_", None) or ["y"] * Y.shape[1]
        warnings.warn(
            f"Left out {len(wild)} row(s) with a code for a gap, or with a lone outlier in a noisy "
            f"table: {_some(list(wild))} (see wild_rows_). In row {row}, {names[column]} is "
            f"{np.r_[X[row], Y[row]][column]:g}. If such a value is real, add a run beside it to "
            "confirm it, or give that column in other units.",
            stacklevel=5,
        )

    def _inputs(self, X: ArrayLike) -> np.ndarray:
        """New rows (n, D), checked against those of `fit`."""
        check_is_fitted(self)
        return self._numbers(X, reset=False)

    def _numbers(self, X: Any, reset: bool, **checks: Any) -> np.ndarray:
        """X as floats, with each category as its indicator columns."""
        if self.categories_ is None:
            return validate_data(self, X, dtype=np.float64, reset=reset, **checks)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return check_array(self.categories_.encode(X), input_name="X", **checks)

    @property
    def _columns(self) -> list[str]:
        """A name for each column of `_numbers`."""
        if self.categories_:
            return self.categories_.columns
        return [*getattr(self, "feature_names_in_", (f"x{j}" for j in range(self.n_features_in_)))]

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_version": VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state.pop("_version", None) != VERSION:
            raise UnpicklingError(OTHER_VERSION)
        super().__setstate__(state)


def check_limit(count: int, limit: int, what: str, remedy: str) -> None:
    if count > limit:
        raise ValueError(f"There are {count:,} {what}, and the limit is {limit:,}. {remedy}.")


def _some(rows: list[int]) -> str:
    return f"{rows[:10]} and more" if len(rows) > 10 else str(rows)
