"""Which inputs explain some observed outputs? Their posterior, by sequential Monte Carlo."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import stats
from scipy.special import ndtri

from ..core.names import by_position
from .inputs import Correlation, Inputs, Seed
from .marginals import Levels
from .modes import split_modes
from .result import Result, intervals, label, new_axes
from .sampling import temper
from .subject import Subject

PARTICLES = 3000
SURE = 0.9  # a category is identified if one level has this much of the posterior
MOST_DRAWN = 6  # inputs in the plot of pairs


@dataclass(frozen=True, repr=False)
class Estimate(Result):
    """Posterior `samples`, and their `summary` with a 90% interval from `low` to `high`."""

    samples: pd.DataFrame
    summary: pd.DataFrame
    consistent: bool  # whether any input comes near enough to the observations
    misses: pd.Series  # of each output at the best sample, in standard errors
    modes: pd.DataFrame  # a typical draw of each separate mode, indexed by its probability
    places: pd.DataFrame  # each free number's interval within the prior's, on its own scale
    log_scaled: list[Any]

    @property
    def unidentified(self) -> list[Any]:
        """The inputs whose spread is set by the prior, or on which the modes disagree."""
        return list(self.summary.index[~self.summary["identified"]])

    def headline(self) -> str:
        if not self.consistent:
            worst = self.misses.abs().idxmax()
            return (
                f"No input reproduces these observations: at best, {worst} misses by "
                f"{abs(self.misses[worst]):.1f} standard errors. Do not trust the intervals."
            )
        text = "Posterior, with 90% intervals."
        if len(self.modes) > 1:
            text += (
                f" It has {len(self.modes)} separate modes, listed in `modes`. A mean or an "
                "interval across them includes values that do not fit the data."
            )
        if self.unidentified:
            text += f" The data do not identify {', '.join(map(str, self.unidentified))}."
        return text

    def table(self) -> pd.DataFrame:
        return self.summary

    def _tables(self) -> list[pd.DataFrame]:
        modes = self.modes.rename(index="{:.0%}".format)
        return [self.summary, modes] if len(modes) > 1 else [self.summary]

    def plot(self, ax: Any = None, inputs: Any = None) -> Any:
        """Draw each pair of some `inputs` in a new figure, and return its lower left axes.

        On given axes `ax`, draw one pair or one input's histogram; or, with no `inputs`, every
        interval within its prior's.
        """
        varying = list(self.samples.columns[self.samples.nunique() > 1]) or list(self.samples)
        names = [inputs] if isinstance(inputs, str) else list(inputs or varying[:MOST_DRAWN])
        if not set(names) <= set(self.samples) or (ax is not None and inputs and len(names) > 2):
            raise ValueError(f"Choose inputs from {list(self.samples)}, at most two with `ax`.")
        if ax is not None and (inputs or self.places.empty):
            self._draw_pair(ax, names[0], names[-1])
        elif ax is not None:
            ax.axvspan(0, 1, color="0.93")
            intervals(ax, self.places["median"], self.places["low"], self.places["high"])
            ax.set_xlabel("posterior 90% interval, within the prior's (grey)")
        else:
            size = max(4.5, 2.4 * len(names))
            axes = new_axes(len(names), len(names), figsize=(size, size), squeeze=False)
            for row, column in product(range(len(names)), repeat=2):
                if column > row:
                    axes[row, column].remove()
                else:
                    self._draw_pair(axes[row, column], names[column], names[row])
            ax = axes[-1, 0]
        return ax

    def _draw_pair(self, ax: Any, across: Any, up: Any) -> None:
        """The draws in the user's units, or a histogram if both inputs are the same."""
        x = self._along(ax, "x", across)
        if across != up:
            ax.plot(x, self._along(ax, "y", up), ".", markersize=3, alpha=0.3, rasterized=True)
        elif x.nunique() <= 40:
            counts = x.value_counts()
            ax.vlines(counts.index, 0, counts, linewidth=8)
        else:
            spaced = np.geomspace if ax.get_xscale() == "log" else np.linspace
            ax.hist(x, spaced(x.min(), x.max(), 41))
        ax.set(xlabel=label(across), ylabel="draws" if across == up else label(up))

    def _along(self, ax: Any, axis: str, name: Any) -> pd.Series:
        """An input's draws, with the `axis` "x" or "y" made ready for them."""
        values = self.samples[name]
        if values.dtype.kind not in "iuf":
            values = values.map(label).astype(object)
            getattr(ax, f"{axis}axis").update_units(sorted(set(values)))
        elif name in self.log_scaled and values.max() > 100 * values.min():
            ax.set(**{f"{axis}scale": "log"})
        else:
            ax.locator_params(axis, nbins=3)
        return values


