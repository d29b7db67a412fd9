"""What the models found, in the rows, dates and categories of the user's own table."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from ..core.wild import CODE
from ..tables.reader import row_numbers
from .columns import Dataset
from .preprocessing import TableEncoder


def plain(value: float, digits: int = 3) -> str:
    """A number for a sentence: `digits` significant digits, but all of a whole part.

    >>> plain(190_432.1), plain(0.012345)
    ('190,432', '0.0123')
    """
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:.{digits}g}"


def excerpt(table: pd.DataFrame, rows: int = 4, columns: int = 30) -> pd.DataFrame:
    """The first and last rows, under their numbers in the file."""
    ends = table.index[:rows].union(table.index[-rows:])
    return table.loc[ends].iloc[:, :columns].set_axis(row_numbers(table)[ends])


def wild_cells(
    table: pd.DataFrame, data: Dataset, wild: pd.Index, among: pd.Index | None = None
) -> pd.DataFrame:
    """For each of the rows `wild`, its code, or else the cell farthest beyond the rows `among`."""
    numbers = data.inputs.select_dtypes("number").join(data.y)
    numbers = numbers if among is None else numbers.loc[among]
    low, high = numbers.drop(wild).min(), numbers.drop(wild).max()
    beyond = np.maximum(numbers.loc[wild] - high, low - numbers.loc[wild])
    is_code = numbers.loc[wild].map(lambda value: bool(CODE.fullmatch(f"{value:g}"))) & (beyond > 0)
    columns = (beyond / (high - low)).mask(is_code, np.inf).fillna(0).idxmax(axis=1).sort_index()
    cells = [
        {
            "column": name,
            "value": data.written(name, numbers.at[row, name]),
            "the other rows": " to ".join(data.written(name, end[name]) for end in (low, high)),
        }
        for row, name in columns.items()
    ]
    return pd.DataFrame(cells, index=row_numbers(table)[columns.index])


def plain_rules(
    X: pd.DataFrame, y: pd.Series, data: Dataset, encoder: TableEncoder, depth: int = 2
) -> tuple[pd.DataFrame, Callable[[pd.DataFrame], np.ndarray]]:
    """A small hard tree on the encoded rows `X`: its leaves as rules, and its `predict`.

    A split has one input, and names a category or a threshold. Filtering the rows by a rule gives
    its average, so the rule also says where the gaps go.
    """
    model = make_pipeline(
        StandardScaler(),  # the tree's single precision would blur very small units
        DecisionTreeRegressor(max_depth=depth, min_samples_leaf=0.05, random_state=0),
    ).fit(X, y)
    tree, reaches = model[1].tree_, model[1].decision_path(model[0].transform(X)).toarray().T > 0

    def leaves(node: int, path: list[str]) -> Iterator[tuple[str, str, str]]:
        left, right, rows = tree.children_left[node], tree.children_right[node], reaches[node]
        if left < 0:
            yield " and ".join(path) or "always", plain(y[rows].mean()), f"{rows.mean():.0%}"
            return
        name = X.columns[tree.feature[node]]
        column, level = encoder.sources_[name]
        if level is None:
            occurring = data.inputs[column]  # not a median that filled a gap
            edge = X[name][reaches[left]].max()
            below, above = occurring[occurring <= edge].max(), occurring[occurring > edge].min()
            value = data.written(column, below)
            if column not in data.origins and float(value) != below:  # it has too many digits
                texts = (f"{(below + above) / 2:.{digits}g}" for digits in range(3, 18))
                value = next(text for text in texts if below <= float(text) < above)
            gaps = occurring[X.index].isna().to_numpy()
            sides = ("up to", "after") if column in data.origins else ("at most", "above")
            low, high = (f"“{column}” is {side} {value}" for side in sides)
            low += " (or missing)" if gaps[reaches[left]].any() else ""
            high += " (or missing)" if gaps[reaches[right]].any() else ""
        else:
            low, high = f"“{column}” is not “{level}”", f"“{column}” is “{level}”"
        yield from leaves(left, [*path, low])
        yield from leaves(right, [*path, high])

    return pd.DataFrame(leaves(0, []), columns=["where", "average", "share of rows"]), model.predict
