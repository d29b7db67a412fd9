"""The probability that an output passes a threshold."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import ndtr

from ..core.names import finite
from .inputs import Seed
from .result import Result, label
from .subject import CERTAIN, Subject

BATCH, MOST_BATCHES = 2**16, 8
ENOUGH_HITS = 2000  # the sampling error is then 2% at most


@dataclass(frozen=True, repr=False)
class TailProbability(Result):
    """The `estimate`, between `low` and `high`."""

    estimate: float
    low: float
    high: float
    event: str
    output: str
    thresholds: list[float]
    values: np.ndarray  # a sample of the predicted output

    def headline(self) -> str:
        advice = ' Narrow this with next_runs(goal="threshold").' * (self.high > 2 * self.low)
        return f"The probability of {self.event}.{advice}"

    def table(self) -> pd.DataFrame:
        return pd.DataFrame({"estimate": self.estimate, "low": self.low, "high": self.high}, ["P"])

    def _draw(self, ax: Any) -> None:
        ax.hist(self.values, bins=80, density=True, log=True)
        for threshold in self.thresholds:
            ax.axvline(threshold, color="black", linestyle="--")
        title = (
            f"P({label(self.event)}) = {self.estimate:.3g}, from {self.low:.2g} to {self.high:.2g}"
        )
        ax.set(xlabel=f"predicted {label(self.output)}", ylabel="density", title=title)


def tail_probability(
    model: Any,
    inputs: Mapping[Any, Any],
    above: float | None = None,
    below: float | None = None,
    output: int | str = 0,
    random_state: Seed = 0,
) -> TailProbability:
    """P(output > `above`) or P(output < `below`); with both, the chance of either.

    The estimate averages the model's own chance at each input, since a mean alone has thinner
    tails than the truth. The bounds move that mean by two standard errors everywhere at once.
    """
    subject, rng = Subject.of(model, inputs), np.random.default_rng(random_state)
    j, space = subject.output(output), subject.inputs
    given = {1: ("above", above), -1: ("below", below)}
    sides = {
        s: finite(value, name, [()]) for s, (name, value) in given.items() if value is not None
    }
    if not sides:
        raise ValueError("Give a threshold: above=, below=, or both.")
    if len(sides) == 2 and sides[-1] >= sides[1]:
        raise ValueError(
            f"below={below:g} and above={above:g} are crossed: every value lies in one of the "
            "tails. For a value between two thresholds, swap them and subtract from 1."
        )

    def harmless(mean: np.ndarray) -> np.ndarray:
        return np.min([np.abs(mean - threshold) for threshold in sides.values()], axis=0) / CERTAIN

    hits, n = np.zeros(3), 0
    while hits[0] < ENOUGH_HITS and n < MOST_BATCHES * BATCH:
        mean, error, noise = subject.quick_forecast(space.at(space.draw(BATCH, rng)), j, harmless)
        for side, threshold in sides.items():
            excess = side * (mean - threshold)
            hits[0] += ndtr(excess / np.hypot(error, noise)).sum()
            hits[1:] += [ndtr((excess + s * error) / (noise + 1e-300)).sum() for s in (-2, 2)]
        n += BATCH
    estimate, least, most = hits.clip(0, n)
    # Clopper and Pearson's bounds add the sampling error.
    low = np.nan_to_num(stats.beta.ppf(0.025, least, n - least + 1))
    high = np.nan_to_num(stats.beta.ppf(0.975, most + 1, n - most), nan=1)
    name = subject.outputs[j]
    event = " or ".join(f"{name} {'>' if s > 0 else '<'} {t:g}" for s, t in sides.items())
    bounds = float(min(low, estimate / n)), float(max(high, estimate / n))
    return TailProbability(float(estimate / n), *bounds, event, name, list(sides.values()), mean)
