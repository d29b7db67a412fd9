"""Which inputs explain some observed outputs? Their posterior, by sequential Monte Carlo."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.optimize import brentq
from scipy.special import ndtr, softmax

from ..core.names import by_position
from .inputs import Seed
from .result import Result, intervals
from .subject import Subject

PARTICLES = 3000
MOVES = 8  # Metropolis steps at each temperature; the last gets three times as many
MOST_STAGES = 60


@dataclass(frozen=True, repr=False)
class Estimate(Result):
    """Posterior `samples`, and their `summary` with a 90% interval from `low` to `high`."""

    samples: pd.DataFrame
    summary: pd.DataFrame
    consistent: bool  # whether any input comes near enough to the observations
    misses: pd.Series  # of each output at the best sample, in standard errors
    prior: np.ndarray  # (2, D): its own 90% interval

    @property
    def unidentified(self) -> list[Any]:
        """The inputs whose spread is set by the prior, and not by the data."""
        return list(self.summary.index[~self.summary["identified"]])

    def headline(self) -> str:
        if not self.consistent:
            worst = self.misses.abs().idxmax()
            return (
                f"No input reproduces these observations: at best, {worst} misses by "
                f"{abs(self.misses[worst]):.1f} standard errors. Do not trust the intervals."
            )
        names = ", ".join(map(str, self.unidentified))
        caveat = f" The data do not identify {names}." if names else ""
        return f"Posterior, with 90% intervals.{caveat}"

    def table(self) -> pd.DataFrame:
        return self.summary

    def _draw(self, ax: Any) -> None:
        place = (self.summary[["median", "low", "high"]].T - self.prior[0]) / np.ptp(self.prior, 0)
        ax.axvspan(0, 1, color="0.93")
        intervals(ax, place.loc["median"], place.loc["low"], place.loc["high"])
        ax.set_xlabel("posterior 90% interval, within the prior's (grey)")


def estimate_inputs(
    model: Any,
    inputs: Mapping[Any, Any],
    observed: Mapping[Any, float],
    error: Mapping[Any, float],
    random_state: Seed = 0,
) -> Estimate:
    """The posterior of the inputs, under the prior `inputs`.

    Each `observed` output has an independent Gaussian error, with the std given in `error`. The
    surrogate's own error is added to it.
    """
    subject, rng = Subject.of(model, inputs), np.random.default_rng(random_state)
    space, names = subject.inputs, subject.outputs
    seen = by_position(observed, "observed", "output", names, len(names))
    spread = by_position(error, "error", "output", names, len(names))
    if not seen or seen.keys() != spread.keys():
        raise ValueError(
            f"observed names {[names[j] for j in seen]} and error {[names[j] for j in spread]}: "
            "give at least one output, with both a value and an error."
        )
    for j in (j for j, value in spread.items() if value < 0):
        raise ValueError(f"The error of {names[j]!r} is negative: give a standard deviation.")
    outputs, y, sigma = list(seen), np.array([*seen.values()]), np.array([*spread.values()])

    def misfit(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The misses (n, outputs) in standard errors, and those errors."""
        mean, own, _ = subject.quick_forecast(X, outputs, lambda _: sigma / 10)
        std = np.hypot(sigma, own) + 1e-9 * model.y_scaler_.scale[outputs]
        return (mean - y) / std, std

    def log_likelihood(z: np.ndarray) -> np.ndarray:
        miss, std = misfit(space.at(ndtr(z)))
        return -(miss**2 / 2 + np.log(std)).sum(1)

    start = stats.norm.ppf(space.draw(PARTICLES, rng).clip(1e-12))
    X = space.at(ndtr(temper(log_likelihood, start, rng)))
    miss, std = misfit(X)
    best = miss[(miss**2).sum(1).argmin()]
    consistent = bool(best @ best <= stats.chi2.ppf(0.999, len(y)))

    # Near a sample, with inputs in prior standard deviations, the posterior covariance is
    # V = (JᵀJ + I)⁻¹. Loosening the prior adds V² to it. So V² / V is the prior's share in it.
    prior = space.at(ndtr(start))
    J = subject.slopes(X[:100])[:, outputs] * prior.std(0) / std[:100, :, None]
    V = np.linalg.pinv(J.mT @ J + np.eye(len(space)), rtol=0, hermitian=True)
    held_by_prior = np.median((V @ V).diagonal(0, 1, 2) / V.diagonal(0, 1, 2), axis=0) > 0.5
    identified = ~held_by_prior | (X.std(0) < 0.1 * prior.std(0))

    low, median, high = np.quantile(X, [0.05, 0.5, 0.95], axis=0)
    columns = {"mean": X.mean(0), "std": X.std(0), "low": low, "median": median, "high": high}
    summary = pd.DataFrame(columns | {"identified": identified}, space.names)
    misses = pd.Series(best, [names[j] for j in outputs])
    return Estimate(
        space.frame(X), summary, consistent, misses, np.quantile(prior, [0.05, 0.95], 0)
    )


def temper(
    log_likelihood: Callable[[np.ndarray], np.ndarray], z: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Carry particles z (n, D) from their standard normal prior to the posterior.

    The likelihood enters with a power that rises from 0 to 1, each time as far as leaves half of
    the particles effective. The particles are then resampled, and moved along differences between
    other particles, which have the posterior's own scale and also jump between its modes.
    """
    n, D = z.shape
    height, power = log_likelihood(z), 0.0

    def spare(log_rise: float) -> float:
        return 1 / np.sum(softmax(np.exp(log_rise) * height) ** 2) - n / 2

    for _ in range(MOST_STAGES):
        is_last = spare(np.log(1 - power)) >= 0
        rise = 1 - power if is_last else np.exp(brentq(spare, -100, np.log(1 - power)))
        edges = softmax(rise * height).cumsum()
        chosen = rng.permutation(
            edges.searchsorted((np.arange(n) + rng.random()) / n).clip(0, n - 1)
        )
        z, height, power = z[chosen], height[chosen], power + rise
        for _ in range(MOVES * (1 + 2 * is_last)):
            length = rng.choice([1, 1.7 / D**0.5, 0.5 / D**0.5, 0.1 / D**0.5], (n, 1))
            trial = z + length * (rng.permutation(z) - rng.permutation(z))
            rival = log_likelihood(trial)
            gain = power * (rival - height) - (trial**2 - z**2).sum(1) / 2
            accepted = np.log(rng.random(n)) < gain
            z[accepted], height[accepted] = trial[accepted], rival[accepted]
        if is_last:
            break
    return z
