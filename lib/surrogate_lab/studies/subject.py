"""A fitted model together with the inputs over which a study questions it."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..core.names import column_index
from ..core.surrogate import Surrogate
from .inputs import Inputs

PILOT = 2048  # draws that show how wide the model's bands get
CERTAIN = 10  # standard errors from a threshold, past which a point's side is not in doubt
FAR = 0.25  # a twentieth of an input's mass may lie at most this many data ranges beyond the data


@dataclass(frozen=True)
class Subject:
    """Methods take inputs X (n, D) in the model's column order, and keep the axis of outputs."""

    model: Surrogate
    inputs: Inputs

    @classmethod
    def of(cls, model: Any, inputs: Mapping[Any, Any], within_data: bool = True) -> "Subject":
        if not isinstance(model, Surrogate):
            raise TypeError(
                f"A study needs one of Surrogate Lab's regressors, not {type(model).__name__}. "
                "They standardise by themselves, so they need no pipeline."
            )
        check_is_fitted(model)
        given = Inputs.of(inputs).names
        known = list(getattr(model, "feature_names_in_", given))
        unknown = [name for name in given if name not in known]
        missing = [name for name in known if name not in given]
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
        model = copy(model)  # the names are checked, so it can take plain arrays, and quickly
        vars(model).pop("feature_names_in_", None)
        subject = cls(model, Inputs.of({name: inputs[name] for name in known}))
        if within_data:
            subject._check_reach()
        return subject

    def _check_reach(self) -> None:
        low, high = self.model.bounds_
        least, most = self.inputs.at(np.outer([0.05, 0.95], np.ones(len(low))))
        for j in np.flatnonzero(np.maximum(low - least, most - high) > FAR * (high - low)):
            raise ValueError(
                f"Input {self.inputs.names[j]!r} reaches far beyond the model's data: 90% of it "
                f"lies from {least[j]:.4g} to {most[j]:.4g}, and the data from {low[j]:.4g} to "
                f"{high[j]:.4g}. Narrow it, or add runs there and fit again."
            )

    @property
    def outputs(self) -> list[str]:
        k = self.model.n_outputs_
        return self.model.output_names_ or (["y"] if k == 1 else [f"y{j}" for j in range(k)])

    def output(self, key: int | str) -> int:
        return column_index(key, self.outputs, self.model.n_outputs_, "output")

    def mean(self, X: np.ndarray) -> np.ndarray:
        """Shape (n, k)."""
        return self.model.predict(X).reshape(len(X), -1)

    def slopes(self, X: np.ndarray) -> np.ndarray:
        """Shape (n, k, D)."""
        return self.model.predict_jacobian(X).reshape(len(X), -1, X.shape[1])

    def forecast(self, X: np.ndarray, outputs: Any) -> np.ndarray:
        """The mean of some outputs, the std of its error, and that of the simulator's noise."""
        pieces = np.array_split(X, 1 + len(X) * self.model.n_outputs_ // 2**20)
        return np.hstack([self.model._error_bars(x)[:, :, outputs] for x in pieces])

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
        X = self.inputs.at(self.inputs.draw(PILOT, 0))
        return np.array([X.min(0), X.max(0)]), self.forecast(X, slice(None))
