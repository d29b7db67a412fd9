"""One output's model: find the candidates, weigh them, and tune those that remain."""

from dataclasses import replace

import numpy as np
from torch import Tensor

from ..chaos.basis import Basis
from ..core.calibration import Forecast
from ..core.folds import Folds
from ..core.warps import Warp
from .candidates import ChaosKriging, Kriging
from .likelihood import Fit, climb
from .peaks import PeakedKriging
from .process import Process
from .rows import Rows
from .search import plain_start, search, with_uneven_noise
from .weights import Candidate, weigh

SEARCH_ROWS, TUNING_ROWS = 300, 1200  # a step costs the cube of the rows
EXACT = 1e-24  # a polynomial with so small a squared error is the function itself


def search_rows(rows: Rows) -> Rows:
    return rows[: max(SEARCH_ROWS, 4 * rows.x.shape[1])]


def find_candidates(
    rows: Rows, warps: tuple[Warp, Warp], bases: list[Basis], d: int | None, warp: bool
) -> dict[str, Candidate]:
    """The favourite comes first. If the user asks for d directions, it is the only one."""
    few, start = search_rows(rows), plain_start(rows, warps)
    if d:
        return {"learned": Kriging(search(few, warps, d, warp)["learned"], rows.y)}
    chaos = ChaosKriging(start, bases)
    if chaos.leave_one_out_error(few) < EXACT:  # no warp or direction could do better
        d, warp = 0, False
    fits = search(few, warps, d, warp)
    peaked = PeakedKriging.of(start, fits["learned"].posterior, few, rows)

    candidates: dict[str, Candidate] = {"peaked": peaked} if peaked else {}
    candidates |= {name: Kriging(fit, rows.y) for name, fit in fits.items()}
    plain = fits.get("matern", fits["learned"]).posterior.parameters
    return candidates | {"chaos": replace(chaos, parameters=plain)}


def solve(candidates: dict[str, Candidate], rows: Rows, folds: Folds) -> tuple[Process, Forecast]:
    """The model, and its forecasts at `folds.judges` by refits that have not seen them."""
    few, most = search_rows(rows), 1 if len(rows) > TUNING_ROWS else len(candidates)
    weights = weigh(candidates, few, Folds(folds.fold[: len(few)]), most)
    kept = [candidates[name] for name in weights]
    for i, candidate in enumerate(kept):
        if isinstance(candidate, Kriging):
            fit = tuned(candidate.fit, rows)
            if len(kept) == 1 and fit.posterior.is_noisy:
                fit = with_uneven_noise(fit, rows[:TUNING_ROWS])
            kept[i] = candidate if fit is candidate.fit else Kriging(fit, rows.y)

    def refit(trains: Tensor, new: np.ndarray) -> Forecast:
        some = rows[trains]
        members = [c.retuned(some) if isinstance(c, Kriging) else c.given(some) for c in kept]
        return Process(members, weights).forecast(rows.x[new])

    return Process([c.given(rows) for c in kept], weights), folds.held_out(refit)


def tuned(fit: Fit, rows: Rows) -> Fit:
    """A fit to the first few rows, tuned further on more of them."""
    if len(rows) == len(fit.posterior.z):
        return fit
    return climb(fit.posterior.parameters, fit.warp, rows[:TUNING_ROWS], 12)
