"""The probability that an output passes a threshold."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy.special import ndtri
from torch import Tensor

from ..core.names import finite
from ..core.recording import Recorded
from .inputs import Correlation, Seed
from .result import Result, label
from .sampling import Proposal, resampled, subset_simulation
from .subject import CERTAIN, Subject

PILOT, BATCH, MOST_BATCHES, PARTICLES = 2**12, 2**13, 6, 1024
COMMON = 0.05  # an event this likely needs no importance sampling
FEWEST = 100  # a proposal rests on at least this many draws, however uneven their weights
HEAVY = 2.5  # the widest part of a calibrated distribution, in its standard deviations
RAREST = 1e-12  # subset simulation looks no further


@dataclass(frozen=True, repr=False)
class TailProbability(Result):
    """The `estimate`, between `low` and `high`."""

    estimate: float
    low: float
    high: float
    event: str
    output: str
    thresholds: list[float]
    values: pd.DataFrame  # a sample of the predicted outputs

    def headline(self) -> str:
        is_wide = self.high > 2 * max(self.low, RAREST)
        advice = ' Narrow this with next_runs(goal="threshold").' if is_wide else ""
        return f"The probability of {self.event}.{advice}"

    def table(self) -> pd.DataFrame:
        return pd.DataFrame({"estimate": self.estimate, "low": self.low, "high": self.high}, ["P"])

    def _draw(self, ax: Any, output: int | str | None) -> None:
        name = self._chosen(self.values.columns, self.output if output is None else output)
        ax.hist(self.values[name].astype("float32"), bins=80, density=True, log=True)
        for threshold in self.thresholds if name == self.output else []:
            ax.axvline(threshold, color="black", linestyle="--")
        title = (
            f"P({label(self.event)}) = {self.estimate:.3g}, from {self.low:.2g} to {self.high:.2g}"
        )
        ax.set(xlabel=f"predicted {label(name)}", ylabel="density", title=title)


@dataclass(frozen=True)
class Tail:
    """The event side · (output - threshold) > 0."""

    subject: Subject
    output: int
    side: int
    threshold: float

    @classmethod
    def of(cls, subject: Subject, output: int, side: int, threshold: float) -> "Tail":
        """A whole or rounded value stands for its cell, so a count above 3 is one above 3.5."""
        step = subject.model.recording_.step[output]
        ends = subject.model.y_scaler_.bounds[:, output]
        unit = 10 ** np.round(np.log10(step or 1))
        if abs(step / unit - 1) < 1e-6 and np.abs(ends / unit - np.round(ends / unit)).max() < 1e-6:
            threshold = side * unit * (np.floor(side * threshold / unit + 1e-6) + 0.5)
        return cls(subject, output, side, threshold)

    def forecast(self, X: np.ndarray) -> np.ndarray:
        """How far the mean is inside the event, the std of its error, and that of the noise."""
        found = self.subject.quick_forecast(
            X, self.output, lambda mean: np.abs(mean - self.threshold) / CERTAIN
        )
        found[0] = self.side * (found[0] - self.threshold)
        return found

    def chances(self, z: np.ndarray) -> np.ndarray:
        """At scores z: the model's chance of the event, a lower one and a higher one. (3, n)."""
        model, X = self.subject.model, self.subject.inputs.at_scores(z)
        excess, error, noise = self.forecast(X)
        chances = np.tile(1.0 * (excess > 0), (3, 1))
        in_doubt = np.abs(excess) < CERTAIN * np.hypot(error, noise)
        if in_doubt.any():
            hidden = self.subject.rounding(self.output) + 0 * error
            angle = np.arctan2(np.sqrt((error**2 - hidden**2).clip(0)), noise)
            rows = (part[in_doubt] for part in (self.subject.encoded(X), angle, hidden))
            chances[:, in_doubt] = model._in_chunks(self._chances, *rows).T
        return chances

    def _chances(self, x: Tensor, angle: Tensor, hidden: Tensor) -> Tensor:
        """The same (n, 3), from the model's distribution before any clipping at a bound.

        Its std splits into error and noise as sin and cos of `angle`. The `hidden` error is extra.
        """
        outcome, j = self.subject.model._distribution(x), self.output
        latent = (outcome.latent if isinstance(outcome, Recorded) else outcome).marginal([j])
        mean, std = latent.mean()[0], latent.variance()[0].sqrt()
        offsets, sigma = self.side * (latent.mu[0] - mean), latent.cov[0, 0].sqrt()
        gap = self.side * (self.threshold - mean)  # what the scatter must exceed

        # For the bounds, move the mean by two errors and leave only the noise as scatter. From n
        # runs its std is known to 1 / √(2n) of itself, so move that by two errors too.
        factor, gaps = np.exp(2 / np.sqrt(2 * len(self.subject.done))), [gap]
        error = torch.hypot(std * angle.sin(), hidden)
        for way in -1, 1:
            moved = (gap - way * 2 * error) / angle.cos()
            gaps.append(moved * factor ** (-way * moved.sign()))
        # ½ erfc(-z / √2) is Φ(z), with all its digits in the lower tail.
        chances = [latent.pi * torch.erfc((g - offsets) / (sigma * 2**0.5)) / 2 for g in gaps]
        return torch.stack(chances).sum(1).T

    def sampler(self, rng: np.random.Generator) -> Callable[[int], tuple[np.ndarray, np.ndarray]]:
        """It draws n scores z with weights, and a weighted mean is a mean over the inputs.

        If the event is rare, most of them lie in or near it (importance sampling).
        """
        space = self.subject.inputs

        def normal(count: int) -> np.ndarray:
            return ndtri(space.draw(count, rng))

        def excess(scores: np.ndarray) -> np.ndarray:
            """Of one outcome. The last score is its scatter around the mean."""
            inside, error, noise = self.forecast(space.at_scores(scores[:, :-1]))
            return inside + HEAVY * np.hypot(error, noise) * scores[:, -1]

        def refitted(chances: np.ndarray, z: np.ndarray, weights: Any) -> Proposal:
            """Around the scores from which the estimate and both its bounds get their mass."""
            mass = chances * weights + 1e-300
            importance = [2, 1, 1] @ (mass / mass.sum(1, keepdims=True))
            importance = importance.clip(max=np.sort(importance)[-FEWEST])
            return Proposal.around(z[resampled(importance, 4 * PARTICLES, rng)])

        z = normal(PILOT)
        chances = self.chances(z)
        if chances[0].mean() > COMMON or not space.free:
            return lambda n: (normal(n), np.ones(n))
        if chances[0].mean() > COMMON / 5:  # enough hits to show where the event lies
            proposal = refitted(chances, z, 1)
        else:
            start = np.column_stack([z[:PARTICLES], rng.standard_normal(PARTICLES)])
            proposal = Proposal.around(subset_simulation(excess, start, rng)[:, :-1])
            for _ in range(1 + len(space.free) // 15):  # many inputs take more rounds to settle
                z, weights = proposal.draw(normal(BATCH))
                proposal = refitted(self.chances(z), z, weights)
        return lambda n: proposal.draw(normal(n))

    def probability(self, rng: np.random.Generator) -> np.ndarray:
        """The estimate, and its lower and upper bound."""
        recording, j = self.subject.model.recording_, self.output
        least, most = sorted(self.side * np.array([recording.low[j], recording.high[j]]))
        if not least <= self.side * self.threshold < most:  # the output never passes its bounds
            return np.full(3, float(self.side * self.threshold < least))
        draw, terms = self.sampler(rng), np.empty((3, 0))
        for _ in range(MOST_BATCHES):
            z, weights = draw(BATCH)
            terms = np.hstack([terms, self.chances(z) * weights])
            (estimate, low, high), n = terms.mean(1), terms.shape[1]
            error = 2 * terms.std(1) / n**0.5  # of the sampling
            if error[0] <= 0.05 * min(estimate, high - low):  # more draws would change nothing
                break
        low = min(low - error[1], estimate - error[0])
        high = max(high + error[2], estimate + error[0])
        return np.array([estimate, min(low, 1 - 3 / n), high])  # rare misses go unseen


def tail_probability(
    model: Any,
    inputs: Mapping[Any, Any],
    above: float | None = None,
    below: float | None = None,
    output: int | str = 0,
    random_state: Seed = 0,
    correlation: Correlation = None,
) -> TailProbability:
    """P(output > `above`) or P(output < `below`); with both, the chance of either.

    The estimate averages the model's own chance at each input, since a mean alone has thinner
    tails than the truth. The bounds move that mean by two standard errors everywhere at once.
    """
    subject, rng = Subject.of(model, inputs, correlation), np.random.default_rng(random_state)
    j = subject.output(output)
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
    tails = [
        Tail.of(subject, j, side, threshold).probability(rng) for side, threshold in sides.items()
    ]
    estimate, low, high = np.sum(tails, axis=0).clip([0, 0, RAREST], 1).tolist()
    name = subject.outputs[j]
    event = " or ".join(f"{name} {'>' if s > 0 else '<'} {t:g}" for s, t in sides.items())
    values = pd.DataFrame(subject.mean(subject.inputs.sample(PILOT, rng)), columns=subject.outputs)
    return TailProbability(estimate, low, high, event, name, list(sides.values()), values)
