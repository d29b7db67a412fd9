"""Rows that repeat. A model must never be judged on the twin of a row that it trained on."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .scaling import Scaler

ALIKE = 1e-3  # rows are alike if they lie this much closer together than rows usually do
MANY_VALUES = 20  # with fewer in every input, the table is a grid, where new rows repeat too
FEWEST_GROUPS = 4
VIEWS = 3  # random projections; unequal rows hardly ever agree in all of them


def sites(X: np.ndarray, scaler: Scaler) -> np.ndarray:
    """Number the rows of X (n, D) in order from 0, giving one number to rows that are alike."""
    views = np.random.default_rng(0).standard_normal((X.shape[1], VIEWS))
    seen = X @ (views * (scaler.varies / scaler.scale)[:, None])
    order = np.argsort(seen[:, 0])  # this puts twins next to each other
    distance = np.linalg.norm(np.diff(seen[order], axis=0), axis=1)
    first, site = _runs(order, distance > ALIKE * distance.mean())
    if len(first) < len(X) and any(len(np.unique(x[first])) >= MANY_VALUES for x in X.T):
        return site
    return np.arange(len(X))


def originals(site: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The positions of the rows that do not copy an earlier row's site and standardised y (n, k).

    Where a site often recurs with other outputs, its rows are repeated measurements, and those
    that agree do so by chance. All of them are evidence.
    """
    n_sites = site.max() + 1
    if n_sites < len(y):
        order = np.lexsort([y.sum(1), site])
        differs = np.abs(np.diff(y[order], axis=0)).max(1) > ALIKE
        first, _ = _runs(order, differs | (np.diff(site[order]) > 0))
        if n_sites > 0.9 * len(first):
            return first
    return np.arange(len(y))


def read_groups(groups: ArrayLike, n: int) -> np.ndarray:
    """The user's labels for n rows, such as the names of firms, as numbers from 0."""
    if np.shape(groups) not in [(n,), (n, 1)]:
        raise ValueError(
            f"groups has shape {np.shape(groups)}: give one label for each of {n} rows."
        )
    numbers, labels = pd.factorize(np.ravel(np.asarray(groups, dtype=object)))
    if (numbers < 0).any():
        raise ValueError(f"groups has no label at position {numbers.argmin()}: give each row one.")
    if len(labels) < FEWEST_GROUPS:
        raise ValueError(
            f"It takes {FEWEST_GROUPS} groups to learn how they differ, and there are "
            f"{len(labels)}. Add groups; or, to predict for these alone, make the label an input."
        )
    return numbers


def _runs(order: np.ndarray, breaks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cut the rows in `order` at the `breaks`. Returns each run's first row, and each row's run."""
    starts = np.r_[True, breaks]
    leader = np.empty_like(order)
    leader[order] = np.minimum.reduceat(order, np.flatnonzero(starts))[starts.cumsum() - 1]
    leads = leader == np.arange(len(order))
    return np.flatnonzero(leads), (leads.cumsum() - 1)[leader]
