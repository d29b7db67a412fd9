"""A test function together with the distribution of its inputs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from .distributions import Distribution

COORDINATES = ("physical", "standard", "cdf", "symmetric")


@dataclass(frozen=True, eq=False)
class Problem:
    """A function of independent random inputs, seen in one system of coordinates.

    Attributes
    ----------
    inputs : the name and distribution of each input, in column order.
    formula : maps physical inputs (n, D) to (n,), each row on its own, in torch or in NumPy.
    directions : (d, D), orthonormal rows that span the active subspace in physical
        coordinates, where it is known exactly.
    coordinates : what the columns of every `X` mean.
        "physical": the inputs in their own units.
        "standard": mean 0 and variance 1 (the z-score of ln x for a log-normal input).
        "cdf": the CDF values ξ, uniform on [0, 1].
        "symmetric": 2ξ - 1, uniform on [-1, 1].

    Examples
    --------
    >>> from surrogate_lab.problems.distributions import Uniform
    >>> area = Problem({"a": Uniform(0, 2), "b": Uniform(0, 10)}, lambda x: x[:, 0] * x[:, 1])
    >>> area([[1, 5]]), area.gradient([[1, 5]])
    (array([5.]), array([[5., 1.]]))
    >>> area.in_coordinates("cdf").gradient([[0.5, 0.5]])
    array([[10., 10.]])
    """

    inputs: Mapping[str, Distribution]
    formula: Callable[[Any], Any] = field(repr=False)
    directions: np.ndarray | None = field(default=None, repr=False)
    coordinates: str = "physical"

    def __post_init__(self) -> None:
        if self.coordinates not in COORDINATES:
            raise ValueError(f"Unknown coordinates {self.coordinates!r}: use one of {COORDINATES}.")

    @property
    def names(self) -> list[str]:
        return list(self.inputs)

    @property
    def n_inputs(self) -> int:
        return len(self.inputs)

    def in_coordinates(self, coordinates: str) -> Self:
        """The same problem, with every `X` and gradient in other coordinates."""
        return replace(self, coordinates=coordinates)

    def sample(self, n: int, random_state: int | np.random.Generator | None = None) -> np.ndarray:
        """(n, D) random inputs: n uniforms for the first input, then for the second, and so on.

        One seed gives the same points in every system of coordinates.
        """
        xi = np.random.default_rng(random_state).random((self.n_inputs, n)).T
        return self.in_coordinates("cdf").convert(xi, self.coordinates)

    def convert(self, X: ArrayLike, to: str) -> np.ndarray:
        """The points X (n, D) in the coordinates named by `to`."""
        return self._convert(self._tensor(X), self.in_coordinates(to).coordinates).numpy()

    def __call__(self, X: ArrayLike) -> np.ndarray:
        """f at the points X: (n, D) -> (n,)."""
        x = self._convert(self._tensor(X), "physical")
        return np.asarray(self.formula(x if self._is_torch else x.numpy()), dtype=float)

    def gradient(self, X: ArrayLike) -> np.ndarray:
        """The gradient of f in X: (n, D) -> (n, D). Exact for torch; by differences for NumPy."""
        if not self._is_torch:
            at, steps = self._tensor(X).numpy(), 1e-5 * self.sample(64, 0).std(0)
            rises = [self(at + h) - self(at - h) for h in np.diag(steps)]
            return np.column_stack(rises) / (2 * steps)
        with torch.enable_grad():
            x = self._tensor(X).requires_grad_()
            # Rows do not interact, so one backward pass through their sum gives every gradient.
            total = self.formula(self._convert(x, "physical")).sum()
            return torch.autograd.grad(total, x)[0].numpy()

    @cached_property
    @torch.enable_grad()
    def _is_torch(self) -> bool:
        """Whether autograd can follow the formula. NumPy refuses a tensor that asks for it."""
        x = torch.from_numpy(self.in_coordinates("physical").sample(2, 0)).requires_grad_()
        try:
            return isinstance(self.formula(x), Tensor)
        except (RuntimeError, TypeError, AttributeError, ValueError):
            return False

    def _tensor(self, X: ArrayLike) -> Tensor:
        x = torch.from_numpy(np.array(X, dtype=float, order="C"))
        if x.ndim != 2 or x.shape[1] != self.n_inputs:
            raise ValueError(f"X must have shape (n, {self.n_inputs}), not {tuple(x.shape)}.")
        low = {"cdf": 0, "symmetric": -1}.get(self.coordinates)
        if low is not None and ((x < low) | (x > 1)).any():
            raise ValueError(
                f"In {self.coordinates} coordinates X must lie in [{low}, 1]: clip it first."
            )
        return x

    def _convert(self, x: Tensor, to: str) -> Tensor:
        if to == self.coordinates:
            return x
        columns = []
        for distribution, column in zip(self.inputs.values(), x.unbind(1), strict=True):
            to_standard, _ = _maps(distribution, self.coordinates)
            _, from_standard = _maps(distribution, to)
            columns.append(from_standard(to_standard(column)))
        return torch.stack(columns, dim=1)


def _maps(law: Distribution, coordinates: str) -> tuple[Callable[[Tensor], Tensor], ...]:
    """The map from these coordinates to the standard ones, and its inverse."""
    return {
        "physical": (law.from_physical, law.to_physical),
        "standard": (lambda s: s, lambda s: s),
        "cdf": (law.from_cdf, law.to_cdf),
        "symmetric": (lambda u: law.from_cdf((u + 1) / 2), lambda s: 2 * law.to_cdf(s) - 1),
    }[coordinates]
