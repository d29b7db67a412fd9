"""One output's Gaussian process, with a band that answers for its own tuning."""

from dataclasses import replace

import numpy as np
import torch

from ..core.calibration import Forecast
from ..core.mixture import Mixture
from .likelihood import climb, condition
from .posterior import Posterior
from .rows import Rows
from .search import search
from .warps import Warp

SEARCH_ROWS, TUNING_ROWS = 300, 1200  # a step costs the cube of the rows
FOLDS = 5
FLAT = 0.1  # rows whose y varies less than this would tune a process that is sure of everything
REFIT_ROWS, REFIT_STEPS = 500, 5  # with more rows, the parameters hardly overfit


def solve(
    rows: Rows, warps: tuple[Warp, Warp], d: int | None, warp: bool
) -> tuple[Posterior, bool]:
    """The posterior, and whether it is warped."""
    few = max(SEARCH_ROWS, 4 * rows.x.shape[1])
    fit = search(rows[:few], warps, d, warp)
    if len(rows) > few:
        fit = climb(fit.posterior.parameters, fit.warp, rows[:TUNING_ROWS], 12)
    p = fit.posterior.parameters
    if p.y_warp.flattens(p.y_bend):
        error = fit.posterior.leave_one_out().square().mean().sqrt()
        p = replace(p, y_warp=p.y_warp.extended(p.y_bend, error, rows.y.max() - rows.y.min()))
    return condition(p, rows), fit.warp


def held_out(gp: Posterior, warp: bool, rows: Rows, family: np.ndarray) -> Forecast:
    """Each row's forecast from a process that was tuned and conditioned without its fifth.

    Closed-form leave-one-out keeps the parameters, so it cannot see that they overfit.
    """
    fold, parts = torch.from_numpy(family % FOLDS), []
    for left_out in fold.unique():
        trains = fold != left_out
        if rows.y[trains].std(correction=0) < FLAT:
            refit = replace(condition(gp.parameters, rows[trains]), amplitude=gp.amplitude)
        else:
            n_steps = REFIT_STEPS if len(rows) <= REFIT_ROWS else 0
            refit = climb(gp.parameters, warp, rows[trains], n_steps).posterior
        forecast = refit.forecast(rows.x[~trains])
        parts.append([*forecast.mixture.parts(), forecast.doubt])
    place = fold.argsort(stable=True).argsort()
    log_pi, mu, cov, doubt = (torch.cat(p, -1)[..., place] for p in zip(*parts, strict=True))
    return Forecast(Mixture(log_pi, mu, cov), doubt)
