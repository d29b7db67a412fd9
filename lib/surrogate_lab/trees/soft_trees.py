"""What a tree and a forest share as estimators."""

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor

from ..core.calibration import Calibration
from ..core.estimator import Table
from ..core.predictive import Predictive
from ..core.surrogate import Surrogate
from .adam import fit_adam
from .ensemble import Ensemble
from .routing import design_matrix
from .settings import Settings
from .solver import solve


class SoftTrees(Surrogate):
    """The base of `DifferentiableTreeRegressor` and `DifferentiableForestRegressor`."""

    _alone: Calibration | None  # for one tree of a forest, used alone

    def path_probabilities(self, X: ArrayLike) -> np.ndarray:
        """π, the chance of reaching each leaf. Shape (n, leaves); (n, M, leaves) for a forest."""
        return self._in_chunks(self._paths, self._inputs(X))

    def apply(self, X: ArrayLike) -> np.ndarray:
        """The most probable leaf, counted from the left. Shape (n,); (n, M) for a forest."""
        return self._in_chunks(lambda x: self._paths(x).argmax(-1), self._inputs(X))

    def _paths(self, x: Tensor) -> Tensor:
        return self._ensemble.trees.forward(design_matrix(x)).pi.movedim(2, 0)

    @property
    def _ensemble(self) -> Ensemble:
        assert isinstance(self.predictive_.model, Ensemble)
        return self.predictive_.model

    def _check(self, n: int, D: int, k: int) -> None:
        Settings.of(self.get_params()).check_size(D, k)

    def _solve(self, table: Table) -> None:
        settings, rng = Settings.of(self.get_params()), np.random.default_rng(self.random_state)
        order = rng.permutation(len(table.X))
        design, y = self._standardise(table, order)
        design, y = design_matrix(design), y.contiguous()
        if settings.solver == "adam":
            trees, losses = fit_adam(design.float(), y.float(), settings, rng)
            self.predictive_, self._alone = Predictive(Ensemble(trees.map(Tensor.double))), None
        else:
            recording = self.recording_.standardised(self.y_scaler_)
            family, is_rare = table.family[order], table.is_rare[order]
            self.predictive_, self._alone, losses = solve(
                design, y, family, table.group is not None, is_rare, recording, settings, rng
            )
        if settings.epistemic:
            self.predictive_ = self.predictive_.with_support(self._anchors, self.x_scaler_)
        self._losses = losses.numpy() + np.log(self.y_scaler_.scale).sum()  # in the units of y
        self.loss_curve_ = self._losses.mean(1)
