"""How an outcome is written down: held within a bound, and rounded to a step.

Spending cannot be negative, and a count is whole. The models' Gaussians describe an outcome that
knows neither, and `Recorded` is the distribution of what a table would show of it.
"""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.special import log_ndtr, ndtr

from .mixture import Mixture, diagonal, diagonal_matrix
from .scaling import Scaler

PILE_SHARE, PILE_ROWS = 0.01, 5  # at least this many rows must tie at a bound
BEYOND = math.log(1e-6)  # a bound is inferred, so a value past it is very unlikely, not impossible
SHIFT_STEPS = 4


@dataclass(frozen=True)
class Recording:
    """For each output (k,), its bounds, infinite where it has none, and its step, or 0."""

    low: np.ndarray
    high: np.ndarray
    step: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray, Y: np.ndarray) -> "Recording":
        """Read off the training rows, in the user's units."""
        return cls(*np.transpose([(_floor(X, y), -_floor(X, -y), _step(y)) for y in Y.T]))

    @classmethod
    def none(cls, k: int) -> "Recording":
        """Outputs that are written down as they are."""
        return cls(np.full(k, -np.inf), np.full(k, np.inf), np.zeros(k))

    @property
    def is_bounded(self) -> bool:
        return bool(np.isfinite([self.low, self.high]).any())

    def __getitem__(self, outputs: Sequence[int]) -> "Recording":
        return Recording(*(part[list(outputs)] for part in (self.low, self.high, self.step)))

    def standardised(self, scaler: Scaler) -> "Recording":
        """The same for standardised outputs."""
        low, high = ((b - scaler.mean) / scaler.scale for b in (self.low, self.high))
        return Recording(low, high, self.step / scaler.scale)

    def apply(self, outcome: Mixture) -> "Mixture | Recorded":
        """Record an outcome, and keep its mean.

        Clipping moves the mean inward, so Newton's method first shifts the outcome outward.
        """
        if not self.is_bounded:
            return Recorded(outcome, self) if self.step.any() else outcome
        recorded = Recorded(outcome, self)
        wanted, limit = recorded.clip(outcome.mean()), outcome.variance().sqrt()
        for _ in range(SHIFT_STEPS):
            inside, mean, _ = ((outcome.pi * part).sum(-2) for part in recorded.clipped())
            shift = ((wanted - mean) / (inside + 1e-12)).clamp(-limit, limit)
            recorded = Recorded(replace(outcome, mu=recorded.latent.mu + shift[:, None]), self)
        return recorded


def _floor(X: np.ndarray, y: np.ndarray) -> float:
    """The least value, if more rows tie there than a function without a bound can explain.

    On a grid, symmetry makes rows tie at every level of y. A pile is then evidence only if it
    towers over the other ties, or if rows at one point of the grid fall both in it and outside it.
    """
    values, counts = np.unique(y, return_counts=True)
    if not max(PILE_ROWS, PILE_SHARE * len(y)) <= counts[0] < len(y):
        return -np.inf
    on_grid = [j for j, x in enumerate(X.T) if _step(x)]
    point, piled = np.unique(X[:, on_grid], axis=0, return_inverse=True)[1], y == values[0]
    is_count = values[0] == 0 and values[1] == 1
    if is_count or counts[0] > 3 * counts[1:].max() or np.isin(point[piled], point[~piled]).any():
        return values[0]
    return -np.inf


def _step(y: np.ndarray) -> float:
    """The usual distance between neighbouring values, if the usual value repeats."""
    values, counts = np.unique(y, return_counts=True)
    if len(values) < 2 or np.median(counts) < 2:
        return 0.0
    return np.quantile(np.diff(values), 0.25, method="higher")


@dataclass(frozen=True)
class Recorded:
    """A `latent` mixture, clipped to its bounds. It answers as `Mixture` does."""

    latent: Mixture
    recording: Recording

    def clip(self, y: Tensor) -> Tensor:
        """Values (k, ...) held within the bounds."""
        return y.clamp(*self._bounds(y))

    def _bounds(self, like: Tensor) -> Tensor:
        """Shape (2, k, 1, ...). They are finite, since infinity would spoil the gradients."""
        bounds = like.new_tensor(np.array([self.recording.low, self.recording.high]))
        return bounds.clamp(-1e200, 1e200).view(2, -1, *[1] * (like.ndim - 1))

    def clipped(self) -> tuple[Tensor, Tensor, Tensor]:
        """Each component's chance of lying within the bounds, and its clipped mean and variance."""
        mu, sigma = self.latent.mu, diagonal(self.latent.cov).sqrt()
        low, high = self._bounds(mu)
        # The moments of a standard normal that is clipped to [a, b]. Far out, nothing is clipped.
        a, b = (low - mu).maximum(-30 * sigma) / sigma, (high - mu).minimum(30 * sigma) / sigma
        below, above = ndtr(a), ndtr(-b)
        at_a, at_b = ((-end.square() / 2).exp() / math.sqrt(2 * math.pi) for end in (a, b))
        first = a * below + b * above + at_a - at_b
        second = 1 + (a.square() - 1) * below + (b.square() - 1) * above + a * at_a - b * at_b
        variance = sigma.square() * (second - first.square()).clamp(min=0)
        return 1 - below - above, mu + sigma * first, variance

    def _moments(self) -> Mixture:
        """Gaussians with the clipped moments; covariances between outputs to first order."""
        inside, mean, variance = self.clipped()
        cov = self.latent.cov * inside * inside[:, None]
        return Mixture(self.latent.log_pi, mean, cov + diagonal_matrix(variance - diagonal(cov)))

    def mean(self) -> Tensor:
        return self.clip(self._moments().mean())

    def covariance(self) -> Tensor:
        return self._moments().covariance()

    def variance(self) -> Tensor:
        return diagonal(self.covariance()).clamp(min=0)

    def quantile(self, levels: Tensor) -> Tensor:
        return self.clip(self.latent.quantile(levels))

    def sample(self, n_samples: int, rng: np.random.Generator) -> Tensor:
        return self.clip(self.latent.sample(n_samples, rng))

    def conditional(self, known: Sequence[int], y: Tensor) -> "Recorded":
        others = [j for j in range(len(self.latent.mu)) if j not in known]
        return Recorded(self.latent.conditional(known, y), self.recording[others])

    def log_prob(self, y: Tensor) -> Tensor:
        """A rounded value stands for its cell, and a value at a bound for all that lies beyond.

        Such a value scores its probability, divided by the step if there is one. So a spike on a
        whole number can win no more than certainty.
        """
        rest = self.latent
        for value, low, high, step in zip(y, *astuple(self.recording), strict=True):
            mu, sigma, observed = rest.mu[0], rest.cov[0, 0].sqrt(), rest.observe(value[None])
            a, b = (value - step / 2 - mu) / sigma, (value + step / 2 - mu) / sigma
            is_cell = (value == low) | (value == high) | bool(step > 0)
            # 40 σ is as good as infinity, and keeps the gradients finite.
            a = torch.where((value == low) | ~is_cell, -b.abs() - 40, a)
            b = torch.where(value == high, a.abs() + 40, b)
            a, b = torch.minimum(a, -b), torch.minimum(b, -a)  # the lower tail keeps its digits
            below = log_ndtr(b)
            cell = below + torch.log(-torch.expm1(log_ndtr(a) - below)) - math.log(step or 1)
            log_pi = torch.where(is_cell, rest.log_pi + cell, observed.log_pi)
            rest = replace(observed, log_pi=log_pi + BEYOND * ((value < low) | (value > high)))
        return rest.log_pi.logsumexp(-2)
