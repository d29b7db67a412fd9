"""A surrogate f(x) ≈ g(Uᵀx) on a linear active subspace."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.utils import gen_batches

from ..core.estimator import Table
from ..core.surrogate import Surrogate
from .bases import Polynomial, count_terms
from .link import BLOCK, RidgeFunction, fit_gaussian_link, fit_link
from .reduction import LinearReduction, check_count
from .sample import Sample
from .search import EXACT, MAX_WEIGHTS, find_ridge, most_directions

LINKS = ("polynomial", "gp")
MAX_DEGREE = 20
MAX_TERMS = 2000
MAX_GP_DIRECTIONS = 20


@dataclass(eq=False, repr=False)
class ActiveSubspaceRegressor(Surrogate, LinearReduction):
    """Regression on a few linear combinations of the standardised inputs.

    With gradients the directions are the eigenvectors of C, and only the link is fitted to y.
    Without them the directions and the link are refined together. The link's ridge penalty is
    set by leave-one-out error, so a fit on few rows falls back towards a simpler one.

    Parameters
    ----------
    n_components : the number d of directions. None adds directions while the error expected on
        new rows falls.
    link : "polynomial", or "gp" for the mean of a Gaussian process. Try "gp" where the summary
        plot shows a clear curve that the polynomial misses.
    degree : the total degree of the polynomial link.
    random_state : seeds the bootstrap, and the choice of rows to search in a large table.
    verbose : show a progress bar.

    Attributes
    ----------
    Those of `ActiveSubspace`, whose `transform`, `inverse_transform` and `bootstrap` it shares.

    References
    ----------
    Hokanson and Constantine, Data-driven polynomial ridge approximation using variable
    projection, 2018, doi:10.1137/17M1117690.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(-1, 1, (200, 10))
    >>> model = ActiveSubspaceRegressor().fit(X, (X[:, 0] - X[:, 1]) ** 2)
    >>> model.n_components_, model.predict([[0.5, -0.5] + 8 * [0]]).round(3)
    (1, array([1.]))
    """

    n_components: int | None = None
    link: str = "polynomial"
    degree: int = 3
    random_state: int | np.random.Generator | None = 0
    verbose: bool = False

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        gradients: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit to X (n, D) and y (n,) or (n, k).

        `gradients` is as for `ActiveSubspace.fit`, and `groups` as for every regressor.
        """
        d, shape = self.n_components, X.shape if hasattr(X, "shape") else np.asarray(X).shape
        weights = d * shape[1] if isinstance(d, int | np.integer) and len(shape) == 2 else 0
        if gradients is None and weights > MAX_WEIGHTS:
            raise ValueError(
                f"Without gradients, n_components times the number of inputs is limited to "
                f"{MAX_WEIGHTS:,}, not {weights:,}: lower n_components or pass gradients."
            )
        return self._fit(X, y, groups, gradients=gradients)

    def _solve(self, table: Table, gradients: ArrayLike | None = None) -> None:
        self._set_coordinates(standardize=True)
        function, place = self._ridge_function(table, gradients)
        if table.group is None:
            rows = np.flatnonzero(place < len(function.held_out))[:BLOCK]
            y = torch.tensor(self.y_scaler_.standardise(table.Y[rows]).T)
            held_out = torch.tensor(function.held_out[place[rows]].T)
        else:
            y, held_out = self._without_groups(
                table, lambda some: copy(self)._ridge_function(some, gradients)[0].on_tensor
            )
        self._adopt(function.on_tensor, y, held_out)

    def _ridge_function(
        self, table: Table, gradients: ArrayLike | None
    ) -> tuple[RidgeFunction, np.ndarray]:
        """Set the spectrum and fit g(Wᵀx). Also returns each row's place in its `held_out`."""
        gaussian, varies = self.link == "gp", self.x_scaler_.varies
        D = int(varies.sum())
        most = min(self.n_components or most_directions(D, 3 if gaussian else self.degree), D)
        if gradients is None:
            data, place = self._sample(table, self._standardised(table.X))
            fit, _ = find_ridge(data, most, None if gaussian else self.degree, gaussian)
            del data  # frees a copy of X
            self._decompose_fitted(table, fit, None)
            function = fit.function
        else:
            self._decompose_given(table, gradients)
            U = self.eigenvectors_[:most, varies].T
            Z = [self._standardised(table.X[rows]) @ U for rows in gen_batches(len(table.X), BLOCK)]
            data, place = self._sample(table, np.vstack(Z))  # the link sees only z
            d = most if self.n_components else self._validated_dimension(data.head(2000), most)
            link = self._fit_link(data, d)
            function = replace(link, W=U @ link.W)
        self._keep(self.n_components or function.W.shape[1])
        W = np.zeros((len(varies), function.W.shape[1]))
        W[varies] = function.W
        return replace(function, W=W), place

    def _fit_link(self, data: Sample, d: int) -> RidgeFunction:
        """A link on the first d columns of `data.X`, which holds active coordinates."""
        W = data.whiten(np.eye(data.X.shape[1], d))
        if self.link == "gp":
            return fit_gaussian_link(data, W)
        # Narrowing the weak coordinates makes the penalty fall hardest on their terms.
        strength = (self.eigenvalues_[:d] + 1e-300) / (self.eigenvalues_[0] + 1e-300)
        return fit_link(data, W * strength.clip(1e-4) ** 0.25, Polynomial(d, self.degree))

    def _validated_dimension(self, data: Sample, most: int) -> int:
        """From the spectral gap upwards, while a direction takes 5% off the link's error."""
        best = min(self._spectral_dimension(), most)
        lowest = self._fit_link(data, best).error
        rank = int(np.count_nonzero(self.eigenvalues_))
        for d in range(best + 1, min(most, rank) + 1):
            if lowest < EXACT or d > best + 2:
                break
            if (error := self._fit_link(data, d).error) < 0.95 * lowest:
                best, lowest = d, error
        return best

    def _check(self, n: int, D: int, k: int) -> None:
        super()._check(n, D, k)
        if self.link not in LINKS:
            raise ValueError(f"link must be one of {LINKS}, not {self.link!r}.")
        check_count("degree", self.degree, MAX_DEGREE)
        if (d := self.n_components) is None:
            return
        if self.link == "gp":
            check_count("n_components", d, MAX_GP_DIRECTIONS, ' for link="gp"')
        elif (terms := count_terms(d, self.degree)) > MAX_TERMS:
            raise ValueError(
                f"A polynomial of degree {self.degree} in {d} coordinates has {terms:,} terms and "
                f"the limit is {MAX_TERMS:,}: lower degree or n_components."
            )
