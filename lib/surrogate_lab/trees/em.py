"""Expectation-maximisation for soft trees, which are hierarchical mixtures of experts.

The E-step shares each row among the leaves. The M-step is then a weighted ridge regression in
each leaf and one Newton step of a weighted logistic regression in each split.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from ..core.evidence import prior_variance
from ..core.progress import steps
from .algebra import ridge_factor, ridge_inverse, times, unpack
from .growth import split_leaves
from .routing import Trees, subtree_sums
from .rows import Rows
from .settings import Settings

PASSES_PER_LEVEL = 3
ROWS_PER_LEAF = 500  # all passes but the last few read a sample of this many rows for each leaf
FULL_PASSES = 2

# Leaves: slopes are drawn toward the root's, and variances toward the parent's.
SLOPE_VARIANCE = 0.3  # where the learned prior variance of a slope starts, over the root's noise
SLOPE_SLACK = 6.0  # widens it: empirical Bayes alone stops new leaves from ever moving apart
PRIOR_ROWS = 5.0  # the parent's variance counts as this many rows

# Splits: a weight's prior variance is BASE + OWN x its square + SHARED x the tree's mean square
# for that input. Weights that the data support grow freely; the others stay near zero.
BASE, OWN, SHARED = 0.2, 2.0, 0.1
SPARSITY_STRENGTH = 5.0
DAMPING = 0.6  # a misrouted row adds this much curvature, or a saturated split would step wildly
STEP, MOMENTUM = 1.3, 0.5  # EM's own steps are short, and keep their direction


@dataclass(frozen=True)
class Sums:
    """What the M-step needs from the rows, with r a responsibility and e a leaf's residual."""

    gram: Tensor  # (M, L, P, P): Σ r xxᵀ
    cross: Tensor  # (M, L, k, P): Σ r e xᵀ
    scatter: Tensor  # (M, L, k, k): Σ r eeᵀ
    gradient: Tensor  # (M, J, P): of the log likelihood in each split
    hessian: Tensor  # (M, J, P, P): of each split's logistic regression
    nll: Tensor  # (M,)


@dataclass(frozen=True)
class Prior:
    """The prior distribution of each leaf's parameters."""

    leaves: Tensor  # (M, 1, k, P): the root's affine fit
    variance: Tensor  # (M, 1, k, P): of the slopes around it; intercepts are free
    cov: Tensor  # (M, L, k, k): the parent's noise


