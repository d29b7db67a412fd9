"""Levenberg-Marquardt steps for a batch of networks.

Each start minimises  sum_i (y_i - f(x_i))^2 + noise * sum_p theta_p^2 / prior_p,  which is least
squares with a Gaussian prior on the weights. With J (P, n) the derivatives of the predictions,
a step solves

    (J J' + (noise + damping) / prior) v = J (y - f) - noise * theta / prior

and is then bent by geodesic acceleration (Transtrum and Sethna, 2012), which lets it follow the
curved valleys of a network's loss several times as far.
"""

from collections.abc import Iterator
from dataclasses import replace

import torch
from torch import Tensor

from .deep_prior import Fits
from .deep_wide import Directions
from .network import CHUNK, backward, evaluate, forward

PROBE = 0.1  # fraction of the step at which its second derivative is measured


def jacobian(fits: Fits, x: Tensor, directions: Directions | None = None) -> tuple[Tensor, Tensor]:
    """Predictions (S, 1, n) and their derivatives (S, K, n), from one backward pass."""
    inputs, pre_activations = forward(fits.network, fits.theta, x)
    deltas = backward(fits.network, fits.theta, pre_activations)
    inputs = [a[:, None] for a in inputs]
    if directions is not None:
        inputs[0] = directions.project(x)
    blocks = []
    for a, delta in zip(inputs, deltas, strict=True):
        blocks += [(delta[:, :, None] * a).flatten(1, 2), delta]  # by W, by b
    return pre_activations[-1], torch.cat(blocks, 1)


def step(
    fits: Fits, x: Tensor, y: Tensor, directions: Directions | None = None
) -> tuple[Fits, Tensor]:
    """One step for x (D, n) and y (n,): the moved fits, and J J' (S, K, K) where they stood.

    A start that the step would not improve stays where it is, and is damped harder.
    """
    network, theta = fits.network, fits.theta
    unknowns, prior = (
        (theta, fits.prior) if directions is None else directions.reduce(theta, fits.prior)
    )

    def move(v: Tensor) -> Tensor:
        return v if directions is None else directions.expand(v)

    def linearise() -> Iterator[tuple[Tensor, ...]]:
        for rows, target in zip(x.split(CHUNK, 1), y.split(CHUNK), strict=True):
            yield rows, target, *jacobian(fits, rows, directions)

    # The Gauss-Newton step v, from the equation above.
    kept = list(linearise()) if len(y) <= 4 * CHUNK else None  # too many rows: compute J twice
    gram, downhill, squared_error = (theta.new_zeros(()),) * 3
    for _, target, f, J in kept or linearise():
        gram = gram + J @ J.mT
        downhill = downhill + J @ (target - f).mT
        squared_error = squared_error + (target - f).square().sum(2)
    ridge = torch.diag_embed((fits.noise + fits.damping) / prior)
    factor = torch.linalg.cholesky_ex(gram + ridge).L
    downhill = downhill - (fits.noise * unknowns / prior)[:, :, None]
    v = torch.cholesky_solve(downhill, factor)[:, :, 0]

    # Along v the predictions are f + t J'v + t^2 bend. A second solve cancels what it can of bend.
    probe, pull = theta + PROBE * move(v), theta.new_zeros(())
    for rows, _, f, J in kept or linearise():
        bend = (evaluate(network, probe, rows) - f - PROBE * v[:, None] @ J) / PROBE**2
        pull = pull + J @ bend.mT
    correction = -torch.cholesky_solve(pull, factor)[:, :, 0]
    is_small = ((correction.square() - v.square() / 2) / prior).sum(1, keepdim=True) < 0
    change = move(torch.where(is_small, v + correction, v))  # a large correction is not trusted

    trial = theta + change
    trial_error = (y - evaluate(network, trial, x)).square().sum(2)
    better = trial_error + fits.penalty(trial) < squared_error + fits.penalty(theta)
    mse = torch.where(better, trial_error, squared_error) / len(y)
    moved = replace(
        fits,
        theta=torch.where(better, trial, theta),
        damping=torch.where(better, fits.damping / 3, fits.damping * 4).clamp(1e-14, 10 * len(y)),
        last_move=change.nan_to_num(0, 0, 0),
        history=torch.cat([fits.history, mse], 1),
    )
    return moved, gram


def freedom(fits: Fits, gram: Tensor, directions: Directions | None = None) -> Tensor:
    """(S, P) each parameter's degrees of freedom: 1 if the data set it, 0 if the prior does."""
    prior = fits.prior if directions is None else directions.reduce(fits.theta, fits.prior)[1]
    ridge = fits.noise / prior
    factor, failed = torch.linalg.cholesky_ex(gram + torch.diag_embed(ridge))
    factor[failed > 0] = torch.eye(gram.shape[1], dtype=gram.dtype)
    shares = 1 - ridge * torch.cholesky_inverse(factor).diagonal(dim1=1, dim2=2)
    if directions is not None:
        first_layer = directions.freedom(fits.noise)
        shares = torch.cat([first_layer.flatten(1), shares[:, 2 * first_layer.shape[1] :]], 1)
    return shares.clamp(1e-9, 1)
