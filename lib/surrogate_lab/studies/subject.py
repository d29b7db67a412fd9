"""The subject of a study: a fitted model, with the inputs over which it is questioned."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ..core.categories import Categories
from ..core.names import column_index
from ..core.surrogate import Surrogate
from .inputs import Correlation, Inputs
from .marginals import Levels, Marginal

PILOT = 2048  # draws that show how wide the model's bands get
CERTAIN = 20  # standard errors from a threshold, past which even a heavy tail leaves no doubt
ROUNDING = 1e-13  # of an output's size: a few hundred roundings of double precision
FAR = 0.25  # a twentieth of an input's mass may lie at most this many data ranges from the data


def check_regressor(model: Any) -> None:
    if not isinstance(model, Surrogate):
        raise TypeError(
            f"A study needs one of Surrogate Lab's regressors, not {type(model).__name__}. "
            "They standardise by themselves, so they need no pipeline."
        )


def output_names(model: Surrogate) -> list[str]:
    k = model.n_outputs_
    return model.output_names_ or (["y"] if k == 1 else [f"y{j}" for j in range(k)])


@dataclass(frozen=True)
class Subject:
    """Methods take points X (n, D), and keep the axis of outputs.

    The inputs stand in the model's order, followed by any fixed ones that the model lacks.
    """

    model: Surrogate  # a copy, which takes plain arrays of encoded columns
    columns: Categories  # the model's own inputs
    inputs: Inputs
    given: list[Any]  # the names in the user's order

    @classmethod
    def of(
        cls,
        model: Any,
        inputs: Mapping[Any, Any],
        correlation: Correlation = None,
        within_data: bool = True,
    ) -> "Subject":
        check_regressor(model)
        check_is_fitted(model)
        known = _model_inputs(model, Inputs.of(inputs))
        space = Inputs.of({name: inputs[name] for name in [*known, *inputs]}, correlation)
        columns = Categories(known, model.categories_.levels if model.categories_ else {})
        marginals = [_as_known(m, j, columns) for j, m in enumerate(space.marginals)]
        model = copy(model)  # the names are checked, so it can take plain arrays, and quickly
        vars(model).pop("feature_names_in_", None)
        model.categories_, model.n_features_in_ = None, len(columns.source)
        subject = cls(model, columns, replace(space, marginals=marginals), list(inputs))
        if within_data:
            subject.check_reach(subject.done)
        return subject

    def check_reach(self, runs: np.ndarray) -> None:
        """Refuse an input whose mass lies far from the `runs`, on a linear scale or on its own."""
        source = list(self.columns.source)
        for j, name in enumerate(self.columns.names):
            if j in self.columns.levels:
                continue
            marginal = self.inputs.marginals[j]
            x = marginal.ppf(np.linspace(0.05, 0.95, 19))
            data = np.union1d(runs[:, j], self.model.bounds_[:, source.index(j)])
            ends = data[[0, -1]]
            slack = FAR * np.ptp(ends) + 1e-9 * np.abs(ends).max()
            is_far = np.abs(x - x.clip(*ends)) > slack
            if marginal.is_log and (data > 0).any():  # here a gap between runs can span decades
                logs = np.log(data[data > 0])
                is_far |= np.abs(np.log(x)[:, None] - logs).min(1) > FAR * np.ptp(logs) + 1e-9
            if is_far.any():
                scale = " on a log scale" if marginal.is_log else ""
                raise ValueError(
                    f"Input {name!r} reaches far beyond the model's data: 90% of it lies from "
                    f"{x[0]:.4g} to {x[-1]:.4g}, the data lie from {ends[0]:.4g} to {ends[1]:.4g}, "
                    f"and no run is near {x[is_far][0]:.4g}{scale}. "
                    "Narrow it, or add runs there and fit again."
                )

    @property
    def outputs(self) -> list[str]:
        return output_names(self.model)

    def output(self, key: int | str) -> int:
        return column_index(key, self.outputs, self.model.n_outputs_, "output")

    @cached_property
    def done(self) -> np.ndarray:
        """The runs that the model was fitted to, or a sample of them."""
        return self._completed(self.columns.contract(self.model.X_sample_))

    def read(self, table: pd.DataFrame) -> np.ndarray:
        """A table's rows as points, without those in a category that the model has not seen."""
        table = table[self.columns.names]
        for j, levels in self.columns.levels.items():
            table = table[table.iloc[:, j].isin(levels)]
        return self._completed(self.columns.contract(self.columns.encode(table)))

    def _completed(self, X: np.ndarray) -> np.ndarray:
        lacking = self.inputs.marginals[X.shape[1] :]
        return np.column_stack([X, *(fixed.ppf(np.zeros(len(X))) for fixed in lacking)])

    def frame(self, X: np.ndarray) -> pd.DataFrame:
        """In the user's types and order."""
        return self.inputs.frame(X)[self.given]

    def encoded(self, X: np.ndarray) -> np.ndarray:
        """As the model takes them."""
        X = X[:, : len(self.columns.names)]
        return self.columns.expand(X) if self.columns.levels else X

    def coordinates(self, X: np.ndarray) -> np.ndarray:
        """Encoded, and on each input's own scale: where distances between points make sense."""
        return self.encoded(self.inputs.on_own_scale(X))

    def mean(self, X: np.ndarray) -> np.ndarray:
        """Shape (n, k)."""
        return _finite(self.model.predict(self.encoded(X)).reshape(len(X), -1))

    def slopes(self, X: np.ndarray) -> np.ndarray:
        """Of the mean, along each input's own scale, and 0 for a category. Shape (n, k, D)."""
        encoded, slopes = self.encoded(X), np.zeros((len(X), self.model.n_outputs_, X.shape[1]))
        found = self.model.predict_jacobian(encoded).reshape(len(X), -1, encoded.shape[1])
        slopes[..., : len(self.columns.names)] = np.nan_to_num(self.columns.slopes(found))
        return slopes * np.where([m.is_log for m in self.inputs.marginals], X, 1)[:, None]

    def forecast(self, X: np.ndarray, outputs: Any) -> np.ndarray:
        """The mean of some outputs, the std of its error, and that of the simulator's noise."""
        pieces = np.array_split(self.encoded(X), 1 + len(X) * self.model.n_outputs_ // 2**20)
        found = _finite(np.hstack([self.model._error_bars(x)[:, :, outputs] for x in pieces]))
        found[1] = np.hypot(found[1], self.rounding(outputs))
        return found

    def rounding(self, outputs: Any) -> Any:
        """The std of the error that rounding makes, which the model cannot see."""
        return ROUNDING * np.abs(self.model.y_scaler_.bounds).max(0)[outputs]

    def quick_forecast(
        self, X: np.ndarray, outputs: Any, harmless: Callable[[np.ndarray], Any]
    ) -> np.ndarray:
        """The same, but only as exact as the study needs.

        From n runs, a Gaussian process's mean costs n operations and its error n². Given the means,
        `harmless` says how large an error would change no answer. Where the widest band of the
        pilot draws is within that, and the draws surround the point, that band stands in.
        """
        box, pilot = self._pilot
        widest = pilot[1:, :, outputs].max(1)

        def matters(mean: np.ndarray) -> Any:
            too_wide = np.broadcast_to(np.hypot(*widest) > harmless(mean), mean.shape)
            return too_wide.reshape(len(mean), -1).any(1)

        if matters(pilot[0][:, outputs]).mean() > 0.5:  # too little to gain
            return self.forecast(X, outputs)
        mean = self.mean(X)[:, outputs]
        found = np.stack(np.broadcast_arrays(mean, *widest))
        exact = matters(mean) | (X.clip(*box) != X).any(1)
        if exact.any():
            found[:, exact] = self.forecast(X[exact], outputs)
        return found

    @cached_property
    def _pilot(self) -> tuple[np.ndarray, np.ndarray]:
        """The box (2, D) of some draws, and the `forecast` at them."""
        X = self.inputs.sample(PILOT, 0)
        return np.array([X.min(0), X.max(0)]), self.forecast(X, slice(None))


def _finite(predictions: np.ndarray) -> np.ndarray:
    if not np.isfinite(predictions).all():
        raise ValueError(
            "The model predicts NaN or infinity for some of these inputs. Add runs that fill "
            "their space and fit again, or try another regressor."
        )
    return predictions


def _model_inputs(model: Surrogate, space: Inputs) -> list[Any]:
    """The names of the model's columns. It may lack the inputs that are held fixed."""
    free = [space.names[j] for j in space.free]
    unnamed = free if len(free) == model.n_features_in_ else space.names
    known = list(getattr(model, "feature_names_in_", unnamed))
    unknown = [name for name in free if name not in known]
    missing = [name for name in known if name not in space.names]
    if unknown or missing:
        raise ValueError(
            f"The model's inputs are {known}. Unknown: {unknown or 'none'}. "
            f"Missing: {missing or 'none'}."
        )
    if len(known) != model.n_features_in_:
        raise ValueError(
            f"The model has {model.n_features_in_} inputs, but {len(known)} were given. It was "
            "fitted without names, so give one for each column, in order."
        )
    return known


def _as_known(marginal: Marginal, j: int, columns: Categories) -> Marginal:
    """Input j, with its levels under the numbers that the model has for them."""
    if j in columns.levels:
        if not isinstance(marginal, Levels):
            raise ValueError(
                f"The model takes {columns.names[j]!r} as a category. Give some of its levels, "
                f"{columns.levels[j]}, and no range."
            )
        return marginal.recoded(columns.codes(j, marginal.labels).astype(float), is_category=True)
    if j < len(columns.names) and isinstance(marginal, Levels) and marginal.is_category:
        numbers = pd.to_numeric(marginal.labels, errors="coerce").astype(float)  # such as "304"
        if np.isnan(numbers).any():
            raise ValueError(
                f"The model takes {columns.names[j]!r} as a number, not as the text "
                f"{marginal.labels.tolist()}. Give numbers, or fit it to the column of text."
            )
        return marginal.recoded(numbers, is_category=False)
    return marginal
