"""What both linear estimators do with their gradients, given or estimated."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import lsq_linear
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted

from ..core.estimator import Estimator, Table, check_limit
from . import spectrum
from .gradients import CHECKED_ROWS, check_agreement, read_gradients
from .link import RidgeFunction
from .refinement import Fit
from .sample import Sample

MAX_INPUTS = 2000
WEIGHT = 1e5  # of meeting z in `inverse_transform`, against staying near the mean
ROWS_PER_WEIGHT = 10  # a search needs about this many rows for each input to see a direction


def check_count(name: str, value: Any, largest: int, reason: str = "") -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not 1 <= int(value) <= largest:
        raise ValueError(f"{name} must be an integer from 1 to {largest}{reason}, not {value!r}.")


class LinearReduction(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Active coordinates z = Uᵀ(x - mean_) / scale_, with U from the eigenvectors of C."""

    n_components: int | None
    eigenvalues_: np.ndarray
    eigenvectors_: np.ndarray
    held_out_score_: float | None
    _ridge: Fit | None  # the fit behind estimated gradients, if it has directions

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The active coordinates: (n, D) -> (n, d)."""
        return (self._inputs(X) - self.mean_) / self.scale_ @ self.components_.T

    def inverse_transform(self, Z: ArrayLike) -> np.ndarray:
        """Inputs that have the active coordinates Z: (n, d) -> (n, D).

        Of all such inputs within the range of each training column, the answer is the nearest to
        the training mean. A z that none of them has is met as closely as that box allows.
        """
        check_is_fitted(self)
        z = check_array(Z, dtype=np.float64, input_name="Z")
        if z.shape[1] != self.n_components_:
            raise ValueError(f"Z must have {self.n_components_} columns, not {z.shape[1]}.")
        U, centre = self.components_.T, self.x_scaler_.mean
        z = z - (centre - self.mean_) / self.scale_ @ U
        x, (low, high) = z @ U.T, (self.bounds_ - centre) / self.scale_
        if len(outside := np.flatnonzero((x.clip(low, high) != x).any(axis=1))):
            # Minimise |x|² + WEIGHT² |Uᵀx - z|² over the box. A constant column stays at 0.
            free = self.x_scaler_.varies
            A, box = np.vstack([WEIGHT * U[free].T, np.eye(free.sum())]), (low[free], high[free])
            for i in outside:
                target = np.pad(WEIGHT * z[i], (0, free.sum()))
                x[i, free] = lsq_linear(A, target, box, method="bvls", tol=1e-15).x
        return (centre + self.scale_ * x).clip(*self.bounds_)

    def bootstrap(self, n_replicates: int = 100) -> spectrum.Bootstrap:
        """How far the leading eigenvalues and subspaces would move with another sample.

        Where the gradients were estimated, each replicate also redraws the directions of the
        fitted function from their estimated error, and adds directions too weak for it to see.
        """
        check_is_fitted(self)
        check_count("n_replicates", n_replicates, 100_000)
        rng = np.random.default_rng(self.random_state)
        leading = self.eigenvectors_[: max(12, self.n_components_ + 1)]

        def redraw(C: np.ndarray) -> np.ndarray:
            lift = self._lift
            if self._ridge is not None:
                W, root = self._ridge.function.W, self._ridge.error_root
                errors = rng.standard_normal((len(C), W.size)) @ root.T
                moved = lift @ (W + errors.reshape(len(C), -1, len(W)).mT)
                inverse = np.linalg.pinv(lift @ W)  # C = W M Wᵀ keeps its M and takes a new W
                C = moved @ (inverse @ C @ inverse.T) @ moved.mT
            unseen = lift @ rng.standard_normal((len(C), lift.shape[1], lift.shape[1]))
            size = rng.uniform(0, self._resolution / lift.shape[1], (len(C), 1, 1))
            return C + size * unseen @ unseen.mT

        perturb = None if self.held_out_score_ is None else redraw
        return spectrum.bootstrap(self.gradients_, leading, n_replicates, rng, perturb)

    def _check(self, n: int, D: int, k: int) -> None:
        check_limit(D, MAX_INPUTS, "inputs", "Screen or group them first")
        if self.n_components is not None:
            check_count("n_components", self.n_components, D, f" (X has n_features = {D})")

    def _set_coordinates(self, standardize: bool) -> None:
        """Choose the coordinates in which C is analysed."""
        x = self.x_scaler_
        if not x.varies.any():
            raise ValueError("Every row of X is the same: sample the inputs over their range.")
        self.bounds_, self._standardize = x.bounds, standardize
        self.mean_ = np.where(standardize, x.mean, 0)
        self.scale_ = np.where(standardize, x.scale, 1)

    @property
    def _lift(self) -> np.ndarray:
        """Takes a gradient in the standardised inputs that vary to the analysed coordinates."""
        return np.diag(self.scale_ / self.x_scaler_.scale)[:, self.x_scaler_.varies]

    def _standardised(self, X: np.ndarray) -> np.ndarray:
        """What a ridge function takes: the columns that vary, with mean 0 and variance 1."""
        x, varies = self.x_scaler_.standardise(X), self.x_scaler_.varies
        return x if varies.all() else x[:, varies]

    def _sample(self, table: Table, X: np.ndarray) -> tuple[Sample, np.ndarray]:
        """The table's sites in random order, at the inputs X. Also each row's place among them."""
        order = np.random.default_rng(self.random_state).permutation(table.site.max() + 1)
        place = order.argsort()[table.site]
        return Sample.of(X, self.y_scaler_.standardise(table.Y), place), place

    def _decompose_given(self, table: Table, gradients: ArrayLike) -> None:
        """Set the spectrum from the user's gradients."""
        x, k = self.x_scaler_, table.Y.shape[1]
        names = getattr(self, "feature_names_in_", ())
        G = read_gradients(gradients, table.rows_given, self.n_features_in_, k, names)
        G = G if len(table.X) == len(G) else G[table.position]
        if k:
            rows = slice(None, None, 1 + len(G) // CHECKED_ROWS)
            check_agreement(x.standardise(table.X[rows]), table.Y[rows], G[rows] * x.scale)
        self._ridge, self.held_out_score_ = None, None
        self._decompose(G * np.where(self._standardize, x.varies * x.scale, 1))  # the chain rule

    def _decompose_fitted(self, table: Table, fit: Fit, full_gp: RidgeFunction | None) -> None:
        """Set the spectrum from the gradients of a fitted function, as far as the data bear it out.

        What the function leaves unexplained may be noise, or directions that the search missed.
        No eigenvalue is reported below that of a direction which the rows could still hide.
        """
        function, n, D = full_gp or fit.function, table.site.max() + 1, len(fit.function.W)
        self._ridge, self.held_out_score_ = None if full_gp else fit, float(1 - function.error)
        spread = self.y_scaler_.varies * self.y_scaler_.scale
        slopes = function.slopes(self._standardised(table.X) @ function.W) * spread[:, None]
        weights = self._decompose(np.tensordot(slopes, (self._lift @ function.W).T, 1))
        unexplained = min(function.error, 1) * np.sum((weights * spread) ** 2)
        hidden_share = min(1, ROWS_PER_WEIGHT * D / n) if function.error > spectrum.ROUNDING else 0
        self._resolution = unexplained * hidden_share

        floor = self._resolution * np.sum((self.eigenvectors_ @ self._lift) ** 2, axis=1)
        raised = np.maximum(self.eigenvalues_, floor)
        self.eigenvalues_ = np.maximum.accumulate(raised[::-1])[::-1]  # in descending order again

    def _decompose(self, G: np.ndarray) -> np.ndarray:
        """Set the spectrum from gradients (n, k, D), rescaled by the weights it returns."""
        weights = np.ones(G.shape[1])
        if self._standardize and G.shape[1] > 1:  # each output counts the same
            sizes = np.sqrt(np.vecdot(G, G).mean(axis=0))
            weights = 1 / np.where(sizes > 0, sizes, 1)
            G *= weights[:, None]
        self.gradients_ = G[:, 0] if G.shape[1] == 1 else G
        self.eigenvalues_, self.eigenvectors_ = spectrum.eigenpairs(spectrum.gradient_matrix(G))
        return weights

    def _spectral_dimension(self) -> int:
        """The d of the widest gap, but not of one that only marks the end of the rows or inputs."""
        rank, varying = self.gradients_.size // len(self._columns), self.x_scaler_.varies.sum()
        if (self.eigenvalues_[varying:] == 0).all():
            rank = min(rank, int(varying))
        return spectrum.choose_dimension(self.eigenvalues_[:rank])

    def _keep(self, d: int) -> None:
        self.n_components_ = self._n_features_out = int(d)
        self.components_ = self.eigenvectors_[:d]
        self.activity_scores_ = self.eigenvalues_[:d] @ self.components_**2

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags
