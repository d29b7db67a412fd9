"""The best inputs that meet some constraints."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .constraints import Constraints, Point
from .history import unseen_levels, without_levels
from .inputs import Seed
from .result import Result, intervals, label, short
from .search import Search
from .subject import Subject

CANDIDATES, STARTS = 2048, 8
RADII = np.geomspace(0.2, 1e-5, 40)  # of the clouds, as shares of each input's range
MOST_MOVES = 20  # from one combination of levels to a neighbouring one


@dataclass(frozen=True, repr=False)
class Optimum(Result):
    """The inputs `x`, and the `predicted` objective there with the `std` of a new run."""

    x: Point
    predicted: float
    std: float
    feasible: bool
    outputs: pd.DataFrame  # every output's prediction and std at x
    objective: str
    box: pd.DataFrame  # each input's ends, and the place of x between them on its own scale

    def headline(self) -> str:
        value = f"{self.objective} = {self.predicted:.6g} ± {self.std:.2g}"
        if self.feasible:
            return f"The best {value}. Confirm it with a run."
        return f"No feasible point was found. This one breaks the constraints least, with {value}."

    def table(self) -> pd.DataFrame:
        return pd.DataFrame({"x": self.x, "low": self.box["low"], "high": self.box["high"]})

    def _draw(self, ax: Any, output: int | str | None) -> None:
        name = self._chosen(self.outputs.index, self.objective if output is None else output)
        place = self.box["place"].rename(lambda key: f"{key} = {short(self.x[key])}")
        intervals(ax, place, 0, 1, ecolor="lightgrey")
        title = "{} = {:.4g} ± {:.2g}".format(label(name), *self.outputs.loc[name])
        ax.set_xlabel("place in the input's range")
        ax.set_title(title if self.feasible else f"{title}, infeasible")


def optimize(
    model: Any,
    inputs: Mapping[Any, Any],
    output: int | str = 0,
    maximize: bool = False,
    constraints: Any = None,
    random_state: Seed = 0,
    runs: pd.DataFrame | None = None,
) -> Optimum:
    """Minimise the model's mean over the values that the inputs can take.

    constraints : {output: (low, high)} with None for an open end; a function of x that returns
        True where x is allowed, or a number that must be at least 0; or a list of these.
    runs : the table from `run_simulator`. The model knows only the runs that worked, so pass
        this to stay out of the region where runs fail.
    """
    tried = [level for level in unseen_levels(model, inputs, runs) if level.was_tried]
    subject = Subject.of(model, without_levels(inputs, tried), within_data=False)
    j, space, rng = subject.output(output), subject.inputs, np.random.default_rng(random_state)
    rules = Constraints.of(subject, constraints, runs)
    subject.check_reach(np.vstack([subject.done, rules.history.failed]))  # it avoids the failed

    def values(X: np.ndarray) -> np.ndarray:
        mean = subject.mean(X)
        cost = -mean[:, j] if maximize else mean[:, j]
        return np.column_stack([cost, rules.on_outputs(mean[:, rules.outputs]), rules.on_inputs(X)])

    search = Search(space, values)
    candidates = np.vstack([space.draw(CANDIDATES, rng), space.places(subject.done)])
    best = _minimum(search, candidates, rng)
    X = space.at_places(np.array([best, 0 * best, 0 * best + 1]))
    x, low, high = Point.each(subject.frame(X))
    box = pd.DataFrame({"low": low, "high": high, "place": 0.5})
    box.loc[[space.names[i] for i in space.free], "place"] = best
    mean, error, noise = subject.forecast(X[:1], slice(None))[:, 0]
    outputs = pd.DataFrame({"predicted": mean, "std": np.hypot(error, noise)}, subject.outputs)
    predicted, std = outputs.iloc[j]
    return Optimum(x, predicted, std, search.is_feasible(best), outputs, subject.outputs[j], box)


def _minimum(search: Search, candidates: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The best place (d,) that three steps find."""
    space, is_discrete = search.space, search.counts > 0

    def polish(starts: np.ndarray) -> np.ndarray:
        starts = space.places(space.at_places(starts))  # the middle of each level's stretch
        return search.ranked(np.vstack([starts, *map(search.polished, starts)]))

    # 1. Polish the best candidates, and the best one of each good combination of levels.
    ranked = search.ranked(candidates)
    levels = space.places(space.at_places(ranked))[:, is_discrete]
    firsts = np.sort(np.unique(levels, axis=0, return_index=True)[1])
    ranked = polish(ranked[np.union1d(np.arange(STARTS), firsts[:STARTS])])

    # 2. Search around them without slopes.
    best = polish(search.by_clouds(ranked, RADII, rng, ranked[:0])[:1])[0]

    # 3. A neighbouring level may win only once the continuous inputs have adapted to it.
    for _ in range(MOST_MOVES if is_discrete.any() else 0):
        singles = search.ranked(np.vstack([best, search.neighbours(best)]))[: 2 * STARTS]
        pair = search.ranked(search.exchanges(best))[:1]
        best, before = polish(np.vstack([singles, pair]))[0], best
        if np.array_equal(best[is_discrete], before[is_discrete]):
            break
    return best
