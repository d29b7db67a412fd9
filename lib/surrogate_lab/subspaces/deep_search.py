"""The default solver: select a network by its error on validation rows, and finish its training.

Several encoders compete, each from a few random starts. Some first project x linearly onto 1, 2,
3, ... directions, because every direction costs D parameters and noisy data cannot pay for many.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np
import torch
from torch import Tensor

from ..core.evidence import clearly_smaller
from ..core.folds import deal
from ..core.progress import steps as counted
from .deep_lm import freedom, step
from .deep_prior import Fits, begin, unit_prior, update_noise, update_prior
from .deep_wide import input_spectrum, search_directions
from .network import CHUNK, Network, Trained, evaluate

FEW_INPUTS = 12  # up to here every step solves for all parameters
RANKS = (1, 2, 3, 5, 8)  # the numbers of directions onto which an encoder may project
HELD_OUT = 0.15  # the share of the rows that serve for validation
ROUND = 3  # steps between two updates of the penalty
TRIAL = 30  # steps, at most, before a network is compared with the others
POLISH = 9  # last steps, on all rows
SOLVED = 1e-3  # share of the variance of y left unexplained at which no other network is tried
FLAT = 0.01  # a network that moves by less, in standard deviations of y, is a constant


@dataclass(frozen=True)
class Split:
    """Training rows and held-out validation rows. Inputs are (D, rows)."""

    x: Tensor
    y: Tensor
    held_out_x: Tensor
    held_out_y: Tensor
    covariance: Tensor  # x x' / n of the training rows


@dataclass(frozen=True)
class Candidate:
    """One trained start of one network."""

    fits: Fits
    errors: Tensor  # its squared errors on the held-out rows
    spread: float  # the standard deviation of its predictions on the training rows

    def beats(self, other: "Candidate", margin: float = 1) -> bool:
        """A fit beats a constant by leaving 15% less noise, and another fit by smaller errors."""
        if self.spread < FLAT <= other.spread:
            return not other.beats(self)
        if other.spread < FLAT <= self.spread:
            return bool(self.fits.noise < 0.85 * other.fits.noise)
        return clearly_smaller(self.errors, other.errors, margin)


def hold_out(x: Tensor, y: Tensor, family: np.ndarray, rng: np.random.Generator) -> Split:
    """Split at random, keeping each family on one side. Of a long table a sample is enough."""
    D, n = x.shape
    families = family.max() + 1
    is_held_out = deal(family, rng, folds=families) < math.ceil(HELD_OUT * families)
    order, enough = rng.permutation(n), max(1500, 20 * D, 25 * math.isqrt(n))
    held, train = order[is_held_out[order]][:enough], order[~is_held_out[order]][:enough]
    if len(train) == 0:  # one row, repeated
        train = held
    covariance = x[:, train] @ x[:, train].T / len(train)
    return Split(x[:, train], y[train], x[:, held], y[held], covariance)


def wavy_start(network: Network, generator: torch.Generator) -> Fits:
    """One start for a function that oscillates: an encoder with steep units and a weak prior.

    On such a function a random link tends to fold, mapping distant z to one value, and no small
    step undoes that. This link rises with z from the start, and its strong prior keeps it so.
    """
    theta, prior = network.draw(1, generator), unit_prior(network)
    (W1, b1), (W2, _), (W3, _), (W4, _) = network.layers(theta)
    W1 *= 3
    b1 *= 3
    W2 /= 10
    W4[0, 0] = 2 * W3[0, :, 0] / W3[0, :, 0].square().sum()  # g'(0) is about 1
    in_encoder = torch.arange(len(prior)) < sum(network.sizes[:4])
    return begin(network, theta, torch.where(in_encoder, 100 * prior, 0.03 * prior))


def descend(
    fits: Fits, x: Tensor, y: Tensor, covariance: Tensor, steps: int
) -> tuple[Fits, Tensor]:
    """Take steps under a fixed penalty. Returns the fits and their degrees of freedom."""
    spectrum = input_spectrum(covariance, fits.prior) if len(x) > FEW_INPUTS else None
    for _ in counted(steps, f"encoder {fits.network.encoder}"):
        directions = None if spectrum is None else search_directions(fits, x, y, spectrum)
        fits, gram = step(fits, x, y, directions)
    return fits, freedom(fits, gram, directions)


def squared_errors(fits: Fits, x: Tensor, y: Tensor) -> Tensor:
    """(S, rows)."""
    return (evaluate(fits.network, fits.theta, x)[:, 0] - y).square()


def train(fits: Fits, split: Split, steps: int, goal: float = 0.0) -> Candidate:
    """Train all starts until the held-out error settles or reaches `goal`, and keep the best."""
    scores = []
    for _ in range(math.ceil(steps / ROUND)):
        fits, shares = descend(fits, split.x, split.y, split.covariance, ROUND)
        errors = squared_errors(fits, split.held_out_x, split.held_out_y)
        fits = update_prior(fits, shares)
        fits = update_noise(fits, shares, squared_errors(fits, split.x, split.y), errors)
        scores.append(errors.mean(1))
        settled = len(scores) > 4 and torch.allclose(scores[-1], scores[-5], rtol=0.005, atol=1e-12)
        if settled or scores[-1].min() < goal:
            break
    spread = evaluate(fits.network, fits.theta, split.x)[:, 0].std(1, correction=0)
    starts = (Candidate(fits.only(s), errors[s], float(spread[s])) for s in range(len(errors)))
    return reduce(lambda best, rival: rival if rival.beats(best) else best, starts)


def next_projection(known: Tensor, rank: int, x: Tensor, residual: Tensor) -> Tensor:
    """(rank, D): the known directions, then those along which the residual curves the most."""
    basis = torch.linalg.qr(known.T).Q
    rest = x - basis @ (basis.T @ x)
    values, vectors = torch.linalg.eigh(rest * (residual - residual.mean()) @ rest.T)
    A = torch.cat([known, vectors.T[values.abs().argsort(descending=True)]])[:rank]
    return A / (A @ x).std(1, correction=0, keepdim=True).clamp_min(1e-6)


def architectures(D: int, d: int, width: int) -> list[Network]:
    """The networks to try, in order of preference. The last is the largest."""
    width = max(width, d)
    link = (max(8, 2 * width // 3, 3 * d),)
    ranks = [rank for rank in sorted({d, *RANKS}) if d <= rank <= D]
    projected = [Network((D, rank, width, d), link, projects=True) for rank in ranks]
    if D <= FEW_INPUTS:
        plain = Network((D, max(width, 3 * D // 2), d), link)
        return [plain, *projected[:3], Network((D, 8 * width // 3, d), link)]
    return [*projected, Network((D, max(width, min(2 * D, 64)), d), link)]


def numbers_held(n: int, D: int, d: int, width: int, starts: int) -> int:
    """About how many numbers a step of the most demanding network holds at once."""
    networks, sizes = architectures(D, d, width), []
    for network in networks:
        K = sum(network.sizes) - (network.sizes[0] if D > FEW_INPUTS else 0)  # unknowns of a step
        S = starts if network is not networks[-1] else 2 if D > FEW_INPUTS else 1
        sizes.append(S * (K * (4 * K + min(n, 4 * CHUNK) + 2 * min(n, CHUNK)) + 4 * D**2))
    return max(sizes)


def select(nets: list[Network], split: Split, starts: int, generator: torch.Generator) -> Candidate:
    """The best start of the best network. Ranks rise until two in a row have not paid."""
    D, n = split.x.shape
    # The first direction is the slope of a ridge regression.
    ridge = (0.1 + D / n) * torch.eye(D, dtype=split.x.dtype)
    known = torch.linalg.solve(split.covariance + ridge, split.x @ split.y / n)[None]
    # A projection can hide a small effect for good, so it must do better to end the search.
    goal = SOLVED / 100 if nets[0].projects else SOLVED
    best, residual, failures = None, split.y, 0
    for network in nets:
        is_last = network is nets[-1]
        if network.projects and failures == 2:
            continue
        if is_last and D <= FEW_INPUTS:
            fits = wavy_start(network, generator)
        else:
            theta = network.draw(min(starts, 2) if is_last else starts, generator)
            if network.projects:  # one start builds on the last rank, and one on y alone
                A, rank = network.layers(theta)[0][0], network.encoder[1]
                A[:1] = next_projection(known, rank, split.x, residual)
                A[1:2] = next_projection(known[:0], rank, split.x, split.y)
            fits = begin(network, theta, unit_prior(network))
        rival = train(fits, split, 2 * TRIAL if is_last else TRIAL, goal)
        if best is None or rival.beats(best, margin=2):
            best, failures = rival, 0
        else:
            failures += 1
        if best.errors.mean() < goal:
            break
        if network.projects:
            known = network.layers(rival.fits.theta)[0][0][0]
            residual = split.y - evaluate(network, rival.fits.theta, split.x)[0, 0]
    assert best is not None
    return best


def shrinkage(f: Tensor, y: Tensor, mse: Tensor) -> Tensor:
    """The factor, from 0 to 1, by which held-out y (n,) follow their predictions f (n,).

    A network that has fitted noise varies more than new y do with it. The factor is the slope of
    a regression of y on f, plus half its standard error, so that chance seldom shrinks a good fit.
    """
    size = f.square().sum() + 1e-30
    return ((f @ y + (size * mse).sqrt() / 2) / size).clamp(0, 1)


def cross_predict(
    search: Callable[[Split], Candidate],
    x: Tensor,
    y: Tensor,
    family: np.ndarray,
    rng: np.random.Generator,
) -> Tensor:
    """Each row's prediction (n,) by a `search` that has not seen the row's fold."""
    f, fold = torch.empty_like(y), deal(family, rng)
    for left_out in np.unique(fold):
        seen = fold != left_out
        renumbered = np.unique(family[seen], return_inverse=True)[1]
        fits = search(hold_out(x[:, seen], y[seen], renumbered, rng)).fits
        f[~seen] = evaluate(fits.network, fits.theta, x[:, ~seen])[0, 0]
    return f


@torch.inference_mode()
def fit_lm(
    x: Tensor,
    y: Tensor,
    family: np.ndarray,
    d: int,
    width: int,
    starts: int,
    steps: int,
    rng: np.random.Generator,
    generator: torch.Generator,
) -> Trained:
    """Fit a network with d coordinates to standardised x (D, n) and y (n,)."""

    def search(split: Split) -> Candidate:
        winner = select(architectures(len(x), d, width), split, starts, generator)
        return train(winner.fits, split, steps)

    split = hold_out(x, y, family, rng)
    best = search(split)
    # The penalty is settled, so the held-out rows can now train too.
    fits, shares = descend(best.fits, x, y, split.covariance, POLISH)

    mse, f = best.errors.mean(), evaluate(fits.network, best.fits.theta, split.held_out_x)[0, 0]
    factor = shrinkage(f, split.held_out_y, mse)
    # With under two rows for each input, a network can fit pure noise. If the held-out rows are
    # also too few to tell, because their mean error is uncertain, cross-validation must tell.
    is_uncertain = (mse / len(f)).sqrt() > 0.15
    if len(y) < 2 * len(x) and is_uncertain and best.spread >= FLAT:
        f = cross_predict(search, x, y, family, rng)
        factor = shrinkage(f, y, (y - f).square().mean())
    for parameter in fits.network.layers(fits.theta)[-1]:
        parameter *= factor
    return Trained(fits.network, fits.theta, fits.history[0], float(mse), float(shares.sum()))
