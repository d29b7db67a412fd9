"""Cross-validation weighs the candidates.

The evidence judges a model by its own assumptions. It can prefer a warp or a kernel that predicts
badly, and it knows nothing of polynomials. Held-out error makes neither mistake.
"""

import numpy as np
import torch

from ..core.folds import FOLDS, Folds
from .candidates import ChaosKriging, Kriging
from .peaks import PeakedKriging
from .rows import Rows

LEAST_WEIGHT = 0.2  # of the largest: a lighter candidate would only slow the predictions
ROUNDING = 1e-28  # a squared error that is no error

Candidate = Kriging | ChaosKriging | PeakedKriging


def weigh(
    candidates: dict[str, Candidate], rows: Rows, folds: Folds, most: int
) -> dict[str, float]:
    """The weights of at most `most` candidates, the heaviest first. They go as 1 / MSE².

    The first candidate is the favourite. A rival gets a weight only if its error is smaller by
    the `margin` of each of the two, which is 0 where their errors can be compared as they are.
    """
    if len(candidates) == 1 or len(np.unique(folds.fold)) < FOLDS or len(rows) < 2 * FOLDS:
        return {"learned": 1.0}
    (first, favourite), *rivals = candidates.items()
    errors = {first: _error(favourite, rows, folds, np.inf)}
    least = errors[first]
    for name, rival in rivals:
        error = _error(rival, rows, folds, least)
        least = min(least, error)
        if error < np.inf and error * max(favourite.margin, rival.margin) <= errors[first]:
            errors[name] = error

    names = sorted(errors, key=errors.__getitem__)
    least = errors[names[0]]
    names = names[: most if least > 2 * ROUNDING else 1]  # an exact model needs no help
    shares = {name: (least / errors[name]) ** 2 for name in names}
    shares = {name: share for name, share in shares.items() if share >= LEAST_WEIGHT}
    return {name: share / sum(shares.values()) for name, share in shares.items()}


def _error(candidate: Candidate, rows: Rows, folds: Folds, to_beat: float) -> float:
    """Its mean squared error on each fold in turn, when it is conditioned on the others."""

    def by_folds() -> float:
        misses = [
            rows.y[~t] - candidate.given(rows[t]).mean(rows.x[~t])[0] for t in folds.training()
        ]
        return float(torch.cat(misses).square().mean()) + ROUNDING

    match candidate:
        case Kriging():
            return by_folds() + candidate.error_near_zero(rows)
        case ChaosKriging():
            # A sparse fit can fail for want of the rows in a fold, so the folds overstate its
            # error. Leave-one-out understates it about twice as much, on a log scale.
            hopeful = candidate.leave_one_out_error(rows) + ROUNDING
            return by_folds() ** (2 / 3) * hopeful ** (1 / 3) if hopeful < to_beat else np.inf
    return by_folds()
