"""The deep active subspace as a scikit-learn estimator."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_scalar
from torch import Tensor

from ..core.estimator import Table
from ..core.folds import JUDGES
from ..core.scaling import Scaler
from ..core.surrogate import Surrogate
from .deep_adam import fit_adam, published_network
from .deep_search import fit_lm, numbers
from .network import Network, Networks

MOST_INPUTS = 1000
MOST_CELLS = 200_000_000
MOST_OUTPUTS = 20
MOST_COMPONENTS = 16
MOST_WIDTH = 64
MOST_STARTS = 16
MOST_NUMBERS = 150_000_000  # held at once in a step, which keeps a fit within about 2 GB


@dataclass(eq=False, repr=False)
class DeepActiveSubspaceRegressor(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Surrogate):
    """f(x) = g(h(x)): a network that passes its inputs through a few learned coordinates.

    It needs no gradients, and the coordinates z = h(x) may be curved. If the held-out error is
    too large, raise `n_components`, then `width` and `max_iter`. Each of several outputs gets a
    network of its own, and the attributes below are then tuples.

    Parameters
    ----------
    n_components : number d of coordinates.
    solver : "lm" is Levenberg-Marquardt on a small network, with a penalty that the data set.
        "adam" is the published recipe.
    n_starts : random starts, trained together; the best is kept. None: 3 for "lm", 1 for "adam".
    width : "lm" only. Hidden units of the encoder, at least.
    max_iter : "lm" only. Further steps for the start that wins the race, at most.
    n_epochs, l1, l2 : "adam" only. Epochs, and the two penalties on the weights.
    standardize : "adam" only. False feeds X to the network as given.
    random_state : seed of the starts and of the held-out rows.
    verbose : show a progress bar.

    Attributes
    ----------
    network_ : the layers' widths.
    theta_ : (P,) all weights and biases, for standardised X and y.
    validation_rmse_ : "lm" only. Error on the rows held out during the search, in the units of y.
    loss_curve_ : (n_iter_,) training MSE of standardised y.
    n_iter_ : steps or epochs that the kept start took.

    References
    ----------
    Tripathy and Bilionis, "Deep UQ", J. Comput. Phys. 375 (2018), 565-588.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(400, 5))
    >>> y = np.exp(-X[:, 0] ** 2 - X[:, 1] ** 2)
    >>> model = DeepActiveSubspaceRegressor().fit(X[:300], y[:300])
    >>> model.transform(X).shape
    (400, 1)
    >>> model.score(X[300:], y[300:]) > 0.999
    True
    """

    _fewest_rows = 5

    n_components: int = 1
    solver: str = "lm"
    _: KW_ONLY
    n_starts: int | None = None
    width: int = 12
    max_iter: int = 60
    n_epochs: int = 2000
    l1: float = 1e-5
    l2: float = 1e-4
    standardize: bool = True
    random_state: int | np.random.Generator | None = 0
    verbose: bool = False

    def transform(self, X: ArrayLike) -> np.ndarray:
        """z = h(x): (n, D) -> (n, d), or (n, k d) for k outputs.

        On the training rows each coordinate has mean 0 and variance 1, and rises with y.
        """
        z = self._in_chunks(self._networks.encode, self._inputs(X))
        return self._z_sign * self._z_scaler.standardise(z)

    def _solve(self, table: Table) -> None:
        n, D = table.X.shape
        if self.solver == "adam" and not self.standardize:
            ones = np.ones(D)
            self.x_scaler_ = replace(self.x_scaler_, mean=0 * ones, scale=ones, varies=ones > 0)
        (x, Y), rng = self._standardise(table), np.random.default_rng(self.random_state)
        self._networks, histories, mse, freedom = self._train_all(x, Y, table.family, rng)

        def by_output(values: Iterable[Any]) -> Any:
            return tuple(values) if len(Y) > 1 else next(iter(values))

        self.network_ = by_output(self._networks.networks)
        self.theta_ = by_output(theta[0].numpy().copy() for theta in self._networks.thetas)
        self.loss_curve_ = by_output(history.numpy() for history in histories)
        self.n_iter_ = max(map(len, histories))
        if self.solver == "lm":
            self.validation_rmse_ = by_output((self.y_scaler_.scale * np.sqrt(mse)).tolist())

        # The link absorbs any shift, scale or sign of z, so `transform` settles them.
        z = self._networks.encode(x).numpy()
        self._z_scaler, self._n_features_out = Scaler.of(z), z.shape[1]
        own_y = Y.repeat_interleave(self.n_components, dim=0).numpy()
        self._z_sign = np.where(np.vecdot(own_y, self._z_scaler.standardise(z).T) < 0, -1, 1)

        if table.group is None:
            # Left out, a row would have missed by its residual over 1 - its leverage.
            rows, leverage = rng.permutation(n)[:JUDGES], Y.new_tensor(freedom)[:, None] / n
            y = Y[:, rows]
            held_out = y - (y - self._networks(x[rows])) / (1 - leverage.clamp(max=0.9))
        else:
            y, held_out = self._without_groups(
                table, lambda some: self._train_all(*self._standardise(some), some.family, rng)[0]
            )
        self._adopt(self._networks, y, held_out)

    def _train_all(
        self, x: Tensor, Y: Tensor, family: np.ndarray, rng: np.random.Generator
    ) -> tuple[Networks, Any, Any, Any]:
        """A network for each output, and tuples of what else `_train` reports."""
        fits = [self._train(x.T, y, family, rng) for y in Y]
        networks, thetas, histories, mse, freedom = zip(*fits, strict=True)
        return Networks(networks, tuple(t[None].clone() for t in thetas)), histories, mse, freedom

    def _train(
        self, x: Tensor, y: Tensor, family: np.ndarray, rng: np.random.Generator
    ) -> tuple[Network, Tensor, Tensor, float, float]:
        """One output's network, its parameters, loss curve, held-out MSE and degrees of freedom."""
        # A whole number seeds torch directly, so the recipe starts where torch.manual_seed would.
        seed = self.random_state if isinstance(self.random_state, Integral) else rng.integers(2**63)
        generator, d = torch.Generator().manual_seed(int(seed) % 2**64), self.n_components
        if self.solver == "lm":
            starts = self.n_starts or 3
            fits, mse, freedom = fit_lm(
                x, y, family, d, self.width, starts, self.max_iter, rng, generator
            )
            return fits.network, fits.theta[0], fits.history[0], mse, freedom
        network = published_network(len(x), d)
        theta = network.draw(self.n_starts or 1, generator)
        theta, history = fit_adam(network, theta, x, y, self.n_epochs, self.l1, self.l2)
        best = history[:, -1].argmin()
        return network, theta[best], history[best], np.nan, 0.0

    def _check(self, n: int, D: int, k: int) -> None:
        if self.solver not in ("lm", "adam"):
            raise ValueError(f"solver must be 'lm' or 'adam', not {self.solver!r}.")
        most = {
            "n_components": MOST_COMPONENTS,
            "width": MOST_WIDTH,
            "max_iter": None,
            "n_epochs": None,
        }
        if self.n_starts is not None:
            most["n_starts"] = MOST_STARTS
        for name, limit in most.items():
            check_scalar(getattr(self, name), name, Integral, min_val=1, max_val=limit)
        for name, penalty in (("l1", self.l1), ("l2", self.l2)):
            if not (isinstance(penalty, Real) and 0 <= penalty < np.inf):
                raise ValueError(f"{name} must be a finite number, 0 or more, not {penalty!r}.")
        self._check_size(n, D, k)

    def _check_size(self, n: int, D: int, k: int) -> None:
        d = self.n_components
        if k > MOST_OUTPUTS:
            raise ValueError(
                f"y has {k} outputs, and the limit is {MOST_OUTPUTS}. Fit them in groups."
            )
        if D > MOST_INPUTS:
            raise ValueError(
                f"X has {D:,} inputs, and the limit is {MOST_INPUTS:,}. "
                "Drop some, or compress them with PCA."
            )
        if n * D > MOST_CELLS:
            raise ValueError(
                f"X has {n * D:,} cells, and the limit is {MOST_CELLS:,}. "
                "Fit to a sample of the rows."
            )
        if 0 < D < d:
            raise ValueError(f"n_components={d} exceeds n_features={D}: ask for at most {D}.")
        size = numbers(n, D, d, self.width, self.n_starts or 3) if self.solver == "lm" else 0
        if size > MOST_NUMBERS:
            raise ValueError(
                f"A step would hold {size:,} numbers, and the limit is {MOST_NUMBERS:,}. "
                "Lower width, n_starts or n_components."
            )