@dataclass(frozen=True)
class Observations:
    """Some `outputs` were measured as y, with errors of this `covariance`."""

    subject: Subject
    outputs: list[int]
    y: np.ndarray
    covariance: np.ndarray

    @classmethod
    def of(cls, subject: Subject, observed: Any, error: Any) -> "Observations":
        names, k = subject.outputs, len(subject.outputs)
        seen = by_position(observed, "observed", "output", names, k)
        if is_matrix := isinstance(error, pd.DataFrame):
            if set(error.index) != set(error.columns) or not error.index.is_unique:
                raise ValueError("A covariance needs the outputs' names on its rows and columns.")
            rows = {subject.output(key): key for key in error.index}
            given = {j: rows[j] for j in sorted(rows) if j in seen}
        else:
            given = by_position(error, "error", "output", names, k)
        if not seen or seen.keys() != given.keys():
            raise ValueError(
                f"observed names {[names[j] for j in seen]} and error {[names[j] for j in given]}: "
                "give at least one output, with both a value and an error."
            )
        if is_matrix:
            covariance = _checked(error.loc[[*given.values()], [*given.values()]].to_numpy(float))
        elif negative := [names[j] for j, value in given.items() if value < 0]:
            raise ValueError(
                f"The error of {negative[0]!r} is negative: give a standard deviation."
            )
        else:
            covariance = np.diag(np.square([*given.values()]))
        # An error of zero, or a singular covariance, must still leave a density.
        floor = 1e-12 * covariance.diagonal() + (1e-9 * subject.model.y_scaler_.scale[[*seen]]) ** 2
        return cls(subject, list(seen), np.array([*seen.values()]), covariance + np.diag(floor))

    def forecast(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean's misses (n, k), and the std of the surrogate's own error."""
        harmless = np.linalg.inv(self.covariance).diagonal() ** -0.5 / 10
        mean, own, _ = self.subject.quick_forecast(X, self.outputs, lambda _: harmless)
        return mean - self.y, own

    def whitened(self, vectors: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """L⁻¹ vectors (n, k, m) and log det L, where L Lᵀ = covariance + diag(own²) at each row."""
        if not np.triu(self.covariance, 1).any():
            std = np.sqrt(self.covariance.diagonal() + own**2)
            return vectors / std[:, :, None], np.log(std).sum(1)
        total = torch.tensor(self.covariance) + torch.tensor(own**2).diag_embed()
        root = torch.linalg.cholesky(total)
        white = torch.linalg.solve_triangular(root, torch.tensor(vectors), upper=False)
        return white.numpy(), root.diagonal(0, 1, 2).log().sum(1).numpy()

    def log_likelihood(self, z: np.ndarray) -> np.ndarray:
        miss, own = self.forecast(self.subject.inputs.at_scores(z))
        white, log_determinant = self.whitened(miss[:, :, None], own)
        return -(white**2).sum((1, 2)) / 2 - log_determinant


def _checked(covariance: np.ndarray) -> np.ndarray:
    if np.isfinite(covariance).all() and (covariance.diagonal() >= 0).all():
        std = np.sqrt(covariance.diagonal()) + 1e-150
        R = covariance / np.outer(std, std)
        if np.allclose(R, R.T, atol=1e-6) and np.linalg.eigvalsh(R)[0] > -1e-13:
            return covariance
    raise ValueError(
        "error is no covariance: it must be finite, symmetric and positive semidefinite, with the "
        "variances on its diagonal. For independent errors, give {output: standard deviation}."
    )


def estimate_inputs(
    model: Any,
    inputs: Mapping[Any, Any],
    observed: Mapping[Any, float],
    error: Mapping[Any, float] | pd.DataFrame,
    random_state: Seed = 0,
    correlation: Correlation = None,
) -> Estimate:
    """The posterior of the inputs, under the prior `inputs` with its `correlation`.

    The `observed` outputs have Gaussian errors. `error` gives the std of each, or their covariance
    as a DataFrame labelled by output. The surrogate's own error is added to it.
    """
    subject, rng = Subject.of(model, inputs, correlation), np.random.default_rng(random_state)
    space, data = subject.inputs, Observations.of(subject, observed, error)
    if not space.free:
        raise ValueError(
            "Every input is held fixed: give a range to those that you would estimate."
        )

    # 1. Draw from the prior, and carry the draws to the posterior.
    start = ndtri(space.draw(PARTICLES, rng))
    prior, X = space.at_scores(start), space.at_scores(temper(data.log_likelihood, start, rng))

    # 2. Test whether even the best draw misses the observations.
    miss, own = data.forecast(X)
    chi_squared = (data.whitened(miss[:, :, None], own)[0] ** 2).sum((1, 2))
    best = chi_squared.argmin()
    consistent = bool(chi_squared[best] <= stats.chi2.ppf(0.999, len(data.y)))
    std = np.sqrt(data.covariance.diagonal() + own[best] ** 2)
    misses = pd.Series(miss[best] / std, [subject.outputs[j] for j in data.outputs])

    # 3. An input is identified if the data set its spread, and all modes agree on it.
    numbers = [j for j in space.free if not space.marginals[j].is_category]
    scaled, scaled_prior = (space.on_own_scale(points)[:, numbers] for points in (X, prior))
    spread = scaled_prior.std(0) + 1e-300
    J = data.whitened(subject.slopes(X[:100])[:, data.outputs][..., numbers] * spread, own[:100])[0]
    by_prior = _prior_share(J, space.correlation[np.ix_(numbers, numbers)]) > 0.5
    identified = np.array([np.unique(x, return_counts=True)[1].max() >= SURE * len(x) for x in X.T])
    identified[numbers] = ~by_prior | (scaled.std(0) < 0.1 * spread)

    modes, parting = split_modes(_spread_over_levels(space, X, rng)[:, numbers])
    identified[[numbers[i] for i in parting]] = False
    typical = [rows[_most_central(scaled[rows] / spread)] for rows in modes]
    shares = pd.Index([len(rows) / len(X) for rows in modes], name="probability")

    # 4. Place each posterior interval within the prior's, for the plot.
    ends = np.quantile(scaled_prior, [0.05, 0.95], axis=0)
    places = (np.quantile(scaled, [0.05, 0.5, 0.95], axis=0) - ends[0]) / (np.ptp(ends, 0) + 1e-300)
    samples = space.frame(X)
    return Estimate(
        samples,
        _summary(samples).assign(identified=identified),
        consistent,
        misses,
        space.frame(X[typical]).set_index(shares),
        pd.DataFrame(places.T, samples.columns[numbers], ["low", "median", "high"]),
        [name for name, m in zip(space.names, space.marginals, strict=True) if m.is_log],
    )


def _prior_share(J: np.ndarray, R: np.ndarray) -> np.ndarray:
    """The prior's share (d,) in each input's posterior variance, from whitened slopes (n, k, d).

    Near a draw, with inputs in prior standard deviations and of correlation R, the posterior
    covariance is V = (JᵀJ + R⁻¹)⁻¹. Loosening the prior adds V R⁻¹ V to it.
    """
    precision = np.linalg.inv(R)
    V = np.linalg.pinv(J.mT @ J + precision, rtol=0, hermitian=True)
    return np.median((V @ precision @ V).diagonal(0, 1, 2) / V.diagonal(0, 1, 2), axis=0)


def _spread_over_levels(space: Inputs, X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """X on its own scale, with each level filled out so that neighbours leave no gap."""
    spread = space.on_own_scale(X)
    for j, marginal in enumerate(space.marginals):
        if isinstance(marginal, Levels):
            spread[:, j] = marginal.values.searchsorted(X[:, j]) + rng.random(len(X))
        elif marginal.step:
            spread[:, j] = X[:, j] + marginal.step * rng.random(len(X))
    return spread


def _most_central(x: np.ndarray) -> int:
    return int(((x - np.median(x, axis=0)) ** 2).sum(1).argmin())


def _summary(samples: pd.DataFrame) -> pd.DataFrame:
    """Quantiles are values that the input can take. A category has only its likeliest level."""
    rows = {}
    for name, x in samples.items():
        if x.dtype.kind in "biuf":
            low, median, high = np.quantile(x.astype(float), [0.05, 0.5, 0.95], method="nearest")
            rows[name] = x.mean(), x.std(), low, median, high
        else:
            rows[name] = np.nan, np.nan, np.nan, x.mode()[0], np.nan
    return pd.DataFrame(rows.values(), list(rows), ["mean", "std", "low", "median", "high"])
