"""How well a model predicts runs that it has not seen, by cross-validation."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.metrics import r2_score
from sklearn.utils import check_consistent_length

from ..core.categories import Categories
from ..core.folds import FEWEST_GROUPS, deal
from .result import Result, label
from .subject import check_regressor, output_names


@dataclass(frozen=True, repr=False)
class Validation(Result):
    """Held-out predictions with their 95% intervals: a run a row, and an output a column."""

    observed: pd.DataFrame
    predicted: pd.DataFrame
    low: pd.DataFrame
    high: pd.DataFrame
    skipped: int  # rows of a category that no other fold has

    @property
    def rmse(self) -> pd.Series:
        """The root mean squared error of each output, in its own units."""
        return ((self.predicted - self.observed) ** 2).mean() ** 0.5

    @property
    def r2(self) -> pd.Series:
        """The share of each output's variance that the predictions explain."""
        scores = r2_score(self.observed, self.predicted, multioutput="raw_values")
        return pd.Series(scores, self.observed.columns)

    @property
    def coverage(self) -> pd.Series:
        """The share of the runs that lie inside their 95% interval."""
        return ((self.low <= self.observed) & (self.observed <= self.high)).mean()

    def headline(self) -> str:
        text = f"Errors on {len(self.observed)} runs, each predicted by a fit without it. "
        text += "Coverage is that of the 95% interval."
        if self.skipped:
            text += f" Left out {self.skipped} of a category that no other fold has."
        return text

    def table(self) -> pd.DataFrame:
        return pd.DataFrame({"rmse": self.rmse, "r2": self.r2, "coverage": self.coverage})

    def _draw(self, ax: Any, output: int | str | None) -> None:
        name = self._chosen(self.observed.columns, output)
        shown = slice(None, None, 1 + len(self.observed) // 2000)
        y, mean, low, high = (
            part[name].iloc[shown] for part in (self.observed, self.predicted, self.low, self.high)
        )
        ax.vlines(y, low, high, linewidth=1.2, alpha=0.5)
        ax.plot(y, mean, "o")
        ax.axline((y.mean(), y.mean()), slope=1, color="black", linewidth=1.2)
        ax.set(
            xlabel=f"observed {label(name)}",
            ylabel="predicted, with 95% interval",
            title=f"R² = {self.r2[name]:.3f}, {self.coverage[name]:.0%} covered",
        )


def validate(model: Any, X: Any, y: Any, groups: ArrayLike | None = None) -> Validation:
    """Predict each fifth of the runs by a copy of `model` that is fitted to the others.

    The `model` itself is left as it is, and need not be fitted. Runs with equal inputs are held
    out together. With `groups` whole groups are, so the errors are those for a new group.
    """
    check_regressor(model)
    check_consistent_length(X, y, groups)
    model, table = clone(model), pd.DataFrame(X)
    Y = model._read_target(y)
    names, categories = output_names(model), Categories.of(table)
    labels = table if groups is None else pd.DataFrame(np.asarray(groups, dtype=object))
    if groups is not None and labels.isna().any(axis=None):
        raise ValueError("groups has a missing label: give each row one.")
    family = labels.groupby(list(labels), dropna=False, sort=False).ngroup().to_numpy()
    if family.max() == 0:
        raise ValueError("All rows have the same inputs or group, so none can be held out.")

    fold, found = deal(family, np.random.default_rng(0)), np.full((3, *Y.shape), np.nan)
    for left_out in np.unique(fold):
        kept, held = np.flatnonzero(fold != left_out), np.flatnonzero(fold == left_out)
        learns_groups = groups is not None and not model._is_recipe
        learns_groups &= len(set(family[kept])) >= FEWEST_GROUPS
        model.fit(table.iloc[kept], Y[kept], groups=family[kept] if learns_groups else None)
        for j in categories.levels if categories else []:
            held = held[table.iloc[held, j].isin(table.iloc[kept, j])]
        if len(held):
            found[0, held] = model.predict(table.iloc[held])
            ends = model.predict_quantile(table.iloc[held], [0.025, 0.975])
            found[1:, held] = np.moveaxis(ends, -1, 0)
    is_judged = ~np.isnan(found[0, :, 0])
    if not is_judged.any():
        raise ValueError(
            "Each fold has categories that no other has, so nothing can be predicted. "
            "Drop the column that names the group, or add runs at other inputs."
        )
    observed, predicted, low, high = (
        pd.DataFrame(part, table.index, names)[is_judged] for part in (Y, *found)
    )
    return Validation(observed, predicted, low, high, int((~is_judged).sum()))
