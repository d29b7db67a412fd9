"""Pictures of trees and of their predictive distributions."""

import re
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from numpy.typing import ArrayLike

from surrogate_lab import DifferentiableTreeRegressor
from surrogate_lab.plots.style import GREY, as_typed, color, look, short_names
from surrogate_lab.trees.rules import Split, number, read_rules

LEVELS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
LABEL_WIDTH = 22  # characters in a line of a split's box


def plot_prediction(
    ax: Axes, x: ArrayLike, mean: ArrayLike, std: ArrayLike, method: str = "tree", **line: Any
) -> None:
    """The mean along one input, in a band of two standard deviations."""
    x, mean, std = np.ravel(x), np.ravel(mean), np.ravel(std)
    ax.fill_between(x, mean - 2 * std, mean + 2 * std, color=color(method), alpha=0.25, lw=0)
    ax.plot(x, mean, color=color(method), **line)


def plot_curve(ax: Axes, x: ArrayLike, truth: ArrayLike, X: ArrayLike, y: ArrayLike) -> None:
    """A true curve over the grid `x`, dashed, and the measurements `X`, `y` behind it."""
    ax.scatter(np.ravel(X), y, s=20, alpha=0.5, linewidths=0, **look("data"))
    ax.plot(np.ravel(x), truth, "--", color=color("truth"), lw=1.8, label="truth", zorder=3)
    ax.set(xlabel="$x$", ylabel="$y$")


def coverage(model: Any, X: ArrayLike, y: ArrayLike, levels: ArrayLike = LEVELS) -> np.ndarray:
    """The share of `y` (n,) inside the model's central interval of each level."""
    tail = (1 - np.ravel(levels)) / 2
    lo, hi = np.split(model.predict_quantile(X, np.r_[tail, 1 - tail]), 2, axis=-1)
    y = np.asarray(y)[:, None]
    return ((lo <= y) & (y <= hi)).mean(axis=0)


def coverage_verdict(share: float, rows: int, level: float = 0.95) -> str:
    """An interval has "kept" its `level` if the covered `share` is within two standard errors.

    >>> coverage_verdict(0.93, 200), coverage_verdict(0.93, 4000)
    ('kept', 'too narrow')
    """
    if abs(share - level) <= 2 * np.sqrt(level * (1 - level) / rows):
        return "kept"
    return "too narrow" if share < level else "too wide"


def plot_steps(ax: Axes, errors: pd.DataFrame, methods: Sequence[str], label: str) -> None:
    """An ablation, from the top down: a bar at each column's median, and a mark for each row."""
    for (name, column), method in zip(errors.items(), methods, strict=True):
        ax.barh(str(name), column.median(), color=color(method), alpha=0.35)
        ax.plot(column, [name] * len(column), ls="", **look(method))
    ax.set_xlabel(label)
    ax.invert_yaxis()


def plot_calibration(
    ax: Axes,
    covered: ArrayLike,
    method: str = "tree",
    levels: Sequence[float] = LEVELS,
    **line: Any,
) -> None:
    """What `coverage` measured, against what the intervals promised."""
    if not ax.lines:
        ax.plot([0, 1], [0, 1], "--", color=color("truth"), lw=1.2)
    ax.plot(levels, covered, **look(method), **line)
    ax.set(xlabel="level of the interval", ylabel="share of points inside")


def plot_split_weights(ax: Axes, W: ArrayLike, names: Sequence[str]) -> AxesImage:
    """Each input's share of each split's absolute weight: one split a row, the root on top."""
    size = np.abs(np.asarray(W))
    shares = size / size.sum(axis=1, keepdims=True)
    labels = short_names(names)
    rotation = 90 if max(map(len, labels)) * len(labels) > 30 else 0  # they would overlap
    ax.set_xticks(range(len(names)), [as_typed(label) for label in labels], rotation=rotation)
    ax.set(xlabel="input", ylabel="split")
    return ax.imshow(shares, vmin=0, vmax=1, cmap="Blues", aspect="auto")


def draw_tree(ax: Axes, tree: DifferentiableTreeRegressor, max_depth: int = 3) -> None:
    """The top of a tree, root on the left, in the user's names and units.

    A branch is as thick as its share of the rows, and ends in their average prediction.
    """
    rules = read_rules(tree, _box_names)
    depth = min(max_depth, len(rules.splits).bit_length())
    box = {"boxstyle": "round,pad=0.3", "facecolor": "white", "edgecolor": color("tree")}
    branch: dict[str, Any] = {"color": color("tree"), "alpha": 0.45, "solid_capstyle": "round"}

    def draw(node: int, level: int, height: float) -> None:
        if level == depth:
            steps = 0.1 * tree.y_scaler_.scale
            means = ", ".join(map(number, rules.mean[node][:3], steps))
            ax.text(level - 0.3, height, f" {means}  ({rules.share[node]:.0%})", va="center")
            return
        label = _condition(rules.splits[node])
        ax.text(level, height, label, ha="center", va="center", bbox=box, fontsize=13)
        end = level + (0.65 if level + 1 == depth else 1)
        for child, side in zip(rules.children(node), (1, -1), strict=True):
            to = height + side / 2 ** (level + 2)
            ax.plot([level, level, end], [height, to, to], lw=1 + 14 * rules.share[child], **branch)
            if level == 0:
                answer = "yes " if side > 0 else "no "
                ax.text(-0.04, to, answer, ha="right", va="center", color=GREY)
            draw(child, level + 1, to)

    draw(0, 0, 0.5)
    outputs = textwrap.shorten(", ".join(rules.outputs[:3]), 40, placeholder="…")
    ax.set_title(f"mean {as_typed(outputs)} (share of rows)", loc="right", fontsize=14)
    ax.set(xlim=(-0.5, depth + 0.3), ylim=(0, 1))
    ax.set_axis_off()


def _box_names(names: list[str]) -> list[str]:
    """Short and distinct, and in backticks where a name would read as arithmetic."""
    labels = short_names(names, LABEL_WIDTH)
    return [f"`{label}`" if re.search(r"[-+*/]", label) else label for label in labels]


def _condition(split: Split) -> str:
    """A split in at most three short lines: its two largest terms, and the threshold."""
    terms = [term.replace(" * ", " ") for term in split.terms[:2]]
    more = "+ … " if len(split.terms) > 2 else ""
    parts = [*terms, f"{more}≤ {split.threshold}"]
    lines = parts[:1]
    for part in parts[1:]:
        if len(lines[-1]) + len(part) < LABEL_WIDTH:
            lines[-1] += f" {part}"
        else:
            lines.append(part)
    return as_typed("\n".join(lines))
