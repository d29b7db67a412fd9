"""An estimator's parameters, checked against their limits and ready for a solver."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from sklearn.utils import check_scalar

from ..core.estimator import check_limit
from ..core.folds import FOLDS

MAX_DEPTH = 12
MAX_INPUTS = 500
MAX_OUTPUTS = 20
MAX_MEMBERS = 200
MAX_NUMBERS = 30_000_000  # of `Settings.numbers`, which keeps a fit within about 2 GB
ADAM_EPOCHS = 200
EM_PASSES = 18, 15, 12, 9, 6  # by depth: a shallow tree spends fewer passes on growing


@dataclass(frozen=True)
class Settings:
    """The fields are the parameters of `DifferentiableForestRegressor`."""

    depth: int
    solver: str
    leaf_type: str
    sparsity: float
    smooth: bool
    epistemic: bool
    n_epochs: int
    gamma_max: float
    delta_gamma: float
    sigma_init: float
    n_estimators: int = 1
    bootstrap: bool = False

    @classmethod
    def of(cls, params: dict[str, Any]) -> "Settings":
        """From `get_params()`. Raises on a parameter that is out of range."""
        for name, choices in ("solver", ["em", "adam"]), ("leaf_type", ["affine", "constant"]):
            if params[name] not in choices:
                raise ValueError(f"{name} must be one of {choices}; got {params[name]!r}.")
        check_scalar(params["depth"], "depth", Integral, min_val=1, max_val=MAX_DEPTH)
        if params["n_epochs"] is None:
            passes = EM_PASSES[min(params["depth"], len(EM_PASSES)) - 1]
            params = params | {"n_epochs": passes if params["solver"] == "em" else ADAM_EPOCHS}
        settings = cls(**{name: params[name] for name in params.keys() & cls.__annotations__})
        check_scalar(settings.n_epochs, "n_epochs", Integral, min_val=1)
        check_scalar(
            settings.n_estimators, "n_estimators", Integral, min_val=1, max_val=MAX_MEMBERS
        )
        for name in "sparsity", "delta_gamma", "gamma_max", "sigma_init":
            ends = "both" if name in ("sparsity", "delta_gamma") else "neither"
            value = check_scalar(params[name], name, Real, min_val=0, include_boundaries=ends)
            if not math.isfinite(value):
                raise ValueError(f"{name} must be finite; got {value}.")
        return settings

    def check_size(self, inputs: int, outputs: int) -> None:
        """Refuse a model that would not fit in memory, before any is taken."""
        model = f"numbers for {self.n_estimators} tree(s) of depth {self.depth} on {inputs} inputs"
        check_limit(inputs, MAX_INPUTS, "inputs", "Select some, or reduce them with ActiveSubspace")
        check_limit(outputs, MAX_OUTPUTS, "outputs", "Fit them in groups")
        numbers = self.numbers(inputs, outputs)
        check_limit(numbers, MAX_NUMBERS, model, "Lower depth or n_estimators")

    def numbers(self, inputs: int, outputs: int) -> int:
        """The size of the solver's largest arrays: a Gram matrix and some rows for each leaf."""
        P, members = inputs + 1, self.n_estimators
        if self.solver == "adam":
            return members * 2**self.depth * outputs * (P + 256 * outputs)
        members = self.groups() * FOLDS + (0 if self.bootstrap else members)
        return members * 2**self.depth * outputs * (P**2 + 136 + 64 * outputs)

    def groups(self) -> int:
        """How many groups of `FOLDS` members leave rows out under EM."""
        return math.ceil(self.n_estimators / FOLDS) if self.bootstrap else min(self.n_estimators, 3)
