"""A soft decision tree that predicts a whole distribution."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from . import rules
from .soft_trees import SoftTrees


@dataclass(eq=False, repr=False)
class DifferentiableTreeRegressor(SoftTrees):
    """A tree with soft oblique splits and Gaussian leaves.

    Parameters
    ----------
    depth : the tree has 2**depth leaves.
    solver : "em", or "adam" for the published recipe.
    leaf_type : "affine" or "constant" leaf means.
    epistemic : whether the variance grows away from the training data.
    sparsity : 0 or more. At 1, most splits use one input.
    n_epochs : passes over the data. None means 200 for Adam. EM counts the passes after the
        tree has grown: 6, and a few more below depth 5.
    gamma_max, delta_gamma, sigma_init : Adam only. The steepness of the splits is
        min(1 + delta_gamma * epoch, gamma_max), and each leaf's σ starts at sigma_init.
    smooth : EM only. Whether to soften the splits and fit all leaves together, if held-out rows
        agree. With False the mean is that of EM's own splits and leaves.
    verbose : show a progress bar.
    random_state : seed of every random choice in `fit`.

    Attributes
    ----------
    params_ : the splits and leaves, on standardised inputs and outputs.
    loss_curve_ : the training NLL of each pass, in the units of y.
    bounds_ : the least and greatest training value of each input.
    wild_rows_ : the training rows that were left out as codes or typing errors.

    References
    ----------
    John Kitchin, jax-difftree, https://github.com/jkitchin/jax-difftree

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = rng.uniform(-2, 2, (500, 1))
    >>> y = np.abs(X[:, 0]) + rng.normal(0, 0.1, 500)
    >>> tree = DifferentiableTreeRegressor(depth=2).fit(X, y)
    >>> mean, std = tree.predict([[1.0], [4.0]], return_std=True)
    >>> print(mean[0].round(1), std[0].round(1), std[1] > 1)
    1.0 0.1 True
    """

    depth: int = 5
    solver: str = "em"
    leaf_type: str = "affine"
    epistemic: bool = True
    sparsity: float = 0.0
    n_epochs: int | None = None
    gamma_max: float = 5.0
    delta_gamma: float = 0.1
    sigma_init: float = 1.0
    smooth: bool = True
    verbose: bool = False
    random_state: int | None = 0

    export_text = rules.export_text

    @property
    def params_(self) -> dict[str, np.ndarray]:
        """Copies of the parameters, on standardised inputs and outputs.

        Split j sends x to its right child 2j + 2 with probability s(gamma[j] (W[j] @ x + b[j])).
        Leaf l has the mean intercept[l] + slope[l] @ x and, before calibration, the covariance
        cov[l]. Shapes: W (J, D), b and gamma (J,), intercept (L, k), slope (L, k, D)
        and cov (L, k, k). The model's mean is Σ π μ of these.
        """
        check_is_fitted(self)
        trees = self._ensemble.trees
        splits, gamma, leaves, cov = (
            part[0].numpy().copy() for part in (trees.splits, trees.gamma, trees.leaves, trees.cov)
        )
        leaves = np.pad(leaves, [(0, 0), (0, 0), (0, splits.shape[1] - leaves.shape[2])])
        return {
            "W": splits[:, 1:],
            "b": splits[:, 0],
            "gamma": gamma[:, 0],
            "intercept": leaves[..., 0],
            "slope": leaves[..., 1:],
            "cov": cov,
        }

    def _paths(self, x: Tensor) -> Tensor:
        return super()._paths(x)[:, 0]
