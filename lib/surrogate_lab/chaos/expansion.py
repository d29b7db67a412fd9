"""A sparse expansion y ≈ Σ c_α Ψ_α(x), with the error bars of least squares."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ..core.calibration import Forecast
from ..core.pursuit import pursue
from .basis import Basis

SEARCH_ROWS = 2000  # the rows that choose the terms


@dataclass(frozen=True)
class Expansion:
    basis: Basis  # the chosen terms
    coefficients: Tensor  # (m,)
    root: Tensor  # (m, m): R⁻¹, where ΨᵀΨ = RᵀR
    noise: Tensor  # (1, 1): the variance of the residuals

    @classmethod
    def of(cls, basis: Basis, x: Tensor, y: Tensor) -> "Expansion":
        """Least squares on all the terms of `basis`, for rows x (n, D) and y (n,)."""
        # The QR factor of [Ψ, y] holds R, Qᵀy and the residual. It can grow a block at a time.
        m = len(basis.terms)
        R = y.new_zeros(m + 1, m + 1)
        for some_x, some_y in zip(x.split(4096), y.split(4096), strict=True):
            block = torch.cat([basis(some_x), some_y[:, None]], dim=1)
            R = torch.linalg.qr(torch.cat([block, R]), mode="r").R
        root = torch.linalg.solve_triangular(R[:m, :m], torch.eye(m).to(y), upper=True)
        return cls(basis, root @ R[:m, m], root, R[m:, m:] ** 2 / max(len(y) - m, 1) + 1e-20)

    def mean(self, x: Tensor) -> Tensor:
        return (self.basis(x) @ self.coefficients)[None]

    def forecast(self, x: Tensor) -> Forecast:
        Psi = self.basis(x)
        scatter = Forecast.gaussian((Psi @ self.coefficients)[None], self.noise).mixture
        return Forecast(scatter, self.errors(Psi).square().sum(1)[None])

    def errors(self, Psi: Tensor) -> Tensor:
        """The error of the mean where the terms are Ψ (n, m), as m independent parts (n, m)."""
        return self.noise.sqrt() * Psi @ self.root

    def leave_one_out(self, x: Tensor, y: Tensor) -> Tensor:
        """The error (n,) at each training row, had it helped to choose the terms but not to fit."""
        Psi = self.basis(x)
        leverage = (Psi @ self.root).square().sum(1)
        return (y - Psi @ self.coefficients) / (1 - leverage).clamp(min=1e-9)

    def chunk_rows(self) -> int:
        return max(64, 2**16 // self.basis.terms.shape[1])


def sparse_fit(bases: list[Basis], x: Tensor, y: Tensor) -> Expansion:
    """Choose terms from the best of the `bases`, for shuffled rows x (n, D) and y (n,)."""
    found = [pursue(basis(x[:SEARCH_ROWS]).numpy(), y[:SEARCH_ROWS].numpy()) for basis in bases]
    (terms, _), basis = min(zip(found, bases, strict=True), key=lambda pair: pair[0][1])
    return Expansion.of(basis.only(terms), x, y)
