"""Fit the width of a model's forecasts to its errors on rows that it has not seen."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from .mixture import Mixture, diagonal, diagonal_matrix
from .recording import Recorded, Recording

TAIL_VARIANCE = 6.0  # of the one wide component, as a multiple of the rest
LEAN = 3.0  # standard deviations by which that component may lie to one side
TOGETHER = 4  # outputs whose joint density is used
SCORING_STEPS = 4
PRIOR_PRECISION = 2.0  # holds θ near its start where few rows are held out


@dataclass(frozen=True)
class Forecast:
    """What a model expects at n rows."""

    mixture: Mixture  # the scatter of outcomes around the mean
    doubt: Tensor  # (k, n): the variance of that mean itself, known as the epistemic variance

    @classmethod
    def gaussian(cls, mean: Tensor, noise: Tensor) -> "Forecast":
        """The same `noise` covariance (k, k) around every `mean` (k, n)."""
        mixture = Mixture(mean.new_zeros(1, mean.shape[1]), mean[:, None], noise[..., None, None])
        return cls(mixture, torch.zeros_like(mean))

    def marginal(self, outputs: list[int]) -> "Forecast":
        return Forecast(self.mixture.marginal(outputs), self.doubt[outputs])

    def plus(self, mean: Tensor, doubt: Tensor) -> "Forecast":
        """Of one output, with an independent part added that has this `mean` and `doubt` (n,)."""
        return Forecast(replace(self.mixture, mu=self.mixture.mu + mean), self.doubt + doubt)

    def widened(self, factor: Tensor) -> "Forecast":
        """With every variance times `factor` (k, n), and the same mean."""
        mixture, stretch = self.mixture, factor.sqrt()[:, None]
        mu = torch.lerp(mixture.mean()[:, None], mixture.mu, stretch)
        cov = mixture.cov * stretch * stretch[:, None]
        return Forecast(Mixture(mixture.log_pi, mu, cov), factor * self.doubt)

    def squares(self, y: Tensor) -> Tensor:
        """The squared errors on `y` (k, n), over their variances."""
        return (y - self.mixture.mean()).square() / (self.mixture.variance() + self.doubt)

    def outcome(self) -> Mixture:
        """The distribution of a new observation: both together."""
        cov = self.mixture.cov + diagonal_matrix(self.doubt)[:, :, None]
        return replace(self.mixture, cov=cov)


@dataclass(frozen=True)
class Calibration:
    """A few numbers θ that reshape a forecast and never move its mean.

    The first two are the logit of a wide tail's weight, and the log of a factor on the distances
    between components. Then each output has the log of a factor on its doubt, one on its σ that
    is linear in the `_clues`, and last the side toward which its tail leans.
    """

    theta: Tensor  # (2 + (3 + clues) k, 1)
    low: Tensor  # (2, k, 1): the range of the held-out means and log σ, past which clues stay put
    high: Tensor

    def apply(self, forecast: Forecast) -> Forecast:
        """The calibrated forecast. Its mixture has one more component, the tail."""
        mixture, k, n = forecast.mixture, *forecast.doubt.shape
        tail, apart = self.theta[0].sigmoid().expand(1, n), self.theta[1].exp()
        per_output = self.theta[2:].unflatten(0, (-1, k))
        # 1. Stretch each component's σ by a factor that follows the clues.
        mean, noise = mixture.mean()[:, None], mixture.noise()
        clues = self._clues(_summary(mean[:, 0], noise))
        stretch = (per_output[1] + (per_output[2:-1] * clues).sum(0)).exp()
        stretch = (stretch * stretch[:, None])[:, :, None]

        # 2. Scale the distances between the components, and the doubt.
        offset, doubt = apart * (mixture.mu - mean), per_output[0].exp() * forecast.doubt
        # 3. Add the wide component to one side, and move the others back to keep the mean.
        routing = (mixture.pi * offset * offset[:, None]).sum(-2)
        wide = stretch * noise[:, :, None] + (routing + diagonal_matrix(doubt))[:, :, None]
        lean = (LEAN * per_output[-1].tanh() * diagonal(wide)[:, 0].sqrt())[:, None]
        calibrated = Mixture(
            torch.cat([mixture.log_pi + (1 - tail).log(), tail.log()]),
            torch.cat([mean + offset - tail * lean, mean + (1 - tail) * lean], dim=1),
            torch.cat([stretch * mixture.cov, TAIL_VARIANCE * wide], dim=2),
        )
        return Forecast(calibrated, doubt)

    def tightened(self, forecast: Forecast, y: Tensor) -> "Calibration":
        """Narrower components, as far as the 95% interval still holds 95% of `y` (k, n).

        It must also hold that share of the fifth of the rows where it is widest.
        """
        outcome = self.apply(forecast).outcome()
        low, median, high = outcome.quantile(y.new_tensor([0.025, 0.5, 0.975])).unbind(1)
        reach = (y - median) / (torch.where(y > median, high, low) - median)
        reach = reach.nan_to_num(0).gather(1, (high - low).argsort(1))
        widest = reach[:, 4 * y.shape[1] // 5 :].quantile(0.95, dim=1)
        factor = reach.quantile(0.95, dim=1).maximum(widest).clamp(0.7, 1)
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
        """The likelihood (n,) of `y` (k, n). A pile at a bound counts as a chance, not a spike.

        The joint density costs k³, so many outputs are taken a few at a time.
        """
        total, k = y.new_zeros(()), len(y)
        for some in np.array_split(np.arange(k), -(-k // TOGETHER)):
            per_output = self.theta[2:].unflatten(0, (-1, k))[:, some].flatten(0, 1)
            theta = torch.cat([self.theta[:2], per_output])
            own = Calibration(theta, self.low[:, some], self.high[:, some])
            outcome = own.apply(forecast.marginal(some.tolist())).outcome()
            bounds = replace(recording[some.tolist()], step=np.zeros(len(some)))
            recorded = Recorded(outcome, bounds) if bounds.is_bounded else outcome
            total = total + recorded.log_prob(y[some])
        return total

    @classmethod
    def first_guess(cls, forecast: Forecast, y: Tensor) -> "Calibration":
        """One factor for each output, which gives the errors on `y` (k, n) their right size."""
        mean, std = forecast.mixture.mean(), (forecast.mixture.variance() + forecast.doubt).sqrt()
        summary = _summary(mean, forecast.mixture.noise())
        low, high = summary.quantile(y.new_tensor([0.01, 0.99]), dim=-1, keepdim=True)
        z = (y - mean) / std
        size = z.abs().mean(1) * math.sqrt(math.pi / 2)  # E|z| = √(2/π)
        # Errors that reach further to one side, by more than chance, call for a heavier tail there.
        below, middle, above = z.quantile(y.new_tensor([0.03, 0.5, 0.97]), dim=1)
        lopsided = (above + below - 2 * middle) / (above - below + 1e-300)
        lean = 3 * torch.nn.functional.softshrink(lopsided, 1 / y.shape[1] ** 0.5)
        tail = -4 + 2 * (2 * lean.abs().mean()).clamp(max=1)
        size = size.clamp(min=0.1).log()
        theta = torch.cat([y.new_tensor([tail, 0]), 2 * size, size, y.new_zeros(4 * len(y)), lean])
        return cls(theta[:, None], low, high)

    @classmethod
    @torch.enable_grad()
    def of(
        cls, forecast: Forecast, y: Tensor, recording: Recording, terms: int = 0
    ) -> "Calibration":
        """Maximise the likelihood of held-out outputs `y` (k, n) under their `forecast`.

        `terms` counts the terms of a `Spread` that was fitted to the same rows.
        """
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
        allowance = 1 + (3 + 2 * terms) / y.shape[1]
        return replace(start, theta=theta).scaled(allowance, allowance)


def _summary(mean: Tensor, noise: Tensor) -> Tensor:
    return torch.stack([mean, diagonal(noise).log() / 2])
