"""Where a new split starts: along the direction in which its leaf's residuals say most."""

from typing import NamedTuple

import numpy as np
import torch
from sklearn.tree import DecisionTreeClassifier
from torch import Tensor

from .algebra import times, unpack
from .routing import Trees
from .rows import Rows
from .settings import Settings

# Randomness in a new split's log score, and a third of it in its position: the members of a forest
# must differ, and a lone tree must choose well.
FOREST_NOISE, TREE_NOISE = 0.6, 0.2
SHARPNESS = 12.0  # a new split's logit changes by this much over one standard deviation of its rows
BIMODAL = 6.0  # the Jarque-Bera statistic (5% level) above which a leaf may split into two modes
MIN_VARIANCE = 0.02  # keeps an input that is constant within a leaf from looking decisive


class Moments(NamedTuple):
    """Sums over each leaf's rows, for responsibilities r and residuals e in units of its σ."""

    gram: Tensor  # (M, L, P, P): Σ r xxᵀ
    by_error: Tensor  # (k, M, L, P, P): Σ r e xxᵀ
    by_size: Tensor  # (k, M, L, P): Σ r (e² - 1) x
    shape: Tensor  # (2, k, M, L): Σ r He₃(e) and Σ r He₄(e), near 0 for Gaussian residuals

    @property
    def rows(self) -> Tensor:
        """Σ r. Shape (M, L, 1)."""
        return self.gram[..., :1, 0]


def split_leaves(trees: Trees, rows: Rows, settings: Settings, rng: np.random.Generator) -> Trees:
    """Deepen the trees by one level. Each leaf becomes a split over two copies of itself."""
    moments = _residual_moments(trees, rows)
    u = _candidates(trees, moments)
    score = _scores(u, moments)

    noise = u.new_tensor(rng.standard_normal((*score.shape[:2], score.shape[2] + 1)))
    noise *= FOREST_NOISE if settings.bootstrap else TREE_NOISE
    best = (score.log() + noise[..., 1:]).argmax(-1)
    chosen = u.take_along_dim(best[..., None, None], dim=2)[:, :, 0]
    chosen[..., 0] += noise[..., 0] / 3
    leaves, cov = (part.repeat_interleave(2, dim=1) for part in (trees.leaves, trees.cov))

    # Residuals that are skewed or have two humps call for a split that hardly looks at x, with
    # one child above the other. Only the last level may spend itself on that.
    if leaves.shape[1] == 2**settings.depth and not settings.sparsity:
        bimodal, shift = _two_modes(trees, moments, score.amax(-1))
        leaves[..., 0] += torch.stack([-shift, shift], dim=2).flatten(1, 2)
        cov = cov * torch.where(bimodal, 0.4, 1.0).repeat_interleave(2, dim=1)[..., None]
        chosen = chosen * torch.where(bimodal, 0.01, 1.0)
    splits = torch.cat([trees.splits, SHARPNESS * chosen], dim=1)
    return Trees(splits, torch.ones_like(splits[..., :1]), leaves, cov)


def isolate_rare_rows(design: Tensor, is_rare: np.ndarray, depth: int) -> dict[int, Tensor]:
    """{node: split (P,)}: the hard splits of a greedy tree that parts a rare regime from the rest.

    A few rows cannot sharpen a split against thousands that do not care, so EM alone would model
    the regime as a remote chance everywhere.
    """
    if not is_rare.any():
        return {}
    greedy = DecisionTreeClassifier(max_depth=depth, criterion="entropy", random_state=0)
    tree, splits = greedy.fit(design[1:].T.numpy(), is_rare).tree_, {}
    nodes = [(0, 0)]  # a queue: each node's number in our heap order, and in scikit-learn's tree
    for node, theirs in nodes:
        if tree.feature[theirs] >= 0:
            split = torch.zeros(len(design))
            split[0], split[1 + tree.feature[theirs]] = -tree.threshold[theirs], 1
            splits[node] = 100 * len(is_rare) * split  # it turns between two neighbouring rows
            nodes += [(2 * node + 1, tree.children_left[theirs])]
            nodes += [(2 * node + 2, tree.children_right[theirs])]
    return splits


