"""Gradients that the user gives: their shape, and whether they belong to X and y."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.utils import check_array

from ..core.evidence import clearly_smaller

CHECKED_ROWS = 300


def read_gradients(
    gradients: ArrayLike, n: int, D: int, k: int, names: Sequence[str]
) -> np.ndarray:
    """As an array (n, k, D). With k = 0 there is no y, and any number of outputs will do."""
    columns = list(getattr(gradients, "columns", ()))
    if set(columns) == set(names) and columns != list(names):
        raise ValueError("gradients has the columns of X in another order: reorder them.")
    G = check_array(
        gradients, dtype=np.float64, ensure_2d=False, allow_nd=True, input_name="gradients"
    )
    if G.ndim not in (2, 3) or (len(G), G.shape[-1]) != (n, D) or k not in (0, G[0].size / D):
        wanted = f"({n}, {D}) or ({n}, k, {D})" if k == 0 else (n, k, D) if k > 1 else (n, D)
        raise ValueError(
            f"gradients must have shape {wanted}, one gradient for each row of X and each "
            f"output, not {G.shape}."
        )
    return G.reshape(n, -1, D)


def check_agreement(x: np.ndarray, Y: np.ndarray, G: np.ndarray) -> None:
    """Refuse gradients G (n, k, D) that do not predict how Y changes between neighbours in x.

    Between two rows, the change of y is about the step times the mean of their gradients. Noise
    and curvature spoil that too, so a miss proves nothing. What does is a miss that goes away when
    each input's gradients get a factor of their own, and that the curvature cannot explain.
    """
    n, D = x.shape
    distance = cdist(x, x, "sqeuclidean")
    neighbour = np.where(distance > 0, distance, np.inf).argsort(1)[:, :2].ravel()
    row = np.arange(n).repeat(2)
    step = x[neighbour] - x[row]
    for y, g in zip(Y.T, G.swapaxes(0, 1), strict=True):
        terms, change = step * (g[row] + g[neighbour]) / 2, y[neighbour] - y[row]
        miss, bend = change - terms.sum(1), np.vecdot(step, g[row] - g[neighbour]) / 2
        if np.mean(np.abs(miss) > np.abs(bend) + 0.1 * np.abs(change)) < 0.6:
            continue  # curvature explains the miss on many pairs
        terms = terms if n >= 5 * D else terms.sum(1, keepdims=True)  # few rows fit one factor
        refitted = change - terms @ np.linalg.lstsq(terms, change)[0]
        if n >= 10 and clearly_smaller(2 * refitted**2, miss**2, margin=3):
            raise ValueError(
                "The gradients do not match how y changes between neighbouring rows of X. Give "
                "them row by row, in the units of this X and y. Behind a scaler in a pipeline "
                "they are not: leave the scaler out, since this model standardises by itself."
            )
