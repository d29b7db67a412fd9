"""Polynomials that are orthonormal on each input's own sample, and their products."""

import heapq
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from ..core.scaling import Scaler
from ..core.warps import Warp, skew

MAX_DEGREE = 20
CANDIDATES = 1500  # terms to choose from, beside one for each input
Q = 0.75  # a term's size is Σ αⱼ^Q, which puts interactions late (Blatman and Sudret, 2011)


@dataclass(frozen=True)
class Basis:
    """Terms Ψ_α = Π ψ_αⱼ(wⱼ), where w is x, or its logarithm for an input that spans decades.

    Each input's polynomials follow ψ₀ = 1 and bₚ ψₚ₊₁ = (w - aₚ) ψₚ - bₚ₋₁ ψₚ₋₁. Stieltjes's
    procedure takes a and b from the sample. So a uniform input gets about Legendre's polynomials
    and a normal one about Hermite's, and nobody has to name the distribution.
    """

    warp: Warp
    bend: Tensor  # (D,)
    a: Tensor  # (degree, D, 1)
    b: Tensor
    terms: Tensor  # (P, D): the degrees α

    @classmethod
    def choices(cls, x: Tensor, scaler: Scaler, degree: int) -> list["Basis"]:
        """For scaled rows x (n, D): the basis in x, and that in logarithms if it differs."""
        warp, centre = Warp.of(x, scaler.zero), _centres(x, scaler)
        # Through m distinct values, no polynomial needs a degree over m - 1.
        highest = tuple(min(len(np.unique(column)) - 1, degree) for column in x.T.numpy())
        terms, bases = _simplest_terms(highest, degree), []
        for bend in [0 * warp.natural, warp.natural] if warp.natural.any() else [warp.natural]:
            w = warp(x, bend).numpy()
            # A symmetric input's sample is joined by its mirror image.
            w = np.vstack([w, np.where(np.isnan(centre), w, 2 * centre - w)])
            bases.append(cls(warp, bend, *_stieltjes(w, degree), terms))
        return bases

    def only(self, terms: list[int]) -> "Basis":
        return replace(self, terms=self.terms[terms])

    def __call__(self, x: Tensor) -> Tensor:
        """Ψ: (n, D) -> (n, P)."""
        w = self.warp(x, self.bend).T
        psi = [0 * w, 1 + 0 * w]
        for p in range(int(self.terms.max())):
            psi.append(((w - self.a[p]) * psi[-1] - self.b[p - 1] * psi[-2]) / self.b[p])
        # Most entries of α are 0, and ψ₀ = 1: multiply only the others.
        degrees, inputs = self.terms.topk(max(1, int(self.terms.count_nonzero(1).max())), dim=1)
        table, product = torch.stack(psi[1:]), x.new_ones(())
        for p, j in zip(degrees.T, inputs.T, strict=True):
            product = product * table[p, j]
        return product.T


def _stieltjes(w: np.ndarray, degree: int) -> tuple[Tensor, Tensor]:
    """The a and b that make the polynomials orthonormal on the rows w (n, D)."""
    a, b, before, now = [], [np.ones(w.shape[1])], 0 * w, np.ones_like(w)
    for _ in range(degree):
        a.append((w * now**2).mean(0))
        rest = (w - a[-1]) * now - b[-1] * before
        b.append(np.sqrt((rest**2).mean(0)).clip(1e-6))
        before, now = now, rest / b[-1]
    return torch.tensor(np.array(a)[..., None]), torch.tensor(np.array(b[1:])[..., None])


def _centres(x: Tensor, scaler: Scaler) -> np.ndarray:
    """The point (D,) about which each input is symmetric, or NaN if it is skewed.

    About the exact centre, an odd or even function needs only half of the terms. People choose
    round ranges, so we take the roundest number within three standard errors of the mean.
    """
    mean, error = scaler.restore(x.mean(0).numpy()), 3 * scaler.scale / len(x) ** 0.5
    steps = 10 ** (np.floor(np.log10(error)) + np.array([[2], [1], [0]]))
    rounded = np.round(mean / steps) * steps
    centre = rounded[(np.abs(rounded - mean) <= error).argmax(0), range(len(mean))]
    is_symmetric = skew(x).abs().numpy() < min(1, 2 * (6 / len(x)) ** 0.5)
    return np.where(is_symmetric, scaler.standardise(centre), np.nan)


@lru_cache(8)
def _simplest_terms(highest: tuple[int, ...], degree: int) -> Tensor:
    """The smallest α (P, D) with αⱼ ≤ `highest`[j] and Σ αⱼ ≤ `degree`, in order of size."""
    D, terms = len(highest), list[tuple[int, ...]]()
    waiting: list[tuple[float, tuple[int, ...]]] = [(0, ())]  # (0, 0, 2) is ψ₂(w₁) ψ₁(w₃)
    while waiting and len(terms) < CANDIDATES + D:
        size, term = heapq.heappop(waiting)
        terms.append(term)
        for j in range(max(term, default=0), D) if len(term) < degree else []:
            if (p := term.count(j)) < highest[j]:
                heapq.heappush(waiting, (size + (p + 1) ** Q - p**Q, (*term, j)))
    return torch.tensor(np.array([np.bincount(np.array(t, int), minlength=D) for t in terms]))
