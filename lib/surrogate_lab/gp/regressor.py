"""The Gaussian process that learns its coordinates, as a scikit-learn estimator."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_scalar
from torch import Tensor

from ..chaos.basis import MAX_DEGREE, Basis
from ..core.calibration import Calibration
from ..core.estimator import Table, check_limit
from ..core.grids import Gaps
from ..core.outputs import FEW_OUTPUTS
from ..core.predictive import Predictive
from ..core.scores import MAX_COMPONENTS, Score, ScoreRegressor
from ..core.warps import Warp
from .candidates import Kriging
from .process import Process
from .rows import Rows
from .search import active_directions, search
from .solver import find_candidates, search_rows, solve, tuned

MAX_ROWS, MAX_INPUTS, MAX_DIRECTIONS = 5000, 200, 10
MAX_NUMBERS = 100_000_000  # processes x rows², which keeps a fit within about 2 GB


@dataclass(eq=False, repr=False)
class ActiveGPRegressor(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ScoreRegressor):
    """A Gaussian process whose kernel acts on z = [w(x) / ℓ, Rᵀw(x)].

    w warps each input, ℓ holds their length scales, and R a few learned directions. The
    output is warped too. The evidence chooses all of them, the kernel and the noise, so the same
    model serves an exact simulator and a noisy table. Held-out error then weighs that choice
    against simpler processes and a sparse polynomial.

    Parameters
    ----------
    n_components : the number of learned directions. None adds them while the evidence rises.
    warp : whether to learn the warps. With `n_components=0, warp=False` this is the textbook
        Gaussian process, with the band that maximum likelihood gives it.
    random_state : seeds the folds, and the choice of rows to search in a large table.
    verbose : show a progress bar.

    Attributes
    ----------
    components_ : (d, D) the leading directions of the fitted function in the warped, standardised
        inputs. Those of several outputs follow each other.
    params_ : the kernel's parameters; a tuple of them for several outputs.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(1, 3, (40, 3))
    >>> model = ActiveGPRegressor().fit(X, X[:, 0] ** 2 * X[:, 1] / X[:, 2])
    >>> mean, std = model.predict([[2.0, 2.5, 2.0]], return_std=True)
    >>> print(mean.round(3), std < 0.001)
    [5.] [ True]
    """

    n_components: int | None = None
    warp: bool = True
    random_state: int | np.random.Generator | None = 0
    verbose: bool = False

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The warped inputs along `components_`: (n, D) -> (n, d)."""

        def coordinates(x: Tensor) -> Tensor:
            pairs = zip(self._processes, self._directions, strict=True)
            return torch.cat([gp.lead.parameters.warped(x) @ U.T for gp, U in pairs], dim=1)

        return self._in_chunks(coordinates, self._inputs(X))

    @property
    def params_(self) -> Any:
        """The kernel and its parameters, for standardised inputs and output.

        The warped output has the constant `mean`, and the covariance `amplitude` times the
        `kernel` of z = [w / length_scales, directions @ w], plus `noise` on the diagonal. The
        warps are Box-Cox powers, 1 for none and 0 for the logarithm. All this describes the
        heaviest of the candidates, whose `weights` are given too.
        """
        return self._each(lambda gp: gp.lead.describe() | {"weights": dict(gp.weights)})

    def _error_bars(self, X: ArrayLike) -> np.ndarray:
        """A Gaussian process could pass through every run, so what it leaves over is noise."""

        def bars(x: Tensor) -> Tensor:
            mean, (noise, routing, doubt) = self._sources(x)
            return torch.stack([mean, doubt.sqrt(), (noise + routing).sqrt()]).movedim(2, 0)

        return self._in_chunks(bars, self._inputs(X)).swapaxes(0, 1)

    def _error_correlation(self, X: np.ndarray, output: int) -> np.ndarray | None:
        if self.n_outputs_ > FEW_OUTPUTS:
            return None
        x = torch.from_numpy(self.x_scaler_.standardise(X))
        return self._processes[output].lead.correlation(x).numpy()

    @property
    def _is_recipe(self) -> bool:
        return self.n_components == 0 and not self.warp

    def _fit_score(self, score: Score) -> tuple[Predictive, Tensor]:
        x, y, rows = score.x, score.y, Rows(score.x, score.y, score.group)
        x_warp, y_warp = Warp.of(x, self.x_scaler_.zero), Warp.of(y[:, None], score.zero)
        # A warp could make a pile of equal values as likely as it liked, by stretching there.
        warps = x_warp, y_warp.fixed() if score.recording.is_bounded else y_warp
        if self._is_recipe:
            fit = tuned(search(search_rows(rows), warps, 0, False)["learned"], rows)
            return Predictive(Process([Kriging(fit, y).given(rows)], {"learned": 1.0})), 0 * y
        bases = Basis.choices(x, self.x_scaler_, MAX_DEGREE)
        candidates = find_candidates(rows, warps, bases, self.n_components, self.warp)
        process, forecast = solve(candidates, rows, score.folds)

        spread, held = process.lead.parameters.spread, y[score.folds.judges]
        terms = len(spread.terms) if spread else 0
        calibration = Calibration.of(forecast, held[None], score.recording, terms)
        # The held-out rows still helped to choose the kernel, the warps and the directions.
        calibration = calibration.scaled(1 + 15 / max(len(rows), 60), 1)
        gaps = Gaps.of(process.mean, self._anchors, self.x_scaler_.zero)
        return Predictive(process, calibration, (process, *gaps)), held - forecast.mixture.mean()[0]

    def _most_components(self, n: int) -> int:
        return min(MAX_COMPONENTS, MAX_NUMBERS // n**2)

    @property
    def _processes(self) -> list[Any]:
        return [score.model for score in self._scores]

    def _solve(self, table: Table) -> None:
        super()._solve(table)
        self._directions = []
        for process in self._processes:
            first, p = process.members[0], process.lead.parameters
            f = first.latent_mean if first is process.lead else first.mean
            count = max(len(p.directions), 1 if self.n_components is None else 0)
            self._directions.append(active_directions(f, p.warped(self._anchors))[:count])
        self.components_ = torch.cat(self._directions).numpy()
        self.n_components_ = self._n_features_out = len(self.components_)

    def _check(self, n: int, D: int, k: int) -> None:
        super()._check(n, D, k)
        if not isinstance(self.warp, bool | np.bool_):
            raise ValueError(f"warp must be True or False, not {self.warp!r}.")
        if (d := self.n_components) is not None:
            check_scalar(d, "n_components", Integral, min_val=0, max_val=MAX_DIRECTIONS)
            if 0 < D < d:
                raise ValueError(f"n_components={d} exceeds n_features={D}: ask for at most {D}.")
        most_rows = min(MAX_ROWS, int((MAX_NUMBERS / np.clip(k, 1, FEW_OUTPUTS)) ** 0.5))
        check_limit(n, most_rows, "rows", "Use DifferentiableForestRegressor, or a sample of them")
        check_limit(D, MAX_INPUTS, "inputs", "Reduce them with ActiveSubspace")
