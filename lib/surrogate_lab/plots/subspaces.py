"""Pictures of an active subspace: its spectrum, its directions, and the output along them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from ..subspaces.reduction import LinearReduction
from ..subspaces.spectrum import ROUNDING, Bootstrap
from .style import GREY, as_typed, color, look, short_names

MAX_BARS = 12
MAX_POINTS = 3000


def plot_spectrum(
    ax: Axes, model: LinearReduction, bootstrap: Bootstrap | None = None, n_shown: int = 10
) -> None:
    """The leading eigenvalues on a log axis, in a band of their bootstrap ranges.

    An eigenvalue of zero shows as a hollow marker at the level of rounding error.
    """
    values = model.eigenvalues_[:n_shown]
    index, floor = np.arange(1, len(values) + 1), ROUNDING * (values[0] or 1)
    style, is_zero = look("linear"), values == 0
    ax.semilogy(index, values.clip(floor), **style)
    ax.plot(index[is_zero], values[is_zero] + floor, ls="", mfc="white", **style)
    if bootstrap is not None:
        low, high = bootstrap.eigenvalue_ranges[:n_shown].clip(floor).T
        ax.fill_between(index[: len(low)], low, high, color=style["color"], alpha=0.25, lw=0)
    ax.set(xlabel="index $j$", ylabel=r"eigenvalue $\lambda_j$")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))


def plot_eigenvector(
    ax: Axes, model: LinearReduction, names: Sequence[str] | None = None, index: int = 0
) -> None:
    """Each input's weight in one eigenvector; of many inputs, the 12 with the largest weights."""
    _bars(ax, model, model.eigenvectors_[index], names, "linear")
    ax.set_xlabel(f"weight in $u_{{{index + 1}}}$")


def plot_activity(
    ax: Axes, model: LinearReduction, names: Sequence[str] | None = None, method: str = "linear"
) -> None:
    """Each input's activity score; of many inputs, the 12 highest."""
    _bars(ax, model, model.activity_scores_, names, method)
    ax.set_xlabel(r"activity score $\alpha_i$")


def plot_summary(
    ax: Axes, z: ArrayLike, y: ArrayLike, method: str = "linear", label: str | None = None
) -> None:
    """The output against the first active coordinate. A thin curve means that one is enough."""
    Z, values = _thinned(z, y)
    ax.scatter(Z[:, 0], values, color=color(method), alpha=0.6, label=label, **_dots(len(Z)))
    ax.set(xlabel="$z_1$", ylabel="$y$")


def plot_summary_2d(ax: Axes, Z: ArrayLike, y: ArrayLike, label: str = "y") -> None:
    """The output, as a colour, over the first two active coordinates."""
    points, values = _thinned(Z, y)
    if points.shape[1] < 2:
        raise ValueError("A 2-D summary plot needs two coordinates: fit with n_components=2.")
    dots = ax.scatter(points[:, 0], points[:, 1], c=values, **_dots(len(points)))
    ax.figure.colorbar(dots, ax=ax, label=as_typed(*short_names([label])))
    ax.set(xlabel="$z_1$", ylabel="$z_2$")


def _bars(
    ax: Axes, model: LinearReduction, values: np.ndarray, names: Sequence[str] | None, method: str
) -> None:
    """Names given, or those of the fitted DataFrame, show as typed."""
    if names is None:
        is_named = hasattr(model, "feature_names_in_")
        names = model._columns if is_named else [f"x{i + 1}" for i in range(len(values))]
    labels = list(names)
    if len(labels) != len(values):
        raise ValueError(f"The model has {len(values)} inputs, but {len(labels)} names were given.")
    shown = np.sort(np.argsort(-np.abs(values), kind="stable")[:MAX_BARS])
    positions = -np.arange(len(shown))
    ax.barh(positions, values[shown], color=color(method))
    ax.set_yticks(positions, [as_typed(name) for name in short_names(labels[i] for i in shown)])
    ax.xaxis.set_major_formatter("{x:.3g}")  # a common factor would cover the axis label
    ax.locator_params(axis="x", nbins=4)
    ax.axvline(0, color=GREY, linewidth=1)
    if len(shown) < len(values):
        ax.set_ylabel(f"top {len(shown)} of {len(values)} inputs")


def _thinned(Z: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Coordinates (m, d) and outputs (m,) of at most MAX_POINTS evenly spaced rows."""
    points, values = np.asarray(Z), np.ravel(y)
    if len(points) != len(values):
        raise ValueError(f"Give one output for each of the {len(points)} rows, not {len(values)}.")
    stride = math.ceil(len(points) / MAX_POINTS)
    return points.reshape(len(points), -1)[::stride], values[::stride]


def _dots(n: int) -> dict[str, Any]:
    return {"s": 24 if n <= 600 else 10, "linewidths": 0, "rasterized": True}
