"""A ridge function f(x) = g(Wᵀx), and the fit of its link g for given directions W."""

from dataclasses import dataclass

import numpy as np
import torch
from sklearn.utils import gen_batches
from torch import Tensor

from .bases import Basis, GaussianKernel, spread_out
from .sample import Sample

BLOCK = 4000  # rows whose features are held at once
CAUTION = 1.5  # each effective coefficient adds this, over n, to the log of the error
PENALTIES = np.logspace(-13, 2, 31)  # the ridge penalties tried, as multiples of n


@dataclass(frozen=True)
class RidgeFunction:
    """f(x) = intercept + φ(Wᵀx)ᵀcoef, on standardised inputs and outputs.

    Attributes
    ----------
    W : (D, d) directions.
    basis, coef, intercept : the link, with shapes (p, k) and (k,).
    reach : (2, d), the lower and upper z beyond which the link continues as a straight line.
    penalty : the ridge penalty on `coef`.
    error : the link's leave-one-out mean squared error, raised a little by `CAUTION`.
    freedom : the effective number of coefficients for each output.
    held_out : (rows, k), the leave-one-out predictions at the first `BLOCK` rows.
    """

    W: np.ndarray
    basis: Basis
    coef: np.ndarray
    intercept: np.ndarray
    reach: np.ndarray
    penalty: float
    error: float
    freedom: float
    held_out: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """f(x): (n, D) -> (n, k)."""
        return self.link(X @ self.W)

    def on_tensor(self, x: Tensor) -> Tensor:
        """f(x) as (k, n), with a gradient in x if torch asks for one."""
        z = x @ torch.tensor(self.W)
        Z = z.detach().numpy()
        f = torch.from_numpy(self.link(Z))
        if z.requires_grad:  # this term is 0, and has the slope of the link
            f = f + (torch.from_numpy(self.slopes(Z)) * (z - z.detach())[:, None]).sum(-1)
        return f.T

    def link(self, Z: np.ndarray) -> np.ndarray:
        """g(z): (n, d) -> (n, k)."""
        inside = Z.clip(*self.reach)
        blocks = gen_batches(len(Z), BLOCK)
        Y = np.vstack([self.basis.features(inside[rows]) @ self.coef for rows in blocks])
        far = (inside != Z).any(axis=1)
        if far.any():
            Y[far] += np.vecdot(self.slopes(Z[far]), (Z - inside)[far, None, :])
        return Y + self.intercept

    def slopes(self, Z: np.ndarray) -> np.ndarray:
        """∇g(z): (n, d) -> (n, k, d). The gradient of f is this times Wᵀ."""
        inside = Z.clip(*self.reach)
        blocks = gen_batches(len(Z), BLOCK)
        return np.vstack([self.basis.slopes(inside[rows], self.coef) for rows in blocks])


def fit_link(
    data: Sample, W: np.ndarray, basis: Basis, Z: np.ndarray | None = None
) -> RidgeFunction:
    """Ridge regression of Y on φ(Wᵀx), with the penalty of least leave-one-out error.

    Coordinates Z (n, d), if given, stand in for the rows' Wᵀx.

    With ΦᵀΦ = V diag(s) Vᵀ, every penalty α costs one product: the fit is
    ΦV diag(1 / (s + α)) VᵀΦᵀY, and leaving out row i divides its residual by 1 - leverage_i.
    """
    n, w, Z = len(data), data.weights, data.X @ W if Z is None else Z
    first = basis.features(Z[:BLOCK])
    origin, y_mean = first.mean(axis=0), w @ data.Y / n  # subtracted early, for precision
    first -= origin
    gram, moment, mean = np.zeros((len(origin),) * 2), 0.0, np.zeros(len(origin))
    for rows in gen_batches(n, BLOCK):
        root = np.sqrt(w[rows, None])
        Phi = root * (first if rows.start == 0 else basis.features(Z[rows]) - origin)
        gram += Phi.T @ Phi
        moment += Phi.T @ (root * (data.Y[rows] - y_mean))
        mean += root[:, 0] @ Phi / n
    s, V = np.linalg.eigh(gram - n * np.outer(mean, mean))

    # The coefficients and the leave-one-out residuals, for all penalties at once.
    penalties = (n * PENALTIES).clip(1e-13 * s[-1])
    inverse = 1 / (s.clip(0)[:, None] + penalties)  # (p, penalties)
    coefs = inverse[:, :, None] * (V.T @ moment)[:, None, :]  # (p, penalties, k)
    rotated, w_first = (first - mean) @ V, w[:BLOCK, None]
    leverage = w_first * (1 / n + rotated**2 @ inverse)
    residuals = (data.Y[:BLOCK] - y_mean)[:, None, :] - np.tensordot(rotated, coefs, 1)
    residuals /= (1 - leverage).clip(1e-12)[:, :, None]
    errors = (w_first * (residuals**2).mean(axis=2)).mean(axis=0)
    # Leave-one-out is noisy on few rows. So each effective coefficient costs a little more, and
    # a penalty so low that it expects coefficients far larger than y is passed over.
    freedom = 1 + s.clip(0) @ inverse
    errors *= np.exp(CAUTION * freedom / n)
    allowed = np.where(penalties >= np.minimum(errors, 1) / 100, errors, np.inf)
    best = np.flatnonzero(allowed <= (1 + 1e-6) * allowed.min())[-1]  # of ties, the largest penalty

    coef = V @ coefs[:, best]
    # An exact link keeps its curvature for a quarter of the range beyond the data, and one that
    # leaves 1% of the variance unexplained for half as far.
    margin = np.ptp(Z, axis=0) / (4 + 400 * errors[best])
    return RidgeFunction(
        W,
        basis,
        coef,
        intercept=y_mean - (origin + mean) @ coef,
        reach=np.array([Z.min(axis=0) - margin, Z.max(axis=0) + margin]),
        penalty=penalties[best],
        error=max(errors[best], 1e-24),
        freedom=freedom[best],
        held_out=data.Y[:BLOCK] - residuals[:, best],
    )


def fit_gaussian_link(data: Sample, W: np.ndarray, Z: np.ndarray | None = None) -> RidgeFunction:
    """A Gaussian-process link, with one length scale for each coordinate.

    The scales are searched by leave-one-out error: first all together, then one at a time.
    """
    d, trial, Z = W.shape[1], data.head(1500), data.X @ W if Z is None else Z
    centres = spread_out(Z[:BLOCK], min(64 * d, 256))

    def error(lengths: np.ndarray) -> float:
        return fit_link(trial, W, GaussianKernel(centres, lengths), Z[: len(trial)]).error

    errors = {length: error(np.full(d, length)) for length in (8.0, 4.0, 2.0, 1.0, 0.5, 0.25)}
    chance = 1.01 + 10 / len(trial)  # a shorter scale must win by more than this factor
    common = max(length for length in errors if errors[length] <= chance * min(errors.values()))
    lengths, lowest = np.full(d, common), errors[common]
    for j in reversed(range(d)):
        for factor, needed in [(2.0, 1.01), (0.7, chance)]:  # longer, or failing that shorter
            start = lengths
            for _ in range(4):
                moved = lengths * factor ** (np.arange(d) == j)
                if (moved_error := error(moved)) > lowest / needed:
                    break
                lengths, lowest = moved, moved_error
            if lengths is not start:
                break
    return fit_link(data, W, GaussianKernel(centres, lengths), Z)
