"""What every fitted regressor can be asked, in the user's units."""

from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils import check_array, check_scalar
from torch import Tensor

from . import inverse
from .calibration import Calibration, Forecast
from .estimator import Estimator, Table
from .folds import FOLDS, JUDGES, deal
from .mixture import Mixture
from .names import column_index
from .predictive import Homoscedastic, Predictive, jacobian
from .recording import Recorded, Recording

SAMPLE_ROWS = 1000
MAX_CHUNK_ROWS = 4096

Mean = Callable[[Tensor], Tensor]  # standardised: (n, D) -> (k, n)


class Surrogate(MultiOutputMixin, RegressorMixin, Estimator):
    """A regressor whose methods all describe one predictive distribution.

    The shapes given are for `y` of shape (n, k). For `y` of shape (n,), the axes k are absent.
    """

    predictive_: Predictive

    inverse_design = inverse.inverse_design

    def fit(self, X: ArrayLike, y: ArrayLike, *, groups: ArrayLike | None = None) -> Self:
        """Fit to inputs `X` (n, D) and outputs `y`, (n,) or (n, k), both in their own units.

        If rows come in `groups` (n,), such as firms or patients, name them: the model and its
        error bars are then made for a new group.
        """
        return self._fit(X, y, groups)

    def _read(self, X: Any, y: Any, groups: Any) -> Table:
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None.")
        table = super()._read(X, y, groups)
        self.recording_ = Recording.of(table.X, table.Y)
        if self._is_recipe:
            self.recording_ = Recording.none(self.n_outputs_)
        self.bounds_ = self.x_scaler_.bounds
        distinct = np.unique(table.site, return_index=True)[1]
        self.X_sample_ = table.X[np.random.default_rng(0).permutation(distinct)[:SAMPLE_ROWS]]
        return table

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """The mean (n, k) and, with `return_std`, the std of a new observation (n, k)."""
        if not return_std:
            return self._shaped(self._in_chunks(lambda x: self._mean(x).T, self._inputs(X)))
        moments = self._in_chunks(lambda x: _moments(self._distribution(x)), self._inputs(X))
        return self._shaped(moments[:, 0]), self._shaped(moments[:, 1])

    def predict_quantile(self, X: ArrayLike, q: ArrayLike) -> np.ndarray:
        """Exact quantiles of each output at the levels `q`. Shape (n, k, len(q))."""
        rows, levels = self._inputs(X), torch.tensor(np.ravel(np.asarray(q, dtype=float)))
        if not (len(levels) and ((levels > 0) & (levels < 1)).all()):
            raise ValueError(f"q must hold levels strictly between 0 and 1; got {q!r}.")
        return self._shaped(
            self._in_chunks(lambda x: self._distribution(x).quantile(levels).movedim(2, 0), rows)
        )

    def log_prob(self, X: ArrayLike, y: ArrayLike) -> np.ndarray:
        """The log of the predictive density at `y`, in the units of `y`. Shape (n,)."""
        rows = self._inputs(X)
        self._check_order(y)
        Y = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        Y = Y.reshape(len(Y), -1)
        if Y.shape != (len(rows), self.n_outputs_):
            raise ValueError(
                f"y has shape {np.shape(y)}, but X has {len(rows)} rows and the model has "
                f"{self.n_outputs_} output(s)."
            )
        return self._in_chunks(lambda x, y: self._distribution(x).log_prob(y.T), rows, Y)

    def sample_y(
        self, X: ArrayLike, n_samples: int = 1, random_state: int | None = None
    ) -> np.ndarray:
        """Independent draws of a new observation. Shape (n, k, n_samples)."""
        check_scalar(n_samples, "n_samples", Integral, min_val=1)
        rng = np.random.default_rng(random_state)

        def draws(x: Tensor) -> Tensor:
            return self._distribution(x).sample(n_samples, rng).movedim(2, 0)

        return self._shaped(self._in_chunks(draws, self._inputs(X)))

    def predict_jacobian(self, X: ArrayLike) -> np.ndarray:
        """The derivative of the mean with respect to each input, NaN for a category. (n, k, D)."""
        slopes = self._in_chunks(lambda x: jacobian(self._mean, x), self._inputs(X))
        slopes *= self.x_scaler_.varies / self.x_scaler_.scale
        return self._shaped(self.categories_.slopes(slopes) if self.categories_ else slopes)

    def predict_components(self, X: ArrayLike) -> dict[str, np.ndarray]:
        """The variance (n, k) by source. The three add up to the square of the std.

        `noise` is the scatter within a component, such as a leaf, `routing` the disagreement
        between the components, and `epistemic` what more data would remove.
        """

        parts = self._in_chunks(lambda x: self._sources(x)[1].movedim(2, 0), self._inputs(X))
        names = "noise", "routing", "epistemic"
        return {name: self._shaped(parts[:, i]) for i, name in enumerate(names)}

    def predict_full_cov(self, X: ArrayLike) -> np.ndarray:
        """The covariance of a new observation. Always of shape (n, k, k)."""
        rows = self._inputs(X)
        return self._in_chunks(lambda x: self._distribution(x).covariance().movedim(2, 0), rows)

    def predict_conditional(
        self, X: ArrayLike, given: Mapping[Any, ArrayLike], return_std: bool = False
    ) -> Any:
        """The mean (and std) of the other outputs, once those in `given` have been measured.

        `given` maps an output's index or name to one value, or to one value a row. The answer
        has shape (n, k - len(given)), with the other outputs in their usual order.
        """
        rows, known = self._inputs(X), {}
        for key, value in given.items():
            values = np.ravel(np.asarray(value, dtype=float))
            if len(values) not in (1, len(rows)) or not np.isfinite(values).all():
                raise ValueError(f"given[{key!r}] must be one finite value, or one for each row.")
            output = column_index(key, self.output_names_, self.n_outputs_, "output")
            known[output] = np.broadcast_to(values, len(rows))
        if len(known) == self.n_outputs_:
            raise ValueError("given names every output; leave at least one to be predicted.")
        Y = np.reshape(list(known.values()), (-1, len(rows))).T
        moments = self._in_chunks(
            lambda x, y: _moments(self._distribution(x).conditional(list(known), y.T)), rows, Y
        )
        return (moments[:, 0], moments[:, 1]) if return_std else moments[:, 0]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R² of the mean, averaged over the outputs."""
        self._check_order(y)
        return super().score(X, y, sample_weight)

    def _error_bars(self, X: ArrayLike) -> np.ndarray:
        """For studies: the mean, the std of its error, and that of the noise. Shape (3, n, k).

        A model that cannot tell noise from its own lack of fit must count both as its error.
        """
        mean, std = np.reshape(self.predict(X, return_std=True), (2, -1, self.n_outputs_))
        return np.stack([mean, std, 0 * std])

    def _error_correlation(self, X: np.ndarray, output: int) -> np.ndarray | None:
        """For studies: how its errors at the rows X go together (n, n), if the model knows."""
        return None

    def _check_order(self, y: ArrayLike) -> None:
        names, known = list(getattr(y, "columns", [])), getattr(self, "output_names_", None) or []
        if any(name in known and known.index(name) != j for j, name in enumerate(names)):
            raise ValueError(f"y has the columns {names}; reorder them to {known}.")

    def _adopt(self, mean: Mean, y: Tensor, held_out: Tensor) -> None:
        """Make a least-squares fit the model, from its `held_out` predictions of `y` (k, n)."""
        model = Homoscedastic.around(mean, y - held_out)
        forecast = Forecast.gaussian(held_out, model.noise)
        calibration = Calibration.of(forecast, y, self.recording_.standardised(self.y_scaler_))
        predictive = Predictive(model, calibration)
        self.predictive_ = predictive.with_support(self._anchors, self.x_scaler_)

    def _without_groups(
        self, table: Table, refit: Callable[[Table], Mean]
    ) -> tuple[Tensor, Tensor]:
        """Some y (k, n), and their predictions by a `refit` without their fifth of the groups."""
        rng, y, held_out = np.random.default_rng(self.random_state), [], []
        fold = deal(table.family, rng)
        for left_out in np.unique(fold):
            rows = rng.permutation(np.flatnonzero(fold == left_out))[: JUDGES // FOLDS]
            x, Y = self._standardise(table, rows)
            y.append(Y)
            held_out.append(refit(table.only(fold != left_out))(x))
        return torch.cat(y, dim=1), torch.cat(held_out, dim=1)

    def _standardise(self, table: Table, rows: Any = slice(None)) -> tuple[Tensor, Tensor]:
        """These rows of the table, as standardised x (n, D) and y (k, n)."""
        x, Y = self.x_scaler_.standardise(table.X[rows]), self.y_scaler_.standardise(table.Y[rows])
        return torch.from_numpy(x), torch.from_numpy(Y).T

    @property
    def _anchors(self) -> Tensor:
        """Some of the training rows, standardised."""
        return torch.from_numpy(self.x_scaler_.standardise(self.X_sample_))

    def _distribution(self, x: Tensor) -> Mixture | Recorded:
        """Of a new observation in the user's units, at standardised rows `x` (n, D)."""
        return self.recording_.apply(self.predictive_.outcome(x).in_units(self.y_scaler_))

    def _sources(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The mean (k, n) of `_distribution`, and its variance by source (3, k, n)."""
        outcome, parts = self.predictive_.sources(x)
        recorded = self.recording_.apply(outcome.in_units(self.y_scaler_))
        return recorded.mean(), parts / parts.sum(0) * recorded.variance()

    def _mean(self, x: Tensor) -> Tensor:
        """The mean of `_distribution`. Without a bound, the model alone gives it."""
        if self.recording_.is_bounded:
            return self._distribution(x).mean()
        y, mean = self.y_scaler_, self.predictive_.model.mean(x)
        return (mean.new_tensor(y.mean) + mean.new_tensor(y.varies * y.scale) * mean.T).T

    def _in_chunks(self, query: Callable[..., Tensor], X: np.ndarray, *more: np.ndarray) -> Any:
        """Run `query` on a few standardised rows at a time. Its answer has the rows first."""
        size = min(self.predictive_.model.chunk_rows(), MAX_CHUNK_ROWS)
        for start in range(0, len(X), size):
            rows = slice(start, start + size)
            x = torch.from_numpy(self.x_scaler_.standardise(X[rows]))
            part = query(x, *(torch.tensor(np.array(other[rows])) for other in more)).numpy()
            if start == 0:
                answer = np.empty((len(X), *part.shape[1:]), dtype=part.dtype)
            answer[rows] = part
        return answer

    def _shaped(self, answer: np.ndarray) -> np.ndarray:
        return answer[:, 0] if self._flat else answer


def _moments(distribution: Mixture | Recorded) -> Tensor:
    """The mean and std. Shape (n, 2, k)."""
    return torch.stack([distribution.mean().T, distribution.variance().sqrt().T], dim=1)