def fit_em(
    rows: Rows, settings: Settings, hard_splits: dict[int, Tensor], rng: np.random.Generator
) -> tuple[Trees, Prior, Tensor]:
    """Grow the trees a level at a time, then run `n_epochs` passes at full depth.

    The nodes in `hard_splits` start with those splits, and not with the ones residuals suggest.
    Also returns the leaves' prior, and the training NLL before each pass, (passes, M).
    """
    M, k, P, like = len(rows.weight), len(rows.y), len(rows.design), rows.y
    leaves = like.new_zeros(M, 1, k, P if settings.leaf_type == "affine" else 1)
    cov = torch.eye(k, dtype=like.dtype).expand(M, 1, k, k)
    trees = Trees(like.new_zeros(M, 0, P), like.new_ones(M, 0, 1), leaves, cov)
    prior = Prior(leaves, torch.full_like(leaves, SLOPE_VARIANCE), cov)

    growing = settings.depth * PASSES_PER_LEVEL
    losses, velocity, total = [], like.new_zeros(()), growing + settings.n_epochs
    for step in steps(total, "EM"):
        grow = 0 < step <= growing and step % PASSES_PER_LEVEL == 0
        sample_size = ROWS_PER_LEAF * max(8, P, trees.leaves.shape[1])
        sample = rows if step >= total - FULL_PASSES else rows[:sample_size]
        if grow:
            if step == PASSES_PER_LEVEL:  # the fit of the root becomes the prior of all leaves
                noise = trees.cov.diagonal(dim1=-2, dim2=-1)[..., None].expand_as(leaves)
                prior = Prior(trees.leaves, SLOPE_VARIANCE * noise, trees.cov)
            trees = split_leaves(trees, rows[:sample_size], settings, rng)
            new_nodes = range(trees.splits.shape[1] // 2, trees.splits.shape[1])
            for node in hard_splits.keys() & new_nodes:
                trees.splits[:, node] = hard_splits[node]
            prior, velocity = replace(prior, cov=trees.cov), like.new_zeros(())
        sums = expect(trees, sample)
        losses.append(sums.nll)
        trees, prior = update_leaves(trees, prior, sums, rows.blur)
        if step > PASSES_PER_LEVEL and not grow:  # new twin leaves must differ before splits move
            newton = newton_step(trees.splits, sums, settings.sparsity)
            velocity = STEP * newton + MOMENTUM * velocity
            trees = replace(trees, splits=trees.splits + velocity)
    return trees, prior, torch.stack(losses)


def expect(trees: Trees, rows: Rows) -> Sums:
    """The E-step: responsibilities r ∝ π N(y; μ, Σ), summed into `Sums` chunk by chunk."""
    totals: list[Tensor] = []
    for chunk in rows.chunks(trees):
        logits = trees.logits(chunk.design)
        mixture = trees.forward(chunk.design, logits)
        joint = mixture.observe(chunk.y[:, None]).log_pi
        r = joint.softmax(1)
        nll = ((r.amax(1).log() - joint.amax(1)) * chunk.weight[:, 0]).sum(-1)  # r = joint / p
        r = r.add_(1e-12).mul_(chunk.weight)  # no leaf is ever quite empty
        error = chunk.y[:, None, None] - mixture.mu
        weighted = r * error

        # A split's logistic regression: of the mass that reaches it, how much goes right?
        mass, s = subtree_sums(r), logits.sigmoid_()
        reaches, goes_right = mass[:, : s.shape[1]], mass[:, 2::2]
        expected = reaches * s
        misrouted = goes_right - expected
        curvature = torch.addcmul(expected, expected, s, value=-1)
        curvature.add_(misrouted.abs(), alpha=DAMPING)
        parts = [
            r @ chunk.pairs,
            weighted @ chunk.design[: trees.leaves.shape[-1]].T,
            weighted.movedim(0, 2) @ error.movedim(0, 3),
            misrouted @ chunk.design.T,
            curvature @ chunk.pairs,
            nll,
        ]
        totals = [a.add_(b) for a, b in zip(totals, parts, strict=True)] if totals else parts
    gram, cross, scatter, gradient, hessian, nll = totals
    cross = cross.movedim(0, 2)
    return Sums(unpack(gram), cross, scatter, gradient, unpack(hessian), nll / gram[..., 0].sum(1))


def update_leaves(trees: Trees, prior: Prior, sums: Sums, blur: Tensor) -> tuple[Trees, Prior]:
    """The M-step for leaves: ridge regressions, then the noise and the prior that they imply."""
    P = trees.leaves.shape[-1]
    gram, count = sums.gram[:, :, None, :P, :P], sums.gram[:, :, :1, :1]
    ridge = trees.cov.diagonal(dim1=-2, dim2=-1)[..., None] / prior.variance
    ridge[..., 0] = 1e-3  # the intercept is nearly free
    inverse = ridge_inverse(gram, ridge)
    change = times(inverse, sums.cross - ridge * (trees.leaves - prior.leaves))
    leaves = trees.leaves + change
    # How far the data, not the prior, set each coefficient: from 0 to 1.
    determined = (1 - ridge * inverse.diagonal(dim1=-2, dim2=-1)).clamp(min=0)

    # The scatter of the new residuals follows from the old sums, with no second pass.
    explained = times(change[:, :, None], sums.cross - times(gram, change) / 2)
    scatter = sums.scatter - explained - explained.mT
    spare = (count - determined.sum(-1, keepdim=True).mean(2, keepdim=True)).clamp(min=0)
    cov = (scatter + spare * torch.diag(blur) + PRIOR_ROWS * prior.cov) / (spare + PRIOR_ROWS)
    variance = cov.diagonal(dim1=-2, dim2=-1)  # outputs that copy each other must not be singular
    cov = cov + torch.diag_embed((blur - variance).maximum(1e-3 * variance))

    # Each input has its own prior variance, drawn toward that of all inputs together.
    moved = (leaves - prior.leaves).square().sum(1, keepdim=True)
    free = determined.sum(1, keepdim=True)
    usual = moved[..., 1:].sum(-1, keepdim=True) / (free[..., 1:].sum(-1, keepdim=True) + 1e-3)
    slack = SLOPE_SLACK if leaves.shape[1] > 1 else 1.0
    prior = replace(prior, variance=slack * prior_variance(moved, free, usual) + 1e-7)
    return replace(trees, leaves=leaves, cov=cov), prior


def newton_step(splits: Tensor, sums: Sums, sparsity: float) -> Tensor:
    """The M-step for splits, under a ridge that is reweighted by the current weights."""
    square = splits[..., 1:].square()
    ridge = 1 / (BASE + OWN * square + SHARED * square.mean(1, keepdim=True))
    if sparsity:  # a log penalty on all but the largest weight of each split
        largest = square.amax(-1, keepdim=True)
        penalty = SPARSITY_STRENGTH * sparsity / (square + 1e-4 * largest + 1e-8)
        ridge = ridge + penalty * (square < largest)
    ridge = torch.nn.functional.pad(ridge, (1, 0))  # the bias is free
    gradient = (sums.gradient - ridge * splits)[..., None]
    return torch.cholesky_solve(gradient, ridge_factor(sums.hessian, ridge + 0.01))[..., 0]
