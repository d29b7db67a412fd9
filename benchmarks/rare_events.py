"""The runs that a rare event needs, beside OpenTURNS's subset sampling."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from scipy import stats
from scipy.integrate import quad

import surrogate_lab as lab

from .harness import Table, Target, timed
from .study_problems import Case, case


def _curved() -> tuple[Case, float, float]:
    def bend(b: Any) -> Any:
        return 0.1 * b**2 + np.sin(b)

    truth = quad(lambda b: stats.norm.pdf(b) * stats.norm.sf(5.6 - bend(b)), -12, 12, epsabs=0)[0]
    return case(lambda a, b: a + bend(b), stats.norm(), stats.norm()), 5.6, truth


def _load_over_strength() -> tuple[Case, float, float]:
    """A product of powers of lognormal inputs is lognormal."""
    powers, sigmas = np.array([1, 1, -1, -2, -1]), np.array([0.25, 0.05, 0.05, 0.04, 0.12])
    level = np.exp(stats.norm.isf(1e-6) * np.linalg.norm(powers * sigmas))
    laws = map(stats.lognorm, sigmas)
    return case(lambda *x: np.prod(np.transpose(x) ** powers, axis=1), *laws), level, 1e-6


def _subset_sampling(c: Case, level: float, per_level: int, seed: int) -> tuple[float, int]:
    """OpenTURNS's estimate, and the runs that it took."""
    import openturns as ot

    def f(scores: Any) -> np.ndarray:
        pairs = zip(c.inputs.values(), np.asarray(scores).T, strict=True)
        return c.f(np.column_stack([law.ppf(stats.norm.cdf(z)) for law, z in pairs]))[:, None]

    ot.RandomGenerator.SetSeed(seed)
    function = ot.PythonFunction(len(c.inputs), 1, func_sample=f)
    output = ot.CompositeRandomVector(function, ot.RandomVector(ot.Normal(len(c.inputs))))
    sampler = ot.SubsetSampling(ot.ThresholdEvent(output, ot.Greater(), level))
    sampler.setBlockSize(per_level // 10)
    sampler.setMaximumOuterSampling(10)
    sampler.run()
    return sampler.getResult().getProbabilityEstimate(), function.getEvaluationCallsNumber()


def rare_events(seeds: Iterable[int] = range(10, 15)) -> Table:
    rows: list[dict[str, Any]] = []
    problems = {"curved boundary": _curved(), "load over strength": _load_over_strength()}
    for name, (c, level, truth) in problems.items():
        runs, tails = 20 * len(c.inputs), []
        for seed in seeds:
            X = c.design(runs // 2, runs, 10, seed, goal="threshold", threshold=level)
            tails.append(
                timed(partial(lab.tail_probability, c.fit(X), c.inputs, level, None, 0, seed))
            )
        error = np.median([abs(tail.estimate / truth - 1) for _, tail in tails])
        for per_level in 1000, 4000, 16_000:
            estimates, calls = np.transpose(
                [_subset_sampling(c, level, per_level, s) for s in seeds]
            )
            if (theirs := np.median(np.abs(estimates / truth - 1))) <= error:
                break
        rows.append(
            {
                "problem": name,
                "runs": runs,
                "error": error,
                "held": sum(tail.low <= truth <= tail.high for _, tail in tails),
                "seconds": max(seconds for seconds, _ in tails),
                "OpenTURNS's runs": np.median(calls),
                "its error": theirs,
            }
        )
    share = max(row["runs"] / row["OpenTURNS's runs"] for row in rows)
    seconds = max(row["seconds"] for row in rows)
    targets = [
        Target("a tenth of OpenTURNS's runs", f"at most {share:.2%}", share <= 0.1),
        Target("an answer in 5 s", f"{seconds:.1f} s", seconds <= 5),
    ]
    method = (
        "Probabilities near 1e-6. Half of the runs fill the space, and half come from "
        '`goal="threshold"` in tens. Errors are relative, and medians over the seeds. Subset '
        "sampling on the function itself grows until it is as accurate, or to 16,000 runs a level. "
        "It assumes nothing about smoothness, which a surrogate must."
    )
    return Table("Runs for a rare event", method, rows, targets)
