"""A smoother mean: soften the splits, and fit all leaves as one Bayesian linear regression.

Under EM each leaf must explain its rows alone, so splits turn sharp and the mean is a chain of
flat pieces. With the splits fixed at a steepness γ, the mean Σ π μ is linear in the leaves: it
is a regression on [1, x] and on π(x) ⊗ [1, x]. The evidence (marginal likelihood) chooses γ and
the prior variances.

Soft paths overlap, so a few of their principal components carry nearly all that they can do.
We keep the products of a component and an input that the prior expects to matter most. That
bounds the cost, whatever the number of leaves and inputs.
"""

from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from ..core.evidence import prior_variance
from ..core.progress import steps
from .routing import Trees, log_path_probabilities
from .rows import Rows

MAX_DEPTH = 7  # deeper levels would add paths, but no principal component that we keep
MAX_FEATURES = 512
MAX_NUMBERS = 2**23  # of features x rows for one tree, which caps the rows that are used
SEARCH_ROWS = 4000
PENALTIES = torch.logspace(-7, 5, 49, dtype=torch.float64)  # noise over prior variance


@dataclass(frozen=True)
class Choice:
    """What the evidence chooses. All members share it."""

    gamma: float
    size: int  # the number of features
    variance: Tensor  # (Q,): the relative prior variances of the leaves' heights and slopes


