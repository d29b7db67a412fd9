"""From columns with gaps and categories to numbers, learnt from training rows alone."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.ensemble import ExtraTreesRegressor


class TableEncoder(TransformerMixin, BaseEstimator):
    """Fill gaps with medians, turn categories into 0/1 inputs, and cap the number of inputs.

    Parameters
    ----------
    max_levels : int
        A text column gets a 0/1 input for each of its commonest categories, up to this many.
        Rarer and unseen categories are 0 in all of them.
    max_inputs : int
        Past this many inputs, those that randomised trees use most are kept.

    Attributes
    ----------
    medians_ : Series, by column of numbers
    levels_ : dict from a column of text to the categories that have an input
    kept_ : the names of the inputs that `transform` returns
    sources_ : for each of those, its column, and its category or None
    notes_ : a sentence for each cap that took effect

    Examples
    --------
    >>> train = pd.DataFrame({"rain": [1.0, 2.0, 9.0], "soil": ["clay", "sand", "clay"]})
    >>> new = pd.DataFrame({"rain": [np.nan], "soil": ["clay"]})
    >>> TableEncoder().fit(train, [3, 1, 4]).transform(new)
       rain  soil: clay
    0   2.0         1.0
    """

    def __init__(self, max_levels: int = 10, max_inputs: int = 40, random_state: int = 0) -> None:
        self.max_levels = max_levels
        self.max_inputs = max_inputs
        self.random_state = random_state

    def fit(self, inputs: pd.DataFrame, y: pd.Series) -> Self:
        self.medians_ = inputs.select_dtypes("number").median().fillna(0.0)
        self.levels_, self.notes_ = {}, []
        for name, labels in inputs.select_dtypes(exclude="number").items():
            levels = _with_gaps(labels).value_counts().index.tolist()
            self.levels_[name] = levels[: 1 if len(levels) == 2 else self.max_levels]
            if len(levels) > max(self.max_levels, 2):
                self.notes_.append(
                    f"{name!r} has {len(levels):,} categories. The {self.max_levels} commonest "
                    "have an input each, and the rest are treated as one."
                )
        self.sources_ = {name: (name, None) for name in self.medians_.index} | {
            f"{name}: {level}": (name, level)
            for name, levels in self.levels_.items()
            for level in levels
        }
        self.kept_ = list(self.sources_)
        if len(self.kept_) > self.max_inputs:
            self.kept_ = self._most_used(inputs, np.asarray(y))
            self.notes_.append(
                f"Of {len(self.sources_):,} inputs, the {len(self.kept_)} that random trees use "
                f"most are kept, and the rest left out. Kept: {', '.join(self.kept_)}."
            )
            self.sources_ = {name: self.sources_[name] for name in self.kept_}
        return self

    def transform(self, inputs: pd.DataFrame) -> pd.DataFrame:
        columns = dict(inputs[self.medians_.index].fillna(self.medians_).items())
        for name, levels in self.levels_.items():
            labels = _with_gaps(inputs[name])
            columns |= {f"{name}: {level}": labels == level for level in levels}
        return pd.DataFrame(columns, dtype=float)[self.kept_]

    def _most_used(self, inputs: pd.DataFrame, y: np.ndarray) -> list[str]:
        sample = np.random.default_rng(self.random_state).permutation(len(y))[:2000]
        X = self.transform(inputs.iloc[sample])
        # Ranks make the choice blind to units, which the trees' single precision is not.
        trees = ExtraTreesRegressor(
            50, max_features=0.3, min_samples_leaf=3, random_state=self.random_state
        ).fit(X.rank(), pd.Series(y[sample]).rank())
        most_used = np.argsort(-trees.feature_importances_, kind="stable")[: self.max_inputs]
        return X.columns[np.sort(most_used)].tolist()


def _with_gaps(labels: pd.Series) -> pd.Series:
    return labels.astype(object).where(labels.notna(), "(missing)")
