"""Which Gaussian process? Start plain, and keep each change that the evidence pays for."""

import math
from dataclasses import replace

import torch
from torch import Tensor

from ..core.predictive import jacobian
from .kernels import matern, rbf
from .likelihood import Fit, climb
from .posterior import Parameters, Posterior
from .rows import Rows
from .warps import Warp

STEPS = 35  # of one climb
AUTO_DIRECTIONS = 4  # the most that are tried unasked
BOLDNESS = 3  # log prior odds against the RBF kernel, the warps and each direction


def search(rows: Rows, warps: tuple[Warp, Warp], d: int | None, warp: bool) -> Fit:
    """The best fit with d directions, or with as many as pay."""
    x, D, new = rows.x, rows.x.shape[1], rows.y.new_tensor
    noise = new([-5, -100 if rows.group is None else 0])  # without groups, their share is nil
    rates = new(D * [-math.log(1.5 * D**0.5)])
    plain = Parameters(matern, *warps, noise, new([0]), rates, 0 * rates, x[:0])

    def climbed(start: Parameters, warp: bool) -> Fit:
        # At the level of rounding error the noise has no gradient, so it starts above that.
        return climb(start.with_noise(max(float(start.log_noise[0]), -26)), warp, rows, STEPS)

    def with_either_kernel(fit: Fit) -> Fit:
        return best_of(fit, climbed(_other_kernel(fit.posterior.parameters), fit.warp))

    exact, noisy = climbed(plain, False), climbed(plain.with_noise(1), False)
    best = with_either_kernel(best_of(exact, noisy))
    if warp:
        p = best.posterior.parameters
        rivals = [climbed(p, True)]
        if p.y_warp.logarithm:  # a power law is linear in the logarithms
            logs = replace(p, y_bend=p.y_warp.logarithm, x_bend=p.x_warp.logarithm)
            # An input that the plain fit has dropped has no gradient to come back by: start anew.
            logs = replace(logs, log_rates=rates - 1)
            rivals.append(climbed(logs.with_noise(-10), True))
        best = best_of(best, with_either_kernel(best_of(*rivals)))

    narrow = best
    for count in range(min(D - 1, AUTO_DIRECTIONS) if d is None else d):
        rivals = [climbed(_widened(best.posterior, x), best.warp)]
        if count == 0:  # with few rows, length scales for each input hide an oblique ridge
            even = _widened(Posterior.of(plain.with_noise(-3), rows), x)
            rivals.append(climbed(replace(even, directions=D**0.5 * even.directions), False))
        if d is None and best_of(best, *rivals) is best:
            break
        best = best_of(*rivals)
    if best is not narrow:
        best = with_either_kernel(best)
        if warp and not best.warp:
            best = best_of(best, climbed(best.posterior.parameters, True))
    return best


def best_of(*fits: Fit) -> Fit:
    """The most probable fit. Every bold step from the plain Matérn process is held against it."""

    def cost(fit: Fit) -> float:
        p = fit.posterior.parameters
        return fit.score + BOLDNESS * ((p.kernel is rbf) + fit.warp + len(p.directions))

    return min(fits, key=cost)


def active_directions(gp: Posterior, x: Tensor, beside: Tensor | None = None) -> Tensor:
    """The eigenvectors (D, D) of C = E[∇f ∇fᵀ] in the warped inputs, one a row, strongest first.

    The directions `beside` (d, D) are projected out of the gradients.
    """
    gradients = jacobian(gp.latent_mean, gp.parameters.warped(x))[:, 0]
    if beside is not None:
        known = torch.linalg.qr(beside.T).Q
        gradients = gradients - gradients @ known @ known.T
    return torch.linalg.eigh(gradients.T @ gradients).eigenvectors.T.flip(0)


def _widened(gp: Posterior, x: Tensor) -> Parameters:
    """One more direction, which takes over half of the squared distance along it."""
    p = gp.parameters
    u = active_directions(gp, x, beside=p.directions)[:1]
    new = u * (p.log_rates.exp() * u).norm().clamp(min=1e-6) / math.sqrt(2)
    rates = p.log_rates - math.log(2) / 2
    return replace(p, log_rates=rates, directions=torch.cat([p.directions, new]))


def _other_kernel(p: Parameters) -> Parameters:
    """On the same function, the smoother kernel needs shorter length scales."""
    kernel, change = (rbf, 1) if p.kernel is matern else (matern, -1)
    directions = math.exp(change) * p.directions
    return replace(p, kernel=kernel, log_rates=p.log_rates + change, directions=directions)
