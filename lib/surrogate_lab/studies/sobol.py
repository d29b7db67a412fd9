"""Sobol' indices: each input's share of the variance of an output."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from .inputs import Seed
from .result import Result, intervals, label
from .subject import ROUNDING, Subject

REPEATS = 8  # independent quasi-random estimates, whose spread is the sampling error
KINDS = "first", "first_low", "first_high", "total", "total_low", "total_high"


@dataclass(frozen=True, repr=False)
class SobolIndices(Result):
    """An input a row and an output a column. `first` counts an input alone; `total` adds all its
    interactions. The bounds cover both the surrogate's error and the sampling."""

    first: pd.DataFrame
    first_low: pd.DataFrame
    first_high: pd.DataFrame
    total: pd.DataFrame
    total_low: pd.DataFrame
    total_high: pd.DataFrame
    noise: pd.Series  # the share of each output's variance that no input explains
    flat: list[str]  # the outputs on which no input has an effect that the runs can show

    def headline(self) -> str:
        text = "Shares of the variance, by input alone (first) and with interactions (total)."
        if len(noisy := self.noise[self.noise >= 0.005].drop(self.flat, errors="ignore")):
            shares = ", ".join(f"{share:.0%} for {name}" for name, share in noisy[:8].items())
            text += f" They divide up what is left after noise, whose own share is {shares}."
        if self.flat:
            text += (
                f" No input has an effect on {', '.join(self.flat[:8])} that stands out from "
                "rounding, noise and the model's error, so those indices mean nothing."
            )
        return text

    def table(self) -> pd.DataFrame:
        table = pd.DataFrame({kind: getattr(self, kind).T.stack() for kind in KINDS})
        return table.round(4).rename_axis(["output", "input"])

    def _draw(self, ax: Any, output: int | str | None) -> None:
        """The twelve strongest inputs."""
        name = self._chosen(self.total.columns, output)
        rows = self.table().loc[name].nlargest(12, "total")
        for kind, shift in ("total", 0.15), ("first", -0.15):
            intervals(ax, rows[kind], rows[f"{kind}_low"], rows[f"{kind}_high"], shift, label=kind)
        noise = f", after {self.noise[name]:.0%} noise" if self.noise[name] >= 0.005 else ""
        ax.set(xlabel=f"share of the variance of {label(name)}{noise}", xlim=(-0.02, None))
        ax.legend(loc="lower right")


def _is_rounding(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Whether outputs with these extremes (k,) vary by rounding error alone.

    Either they agree to nearly all digits, or they are what a subtraction leaves of equal numbers:
    tiny, and with a few leading bits only. A true quantity in tiny units has all 53 bits.
    """
    size, mantissas = np.maximum(-low, high), np.frexp([low, high])[0]
    has_cancelled = (size < 1e3 * ROUNDING) & (mantissas * 2**20 % 1 == 0).all(0)
    return (high - low <= ROUNDING * size) | has_cancelled


def sobol_indices(model: Any, inputs: Mapping[Any, Any], random_state: Seed = 0) -> SobolIndices:
    """The first-order and total indices of the model's mean, over independent `inputs`."""
    subject, rng = Subject.of(model, inputs), np.random.default_rng(random_state)
    space, k, runs = subject.inputs, len(subject.outputs), len(subject.done)
    D = len(space.names)
    n = 2 ** int(np.clip(np.log2(2**17 / (D + 2) / k**0.5), 7, 12))
    draws = []
    for _ in range(REPEATS):
        # SciPy fails on one input with one output, so the first output goes in twice.
        found = stats.sobol_indices(
            func=lambda x: subject.mean(x.T).T[[*range(k), 0]], n=n, dists=space.marginals, rng=rng
        )
        draws.append(np.reshape([found.first_order, found.total_order], (2, k + 1, -1))[:, :k].mT)
    index = np.mean(draws, axis=0).clip(0, 1)  # (2, D, k)
    index[0] = index.min(0)  # sampling error must not put an input alone above its total
    sampling = stats.t.ppf(0.995, REPEATS - 1) * stats.sem(draws)

    X = space.sample(2048, rng)
    mean, error, noise = subject.forecast(X, slice(None))
    signal = mean.var(0) + 1e-300
    # A fit with one number for each input would take up this much of the noise by chance.
    chance = (noise**2).mean(0) * (len(space.free) + 1) / runs
    doubt = np.maximum((error**2).mean(0), chance)
    is_flat = (signal <= doubt) | _is_rounding(*model.y_scaler_.bounds)

    # Add an error of relative size e to the function. A share S of its variance moves by at most
    # 2ρe√S + e², where ρ is their correlation: what chance gives in so many runs, plus e itself,
    # since a poor fit shrinks toward the mean.
    e = np.where(is_flat, 1, np.sqrt(doubt / np.maximum(signal, doubt)))
    rho = np.minimum(1, 3 / runs**0.5 + e)
    margin = sampling + 2 * rho * e * np.sqrt(index) + e**2
    index[..., is_flat] = 0
    parts = np.stack([index, index - margin, index + margin], axis=1).clip(0, 1)
    parts[:, :, [marginal.is_fixed for marginal in space.marginals]] = 0

    sources = subject.model.predict_components(subject.encoded(X))
    scatter = (sources["noise"] + sources["routing"]).reshape(len(X), k).mean(0)
    first, first_low, first_high, total, total_low, total_high = (
        pd.DataFrame(part, space.names, subject.outputs) for part in parts.reshape(6, -1, k)
    )
    noise_share = pd.Series(scatter / (scatter + signal), subject.outputs)
    flat = list(noise_share.index[is_flat])
    return SobolIndices(
        first, first_low, first_high, total, total_low, total_high, noise_share, flat
    )
