"""Fit the width of a model's forecasts to its errors on rows that it has not seen."""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from .mixture import Mixture, diagonal, diagonal_matrix
from .recording import Recorded, Recording

TAIL_VARIANCE = 6.0  # of the one wide component, as a multiple of the rest
SCORING_STEPS = 4
PRIOR_PRECISION = 2.0  # holds θ near its start where few rows are held out


@dataclass(frozen=True)
class Forecast:
    """What a model expects at n rows."""

    mixture: Mixture  # the scatter of outcomes around the mean
    doubt: Tensor  # (k, n): the variance of that mean itself

    @classmethod
    def gaussian(cls, mean: Tensor, noise: Tensor) -> "Forecast":
        """The same `noise` covariance (k, k) around every `mean` (k, n)."""
        mixture = Mixture(mean.new_zeros(1, mean.shape[1]), mean[:, None], noise[..., None, None])
        return cls(mixture, torch.zeros_like(mean))

    def outcome(self) -> Mixture:
        """The distribution of a new observation: both together."""
        cov = self.mixture.cov + diagonal_matrix(self.doubt)[:, :, None]
        return replace(self.mixture, cov=cov)


@dataclass(frozen=True)
class Calibration:
    """A few numbers θ that reshape a forecast and never move its mean.

    The first two are the logit of a wide tail's weight, and the log of a factor on the distances
    between components. Then each output has the log of a factor on its doubt, and one on its σ
    that is linear in the `_clues`.
    """

    theta: Tensor  # (2 + (2 + clues) k, 1)
    low: Tensor  # (2, k, 1): the range of the held-out means and log σ, past which clues stay put
    high: Tensor

    def apply(self, forecast: Forecast) -> Forecast:
        """The calibrated forecast. Its mixture has one more component, the tail."""
        mixture, k, n = forecast.mixture, *forecast.doubt.shape
        tail, apart = self.theta[0].sigmoid().expand(1, n), self.theta[1].exp()
        per_output = self.theta[2:].unflatten(0, (-1, k))
        mean, noise = mixture.mean()[:, None], mixture.noise()
        clues = self._clues(_summary(mean[:, 0], noise))
        stretch = (per_output[1] + (per_output[2:] * clues).sum(0)).exp()
        stretch = (stretch * stretch[:, None])[:, :, None]

        offset, doubt = apart * (mixture.mu - mean), per_output[0].exp() * forecast.doubt
        routing = (mixture.pi * offset * offset[:, None]).sum(-2)
        wide = stretch * noise[:, :, None] + (routing + diagonal_matrix(doubt))[:, :, None]
        calibrated = Mixture(
            torch.cat([mixture.log_pi + (1 - tail).log(), tail.log()]),
            torch.cat([mean + offset, mean], dim=1),
            torch.cat([stretch * mixture.cov, TAIL_VARIANCE * wide], dim=2),
        )
        return Forecast(calibrated, doubt)

    def tightened(self, forecast: Forecast, y: Tensor) -> "Calibration":
        """Narrower components, as far as the 95% interval still holds 95% of `y` (k, n)."""
        outcome = self.apply(forecast).outcome()
        low, median, high = outcome.quantile(y.new_tensor([0.025, 0.5, 0.975])).unbind(1)
        reach = (y - median) / (torch.where(y > median, high, low) - median)
        factor = reach.nan_to_num(0).quantile(0.95, dim=1).clamp(0.7, 1)
        return self.scaled(factor, factor)

    def scaled(self, doubt: Tensor | float, sigma: Tensor | float) -> "Calibration":
        """With the std of the doubt, and the components' σ, wider by these factors (k,)."""
        theta = self.theta.clone()
        per_output = theta[2:].view(-1, self.low.shape[1])
        per_output[0] += 2 * torch.as_tensor(doubt, dtype=theta.dtype).log()
        per_output[1] += torch.as_tensor(sigma, dtype=theta.dtype).log()
        return replace(self, theta=theta)

    def _clues(self, summary: Tensor) -> Tensor:
        """The mean and the model's own log σ, about within ±1, and their squares: (4, k, n)."""
        mean, log_sigma = summary.clamp(self.low, self.high) - (self.low + self.high) / 2
        mean = mean / (1 + (self.high - self.low)[0] / 2)
        log_sigma = log_sigma / 2
        return torch.stack([mean, mean.square(), log_sigma, log_sigma.square()])

    def log_prob(self, forecast: Forecast, y: Tensor, recording: Recording) -> Tensor:
        """The likelihood (n,) of `y` (k, n). A pile at a bound counts as a chance, not a spike."""
        outcome = self.apply(forecast).outcome()
        bounds = replace(recording, step=0 * recording.step)
        return (Recorded(outcome, bounds) if bounds.is_bounded else outcome).log_prob(y)

    @classmethod
    def first_guess(cls, forecast: Forecast, y: Tensor) -> "Calibration":
        """One factor for each output, which gives the errors on `y` (k, n) their right size."""
        mean, std = forecast.mixture.mean(), (forecast.mixture.variance() + forecast.doubt).sqrt()
        summary = _summary(mean, forecast.mixture.noise())
        low, high = summary.quantile(y.new_tensor([0.01, 0.99]), dim=-1, keepdim=True)
        size = ((y - mean).abs() / std).mean(1) * math.sqrt(math.pi / 2)  # E|z| = √(2/π)
        size = size.clamp(min=0.1).log()
        theta = torch.cat([y.new_tensor([-4.0, 0.0]), 2 * size, size, y.new_zeros(4 * len(y))])
        return cls(theta[:, None], low, high)

    @classmethod
    @torch.enable_grad()
    def of(cls, forecast: Forecast, y: Tensor, recording: Recording) -> "Calibration":
        """Maximise the likelihood of held-out outputs `y` (k, n) under their `forecast`."""
        start = cls.first_guess(forecast, y)
        theta, prior = start.theta, PRIOR_PRECISION * torch.eye(len(start.theta)).to(y)
        for _ in range(SCORING_STEPS):
            # Each row gets its own copy of θ, so one backward pass gives every row's gradient.
            # Their outer products estimate the curvature (Fisher scoring).
            copies = theta.repeat(1, y.shape[1]).requires_grad_()
            likelihood = replace(start, theta=copies).log_prob(forecast, y, recording)
            (scores,) = torch.autograd.grad(likelihood.sum(), copies)
            uphill = scores.sum(1, keepdim=True) - prior @ (theta - start.theta)
            theta = theta + torch.linalg.solve(scores @ scores.T + prior, uphill).clamp(-1, 1)
        # These few numbers fit their own rows too well: Student's correction for about three.
        allowance = 1 + 3 / y.shape[1]
        return replace(start, theta=theta).scaled(allowance, allowance)


def _summary(mean: Tensor, noise: Tensor) -> Tensor:
    return torch.stack([mean, diagonal(noise).log() / 2])
