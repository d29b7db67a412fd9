"""The linear active subspace: the directions along which a function changes most."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..core.estimator import Table
from .reduction import LinearReduction
from .search import AUTO_DIRECTIONS, find_ridge

USELESS = 0.1  # a held-out R² below this supports no choice of directions


@dataclass(eq=False, repr=False)
class ActiveSubspace(LinearReduction):
    """The leading eigenvectors of C = E[∇f ∇fᵀ], from gradients or from values alone.

    Parameters
    ----------
    n_components : the number d of directions to keep. None takes the widest gap in the spectrum.
    standardize : whether to analyse inputs scaled to mean 0 and variance 1, so that their units
        do not matter; several outputs then weigh equally too. False analyses everything as given.
    random_state : seeds the bootstrap, and the choice of rows to search in a large table.
    verbose : show a progress bar.

    Attributes
    ----------
    eigenvalues_ : (D,), descending.
    eigenvectors_ : (D, D), one a row, each with its largest entry positive.
    components_ : (d, D), the first d of them.
    activity_scores_ : (D,), α_i = Σ_j λ_j u_ji² over the d kept directions.
    gradients_ : (n, D) or (n, k, D), the samples behind C, in the analysed coordinates.
    held_out_score_ : without gradients, the leave-one-out R² of the function that supplied them.
    mean_, scale_ : (D,). The analysed coordinates are (x - mean_) / scale_.
    bounds_ : (2, D), the range of each training column.

    References
    ----------
    Constantine and Diaz, Global sensitivity metrics from active subspaces, 2017.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(-1, 1, (200, 2))
    >>> y = np.exp(X @ [0.3, 0.7])
    >>> ActiveSubspace(standardize=False).fit(X, y).components_.round(4)
    array([[0.3939, 0.9191]])
    """

    n_components: int | None = None
    standardize: bool = True
    random_state: int | np.random.Generator | None = 0
    verbose: bool = False

    def fit(
        self, X: ArrayLike, y: ArrayLike | None = None, gradients: ArrayLike | None = None
    ) -> Self:
        """Estimate C at the inputs X (n, D).

        `gradients` has shape (n, D), or (n, k, D) for k outputs, in the units of X. Without
        them, a ridge function is fitted to y, of shape (n,) or (n, k), and supplies its own.
        """
        if y is None and gradients is None:
            raise ValueError(
                "Without gradients, ActiveSubspace requires y to be passed, but the target y is "
                "None. Call fit(X, y) or fit(X, gradients=...)."
            )
        if not isinstance(self.standardize, bool | np.bool_):
            raise ValueError(f"standardize must be True or False, not {self.standardize!r}.")
        return self._fit(X, y, gradients=gradients)

    def _solve(self, table: Table, gradients: ArrayLike | None = None) -> None:
        self._set_coordinates(self.standardize)
        if gradients is not None:
            self._decompose_given(table, gradients)
        else:
            data, _ = self._sample(table, self._standardised(table.X))
            fit, full_gp = find_ridge(data, AUTO_DIRECTIONS, degree=None, gaussian=False)
            del data  # frees a copy of X
            self._decompose_fitted(table, fit, full_gp)
        d = self._spectral_dimension()
        if self.held_out_score_ is not None and self.held_out_score_ < USELESS:
            d = self.x_scaler_.varies.sum()
            warnings.warn(
                f"The function fitted to y has a held-out R² of {self.held_out_score_:.2f}, so "
                "its spectrum says almost nothing. Add rows, or pass gradients.",
                stacklevel=4,
            )
        self._keep(self.n_components or d)
