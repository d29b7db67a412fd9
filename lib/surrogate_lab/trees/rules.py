"""A fitted tree as rules, in the user's column names and units."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import torch
from sklearn.utils import check_scalar

from ..core.ascent import Array
from ..core.mixture import diagonal
from ..core.scaling import Scaler
from .routing import design_matrix, log_path_probabilities, subtree_sums

# Both in standard deviations of the quantity that a formula gives.
NEGLIGIBLE = 0.01  # a term that moves it by less is replaced by its mean
RESOLUTION = 0.001  # numbers keep the digits that move it by more
REWEIGHTINGS = 8  # rounds of iteratively reweighted least squares


@dataclass(frozen=True)
class Split:
    """A row goes left when the sum of `terms` is at most `threshold`."""

    terms: list[str]  # largest first, such as ["age", "- 0.2 * water"]
    threshold: str
    width: float  # this far from the threshold, the odds are nine to one
    flipped: bool  # whether "at most" leads to the right child instead


@dataclass(frozen=True)
class Rules:
    """What the text and the drawing of a tree both show. Nodes are in heap order."""

    splits: list[Split]
    formulas: list[list[str]]  # for each leaf, the mean of each output
    outputs: list[str]
    share: Array  # (nodes,): of the training rows, with the splits taken as hard
    mean: Array  # (nodes, k): the average prediction for those rows
    noise: Array  # (nodes, k): the standard deviation of their noise
    fidelity: float  # R² of the rules, taken as hard, against the tree's own predictions

    def children(self, node: int) -> tuple[int, int]:
        """Where a row goes if the node's condition holds, and where if not."""
        left, right = 2 * node + 1, 2 * node + 2
        return (right, left) if self.splits[node].flipped else (left, right)


def export_text(tree: Any, max_depth: int | None = None) -> str:
    """The tree as nested rules. Below `max_depth`, a branch is summed up by its average.

    The tree's splits are soft and the rules are hard, so each formula is fitted to the tree's
    predictions on the rows that the rules send there. The last line says how well that works.

    Examples
    --------
    >>> import pandas as pd
    >>> from surrogate_lab import DifferentiableTreeRegressor
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"age": rng.uniform(20, 60, 500)})
    >>> pay = pd.Series(rng.normal(np.where(X["age"] > 45, 80, 50), 2), name="pay")
    >>> print(DifferentiableTreeRegressor(depth=1, leaf_type="constant").fit(X, pay).export_text())
    if age <= 4...:  # soft within ...
        pay = ...  # noise ..., ...% of rows
    else:
        pay = ...  # noise ..., ...% of rows
    # At full depth, the rules match the tree's predictions with R² = ...
    """
    if max_depth is not None:
        check_scalar(max_depth, "max_depth", Integral, min_val=0)
    rules = read_rules(tree)

    def branch(node: int, depth: int) -> list[str]:
        indent, leaf = "    " * depth, node - len(rules.splits)
        if leaf < 0 and depth != max_depth:
            split, (yes, no) = rules.splits[node], rules.children(node)
            condition = f"{' '.join(split.terms)} <= {split.threshold}"
            return [
                f"{indent}if {condition}:  # soft within {number(split.width, split.width / 10)}",
                *branch(yes, depth + 1),
                f"{indent}else:",
                *branch(no, depth + 1),
            ]
        averages = [f"about {number(*pair)}" for pair in zip(rules.mean[node], steps, strict=True)]
        values = averages if leaf < 0 else rules.formulas[leaf]
        share = f"{rules.share[node]:.0%} of rows"
        return [
            f"{indent}{name} = {value}  # noise {number(sd, sd / 10)}, {share}"
            for name, value, sd in zip(rules.outputs, values, rules.noise[node], strict=True)
        ]

    steps = NEGLIGIBLE * tree.y_scaler_.scale
    verdict = f"the rules match the tree's predictions with R² = {rules.fidelity:.2f}"
    return "\n".join([*branch(0, 0), f"# At full depth, {verdict}"])


def _quoted(names: list[str]) -> list[str]:
    """In backticks unless it is one word, so that a column `a - b` is not read as a difference."""
    return [name if name.isidentifier() else f"`{' '.join(name.split())}`" for name in names]


