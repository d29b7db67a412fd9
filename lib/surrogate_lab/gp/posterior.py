"""A Gaussian process on the coordinates z = [w(x) / ℓ, Rᵀw(x)], given its training rows."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..core.calibration import Forecast
from ..core.mixture import Mixture
from ..core.spread import Spread
from ..core.warps import Warp
from .kernels import Kernel, squared_distances
from .rows import Rows

JITTER = 1e-13  # on the diagonal of K: about the least with which Cholesky succeeds
# A warped Gaussian is skewed. We split it into narrower Gaussians, at Gauss-Hermite nodes, each
# with this share of the variance; the warp is nearly straight across one of them.
PIECES, PIECE_VARIANCE = 7, 0.3


@dataclass(frozen=True)
class Parameters:
    """Everything that the likelihood chooses."""

    kernel: Kernel
    x_warp: Warp
    y_warp: Warp
    log_noise: Tensor  # a row's variance, then its group's if it has one, as shares of the kernel's
    y_bend: Tensor  # (1,)
    log_rates: Tensor  # (D,): log(1 / ℓ), where ℓ is an input's length scale
    x_bend: Tensor  # (D,)
    directions: Tensor  # (d, D): Rᵀ
    spread: Spread | None = None  # how a row's own noise follows the inputs

    def warped(self, x: Tensor) -> Tensor:
        """w(x): (n, D) -> (n, D)."""
        return self.x_warp(x, self.x_bend)

    def coordinates(self, w: Tensor) -> Tensor:
        """z: (n, D) -> (n, D + d)."""
        return torch.cat([self.log_rates.exp() * w, w @ self.directions.T], dim=1)

    @cached_property
    def theta(self) -> Tensor:
        """All the numbers as one vector, in the order of the fields."""
        parts = self.log_noise, self.y_bend, self.log_rates, self.x_bend, self.directions.ravel()
        return torch.cat(parts)

    def moved(self, step: Tensor) -> "Parameters":
        theta, m = self.theta + step, len(self.log_noise)
        rows = theta[m + 1 :].view(-1, len(self.log_rates))
        fields = theta[:m], theta[m : m + 1], rows[0], rows[1], rows[2:]
        return Parameters(self.kernel, self.x_warp, self.y_warp, *fields, self.spread)

    def with_noise(self, log_own: float) -> "Parameters":
        return replace(self, log_noise=self.log_noise.new_tensor([log_own, *self.log_noise[1:]]))

    def noise_factor(self, x: Tensor) -> Tensor:
        """Each row's own noise variance (n,), as a multiple of the usual one."""
        return x.new_ones(len(x)) if self.spread is None else self.spread(x)

    def noise(self, x: Tensor) -> Tensor:
        """The whole noise variance (n,) of rows from a new group."""
        shares = self.log_noise.exp()
        return shares[0] * self.noise_factor(x) + shares[1:].sum() + JITTER


