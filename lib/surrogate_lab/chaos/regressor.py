"""The sparse polynomial chaos as a scikit-learn estimator."""

import math
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_scalar
from torch import Tensor

from ..core.calibration import Calibration
from ..core.estimator import check_limit
from ..core.folds import ENOUGH_ROWS, FOLDS
from ..core.predictive import Predictive
from ..core.scores import Score, ScoreRegressor
from .basis import MAX_DEGREE, Basis
from .expansion import sparse_fit

MAX_INPUTS = 200


@dataclass(eq=False, repr=False)
class PolynomialChaosRegressor(ScoreRegressor):
    """y ≈ Σ c_α Ψ_α(x): a few products of orthogonal polynomials, chosen out of 1,500.

    It is at its best on a smooth function in which few inputs interact, and exact on a sparse
    polynomial. For a kink, a peak or a ridge in many inputs, use `ActiveGPRegressor`.

    Parameters
    ----------
    degree : the highest total degree of a term. None leaves it to the data, up to 20.
    random_state : seeds the folds that set the error bars.
    verbose : show a progress bar.

    Attributes
    ----------
    terms_ : (m, D), the degree α of each chosen term in each input. The first is the constant.
    coef_ : (m,), their coefficients, for the standardised output.
    degree_ : the highest total degree among them.

    Each is a tuple for several outputs.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(-1, 1, (40, 5))
    >>> model = PolynomialChaosRegressor().fit(X, X[:, 0] ** 3 + X[:, 1] * X[:, 2])
    >>> model.degree_, model.predict([[1, 1, 1, 0, 0]]).round(6)
    (3, array([2.]))
    """

    degree: int | None = None
    random_state: int | np.random.Generator | None = 0
    verbose: bool = False

    @property
    def terms_(self) -> Any:
        return self._each(lambda fit: fit.basis.terms.numpy().copy())

    @property
    def coef_(self) -> Any:
        return self._each(lambda fit: fit.coefficients.numpy().copy())

    @property
    def degree_(self) -> Any:
        return self._each(lambda fit: int(fit.basis.terms.sum(1).max()))

    def _fit_score(self, score: Score) -> tuple[Predictive, Tensor]:
        x, y, folds = score.x, score.y, score.folds
        if score.group is None:  # the band for a new group needs every group held out
            points = len(x[: FOLDS * ENOUGH_ROWS].unique(dim=0))  # replicates count once
            folds = replace(folds, used=math.ceil(FOLDS * ENOUGH_ROWS / points))
        bases = Basis.choices(x[:10_000], self.x_scaler_, self.degree or MAX_DEGREE)
        fit = sparse_fit(bases, x, y)
        forecast = folds.held_out(
            lambda old, new: sparse_fit(bases, x[old], y[old]).forecast(x[new])
        )
        calibration = Calibration.of(forecast, y[None, folds.judges], score.recording)
        predictive = Predictive(fit, calibration).with_support(self._anchors, self.x_scaler_)
        return predictive, y[folds.judges] - forecast.mixture.mean()[0]

    def _check(self, n: int, D: int, k: int) -> None:
        super()._check(n, D, k)
        if self.degree is not None:
            check_scalar(self.degree, "degree", Integral, min_val=1, max_val=MAX_DEGREE)
        check_limit(D, MAX_INPUTS, "inputs", "Reduce them with ActiveSubspace")
