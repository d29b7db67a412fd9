"""Find a ridge function from values alone, by growing it one direction at a time.

The residuals of the fit so far suggest a new direction. All directions are then refined along
with the link, and the larger model is kept if it promises a lower error on new rows.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..core.evidence import clearly_smaller
from .bases import GaussianKernel, Polynomial, count_terms, spread_out
from .link import BLOCK, RidgeFunction, fit_gaussian_link, fit_link
from .refinement import Fit, refine
from .sample import Sample
from .spectrum import choose_dimension, eigenpairs, gradient_matrix

MAX_WEIGHTS = 4000  # entries of W
AUTO_DIRECTIONS = 10  # the most directions that are tried unasked
AUTO_TERMS = 300  # and the most polynomial terms
EXACT = 1e-9  # an unexplained share of the variance at which the search ends
WORTHWHILE = 0.005  # the least fall in log error for which a model grows


def most_directions(D: int, degree: int) -> int:
    """How many directions are tried when the user names no number."""
    sizes = range(1, min(D, AUTO_DIRECTIONS) + 1)
    return max((d for d in sizes if count_terms(d, degree) <= AUTO_TERMS), default=1)


def fit_full_gp(data: Sample) -> RidgeFunction:
    """A model that assumes no subspace: a Gaussian process on all inputs, with one length scale."""
    trial, D = data.head(1000), data.X.shape[1]
    centres = spread_out(trial.X, 128)
    kernels = (GaussianKernel(centres, np.full(D, factor * D**0.5)) for factor in (0.7, 2))
    return min((fit_link(trial, np.eye(D), kernel) for kernel in kernels), key=lambda f: f.error)


def find_ridge(
    data: Sample, max_directions: int, degree: int | None, gaussian: bool
) -> tuple[Fit, RidgeFunction | None]:
    """The best ridge function found with at most `max_directions` directions.

    Its link is a polynomial of at most `degree`. With `degree=None` the search picks the degree,
    and ends on a Gaussian-process link if that is better, or always if `gaussian`. Also returns
    the Gaussian process on all inputs, if no ridge function does as well.
    """
    D = data.X.shape[1]
    if degree is None:
        max_directions = min(max_directions, AUTO_DIRECTIONS)
    trial = data.head(max(BLOCK, 20 * D))
    most = min(max_directions, D, MAX_WEIGHTS // D)
    best, tried = _grow(trial, most, degree)
    full_gp = fit_full_gp(trial) if best.function.error > 0.01 else None
    if full_gp is not None and full_gp.error < best.function.error:
        # A greedy search misses directions that help only together. Start from those of the GP.
        values, vectors = eigenpairs(gradient_matrix(full_gp.slopes(trial.X)))
        d = min(choose_dimension(values), most)
        start = fit_link(trial, trial.whiten(vectors[:d].T), Polynomial(d, degree or 2))
        best = min(best, refine(trial, start, rival=best.score), key=lambda fit: fit.score)
    if gaussian or (degree is None and best.function.W.shape[1] <= 6):
        best = _smooth(trial, best, always=gaussian)
        if gaussian and tried.function.W.size > best.function.W.size:
            # A polynomial link can hide what one more direction is worth.
            wider = _smooth(trial, tried, always=True)
            best = wider if wider.function.error < best.function.error / 2 else best
    basis = best.function.basis
    sharper = None if degree is None else _sharpen(trial, best)
    best = sharper or best
    if len(trial) < len(data):  # the last steps use all rows
        start = fit_link(data, data.whiten(best.function.W), best.function.basis)
        best = refine(data, start, best.relevance, n_steps=8)
    if sharper:  # keep its directions, and return to the degree that was asked for
        best = replace(best, function=fit_link(data, best.function.W, basis, best.held_out))
    if full_gp is not None and full_gp.error < 0.9 * best.function.error:
        return best, full_gp
    return best, None


def _grow(data: Sample, max_directions: int, degree: int | None) -> tuple[Fit, Fit]:
    """Add a direction, or raise a free degree, while either pays. Also returns the last try."""
    D = data.X.shape[1]
    values, vectors = np.linalg.eigh(data.covariance)
    sphering = vectors / np.sqrt(values + D / len(data))  # makes the inputs about uncorrelated
    sphered = data.X @ sphering

    def starts(W: np.ndarray, residuals: np.ndarray, q: int) -> list[RidgeFunction]:
        """The most promising ways to grow, best first."""
        d, options = W.shape[1], []
        if d < max_directions:
            lower = q
            while degree is None and lower > 3 and count_terms(d + 1, lower) > AUTO_TERMS:
                lower -= 2
            wider = [
                fit_link(data, data.whiten(np.column_stack([W, w])), Polynomial(d + 1, lower))
                for w in _suggest(data, sphering, sphered, W, residuals)
            ]
            options += sorted(wider, key=lambda function: function.error)[: 2 if d < 2 else 1]
        if degree is None and d > 0 and q < 9 and count_terms(d, q + 2) <= AUTO_TERMS:
            higher = fit_link(data, W, Polynomial(d, q + 2))
            if higher.error < 0.95 * fit_link(data, W, Polynomial(d, q)).error:
                options.append(higher)
        return sorted(options, key=lambda function: function.error)

    # The model to beat is a straight line, on all inputs or on those that stand out.
    trend = sphering @ _leading(sphered.T @ data.Y)
    line = fit_link(data, data.whiten(trend[:, None]), Polynomial(1, 1))
    best = refine(data, line, np.full(D, np.mean(line.W**2)), select=False)
    worthwhile = WORTHWHILE + 6 / data.Y.size  # on few rows, chance alone gains more
    if (sparse := refine(data, line, rival=best.score)).score < best.score - worthwhile:
        best = sparse

    # Grow from no direction at all. `q` is the degree, and `last` the latest fit that grew.
    W, residuals, q, score = np.empty((D, 0)), data.Y, degree or 3, np.inf
    last: Fit | None = None
    fit = best
    while best.function.error > EXACT:
        grown = None
        for start in starts(W, residuals, q):
            fit = refine(data, start, rival=score)
            if fit.score > score - worthwhile:
                continue
            if last is None or start.W.shape == W.shape or _clear_gain(data, last, fit):
                grown, score = fit, fit.score
                if last is not None:  # only for the first direction are all starts compared
                    break
        if grown is None:
            break
        if score < best.score - worthwhile:
            best = grown
        assert isinstance(grown.function.basis, Polynomial)
        W, q = data.whiten(grown.function.W), grown.function.basis.degree
        last, residuals = grown, data.Y - grown.function(data.X)
    return best, fit


def _clear_gain(data: Sample, old: Fit, new: Fit) -> bool:
    """Whether the error falls a lot, or on many rows: a spare direction can fit a few outliers."""
    before, after = (
        ((data.Y[:BLOCK] - fit.function.link(fit.held_out[:BLOCK])) ** 2).sum(axis=1)
        for fit in (old, new)
    )
    return clearly_smaller(after, before, margin=3)


def _suggest(
    data: Sample, sphering: np.ndarray, sphered: np.ndarray, W: np.ndarray, residuals: np.ndarray
) -> Iterator[np.ndarray]:
    """Directions (D,) outside the span of W along which the residuals (n, k) show a pattern."""
    n, Z = len(data), data.X @ W
    known = np.linalg.qr(np.linalg.solve(sphering, W)).Q
    free = sphered - (sphered @ known) @ known.T
    r = data.weights[:, None] * (residuals - residuals.mean(axis=0))

    # A trend, or one whose slope changes with the coordinates found so far.
    factors = np.hstack([np.ones((n, 1)), Z, (Z**2 - 1) / np.sqrt(2)])
    patterns = (r[:, :, None] * factors[:, None, :]).reshape(n, -1)
    directions = [sphering @ _leading(free.T @ patterns)]

    # Curvature, which has no trend: the principal Hessian direction (Li, 1992). The same for the
    # size of the residuals finds a wave.
    size = np.linalg.norm(r, axis=1)
    for signal in (r @ _leading(r.T @ r), size - size.mean()):
        values, vectors = np.linalg.eigh((free.T * signal) @ free)
        directions.append(sphering @ vectors[:, np.abs(values).argmax()])

    # One input alone: far fewer rows reveal it than a general direction.
    squares = data.X**2 - np.mean(data.X**2, axis=0)
    evidence = ((data.X.T @ patterns) ** 2).sum(axis=1)
    evidence += ((squares.T @ r) ** 2).sum(axis=1) / (np.mean(squares**2, axis=0) + 1e-9)
    directions.append(1.0 * (np.arange(len(W)) == evidence.argmax()))

    span = np.linalg.qr(W).Q
    for w in directions:
        if np.linalg.norm(w - span @ (span.T @ w)) > 1e-6 * np.linalg.norm(w):
            yield w


def _leading(A: np.ndarray) -> np.ndarray:
    """The first left singular vector of A."""
    return np.linalg.svd(A, full_matrices=False).U[:, 0]


def _sharpen(data: Sample, fit: Fit) -> Fit | None:
    """A fit of higher degree, if its directions serve the link of `fit` better than its own do.

    What a link of low degree misses acts as noise on its directions.
    """
    basis, W = fit.function.basis, data.whiten(fit.function.W)
    assert isinstance(basis, Polynomial)
    if fit.function.error < EXACT or count_terms(basis.d, basis.degree + 4) > AUTO_TERMS / 2:
        return None
    start = fit_link(data, W, Polynomial(basis.d, basis.degree + 4))
    if start.error > 0.8 * fit.function.error:
        return None
    higher = refine(data, start, fit.relevance, rival=fit.score)
    error = fit_link(data, higher.function.W, basis, higher.held_out).error
    return higher if higher.score < fit.score and error < fit.function.error else None


def _smooth(data: Sample, fit: Fit, always: bool) -> Fit:
    """Change to a Gaussian-process link: `always`, or where it is the better one."""
    for again in (False, True):  # a second round tunes the length scales to the refined W
        if fit.function.error < (EXACT if again else 1e-4) and not always:
            break
        # The kernel has a length scale for each axis, so turn the axes to those of C.
        W, slopes = fit.function.W, fit.function.slopes(data.X @ fit.function.W)
        axes = np.linalg.eigh(gradient_matrix(slopes)).eigenvectors[:, ::-1]
        turned = data.whiten(W @ axes)
        Z = fit.held_out @ np.linalg.lstsq(W, turned)[0]
        link = fit_gaussian_link(data, turned, Z)
        score = fit.score + np.log(link.error / fit.function.error)
        if score > fit.score and (again or not always):
            break
        refined = refine(data, fit_link(data, turned, link.basis), fit.relevance, rival=score)
        unrefined = replace(fit, function=link, score=score, held_out=Z)
        fit = refined if refined.score < score else unrefined
        if fit.function.error > link.error / 2:  # else the length scales are out of date
            break
    return fit
