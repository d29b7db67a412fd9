"""The deep active subspace as a scikit-learn estimator."""

from dataclasses import KW_ONLY, dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_scalar
from torch import Tensor

from ..core.estimator import Table, check_limit
from ..core.folds import JUDGES
from ..core.scaling import Scaler
from ..core.surrogate import Surrogate
from .deep_adam import fit_adam, published_network
from .deep_search import fit_lm, numbers_held
from .network import Networks, Trained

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
    max_iter : "lm" only. Further steps for the selected start, at most.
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
        self._networks = self._train_all(x, Y, table.family, rng)
        fits = self._networks.fits

        def by_output(values: list[Any]) -> Any:
            return tuple(values) if len(Y) > 1 else values[0]

        self.network_ = by_output([fit.network for fit in fits])
        self.theta_ = by_output([fit.theta[0].numpy().copy() for fit in fits])
        self.loss_curve_ = by_output([fit.history.numpy() for fit in fits])
        self.n_iter_ = max(len(fit.history) for fit in fits)
        if self.solver == "lm":
            rmse = self.y_scaler_.scale * np.sqrt([fit.validation_mse for fit in fits])
            self.validation_rmse_ = by_output(rmse.tolist())

        # The link absorbs any shift, scale or sign of z, so `transform` settles them.
        z = self._networks.encode(x).numpy()
        self._z_scaler, self._n_features_out = Scaler.of(z), z.shape[1]
        own_y = Y.repeat_interleave(self.n_components, dim=0).numpy()
        self._z_sign = np.where(np.vecdot(own_y, self._z_scaler.standardise(z).T) < 0, -1, 1)

        if table.group is None:
            # Left out, a row would have missed by its residual over 1 - its leverage.
            rows = rng.permutation(n)[:JUDGES]
            y, leverage = Y[:, rows], Y.new_tensor([[fit.freedom / n] for fit in fits])
            held_out = y - (y - self._networks(x[rows])) / (1 - leverage.clamp(max=0.9))
        else:
            y, held_out = self._without_groups(
                table, lambda some: self._train_all(*self._standardise(some), some.family, rng)
            )
        self._adopt(self._networks, y, held_out)

    def _train_all(
        self, x: Tensor, Y: Tensor, family: np.ndarray, rng: np.random.Generator
    ) -> Networks:
        # Tensors made in inference mode have no gradients, but their copies do.
        fits = (self._train(x.T, y, family, rng) for y in Y)
        return Networks([replace(fit, theta=fit.theta.clone()) for fit in fits])

    def _train(self, x: Tensor, y: Tensor, family: np.ndarray, rng: np.random.Generator) -> Trained:
        """The network of one output y (n,), for inputs x (D, n)."""
        # A whole number seeds torch directly, so the recipe starts where torch.manual_seed would.
        seed = self.random_state if isinstance(self.random_state, Integral) else rng.integers(2**63)
        generator, d = torch.Generator().manual_seed(int(seed) % 2**64), self.n_components
        if self.solver == "lm":
            starts = self.n_starts or 3
            return fit_lm(x, y, family, d, self.width, starts, self.max_iter, rng, generator)
        network = published_network(len(x), d)
        theta = network.draw(self.n_starts or 1, generator)
        theta, history = fit_adam(network, theta, x, y, self.n_epochs, self.l1, self.l2)
        best = int(history[:, -1].argmin())
        return Trained(network, theta[[best]], history[best])

    def _check(self, n: int, D: int, k: int) -> None:
        if self.solver not in ("lm", "adam"):
            raise ValueError(f"solver must be 'lm' or 'adam', not {self.solver!r}.")
        d, starts = self.n_components, 3 if self.n_starts is None else self.n_starts
        check_scalar(d, "n_components", Integral, min_val=1, max_val=MOST_COMPONENTS)
        check_scalar(starts, "n_starts", Integral, min_val=1, max_val=MOST_STARTS)
        check_scalar(self.width, "width", Integral, min_val=1, max_val=MOST_WIDTH)
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1)
        check_scalar(self.n_epochs, "n_epochs", Integral, min_val=1)
        for name, penalty in (("l1", self.l1), ("l2", self.l2)):
            if not (isinstance(penalty, Real) and 0 <= penalty < np.inf):
                raise ValueError(f"{name} must be a finite number, 0 or more, not {penalty!r}.")
        if 0 < D < d:
            raise ValueError(f"n_components={d} exceeds n_features={D}: ask for at most {D}.")
        held = numbers_held(n, D, d, self.width, starts) if self.solver == "lm" else 0
        check_limit(k, MOST_OUTPUTS, "outputs", "Fit them in groups")
        check_limit(D, MOST_INPUTS, "inputs", "Drop some, or compress them with PCA")
        check_limit(n * D, MOST_CELLS, "cells in X", "Fit to a sample of the rows")
        check_limit(held, MOST_NUMBERS, "numbers a step", "Lower width, n_starts or n_components")
