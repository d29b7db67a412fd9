"""Several soft trees, pooled into one mixture."""

from dataclasses import dataclass, replace

from .soft_trees import SoftTrees
from .tree import DifferentiableTreeRegressor


@dataclass(eq=False, repr=False)
class DifferentiableForestRegressor(SoftTrees):
    """Differentiable trees fitted together on a batch axis, and pooled into one mixture.

    Parameters
    ----------
    n_estimators : the number of trees.
    bootstrap : whether each tree trains on its own resample of the rows: four fifths of them
        under EM, and a draw with replacement under Adam. With False, the trees differ only by
        their random starts.

    The other parameters and attributes are those of `DifferentiableTreeRegressor`.

    Attributes
    ----------
    estimators_ : the members, each a fitted `DifferentiableTreeRegressor`.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> X, y = make_friedman1(600, noise=0.5, random_state=0)
    >>> forest = DifferentiableForestRegressor().fit(X[:500], y[:500])
    >>> forest.score(X[500:], y[500:]) > 0.95
    True
    >>> forest.predict_quantile(X[500:], [0.025, 0.975]).shape
    (100, 2)
    """

    n_estimators: int = 15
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
    bootstrap: bool = True
    verbose: bool = False
    random_state: int | None = 0

    @property
    def estimators_(self) -> list[DifferentiableTreeRegressor]:
        """The members. Each shares the forest's scalers and support, and is calibrated alone."""
        members = []
        for m in range(len(self._ensemble.trees)):
            tree = DifferentiableTreeRegressor()
            tree.__dict__.update(vars(self), loss_curve_=self._losses[:, m])
            del tree.n_estimators, tree.bootstrap
            tree.predictive_ = replace(
                self.predictive_, model=self._ensemble[m : m + 1], calibration=self._alone
            )
            members.append(tree)
        return members
