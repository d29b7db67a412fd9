"""A fitted model with its error bars, on standardised inputs and outputs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import torch
from torch import Tensor

from .calibration import Calibration, Forecast
from .grids import Gaps
from .mixture import Mixture, diagonal
from .scaling import Scaler
from .spread import Spread, factors
from .support import Support

SLOPE_ROWS = 256  # the training rows at which a model's slopes are sampled


class Model(Protocol):
    """What a model family supplies. Rows `x` have shape (n, D); answers are differentiable in x."""

    def mean(self, x: Tensor) -> Tensor:
        """Shape (k, n)."""

    def forecast(self, x: Tensor) -> Forecast:
        """Its own idea of the scatter around that mean."""

    def chunk_rows(self) -> int:
        """How many rows it should be asked about at once."""


class Doubt(Protocol):
    """What held-out rows cannot measure, such as the error far from the data."""

    def variance(self, x: Tensor) -> Tensor:
        """Shape (k, n)."""


@dataclass(frozen=True)
class Homoscedastic:
    """A function with one Gaussian noise everywhere: what least squares assumes."""

    mean: Callable[[Tensor], Tensor]
    noise: Tensor  # (k, k)

    @classmethod
    def around(cls, mean: Callable[[Tensor], Tensor], errors: Tensor) -> "Homoscedastic":
        """From held-out `errors` (k, n). Exact outputs, or copies of one, keep a density."""
        noise = errors @ errors.T / errors.shape[1]
        return cls(mean, noise + torch.diag(1e-3 * noise.diag() + 1e-20))

    def forecast(self, x: Tensor) -> Forecast:
        return Forecast.gaussian(self.mean(x), self.noise)

    def chunk_rows(self) -> int:
        return max(1, 2**20 // self.noise.numel())


@dataclass(frozen=True)
class Predictive:
    """A model, the calibration of its forecasts, and the doubts that are added to them."""

    model: Model
    calibration: Calibration | None = None
    doubts: tuple[Doubt, ...] = ()
    spreads: tuple[Spread | None, ...] = ()  # for each output

    def forecast(self, x: Tensor) -> Forecast:
        forecast = self.model.forecast(x)
        if any(self.spreads):
            forecast = forecast.widened(factors(self.spreads, x))
        if self.calibration is not None:
            forecast = self.calibration.apply(forecast)
        return replace(forecast, doubt=forecast.doubt + sum(d.variance(x) for d in self.doubts))

    def outcome(self, x: Tensor) -> Mixture:
        """The distribution of a new observation."""
        return self.forecast(x).outcome()

    def sources(self, x: Tensor) -> tuple[Mixture, Tensor]:
        """The outcome, and its variance from noise, routing and doubt, (3, k, n)."""
        forecast = self.forecast(x)
        noise = diagonal(forecast.mixture.noise())
        routing = (forecast.mixture.variance() - noise).clamp(min=0)
        return forecast.outcome(), torch.stack([noise, routing, forecast.doubt])

    def with_support(self, anchors: Tensor, scaler: Scaler) -> "Predictive":
        """With doubt where the training rows `anchors` (A, D) are not: beyond, and between."""
        pieces = anchors[:SLOPE_ROWS].split(self.model.chunk_rows())
        slopes = torch.cat([jacobian(self.model.mean, x) for x in pieces])
        noise = self.outcome(pieces[0]).variance().mean(1)
        gaps = Gaps.of(self.model.mean, anchors, scaler.zero)
        return replace(self, doubts=(Support.around(anchors, slopes, noise), *gaps))


@torch.enable_grad()
def jacobian(mean: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    """∂ mean / ∂x at each row of `x` (n, D). Shape (n, k, D)."""
    x = x.detach().requires_grad_()
    return torch.stack([torch.autograd.grad(f, x, retain_graph=True)[0] for f in mean(x).sum(1)], 1)
