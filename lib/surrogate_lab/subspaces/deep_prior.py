"""The penalty of the default solver, and how the data set it.

The penalty is a Gaussian prior on the parameters. The weights that leave one input share a prior
variance, as do the weights of each later layer. MacKay's evidence approximation estimates such a
variance as (sum of squared weights) / (their degrees of freedom), so inputs that explain nothing
fade out (automatic relevance determination). The penalty's overall strength is the noise variance.
Its estimate uses validation rows, so a network that memorises its training rows is penalised more.
"""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..core.evidence import prior_variance
from .network import Network

# Times the noise variance, this is how many weights a later layer's first prior counts for.
# So a noisy fit keeps that prior, and an exact fit may leave it.
INERTIA = 1000
FIRST_NOISE, FIRST_DAMPING = 0.1, 10
LARGEST_CHANGE = 3  # the factor by which one update may move a prior variance


@dataclass(frozen=True)
class Fits:
    """The state of training for S random starts of one network."""

    network: Network
    theta: Tensor  # (S, P)
    prior: Tensor  # (S, P) prior variance of each parameter
    first_prior: Tensor  # (S, P) the same before any update
    noise: Tensor  # (S, 1) noise variance
    damping: Tensor  # (S, 1)
    last_move: Tensor  # (S, P)
    history: Tensor  # (S, steps) training MSE after each step

    def only(self, start: int) -> "Fits":
        """One of the starts."""
        tensors = {name: value[[start]] for name, value in vars(self).items() if name != "network"}
        return Fits(self.network, **tensors)

    def penalty(self, theta: Tensor) -> Tensor:
        """(S, 1) the second term of the objective."""
        return self.noise * (theta.square() / self.prior).sum(1, keepdim=True)


def begin(network: Network, theta: Tensor, prior: Tensor) -> Fits:
    """Fits that have not moved yet."""
    ones = torch.ones_like(theta[:, :1])
    prior, noise, damping = prior * ones, FIRST_NOISE * ones, FIRST_DAMPING * ones
    return Fits(network, theta, prior, prior, noise, damping, 0 * theta, history=ones[:, :0])


def unit_prior(network: Network) -> Tensor:
    """(P,) variance 1 / inputs for weights and 1 for biases, so that layers keep their size."""
    variances = [v for fan_in, _ in network.shapes for v in (1 / fan_in, 1)]
    return torch.tensor(variances, dtype=torch.float64).repeat_interleave(
        torch.tensor(network.sizes)
    )


def update_prior(fits: Fits, freedom: Tensor) -> Fits:
    """MacKay's update of the prior variances, given the degrees of `freedom` (S, P)."""
    D, width = fits.network.shapes[0]
    parts = fits.theta.square(), freedom, fits.first_prior
    squares, counts, first = (part.split(fits.network.sizes, 1) for part in parts)
    # In the first layer, each input's variance is drawn toward that of all inputs together.
    square, count = (part[0].view(-1, width, D).sum(1) for part in (squares, counts))
    common = square.sum(1, keepdim=True) / count.sum(1, keepdim=True)
    variances = [prior_variance(square, count, common, weight=0.3).repeat(1, width)]
    inertia = INERTIA * fits.noise
    for square, count, variance in zip(squares[1:], counts[1:], first[1:], strict=True):
        square, count = square.sum(1, keepdim=True), count.sum(1, keepdim=True)
        variances.append(prior_variance(square, count, variance, inertia))
    prior = torch.cat(variances, 1).clamp(fits.prior / LARGEST_CHANGE, fits.prior * LARGEST_CHANGE)
    return replace(fits, prior=prior.clamp(1e-12, 1e6))


def update_noise(fits: Fits, freedom: Tensor, errors: Tensor, held_out_errors: Tensor) -> Fits:
    """The geometric mean of the noise that training and validation errors² (S, rows) imply."""
    n = errors.shape[1]
    in_sample = errors.sum(1) / (n - freedom.sum(1)).clamp_min(n / 10)
    noise = (in_sample * held_out_errors.mean(1)).sqrt()
    return replace(fits, noise=noise[:, None].clamp(1e-10, 1))