def read_rules(tree: Any, spell: Callable[[list[str]], list[str]] = _quoted) -> Rules:
    """Translate the parameters to the user's units, and describe the rows that reach each node."""
    params, inputs, y = tree.params_, tree.x_scaler_, tree.y_scaler_
    names, k = tree._columns, tree.n_outputs_
    outputs = tree.output_names_ or (["y"] if k == 1 else [f"y{j}" for j in range(k)])
    names, outputs = spell(list(map(str, names))), spell(list(map(str, outputs)))
    varies = inputs.varies  # the weight of an input that never varied means nothing
    splits = [
        _split(gamma * w * varies, gamma * b, names, inputs)
        for w, b, gamma in zip(params["W"], params["b"], params["gamma"], strict=True)
    ]

    x = torch.as_tensor(inputs.standardise(tree.X_sample_))
    trees, design = tree.predictive_.model.trees, design_matrix(x)
    soft = trees.forward(design)
    # With logits of ±500, each row goes wholly to one leaf.
    hard = log_path_probabilities(torch.where(trees.logits(design) > 0, 500, -500).double()).exp()
    # A node that no row reaches is described by the rows that come nearest.
    reaches = subtree_sums(hard + 1e-9 * soft.log_pi.exp())[0].numpy() + 1e-300  # (nodes, n)
    weights = reaches / reaches.sum(axis=1, keepdims=True)
    predicted = tree.predictive_.model.mean(x).T.numpy()  # (n, k)
    noise = y.scale * np.sqrt(
        weights @ diagonal(tree.predictive_.forecast(x).mixture.noise()).T.numpy()
    )

    leaves = trees.leaves[0].numpy()
    columns = design.T.numpy()[:, : leaves.shape[-1]]
    leaves, error = _stand_alone(leaves, columns, hard[0].argmax(0).numpy(), predicted)
    leaves *= y.varies[:, None]
    fidelity = 1 - np.mean(error**2) / max(predicted.var(axis=0).mean(), RESOLUTION**2)
    formulas = [
        [
            _formula(w[1:] * varies[: len(w) - 1], level, unit, names, inputs)
            for w, level, unit in zip(leaf, y.restore(leaf[:, 0]), y.scale, strict=True)
        ]
        for leaf in leaves
    ]
    share, mean = reaches.mean(axis=1), y.restore(weights @ predicted)
    return Rules(splits, formulas, outputs, share, mean, noise, float(fidelity))


def _stand_alone(
    leaves: Array, design: Array, leaf_of_row: Array, predicted: Array
) -> tuple[Array, Array]:
    """Adjust each leaf (L, k, P) until it alone gives the tree's predictions (n, k) on its rows.

    A soft tree blends its leaves, so their own coefficients need not describe any row. The fit is
    by least absolute error, so that the few rows on the ramp to a neighbour do not tilt it. Also
    returns the leave-one-out errors (n, k) of the adjusted leaves.
    """
    leaves, error = leaves.copy(), np.empty_like(predicted)
    for leaf in np.unique(leaf_of_row):
        rows = leaf_of_row == leaf
        A = design[rows]
        own = predicted[rows] - A @ leaves[leaf].T
        residual = own
        for _ in range(REWEIGHTINGS):
            weighted = A.T * NEGLIGIBLE / np.abs(residual).max(axis=1).clip(NEGLIGIBLE)
            solver = np.linalg.solve(weighted @ A + 1e-4 * np.eye(A.shape[1]), weighted)
            residual = own - A @ (solver @ own)
        leaves[leaf] += (solver @ own).T
        error[rows] = residual / (1 - np.vecdot(A, solver.T))[:, None]
    return leaves, error


def number(value: float, step: float) -> str:
    """`value`, rounded no more coarsely than to `step`.

    >>> number(2019.4567, 0.01), number(0.000012345, 1e-7), number(-1e-9, 0.1)
    ('2019.46', '1.23e-05', '0')
    """
    return f"{round(float(value), -math.floor(math.log10(step))):z.15g}"  # z prints -0 as 0


def _split(w: Array, b: float, names: list[str], inputs: Scaler) -> Split:
    """Write wᵀx + b ≤ 0 as a condition on the input with the largest weight."""
    lead = int(np.abs(w).argmax())
    weight, unit = w[lead] or 1e-12, inputs.scale[lead]
    others = np.where(np.arange(len(w)) == lead, 0.0, w / weight)
    terms, offset = _terms(others, unit, names, inputs)
    threshold = number(inputs.mean[lead] - unit * b / weight - offset, RESOLUTION * unit)
    return Split([names[lead], *terms], threshold, unit * math.log(9) / abs(weight), weight < 0)


def _formula(slope: Array, level: float, unit: float, names: list[str], inputs: Scaler) -> str:
    terms, offset = _terms(slope, unit, names, inputs)
    return " ".join([number(level + offset, RESOLUTION * unit), *terms])


def _terms(w: Array, unit: float, names: list[str], inputs: Scaler) -> tuple[list[str], float]:
    """Write unit · wᵀ(x - mean) / scale as signed terms in x, largest first, and a constant."""
    terms, offset = [], 0.0
    for j in np.argsort(-np.abs(w))[: np.sum(np.abs(w) >= NEGLIGIBLE)]:
        text = number(unit * w[j] / inputs.scale[j], RESOLUTION * unit / inputs.scale[j])
        terms.append(f"{'-' if w[j] < 0 else '+'} {text.lstrip('-')} * {names[j]}")
        # As rounded, or a large mean would magnify the error.
        offset -= float(text) * inputs.mean[j]
    return terms, offset