@dataclass(frozen=True)
class Posterior:
    """The warped output is mean + f(z) + noise, with covariance amplitude · K."""

    parameters: Parameters
    z: Tensor  # (n, D + d)
    root: Tensor  # (n, n): K = root rootᵀ
    alpha: Tensor  # (n,): K⁻¹ (warped y - mean)
    mean_level: Tensor
    amplitude: Tensor
    cost: float  # minus the log marginal likelihood of y, up to a constant

    @classmethod
    def of(cls, p: Parameters, rows: Rows) -> "Posterior":
        """Condition on the rows. The best mean and amplitude have closed forms."""
        y, n = rows.y, len(rows)
        z, target = p.coordinates(p.warped(rows.x)), p.y_warp(y, p.y_bend)
        K = torch.cat([p.kernel(squared_distances(some, z))[0] for some in z.split(500)])
        if rows.related is not None:
            K.add_(rows.related, alpha=float(p.log_noise[1].exp()))
        K.diagonal().copy_(1 + p.noise(rows.x))
        root, failed = torch.linalg.cholesky_ex(K)
        both = torch.stack([torch.ones_like(y), target], dim=1)
        ones, whitened = torch.linalg.solve_triangular(root, both, upper=False).T
        level = ones @ whitened / (ones @ ones)
        whitened = whitened - level * ones
        alpha = torch.linalg.solve_triangular(root.T, whitened[:, None], upper=True)[:, 0]
        amplitude = whitened @ whitened / n + 1e-20
        stretch = p.y_warp.log_slope(y, p.y_bend).sum() if p.y_bend else 0
        cost = n / 2 * amplitude.log() + root.diagonal().log().sum() - stretch
        return cls(p, z, root, alpha, level, amplitude, np.inf if failed else float(cost))

    def covariances(self, w: Tensor) -> Tensor:
        """k(z, training z) at warped rows w. Shape (rows, n)."""
        return self.parameters.kernel(squared_distances(self.parameters.coordinates(w), self.z))[0]

    def latent_mean(self, w: Tensor) -> Tensor:
        """Of the warped output. Shape (1, rows)."""
        return (self.mean_level + self.covariances(w) @ self.alpha)[None]

    def mean(self, x: Tensor) -> Tensor:
        return self._scatter(self.latent_mean(self.parameters.warped(x)), x)[0].mean()

    def forecast(self, x: Tensor) -> Forecast:
        k = self.covariances(self.parameters.warped(x))
        known = torch.linalg.solve_triangular(self.root, k.T, upper=False).square().sum(0)
        mixture, stretch = self._scatter((self.mean_level + k @ self.alpha)[None], x)
        doubt = self.amplitude * (1 - known).clamp(min=0)
        return Forecast(mixture, doubt * (mixture.pi * stretch).sum(0, keepdim=True))

    def untested(self, x: Tensor) -> Tensor:
        """No run says where a warp should stop curving toward zero. This variance (1, rows) is the
        square of what a later end would do to the mean."""
        p = self.parameters
        longer, doubt = p.x_warp.longer, x.new_zeros(1, len(x))
        if (past := (longer(x, p.x_bend) != p.warped(x)).any(1)).any():
            other = self._scatter(self.latent_mean(longer(x[past], p.x_bend)), x[past])[0].mean()
            doubt[:, past] = (other - self.mean(x[past])).square()
        return doubt

    def correlation(self, x: Tensor) -> Tensor:
        """Between the errors of new runs at the rows x. Shape (rows, rows)."""
        p, w = self.parameters, self.parameters.warped(x)
        z = p.coordinates(w)
        known = torch.linalg.solve_triangular(self.root, self.covariances(w).T, upper=False)
        cov = p.kernel(squared_distances(z, z))[0] - known.T @ known
        variance = cov.diagonal().clamp(min=0) + p.noise(x)
        return (cov / torch.outer(variance, variance).sqrt()).clamp(-1, 1).fill_diagonal_(1)

    def leave_one_out(self) -> tuple[Tensor, Tensor]:
        """The error (n,) of each warped output if the other rows predict it, and its variance."""
        precision = torch.cholesky_inverse(self.root).diagonal()
        return self.alpha / precision, self.amplitude / precision

    @cached_property
    def is_noisy(self) -> bool:
        """Whether noise, and not ignorance of the function, is most of a typical row's error."""
        noise = self.amplitude * self.parameters.log_noise.exp().sum()
        return bool(noise > self.leave_one_out()[1].median() / 2 and noise > 1e-8)

    def chunk_rows(self) -> int:
        return max(256, 2**18 // len(self.z))

    def describe(self) -> dict[str, Any]:
        p = self.parameters
        return {
            "kernel": p.kernel.__name__,
            "length_scales": (-p.log_rates).exp().numpy(),
            "directions": p.directions.numpy().copy(),
            "input_powers": p.x_warp.power(p.x_bend).numpy(),
            "output_power": float(p.y_warp.power(p.y_bend)),
            "mean": float(self.mean_level),
            "amplitude": float(self.amplitude),
            "noise": float(self.amplitude * (p.log_noise.exp().sum() + JITTER)),
        }

    def _scatter(self, latent: Tensor, x: Tensor) -> tuple[Mixture, Tensor]:
        """The noise around `latent` (1, rows), taken back through the warp, and (dy/dw)² there."""
        p, variance = self.parameters, self.amplitude * self.parameters.noise(x)
        if not p.y_bend:
            return Mixture(0 * latent, latent[None], variance[None, None, None]), latent.new_ones(1)
        nodes, weights = _gauss_hermite()
        middles = latent + ((1 - PIECE_VARIANCE) * variance).sqrt() * nodes
        width = (PIECE_VARIANCE * variance).sqrt()
        # The warp moves a piece's mean off its middle. Two points, a width to each side, find it.
        sides = torch.stack([middles - width, middles + width])
        centres = p.y_warp.inverse(sides, p.y_bend).mean(0)
        stretch = (-2 * p.y_warp.log_slope(centres, p.y_bend)).exp()
        cov = (width.square() * stretch)[None, None]
        return Mixture(weights.log().expand_as(centres), centres[None], cov), stretch


@cache
def _gauss_hermite() -> tuple[Tensor, Tensor]:
    """The nodes and weights (PIECES, 1) of a standard normal."""
    nodes, weights = map(torch.from_numpy, np.polynomial.hermite_e.hermegauss(PIECES))
    return nodes[:, None], weights[:, None] / weights.sum()