@dataclass(frozen=True)
class Regression:
    """One tree's weighted sums of squares, under one `Choice`."""

    gram: Tensor  # (k, Q + F + 1, Q + F + 1): of [1, x], the F features, and y
    column: Tensor  # (F,): which of [1, x] each feature holds
    paths: Tensor  # (L, F): and the combination of paths that multiplies it

    @classmethod
    def of(cls, splits: Tensor, rows: Rows, weight: Tensor, choice: Choice) -> "Regression":
        """For `splits` (1, J, P), and each row's `weight` (k, n) in each output."""
        Q, pi = len(choice.variance), log_path_probabilities(choice.gamma * splits @ rows.design)
        pi = pi[0].exp().add_(1e-12)
        spread, components = torch.linalg.eigh(torch.cov(pi.double()))
        spread = spread.clamp(min=0) + 1e-12
        expected = (spread[:, None] * choice.variance).flatten()
        kept = expected.topk(min(choice.size, len(expected))).indices
        column = kept % Q
        paths = components[:, kept // Q] * (choice.variance[column] / spread.sum()).sqrt()
        paths = paths - pi.mean(1).double() @ paths  # each combination has mean 0, since Σ π = 1
        features = (paths.T.float() @ pi).mul_(rows.design[column])
        grams = []
        for y, w in zip(rows.y, weight, strict=True):
            A = torch.cat([rows.design[:Q], features, y[None]]).mul_(w.sqrt())
            grams.append((A @ A.T).double())
        return cls(torch.stack(grams), column, paths)


@dataclass(frozen=True)
class Evidence:
    """How well a `Choice` explains the rows of one tree."""

    choice: Choice
    cost: float  # -2 log of the marginal likelihood
    penalty: Tensor  # (k, 1): on the features
    noise: Tensor  # (k, 1)
    variance: Tensor  # (Q,): the evidence update of `choice.variance`
    freedom: float  # the effective number of features that the fit uses

    @classmethod
    def of(cls, splits: Tensor, rows: Rows, weight: Tensor, choice: Choice) -> "Evidence":
        """With ΦᵀΦ = U diag(s) Uᵀ, the evidence of every penalty costs one sum."""
        fit = Regression.of(splits, rows, weight, choice)
        Q, n = len(choice.variance), weight[0].sum()
        line, cross, rest = fit.gram[:, :Q, :Q], fit.gram[:, :Q, Q:], fit.gram[:, Q:, Q:]
        # What a plain line can do is free, so take it out first.
        rest = rest - cross.mT @ torch.linalg.solve(line + 1e-3 * torch.eye(Q), cross)
        s, U = torch.linalg.eigh(rest[:, :-1, :-1])
        s, z = s.clamp(min=0)[:, None], rest[:, -1:, :-1] @ U
        penalties = PENALTIES[:, None].clamp(min=1e-6 * s.amax())
        explained = (z.square() / (s + penalties)).sum(-1)
        squares = (rest[:, -1:, -1] - explained).clamp(min=0) + 1e-6 * n
        cost, best = (n * squares.log() + torch.log1p(s / penalties).sum(-1)).min(1, keepdim=True)
        penalty, noise = penalties[best, 0], squares.gather(1, best) / n

        # MacKay's update of the prior variances, from the coefficients and their freedom.
        shrunk = 1 / (s[:, 0] + penalty)
        sizes = torch.linalg.vecdot(U, z * shrunk[:, None]).square() * penalty / noise
        decided = torch.linalg.vecdot(U.square(), s * shrunk[:, None])
        most = float(decided.sum(1).max())
        sizes, decided = (
            s.new_zeros(Q).index_add(0, fit.column, a.sum(0)) for a in (sizes, decided)
        )
        variance = choice.variance * prior_variance(sizes, decided, usual=1) ** 2
        return cls(choice, float(cost.sum()), penalty, noise, variance, most)


def smooth(trees: Trees, slope_variance: Tensor, rows: Rows) -> Trees:
    """`trees` with softer splits and new leaves. `slope_variance` (Q,) is EM's prior for them."""
    rows, (M, L, k, Q) = rows[: MAX_NUMBERS // MAX_FEATURES], trees.leaves.shape
    splits = trees.splits[:, None, : 2**MAX_DEPTH - 1]
    # A row counts for less where EM found the outcome more scattered.
    precision = [c.weight[:, 0] / trees.forward(c.design).variance() for c in rows.chunks(trees)]
    weight = torch.cat(precision, dim=-1).movedim(1, 0)
    weight *= rows.weight.sum(-1, keepdim=True) / weight.sum(-1, keepdim=True)

    variance = slope_variance.double() / slope_variance[1:].sum().clamp(min=1e-30)
    variance[0] = 2  # the heights matter more than all slopes, until the evidence says otherwise
    start = Choice(gamma=0.1, size=64, variance=variance)
    best = _search(splits[0], rows[:SEARCH_ROWS], weight[0, :, :SEARCH_ROWS], start)

    leaves = []
    for m in steps(M, "smoothing"):
        fit = Regression.of(splits[m], rows, weight[m], best.choice)
        gram, moment = fit.gram[:, :-1, :-1], fit.gram[:, :-1, -1]
        # The line's slopes have a prior variance of 1, and its intercept is free.
        ridge = torch.cat([best.noise.expand(k, Q), best.penalty.expand(k, len(fit.column))], 1)
        ridge[:, 0] = 0
        ridge = ridge + 1e-6 * gram.diagonal(dim1=1, dim2=2)
        coef = torch.linalg.solve(gram + torch.diag_embed(ridge), moment)
        own = fit.paths[:, None] * coef[:, Q:]  # (L, k, F): what each feature adds to each leaf
        leaves.append(coef[:, :Q].repeat(len(own), 1, 1).index_add(2, fit.column, own))
    blended = torch.stack(leaves).repeat_interleave(L // len(own), dim=1)
    return replace(trees, gamma=best.choice.gamma * trees.gamma, leaves=blended.float())


def _search(splits: Tensor, rows: Rows, weight: Tensor, start: Choice) -> Evidence:
    """Climb the evidence: in the variances, in γ, and in the number of features."""
    best = Evidence.of(splits, rows, weight, start)

    def improves(**change: Any) -> bool:
        nonlocal best
        rival = Evidence.of(splits, rows, weight, replace(best.choice, **change))
        gain = best.cost - rival.cost
        best = rival if gain > 0 else best
        return gain > 1  # a smaller gain is kept, but ends the search in this direction

    while True:
        for factor in 0.5, 2:
            gamma = best.choice.gamma
            trial = factor * gamma
            while 0.01 < trial < 1 and improves(gamma=trial):
                trial *= factor
            if best.choice.gamma != gamma:
                break
        improves(variance=best.variance)
        size = best.choice.size
        if size == MAX_FEATURES or best.freedom < size / 4 or not improves(size=2 * size):
            return best
