"""The weighted candidates, as one model."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from ..core.calibration import Forecast
from ..core.mixture import Mixture
from .candidates import Trended
from .peaks import Peaked
from .posterior import Posterior

Member = Posterior | Trended | Peaked


@dataclass(frozen=True)
class Process:
    members: list[Member]  # the heaviest first
    weights: dict[str, float]  # by their names

    @property
    def lead(self) -> Posterior:
        """The Gaussian process of the heaviest member."""
        return self.members[0] if isinstance(self.members[0], Posterior) else self.members[0].gp

    def mean(self, x: Tensor) -> Tensor:
        return self._weighted([member.mean(x) for member in self.members])

    def forecast(self, x: Tensor) -> Forecast:
        """Their mixtures, around the weighted mean. Where they disagree, the doubt grows."""
        forecasts = [member.forecast(x) for member in self.members]
        if len(forecasts) == 1:
            return forecasts[0]
        mean = self._weighted([f.mixture.mean() for f in forecasts])
        doubt = self._weighted([f.doubt + (f.mixture.mean() - mean).square() for f in forecasts])
        parts = []
        for forecast, weight in zip(forecasts, self.weights.values(), strict=True):
            log_pi, mu, cov = forecast.mixture.centred_on(mean).parts()
            parts.append((log_pi + math.log(weight), mu, cov))
        return Forecast(Mixture(*(torch.cat(p, -2) for p in zip(*parts, strict=True))), doubt)

    def variance(self, x: Tensor) -> Tensor:
        """The doubt (1, n) that no held-out run can test. It is added after the calibration."""
        return self._weighted([member.untested(x) for member in self.members])

    def chunk_rows(self) -> int:
        return self.lead.chunk_rows()

    def _weighted(self, values: list[Tensor]) -> Tensor:
        return torch.stack(values, -1) @ values[0].new_tensor(list(self.weights.values()))
