"""Minimise over any mix of inputs. Points are places t (n, d) in the unit cube."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import minimize

from .inputs import Inputs

SLACK = 1e-6  # of a margin, in its standard deviations over the inputs: the optimiser's rounding
CENTRES, CLOUD = 4, 48  # each round draws a cloud of points around each of the best few


@dataclass
class Search:
    """`values` takes points X to a table (n, 1 + m): the cost, then margins that must be ≥ 0."""

    space: Inputs
    values: Callable[[np.ndarray], np.ndarray]
    scale: np.ndarray | None = None  # of each column, from the first points that it is given

    def table(self, t: np.ndarray) -> np.ndarray:
        table = self.values(self.space.at_places(t))
        if self.scale is None:
            self.scale = np.where(table.std(0) > 0, table.std(0), 1)
        return table / self.scale

    def is_feasible(self, t: np.ndarray) -> bool:
        return bool((self.table(t[None])[0, 1:] >= -SLACK).all())

    def ranked(self, t: np.ndarray) -> np.ndarray:
        """Feasible points by their cost, then the others by their violation."""
        table = self.table(t)
        violation = (-table[:, 1:]).clip(0)
        # The charge for a violation keeps a search from using the slack on purpose.
        cost = table[:, 0] + 1e3 * violation.sum(1)
        return t[np.lexsort([cost, (violation - SLACK).clip(0).sum(1)])]

    @cached_property
    def counts(self) -> np.ndarray:
        """(d,): how many values each free input can take, or 0 if it is continuous."""
        return np.array([self.space.marginals[j].count for j in self.space.free])

    @cached_property
    def _is_category(self) -> np.ndarray:
        return np.array([self.space.marginals[j].is_category for j in self.space.free], dtype=bool)

    def by_clouds(
        self, best: np.ndarray, radii: Iterable[float], rng: np.random.Generator, also: np.ndarray
    ) -> np.ndarray:
        """Improve the ranked points `best` by ever smaller random clouds, there and around `also`.

        This needs no slope, so it serves for levels and for a constraint that is True or False.
        """
        is_discrete = self.counts > 0
        for radius in radii:
            centres = np.vstack([best[:CENTRES], also]).repeat(CLOUD, axis=0)
            # A small cloud would never leave its level, so some points jump: a category to any
            # other, and a number by about one level.
            jumps = is_discrete & (rng.random(centres.shape) < 1 / (2 + is_discrete.sum()))
            t = rng.normal(centres, radius + jumps / self.counts.clip(1))
            t = np.where(jumps & self._is_category, rng.random(t.shape), t)
            best = self.ranked(np.vstack([best[:CENTRES], t.clip(0, 1)]))
        return best

    def polished(self, start: np.ndarray) -> np.ndarray:
        """The end (d,) of SLSQP on the continuous inputs, with the others held as they are."""
        moving, known = self.counts == 0, dict[bytes, tuple[np.ndarray, np.ndarray]]()
        if not moving.any():
            return start

        def at(u: np.ndarray) -> np.ndarray:
            t = np.tile(start, (len(u), 1))
            t[:, moving] = u.clip(0, 1)
            return t

        def linearised(u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """The table's row at u and its slopes, by central differences in one batch."""
            if u.tobytes() not in known:
                steps = 1e-5 * np.eye(len(u))
                ahead, behind = (u + steps).clip(0, 1), (u - steps).clip(0, 1)
                table = self.table(at(np.vstack([u, ahead, behind])))
                rise = np.subtract(*np.split(table[1:], 2))
                known[u.tobytes()] = table[0], rise.T / (ahead - behind).diagonal()
            return known[u.tobytes()]

        rule = {
            "type": "ineq",
            "fun": lambda u: linearised(u)[0][1:],
            "jac": lambda u: np.ascontiguousarray(linearised(u)[1][1:]),
        }
        found = minimize(
            lambda u: (linearised(u)[0][0], linearised(u)[1][0].copy()),
            start[moving],
            jac=True,
            method="SLSQP",
            bounds=[(0, 1)] * moving.sum(),
            constraints=[rule] if len(linearised(start[moving])[0]) > 1 else [],
            options={"ftol": 1e-9, "maxiter": 30 + 3 * moving.sum()},
        )
        return at(found.x[None])[0]

    def neighbours(self, t: np.ndarray) -> np.ndarray:
        """t with one discrete input changed: to any other category, or by 1, 4, 16 ... levels."""
        found = []
        for j in np.flatnonzero(self.counts):
            count = self.counts[j]
            steps = np.arange(1, count) if self._is_category[j] else 4.0 ** np.arange(12)
            for step in np.r_[steps, -steps] / count:
                if 0 <= t[j] + step <= 1:
                    found.append(t + step * (np.arange(len(t)) == j))
        return np.reshape(found, (len(found), len(t)))

    def exchanges(self, t: np.ndarray) -> np.ndarray:
        """t with two discrete inputs changed by one level each, as a shared budget requires."""
        steps = np.eye(len(t))[self.counts > 0] / self.counts.clip(1)
        steps = np.vstack([steps, -steps])
        first, second = np.triu_indices(len(steps))
        return (t + steps[first] + steps[second]).clip(0, 1)
