"""The default fit of trees and forests: grow by EM, smooth the mean, calibrate the scatter."""

from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from ..core.calibration import Calibration, Forecast
from ..core.evidence import clearly_smaller
from ..core.mixture import Mixture
from ..core.predictive import Predictive
from ..core.recording import Recording
from ..core.spread import Spread, factors
from .em import fit_em
from .ensemble import Pooled, pool
from .folds import Folds
from .growth import isolate_rare_rows
from .rows import Rows
from .settings import Settings
from .smoothing import smooth

MIN_VARIANCE = 1e-8  # of a leaf, as a share of the output's; EM runs in single precision
LEVERAGE = 0.1  # parameters per row: a first guess, which calibration corrects
TOLERANCE = 0.02  # in held-out NLL; a smoother mean that costs more must halve the error


def solve(
    design: Tensor,
    y: Tensor,
    family: np.ndarray,
    is_grouped: bool,
    is_rare: np.ndarray,
    recording: Recording,
    settings: Settings,
    rng: np.random.Generator,
) -> tuple[Predictive, Calibration, Tensor]:
    """Fit to shuffled, standardised rows: `design` (P, n) and `y` (k, n).

    Returns the model, a calibration for one of its trees alone, and the training NLL (passes, M).
    """
    folds, M = Folds.of(family, settings, len(y), rng), settings.n_estimators
    # EM sees a rounded y as spread evenly over its cell, so it cannot put a spike on it.
    rounding = torch.from_numpy(recording.step) ** 2 / 12
    rows = Rows(design.float(), y.float(), folds.trains, rounding.float() + MIN_VARIANCE)
    hard_splits, softer = isolate_rare_rows(design, is_rare, settings.depth), None
    with torch.inference_mode():
        trees, prior, losses = fit_em(rows, settings, hard_splits, rng)
        if settings.smooth and not hard_splits:  # smoothing would blur a rare regime away
            softer = smooth(trees, prior.variance.mean((0, 1, 2)), rows)
    trees = trees.map(Tensor.double)
    # Take the variance of rounding out of the leaves again, since it is not noise.
    unblurred = (1 - rounding / trees.cov.diagonal(dim1=-2, dim2=-1)).clamp(min=1e-3).sqrt()
    trees = replace(trees, cov=trees.cov * unblurred[..., None] * unblurred[..., None, :])

    held, leverage = y[:, folds.held], LEVERAGE if settings.epistemic else 0.0
    pooled = partial(pool, design=design[:, folds.held], leverage=leverage)
    model, unseen = Pooled(trees, leverage), folds.unseen(trees, design)
    forecast = pooled(unseen)
    if softer is not None:
        softer = replace(softer.map(Tensor.double), cov=trees.cov)
        smoothed = unseen.centred_on(folds.unseen(softer, design).mean())
        if _is_no_worse(rival := pooled(smoothed), forecast, held, recording):
            model, unseen, forecast = Pooled(softer, leverage, trees), smoothed, rival

    x = design[1:, folds.held].T
    # The errors of one group go together, and would pass for noise that follows the inputs.
    spreads = tuple(None if is_grouped else Spread.of(x, s) for s in forecast.squares(held))
    forecast = forecast.widened(factors(spreads, x))
    terms = max(len(spread.terms) if spread else 0 for spread in spreads)
    together = alone = Calibration.of(forecast, held, recording, terms)
    if M > 1:
        # The whole forest errs less than the few members that left a row out, so narrow its band.
        together = together.tightened(forecast, held)
        first = Mixture(*(part[..., :1, :, :] for part in unseen.parts()))
        alone = Calibration.of(pooled(first).widened(factors(spreads, x)), held, recording)
    return Predictive(model[:M], together, spreads=spreads), alone, losses[:, :M]


def _is_no_worse(rival: Forecast, own: Forecast, y: Tensor, recording: Recording) -> bool:
    """Compare two forecasts of held-out rows `y` (k, n)."""
    forecasts = rival, own
    new, old = ((y - f.mixture.mean()).square() for f in forecasts)
    if clearly_smaller(2 * new, old):
        return True
    new, old = (Calibration.first_guess(f, y).log_prob(f, y, recording).mean() for f in forecasts)
    return bool(new > old - TOLERANCE)
