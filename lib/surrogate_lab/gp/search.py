"""Which Gaussian process? Start plain, and keep each change that the evidence pays for."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import torch
from torch import Tensor

from ..core.predictive import jacobian
from ..core.spread import Spread
from ..core.warps import Warp
from .kernels import matern, rbf
from .likelihood import Fit, climb
from .posterior import Parameters, Posterior
from .rows import Rows

STEPS = 35  # of one climb
AUTO_DIRECTIONS = 4  # the most that are tried unasked
BOLDNESS = 3  # log prior odds against the RBF kernel, the warps and each direction


def plain_start(rows: Rows, warps: tuple[Warp, Warp]) -> Parameters:
    """Matérn's kernel, with no warp, no direction and little noise."""
    D, new = rows.x.shape[1], rows.y.new_tensor
    noise, rates = new([-5] if rows.group is None else [-5, 0]), new(D * [-math.log(1.5 * D**0.5)])
    return Parameters(matern, *warps, noise, new([0]), rates, 0 * rates, rows.x[:0])


def search(rows: Rows, warps: tuple[Warp, Warp], d: int | None, warp: bool) -> dict[str, Fit]:
    """The most probable fit with d directions, or with as many as pay: the "learned" one.

    Beside it come the simpler fits that were met on the way.
    """
    x, D, plain = rows.x, rows.x.shape[1], plain_start(rows, warps)

    def climbed(start: Parameters, warp: bool, n_steps: int = STEPS) -> Fit:
        # At the level of rounding error the noise has no gradient, so it starts above that.
        return climb(start.with_noise(max(float(start.log_noise[0]), -26)), warp, rows, n_steps)

    def with_other_kernel(fit: Fit) -> Fit:
        return climbed(other_kernel(fit.posterior.parameters), fit.warp)

    # 1. Length scales alone: from little noise and from much, and then with the RBF kernel.
    rough = best_of(climbed(plain, False), climbed(plain.with_noise(1), False))
    smooth = with_other_kernel(rough)
    best, others = best_of(rough, smooth), {"matern": rough, "rbf": smooth}

    # 2. Warps, with each kernel.
    if warp:
        starts = _warped_starts(best.posterior.parameters, plain, x)
        first = best_of(*(climbed(start, True) for start in starts))
        second = with_other_kernel(first)
        others["warped matern"] = first if first.posterior.parameters.kernel is matern else second
        best = best_of(best, first, second)

    # 3. One direction after another.
    narrow = best
    for count in range(min(D - 1, AUTO_DIRECTIONS) if d is None else d):
        rivals = [climbed(_widened(best.posterior, x), best.warp)]
        if count == 0:  # with few rows, length scales for each input hide an oblique ridge
            even = _widened(Posterior.of(plain.with_noise(-3), rows), x)
            rivals.append(climbed(replace(even, directions=D**0.5 * even.directions), False))
            if warp and best_of(best, *rivals) is not rivals[1]:
                # A curved ridge, such as a circle, is straight only in warped inputs.
                rivals.append(climbed(rivals[1].posterior.parameters, True, STEPS // 2))
        if d is None and best_of(best, *rivals) is best:
            break
        best = best_of(*rivals)

    # 4. With directions, the other kernel or the warps may pay after all.
    if best is not narrow:
        best = best_of(best, with_other_kernel(best))
        if warp and not best.warp:
            best = best_of(best, climbed(best.posterior.parameters, True))

    # 5. A warp can pass off a noisy region as a wiggly one. Then uneven noise is more probable.
    if warp and not d and rough.posterior.is_noisy and not best.posterior.is_noisy:
        best = best_of(best, with_uneven_noise(rough, rows))
    return {"learned": best} | {name: fit for name, fit in others.items() if fit is not best}


def _warped_starts(p: Parameters, plain: Parameters, x: Tensor) -> Iterator[Parameters]:
    """The fit p so far; all logarithms; and the logarithms of the inputs that span decades."""
    yield p
    if p.y_warp.logarithm:  # a power law is linear in the logarithms
        # An input that p has dropped has no gradient to come back by, so the rates start anew.
        fresh = replace(p, log_rates=plain.log_rates - 1).with_noise(-10)
        yield replace(fresh, y_bend=p.y_warp.logarithm, x_bend=p.x_warp.logarithm)
    if p.x_warp.natural.any():
        logs = replace(plain, x_bend=p.x_warp.natural)
        yield replace(logs, log_rates=plain.log_rates - logs.warped(x).std(0).clamp(min=1e-3).log())


def with_uneven_noise(fit: Fit, rows: Rows) -> Fit:
    """Fit the noise to the leave-one-out errors and the process to that noise, in turn."""
    for _ in range(3):
        p, (error, variance) = fit.posterior.parameters, fit.posterior.leave_one_out()
        spread = Spread.of(rows.x, error.square() / variance * p.noise_factor(rows.x))
        if spread is None:
            break
        rival = climb(replace(p, spread=spread), fit.warp, rows, 6)
        if rival.score > fit.score - 1:
            break
        fit = rival
    return fit


def best_of(*fits: Fit) -> Fit:
    """The most probable fit. Every bold step from the plain Matérn process is held against it."""

    def cost(fit: Fit) -> float:
        p = fit.posterior.parameters
        return fit.score + BOLDNESS * ((p.kernel is rbf) + fit.warp + len(p.directions))

    return min(fits, key=cost)


def active_directions(
    f: Callable[[Tensor], Tensor], w: Tensor, beside: Tensor | None = None
) -> Tensor:
    """The eigenvectors (D, D) of C = E[∇f ∇fᵀ] over the rows w, one a row, strongest first.

    The directions `beside` (d, D) are projected out of the gradients.
    """
    gradients = jacobian(f, w)[:, 0]
    if beside is not None:
        known = torch.linalg.qr(beside.T).Q
        gradients = gradients - gradients @ known @ known.T
    return torch.linalg.eigh(gradients.T @ gradients).eigenvectors.T.flip(0)


def _widened(gp: Posterior, x: Tensor) -> Parameters:
    """One more direction, which takes over half of the squared distance along it."""
    p = gp.parameters
    u = active_directions(gp.latent_mean, p.warped(x), beside=p.directions)[:1]
    new = u * (p.log_rates.exp() * u).norm().clamp(min=1e-6) / math.sqrt(2)
    rates = p.log_rates - math.log(2) / 2
    return replace(p, log_rates=rates, directions=torch.cat([p.directions, new]))


def other_kernel(p: Parameters) -> Parameters:
    """On the same function, the smoother kernel needs shorter length scales."""
    kernel, change = (rbf, 1) if p.kernel is matern else (matern, -1)
    directions = math.exp(change) * p.directions
    return replace(p, kernel=kernel, log_rates=p.log_rates + change, directions=directions)