def _candidates(trees: Trees, moments: Moments) -> Tensor:
    """Directions to split along: each input alone, and the one in which each output rises.

    Each is an affine function u(x) with mean 0 and variance 1 over the leaf's rows.
    Shape (M, L, D + k, P).
    """
    centre = moments.gram[..., 0, 1:] / moments.rows
    M, L, D = centre.shape
    slopes = trees.leaves[..., 1:]
    if not slopes.numel():  # a constant leaf leaves its slopes in the residuals
        slopes = moments.by_error[..., 0, 1:].movedim(0, 2) / moments.rows[..., None]
    w = torch.cat([torch.eye(D).to(centre).expand(M, L, D, D), slopes], dim=2)
    w = w / (w.norm(dim=-1, keepdim=True) + 1e-12)
    u = torch.cat([-times(w, centre)[..., None], w], dim=-1)
    variance = ((u @ moments.gram) * u).sum(-1).clamp(min=0) / moments.rows
    return u / (variance + MIN_VARIANCE).sqrt()[..., None]


def _scores(u: Tensor, moments: Moments) -> Tensor:
    """What a split on each u could add, as a sum of squared z-scores. Shape (M, L, D + k)."""
    D, count, moment = u.shape[-1] - 1, moments.rows + 1, u @ moments.by_error
    trend = moment[..., 0].square()  # Σ e u: left over by constant leaves
    bends = (moment @ u.mT).square()  # Σ e u u': curvature, and interactions with other inputs
    curvature = bends.diagonal(dim1=-2, dim2=-1)
    interactions = (bends[..., :D] - count[..., None]).clamp(min=0).sum(-1)
    widening = times(u, moments.by_size).square()  # Σ (e² - 1) u: noise that changes along u
    return (trend + (curvature + interactions + widening) / 2).sum(0) / count


def _two_modes(trees: Trees, moments: Moments, rival: Tensor) -> tuple[Tensor, Tensor]:
    """Which leaves (M, L, 1) gain more than `rival` from two modes, and their offset (M, L, k)."""
    skew, kurtosis, count = *moments.shape, moments.rows[..., 0] + 1
    own = (skew**2 / 6 + kurtosis.clamp(max=0) ** 2 / 24) / count  # heavy tails do not count
    # A leaf has few rows, so two humps in all leaves together count too.
    shared = kurtosis.sum(-1, keepdim=True).clamp(max=0) ** 2 / 24 / count.sum(-1, keepdim=True)
    score, output = own.maximum(shared).max(0)
    bimodal = (score > rival.clamp(min=BIMODAL))[..., None]
    column = trees.cov.take_along_dim(output[..., None, None], dim=2)[:, :, 0]
    # The means of the two halves of a Gaussian lie 0.8 σ from its centre.
    return bimodal, 0.8 * bimodal * column / column.take_along_dim(output[..., None], dim=2).sqrt()


def _residual_moments(trees: Trees, rows: Rows) -> Moments:
    gram = by_error = by_size = shape = rows.y.new_zeros(())
    sigma = trees.cov.diagonal(dim1=-2, dim2=-1).movedim(2, 0).sqrt()[..., None]
    for chunk in rows.chunks(trees):
        mixture = trees.forward(chunk.design)
        r = (mixture.observe(chunk.y[:, None]).log_pi.softmax(1) + 1e-12) * chunk.weight
        error = (chunk.y[:, None, None] - mixture.mu) / sigma
        weighted, square = r * error, error.square()
        gram = gram + r @ chunk.pairs
        by_error = by_error + weighted @ chunk.pairs
        by_size = by_size + (r * (square - 1)) @ chunk.design.T
        hermite = weighted * (square - 3), r * (square * (square - 6) + 3)
        shape = shape + torch.stack([term.sum(-1) for term in hermite])
    return Moments(unpack(gram), unpack(by_error), by_size, shape)
