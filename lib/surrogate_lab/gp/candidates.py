"""The models among which held-out error decides. Each can be conditioned on any of the rows."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import torch
from torch import Tensor

from ..chaos.basis import Basis
from ..chaos.expansion import Expansion, sparse_fit
from ..core.calibration import Forecast
from .likelihood import Fit, climb, condition
from .posterior import Parameters, Posterior
from .rows import Rows

TAME_DEGREE = 4  # physical laws have such terms; higher ones usually only approximate a curve
FLAT = 0.1  # rows whose y varies less than this would tune a process that is sure of everything
REFIT_ROWS, REFIT_STEPS = 400, 5  # with more rows, the hyperparameters hardly overfit


@dataclass(frozen=True)
class Kriging:
    """A Gaussian process as the search found it."""

    fit: Fit
    y: Tensor  # (n,): all the outputs

    @cached_property
    def parameters(self) -> Parameters:
        """Beyond the outputs, their warp goes on curving as far as its error allows."""
        p = self.fit.posterior.parameters
        if p.y_warp.flattens(p.y_bend):
            error = self.fit.posterior.leave_one_out()[0].square().mean().sqrt()
            p = replace(p, y_warp=p.y_warp.extended(p.y_bend, error, self.y.max() - self.y.min()))
        return p if p.y_bend else replace(p, y_warp=p.y_warp.fixed())

    @property
    def margin(self) -> float:
        """Noise is part of every error, and hides the differences between candidates."""
        return 2 if self.fit.posterior.is_noisy else 0

    def given(self, rows: Rows) -> Posterior:
        return condition(self.parameters, rows)

    def retuned(self, rows: Rows) -> Posterior:
        """With the hyperparameters tuned to these rows, so that the others are a fair test."""
        if rows.y.std(correction=0) < FLAT:
            return replace(self.given(rows), amplitude=self.fit.posterior.amplitude)
        if len(rows) > REFIT_ROWS:
            return self.given(rows)
        return climb(self.parameters, self.fit.warp, rows, REFIT_STEPS).posterior

    def error_near_zero(self, rows: Rows) -> float:
        """What the strips between zero and the least run add to the mean squared error.

        A warp stretches them, and no held-out run lies there. So we ask the process itself.
        """
        warp, x = self.parameters.x_warp, rows.x.clone()
        inputs = (warp.starts_at_zero & (self.parameters.x_bend != 0)).nonzero()[:, 0]
        if not len(inputs):
            return 0.0
        gap = (x - warp.origin).abs().amin(0) * warp.c.sign()
        share = gap.abs() / (x - warp.origin).abs().amax(0)
        # Move each row into one of the strips.
        i, j = torch.arange(len(x)), inputs.repeat(len(x))[: len(x)]
        x[i, j] = warp.origin[j] + gap[j] * i / len(x)
        return float(len(inputs) * (share[j] * self.given(rows).forecast(x).doubt).mean())


@dataclass(frozen=True)
class ChaosKriging:
    """A sparse polynomial, plus a process that takes it through the runs (PC-kriging)."""

    parameters: Parameters  # of a process with no warp
    bases: list[Basis]
    trends: dict[bytes, Expansion] = field(default_factory=dict)  # each fold is asked for twice
    margin = 0

    def given(self, rows: Rows) -> "Trended":
        trend = self._trend(rows)
        residuals = replace(rows, y=rows.y - trend.mean(rows.x)[0])
        return Trended(trend, condition(self.parameters, residuals), rows.x)

    def leave_one_out_error(self, rows: Rows) -> float:
        """The polynomial's mean squared error, with its terms chosen on all the rows."""
        return float(self._trend(rows).leave_one_out(rows.x, rows.y).square().mean())

    def _trend(self, rows: Rows) -> Expansion:
        if (key := rows.x.numpy().tobytes() + rows.y.numpy().tobytes()) not in self.trends:
            self.trends[key] = sparse_fit(self.bases, rows.x, rows.y)
        return self.trends[key]


@dataclass(frozen=True)
class Trended:
    trend: Expansion
    gp: Posterior  # of the residuals
    x: Tensor  # (n, D): the runs

    def mean(self, x: Tensor) -> Tensor:
        return self.trend.mean(x) - self._runaway(x) + self.gp.mean(x)

    def forecast(self, x: Tensor) -> Forecast:
        Psi = self.trend.basis(x)
        trend = Psi @ self.trend.coefficients - self._runaway(x)
        # The coefficients are uncertain too, but near a run the process makes up for their error.
        left = self.trend.errors(Psi) - self.gp.covariances(x) @ self._made_up
        return self.gp.forecast(x).plus(trend, left.square().sum(1))

    def untested(self, x: Tensor) -> Tensor:
        """Whether the trend should really level off is in doubt. Shape (1, n)."""
        return self._runaway(x).square()

    def _runaway(self, x: Tensor) -> Tensor:
        """What the terms of high degree add (1, n) well beyond the runs. The mean leaves it out."""
        near, basis = x.clamp(*self._box), self.trend.basis
        if (near == x).all():
            return x.new_zeros(1, len(x))
        steep = self.trend.coefficients * (basis.terms.amax(1) > TAME_DEGREE)
        return ((basis(x) - basis(near)) @ steep)[None]

    @cached_property
    def _box(self) -> tuple[Tensor, Tensor]:
        """The range of the runs, and a tenth more on each side."""
        low, high = self.x.aminmax(dim=0)
        return low - (high - low) / 10, high + (high - low) / 10

    @cached_property
    def _made_up(self) -> Tensor:
        return torch.cholesky_solve(self.trend.errors(self.trend.basis(self.x)), self.gp.root)
