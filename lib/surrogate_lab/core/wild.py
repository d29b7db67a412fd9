"""Values that cannot be data: codes for a gap, such as -999, and typing errors.

Being far from the others proves nothing against a value, for so is a peak or a cliff. A code is
known by its digits. An outlier is a typing error only if nothing vouches for it: the table has
been shown to be noisy, the rest of its row is ordinary, and no similar rows share it.
"""

import math
import re
import warnings
from collections.abc import Iterator

import numpy as np
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern, WhiteKernel

from .scaling import Scaler

CODE = re.compile(r"-?9{2,}(\.9+)?")
CHANCE = 1e-3  # that the ordinary tail of a column is taken for outliers
LEAST_NOISE = 0.01  # of an output's std: less scatter than this is a simulator's, not a table's


def screen(X: np.ndarray, Y: np.ndarray) -> dict[int, int]:
    """{row: column} of the wild values in X (n, D) and Y (n, k), as columns of [X, Y]."""
    columns, D = [*X.T, *Y.T], X.shape[1]
    wild = {row: j for j, column in enumerate(columns) for row in _codes(column)}
    rest = np.delete(np.arange(len(X)), list(wild))
    found = {j: g for j, column in enumerate(columns) if (g := outliers(column[rest])).any()}
    cells = sum(group != 0 for group in found.values())  # a slip of the hand spoils only one
    usual = np.random.default_rng(0).permutation(rest[cells == 0])[:2000] if found else rest
    for j, group in found.items():
        for number in np.unique(group[(group != 0) & (cells == 1)]):
            rows, alone = rest[group == number], rest[(group == number) & (cells == 1)]
            is_typo = not _cluster(Y if j < D else X, rows[:200], usual)
            if is_typo and (not Y.size or _is_noisy(X, Y[:, max(j - D, 0)], alone[:200], usual)):
                wild |= dict.fromkeys(alone.tolist(), j)
    return dict(sorted(wild.items()))


def _codes(values: np.ndarray) -> Iterator[int]:
    """The rows that hold a number made of nines, where the column could not have produced it."""
    for end in {values.min(), values.max()}:
        if CODE.fullmatch(f"{end:.15g}") and len(others := np.unique(values[values != end])):
            is_beyond = np.abs(others - end).min() > np.ptp(others) and len(others) > 1
            is_level = end > 0 and len(others) < 8 and np.mean(values == end) > 0.1  # of a design
            is_chance = end > -999 or not (others % 1).any()  # whole numbers do hit -999 exactly
            if (is_beyond and not is_level) or end < 0 <= others[0] or not is_chance:
                yield from np.flatnonzero(values == end).tolist()


def outliers(values: np.ndarray, level: float = CHANCE) -> np.ndarray:
    """0 for each usual value, and a number for each group too far out even for a Pareto tail.

    In such a tail, i times the log ratio of the i-th largest value to the next is exponential,
    with one mean for every i (Rényi). So an F test compares one ratio with the following ones.
    """
    offset = values - np.median(values[:: 1 + len(values) // 10_000])
    ranked = np.sort(np.abs(offset[offset != 0]))[::-1]
    few = math.ceil(len(ranked) / 20)
    ratios = -np.diff(np.log(ranked[: few + max(len(ranked) // 4, 8)]))
    spacings, group = ratios * np.arange(1, len(ratios) + 1), np.zeros(len(values), dtype=int)
    for i in np.flatnonzero(ratios[:few] > np.log(3)) + 1 if len(ranked) > 10 else []:
        later = spacings[i : i + 50]
        chance = stats.f.sf(spacings[i - 1] / (later.mean() + 1e-300), 2, 2 * len(later))
        if chance < level / (i * (i + 1)):  # over all i, these shares add up to the level
            group += (np.abs(offset) > ranked[i]) * np.sign(offset).astype(int)
    return group


def _cluster(columns: np.ndarray, rows: np.ndarray, usual: np.ndarray) -> bool:
    """Whether these `rows` gather in some of the columns, where errors would fall anywhere.

    Random rows have independent standard normal scores. The rival is that, in half of the columns,
    their scores share a centre and have a smaller spread. Its Bayes factor must be over 3.
    """
    m, ranks = len(rows), stats.rankdata(columns[np.r_[rows, usual]], axis=0)
    z = stats.norm.ppf(ranks / (len(ranks) + 1))[:, np.ptp(ranks, axis=0) > 0]
    z = stats.zscore(z)[:m].T if z.size else np.zeros((1, m))
    rivals = [stats.multivariate_normal(cov=2 + s**2 * np.eye(m)).logpdf(z) for s in (0.2, 0.5, 1)]
    log_factors = np.logaddexp.reduce(rivals) - np.log(3) - stats.norm.logpdf(z).sum(1)
    return m > 1 and (np.logaddexp(0, log_factors) - np.log(2)).sum() > np.log(3)


def _is_noisy(X: np.ndarray, y: np.ndarray, rows: np.ndarray, usual: np.ndarray) -> bool:
    """Whether a Gaussian process needs noise to explain the `usual` rows, or explains little.

    The rows nearest to the outliers do not count: they may lie on the flank of a peak.
    """
    standardise, usual = Scaler.of(X[usual]).standardise, usual[:200]
    distance = cdist(standardise(X[usual]), standardise(X[rows])).min(1)
    usual = usual[distance >= np.quantile(distance, 0.25)]
    x, D = standardise(X[usual]), X.shape[1]
    smooth = 1.0 * Matern(np.full(D if D <= 12 else 1, D**0.5), (0.3, 1e3), nu=2.5)
    with warnings.catch_warnings(action="ignore"):
        exact, noisy = (
            GaussianProcessRegressor(kernel, alpha=1e-7, normalize_y=True).fit(x, y[usual])
            for kernel in (smooth, smooth + WhiteKernel(0.1, (1e-6, 10)))
        )
    gain = noisy.log_marginal_likelihood_value_ - exact.log_marginal_likelihood_value_
    level = noisy.kernel_.k2.noise_level
    return level > 0.01 or (level > LEAST_NOISE**2 and gain > 2)
