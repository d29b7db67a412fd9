"""The Gaussian process that learns its coordinates, as a scikit-learn estimator."""

from numbers import Integral
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_scalar
from torch import Tensor

from ..core.calibration import Calibration
from ..core.estimator import Table
from ..core.predictive import Predictive
from ..core.recording import Recording
from ..core.scaling import Scaler
from ..core.surrogate import Surrogate
from .outputs import FEW_OUTPUTS, Combined, left_over, principal_components
from .posterior import Posterior
from .rows import Rows
from .search import active_directions
from .solver import held_out, solve
from .warps import Warp

MAX_ROWS, MAX_INPUTS, MAX_OUTPUTS, MAX_DIRECTIONS = 5000, 200, 1000, 10
MAX_COMPONENTS = 20  # of a curve
MAX_NUMBERS = 100_000_000  # processes x rows², which keeps a fit within about 2 GB
USELESS = 0.9  # the share of a component's variance, held out, past which the rest are noise


class ActiveGPRegressor(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Surrogate):
    """A Gaussian process whose kernel acts on z = [w(x) / ℓ, Rᵀw(x)].

    w warps each input, ℓ holds their length scales, and R a few learned directions. The
    output is warped too. The evidence chooses all of them, the kernel and the noise, so the same
    model serves an exact simulator and a noisy table.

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

    def __init__(
        self,
        n_components: int | None = None,
        warp: bool = True,
        random_state: int | np.random.Generator | None = 0,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.warp = warp
        self.random_state = random_state
        self.verbose = verbose

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The warped inputs along `components_`: (n, D) -> (n, d)."""

        def coordinates(x: Tensor) -> Tensor:
            pairs = zip(self._processes, self._directions, strict=True)
            return torch.cat([gp.parameters.warped(x) @ U.T for gp, U in pairs], dim=1)

        return self._in_chunks(coordinates, self._inputs(X))

    @property
    def params_(self) -> Any:
        """The kernel and its parameters, for standardised inputs and output.

        The warped output has the constant `mean`, and the covariance `amplitude` times the
        `kernel` of z = [w / length_scales, directions @ w], plus `noise` on the diagonal. The
        warps are Box-Cox powers, 1 for none and 0 for the logarithm.
        """
        described = tuple(gp.describe() for gp in self._processes)
        return described if self.n_outputs_ > 1 else described[0]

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
        return self._processes[output].correlation(x).numpy()

    @property
    def _is_recipe(self) -> bool:
        return self.n_components == 0 and not self.warp

    def _solve(self, table: Table) -> None:
        rng, (n, k) = np.random.default_rng(self.random_state), table.Y.shape
        order, shuffled = rng.permutation(n), rng.permutation(table.family.max() + 1)
        x = torch.from_numpy(self.x_scaler_.standardise(table.X[order]))
        Y = torch.from_numpy(self.y_scaler_.standardise(table.Y[order]))
        family, x_warp = shuffled[table.family[order]], Warp.of(x, _zero(self.x_scaler_))
        group = None if table.group is None else torch.from_numpy(family)
        self._processes: list[Posterior] = []

        def fit(y: Tensor, zero: Tensor, recording: Recording) -> tuple[Predictive, float]:
            """One score's process, and its held-out mean squared error."""
            y_warp = Warp.of(y[:, None], zero)
            # A warp could make a pile of equal values as likely as it liked, by stretching there.
            warps = x_warp, y_warp.fixed() if recording.is_bounded else y_warp
            rows = Rows(x, y, group)
            gp, warped = solve(rows, warps, self.n_components, self.warp)
            self._processes.append(gp)
            if self._is_recipe:
                return Predictive(gp), 0.0
            forecast = held_out(gp, warped, rows, family)
            error = float((y - forecast.mixture.mean()).square().mean())
            # The held-out rows still helped to choose the kernel, the warps and the directions.
            allowance = 1 + 15 / max(n, 60)
            calibration = Calibration.of(forecast, y[None], recording).scaled(allowance, 1)
            return Predictive(gp, calibration), error

        if k <= FEW_OUTPUTS:
            zero, recording = _zero(self.y_scaler_), self.recording_.standardised(self.y_scaler_)
            scores = [fit(Y[:, j], zero[[j]], recording[[j]])[0] for j in range(k)]
            basis, rest = torch.eye(k).to(Y), Y.new_zeros(k)
        else:
            self.recording_, scores = Recording.none(k), []
            basis = principal_components(Y, min(MAX_COMPONENTS, MAX_NUMBERS // n**2))
            spread = (Y @ basis).std(0, correction=0).clamp(min=1e-12)
            for y in (Y @ basis / spread).T:
                score, error = fit(y, y.new_zeros(1), Recording.none(1))
                scores.append(score)
                if error > USELESS:
                    break
            basis, rest = (basis * spread)[:, : len(scores)], left_over(Y, len(scores))
        self.predictive_: Any = Combined(tuple(scores), basis, rest) if k > 1 else scores[0]

        least = 1 if self.n_components is None else 0
        self._directions = [
            active_directions(gp, x[:1000])[: max(len(gp.parameters.directions), least)]
            for gp in self._processes
        ]
        self.components_ = torch.cat(self._directions).numpy()
        self.n_components_ = self._n_features_out = len(self.components_)

    def _check(self, n: int, D: int, k: int) -> None:
        if not isinstance(self.warp, bool | np.bool_):
            raise ValueError(f"warp must be True or False, not {self.warp!r}.")
        if (d := self.n_components) is not None:
            check_scalar(d, "n_components", Integral, min_val=0, max_val=MAX_DIRECTIONS)
            if 0 < D < d:
                raise ValueError(f"n_components={d} exceeds n_features={D}: ask for at most {D}.")
        most_rows = min(MAX_ROWS, int((MAX_NUMBERS / np.clip(k, 1, FEW_OUTPUTS)) ** 0.5))
        for size, limit, what, remedy in (
            (k, MAX_OUTPUTS, "outputs", "Keep fewer points of each curve"),
            (n, most_rows, "rows", "Use DifferentiableForestRegressor, or a sample of the rows"),
            (D, MAX_INPUTS, "inputs", "Reduce them with ActiveSubspace"),
        ):
            if size > limit:
                raise ValueError(
                    f"There are {size:,} {what}, and the limit is {limit:,}. {remedy}."
                )


def _zero(scaler: Scaler) -> Tensor:
    """Where the user's 0 lies in standardised units."""
    return torch.from_numpy(-scaler.mean / scaler.scale)
