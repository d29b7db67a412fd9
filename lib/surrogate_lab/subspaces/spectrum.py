"""The gradient matrix C = E[∇f ∇fᵀ], and what its eigenpairs say."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import subspace_angles

ROUNDING = 1e-14  # an eigenvalue below this share of λ₁ is rounding error
NEGLIGIBLE = 0.01  # a gap after an eigenvalue below this share of λ₁ does not count
CLEAR_GAP = 2.0  # the smallest ratio of neighbouring eigenvalues that counts as a gap


def gradient_matrix(gradients: np.ndarray) -> np.ndarray:
    """The mean of ∇f ∇fᵀ over rows, summed over outputs: (n, D) or (n, k, D) -> (D, D)."""
    G = gradients.reshape(-1, gradients.shape[-1])
    return G.T @ G / len(gradients)


def eigenpairs(C: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Descending eigenvalues (D,) and eigenvectors (D, D), one a row, largest entry positive."""
    values, vectors = np.linalg.eigh(C)
    values, vectors = values[::-1], vectors[:, ::-1]
    rank = np.count_nonzero(values > ROUNDING * values[0])
    values[rank:] = 0
    if rank < len(C):
        # Any basis of the null space is right. Take one that rounding error does not choose.
        filler = np.random.default_rng(0).standard_normal(C.shape)
        vectors = np.linalg.qr(np.hstack([vectors[:, :rank], filler[:, rank:]])).Q
    # Among entries of equal size the first sets the sign.
    size = np.abs(vectors)
    largest = np.argmax(size >= (1 - 1e-9) * size.max(axis=0), axis=0)
    return values.copy(), (vectors * np.sign(vectors[largest, np.arange(len(C))])).T


def choose_dimension(eigenvalues: np.ndarray) -> int:
    """The d with the widest gap λ_d / λ_(d+1), among eigenvalues of at least 1% of λ₁.

    Where there is no clear gap, all of those eigenvalues are kept.

    >>> choose_dimension(np.array([4.0, 3.0, 0.01, 1e-9]))
    2
    """
    relevant = np.count_nonzero(eigenvalues > NEGLIGIBLE * eigenvalues[0])
    drops = eigenvalues[1 : relevant + 1] / eigenvalues[:-1][:relevant]
    if len(drops) == 0 or drops.min() > 1 / CLEAR_GAP:
        return max(int(relevant), 1)
    return int(drops.argmin()) + 1


def subspace_distance(A: ArrayLike, B: ArrayLike) -> float:
    """The sine of the largest angle between the spans of the rows of A and of B, each (d, D).

    It is 0 if one span holds the other, and 1 if the smaller has a direction at right angles
    to the larger.

    >>> round(subspace_distance([1, 0], [1, 1]), 4)
    0.7071
    """
    return float(np.sin(subspace_angles(np.atleast_2d(A).T, np.atleast_2d(B).T).max()))


@dataclass(frozen=True)
class Bootstrap:
    """The leading m eigenpairs of B replicates of C.

    Attributes
    ----------
    eigenvalues : (B, m), descending.
    distances : (B, m - 1). Column d - 1 is the `subspace_distance` between the first d
        eigenvectors of a replicate and those of the estimate.
    """

    eigenvalues: np.ndarray
    distances: np.ndarray

    @property
    def eigenvalue_ranges(self) -> np.ndarray:
        """(m, 2): the smallest and largest replicate of each eigenvalue."""
        return np.quantile(self.eigenvalues, [0, 1], axis=0).T

    @property
    def distance_ranges(self) -> np.ndarray:
        """(m - 1, 2): the smallest and largest distance for d = 1, …, m - 1."""
        return np.quantile(self.distances, [0, 1], axis=0).T


def bootstrap(
    gradients: np.ndarray,
    eigenvectors: np.ndarray,
    n_replicates: int,
    rng: np.random.Generator,
    perturb: Callable[[np.ndarray], np.ndarray] | None = None,
) -> Bootstrap:
    """Resample `gradients` (n, k, D), and compare each replicate with `eigenvectors` (m, D).

    Rows are dealt at random into at most 256 batches, and the batches are resampled, so the
    cost of a replicate does not grow with n. `perturb` adds other error to a stack of replicates.
    """
    n, (m, D) = len(gradients), eigenvectors.shape
    n_batches = min(n, int(np.clip(2**25 // D**2, 32, 256)))  # 2**25 numbers are 256 MB
    sums, sizes = np.empty((n_batches, D * D)), np.empty(n_batches)
    order = rng.permutation(n)
    for batch in range(n_batches):
        rows = order[batch::n_batches]
        sums[batch], sizes[batch] = len(rows) * gradient_matrix(gradients[rows]).ravel(), len(rows)
    counts = rng.multinomial(n_batches, np.full(n_batches, 1 / n_batches), n_replicates)
    weights = counts / (counts @ sizes)[:, None]

    eigenvalues, overlaps = np.empty((n_replicates, m)), np.empty((n_replicates, m, m))
    stack = max(1, 2**22 // D**2)  # replicates that are held at once
    for start in range(0, n_replicates, stack):
        part = slice(start, start + stack)
        C = (weights[part] @ sums).reshape(-1, D, D)
        values, vectors = np.linalg.eigh(perturb(C) if perturb else C)
        eigenvalues[part] = values[:, ::-1][:, :m].clip(0)
        overlaps[part] = eigenvectors @ vectors[:, :, ::-1][:, :, :m]

    distances = np.empty((n_replicates, m - 1))
    for d in range(1, m):
        block = overlaps[:, :d, :d]  # its singular values are the cosines of the angles
        distances[:, d - 1] = np.sqrt((1 - np.linalg.eigvalsh(block @ block.mT)[:, 0]).clip(0, 1))
    return Bootstrap(eigenvalues, distances)
