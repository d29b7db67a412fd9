"""Climb the marginal likelihood by damped Newton steps.

With α = K⁻¹(y - mean) and amplitude s², the cost has the gradient ½ (K⁻¹ - ααᵀ/s²) in K. Its
curvature is close to the "average information" ½ (∂K α)ᵀ K⁻¹ (∂K α) / s², which costs little
more (Gilmour, Thompson and Cullis, 1995). A fit then takes tens of steps, not hundreds, and the
curvature also says how much each parameter had to be tuned.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from ..core.progress import steps
from .kernels import squared_distances
from .posterior import JITTER, Parameters, Posterior
from .rows import Rows

DAMPING = 0.003  # share of the curvature's own diagonal, beside the prior's precision
STEP = torch.tensor([1e-5, -1e-5], dtype=torch.float64)  # of a central difference
ENOUGH = 0.2  # a climb ends when a full Newton step promises less than this in log likelihood


@dataclass(frozen=True)
class Prior:
    """A wide Gaussian belief about θ. Only the `free` entries are learnt."""

    centre: Tensor
    precision: Tensor
    free: Tensor  # their positions

    @classmethod
    def of(cls, p: Parameters, warp: bool) -> "Prior":
        D, m, centre = len(p.log_rates), len(p.log_noise), torch.zeros_like(p.theta)
        centre[0] = -12
        centre[m + 1 : m + 1 + D] = -math.log(2 * D**0.5)  # rows are then about 1 apart
        noise = centre.new_tensor([15.0, 4.0][:m]).square().diag()  # from all noise to rounding
        rates = 1.5**2 * torch.eye(D) + 4**2  # they move together more than they differ
        # Each power λ is 1 ± 1.
        y_bend, x_bend = (w.c.abs().clamp(min=0.1).square().diag() for w in (p.y_warp, p.x_warp))
        # A direction is expected to keep its size. Without a floor, each climb would shrink a
        # useless one further, until its precision overflowed.
        R = p.directions.square().mean(1).clamp(min=1e-16).repeat_interleave(D).diag() / 2
        free = torch.ones(len(centre), dtype=torch.bool)
        free[m], free[m + 1 + D : m + 1 + 2 * D] = warp and not p.y_warp.is_fixed, warp
        precision = torch.block_diag(noise, y_bend, rates, x_bend, R).inverse()
        return cls(centre, precision, free.nonzero()[:, 0])

    def cost(self, gp: Posterior) -> float:
        """Minus the log of likelihood times prior."""
        offset = gp.parameters.theta - self.centre
        return gp.cost + float(offset @ self.precision @ offset) / 2


@dataclass(frozen=True)
class Fit:
    posterior: Posterior
    warp: bool
    score: float  # minus the log evidence, by Laplace's approximation; lower is better


def derivatives(gp: Posterior, rows: Rows, warp: bool = True) -> tuple[Tensor, Tensor]:
    """The gradient of `gp.cost` in θ, and its curvature. Without `warp` the bends get zeros."""
    x, y, D = rows.x, rows.y, rows.x.shape[1]
    p, z, alpha = gp.parameters, gp.z, gp.alpha[:, None]

    def by_bend(f: Callable[[Tensor, Tensor], Tensor], values: Tensor, bend: Tensor) -> Tensor:
        """∂f(values, bend)/∂bend, by a central difference."""
        if not warp:
            return torch.zeros_like(values)
        above, below = f(values, bend + STEP.view(2, *[1] * values.ndim))
        return (above - below) / (2 * STEP[0])

    # 1. Each rate, bend and entry of R changes r²ᵢⱼ by 2 (aᵢ - aⱼ)(bᵢ - bⱼ), for columns a and b.
    scaled, along, rates = z[:, :D], z[:, D:], p.log_rates.exp()
    pulled = torch.addmm(rates * scaled, along, p.directions)
    a = torch.cat([scaled, pulled, along.repeat_interleave(D, dim=1)], dim=1)
    b = torch.cat([scaled, by_bend(p.x_warp, x, p.x_bend), *[p.warped(x) for _ in along.T]], dim=1)

    # 2. The gradient, by the chain rule through K.
    slope, inverse = p.kernel(squared_distances(z, z))[1], torch.cholesky_inverse(gp.root)
    by_K = torch.addmm(inverse, alpha, alpha.T / gp.amplitude, beta=0.5, alpha=-0.5)
    # A row's own noise adds to the diagonal of K, and its group's to all pairs within the group.
    noise, factor = p.log_noise.exp(), p.noise_factor(x)
    by_noise, noise_moves = [by_K.diagonal() @ factor], [factor[:, None] * alpha]
    if rows.related is not None:
        by_noise.append((by_K * rows.related).sum())
        noise_moves.append(rows.related.to(y) @ alpha)
    by_r2 = by_K.mul_(slope).fill_diagonal_(0)
    by_kernel = 4 * (a * (by_r2.sum(1, keepdim=True) * b - by_r2 @ b)).sum(0)
    dy = by_bend(p.y_warp, y, p.y_bend)[:, None]
    by_y_bend = (alpha * dy).sum() / gp.amplitude - by_bend(p.y_warp.log_slope, y, p.y_bend).sum()
    gradient = torch.cat([noise * torch.stack(by_noise), by_y_bend[None], by_kernel])

    # 3. The curvature, from ∂K α for each parameter. To stretch y is to shrink K twice as much.
    pull = slope * alpha.T
    moves = a * (b * pull.sum(1, keepdim=True) - pull @ b) - b * (pull @ a) + pull @ (a * b)
    V = torch.cat([noise * torch.cat(noise_moves, 1), -2 * dy, 2 * moves, torch.ones_like(dy)], 1)
    V = torch.linalg.solve_triangular(gp.root, V, upper=False)
    # The mean and the amplitude adapt, so what they can absorb costs nothing.
    absorbed = torch.linalg.qr(torch.cat([V[:, -1:], gp.root.T @ alpha], dim=1)).Q
    V = V[:, :-1] - absorbed @ (absorbed.T @ V[:, :-1])
    return gradient, V.T @ V / (2 * gp.amplitude)


def climb(start: Parameters, warp: bool, rows: Rows, n_steps: int) -> Fit:
    """At most `n_steps` steps from `start`."""
    gp, prior, damping = condition(start, rows), Prior.of(start, warp), 1.0
    free, step, cost = prior.free, torch.zeros_like(start.theta), prior.cost(gp)
    curvature = precision = prior.precision[free[:, None], free]
    for _ in steps(n_steps, f"{start.kernel.__name__}, {len(start.directions)} direction(s)"):
        p = gp.parameters
        gradient, curvature = derivatives(gp, rows, warp)
        gradient = torch.addmv(gradient, prior.precision, p.theta - prior.centre)[free]
        curvature = curvature[free[:, None], free] + precision
        if gradient @ torch.linalg.solve_ex(curvature, gradient).result < 2 * ENOUGH:
            break
        brake = 3 * precision + DAMPING * curvature.diagonal().diag()
        for _ in range(8):  # Levenberg-Marquardt: brake harder until the step goes downhill
            step[free] = -torch.linalg.solve(curvature.add(brake, alpha=damping), gradient)
            trial = Posterior.of(p.moved(step), rows)
            if (trial_cost := prior.cost(trial)) < cost:
                gp, cost, damping = trial, trial_cost, damping / 4
                break
            damping = 6 * max(damping, 0.01)
        else:
            break
    # The parameters cost the log of the factor by which the data have narrowed their prior.
    narrowing = curvature.slogdet().logabsdet - precision.logdet()
    return Fit(gp, warp, cost + max(float(narrowing), 0) / 2)


def condition(p: Parameters, rows: Rows) -> Posterior:
    """`Posterior.of`, with more noise if rounding has made K singular."""
    while (gp := Posterior.of(p, rows)).cost == math.inf and p.log_noise[0] < 0:
        p = p.with_noise(math.log(10 * (p.log_noise[0].exp() + JITTER)))
    return gp
