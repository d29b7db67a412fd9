"""Refine the directions and the link of a ridge function together, by variable projection.

For given directions W the best link is a linear regression, so the squared error is a function
of W alone. Gauss-Newton steps minimise it (Hokanson and Constantine, doi:10.1137/17M1117690).

W has D·d entries, which may be more than the rows can pin down. So row i of W has a normal
prior with a variance of its own, which is estimated along with the noise. Inputs that do not
matter drop out, and the fit tends to ridge regression when rows are few.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from ..core.evidence import prior_variance
from ..core.progress import steps
from .link import BLOCK, RidgeFunction, fit_link
from .sample import Sample


@dataclass(frozen=True)
class Fit:
    """A refined ridge function.

    Attributes
    ----------
    score : the log of the held-out error, plus a price for complexity; lower is better.
    relevance : (D,), the prior variance of each row of W.
    held_out : (n, d), each row's z as it would be had W been fitted without that row.
    error_root : (d·D, d·D). Times standard normal draws, it gives draws of the error of Wᵀ.
    """

    function: RidgeFunction
    score: float
    relevance: np.ndarray
    held_out: np.ndarray
    error_root: np.ndarray


def refine(
    data: Sample,
    function: RidgeFunction,
    relevance: np.ndarray | None = None,
    rival: float = np.inf,
    n_steps: int = 40,
    select: bool = True,
) -> Fit:
    """Descend from `function`, and give up early if the score `rival` stays out of reach.

    With `select=False` all inputs share one prior variance.
    """
    (n, k), (D, d) = data.Y.shape, function.W.shape
    if relevance is None:
        squares = function.W**2
        relevance = (squares.mean(axis=1) + squares.mean()) / 2
    noise, freedom, estimate = function.error, np.inf, np.inf
    residuals = data.Y - function(data.X)

    for iteration in steps(n_steps, f"{d} direction(s)"):
        W, precision = function.W, noise / relevance
        step, root, slopes = _newton_step(data, function, residuals, precision, refit_link=True)
        # The part of the step within the span of W only shrinks z; the rest turns the subspace.
        shrink = W.T @ data.covariance @ step
        function, residuals, gain = _line_search(
            data, function, residuals, step - W @ shrink, precision
        )

        # The degrees of freedom of each row of W: how many entries the data set, not the prior.
        # Of their total, d² only rescale or rotate z, which the link undoes.
        decided = (1 - precision * np.vecdot(root, root).reshape(d, D)).clip(0, 1).sum(axis=0)
        last_freedom, freedom = freedom, max(decided.sum() - d * d, 0)
        last_estimate, estimate = estimate, np.log(function.error) + 3 * freedom / (n * k)
        settled = abs(freedom - last_freedom) < 0.5 + 0.02 * freedom
        converged = gain < noise * (0.1 + 0.02 * freedom) and (settled or function.error < 1e-20)
        # Give up if ten more steps like this one would not bring the estimated score to `rival`.
        hopeless = iteration >= 3 and estimate - 10 * max(last_estimate - estimate, 0) > rival
        if converged or hopeless:
            break

        # MacKay's updates: a variance is a sum of squares over its effective number of terms.
        squared_error = (data.weights @ residuals**2).sum() + ((slopes @ shrink.T) ** 2).sum()
        noise = max(squared_error / max(k * (n - function.freedom) - freedom, 0.1), 1e-24)
        size = ((function.W + function.W @ shrink) ** 2).sum(axis=1)
        if select:
            relevance = prior_variance(size, decided, _harmonic_mean(relevance))
        else:
            relevance = np.full(D, size.sum() / (decided.sum() + 1e-9))
        relevance = relevance.clip(1e-16)

    W, Z = _leave_one_out(data, function, residuals, noise / relevance)
    function = fit_link(data, W, function.basis, Z)
    if freedom < n / 10 and function.error < 0.01:  # many rows, little noise: nothing to correct
        plain = fit_link(data, W, function.basis)
        function = replace(plain, error=function.error, held_out=function.held_out)

    # A search overfits in ways that leaving one row out cannot see. So the score also pays, as
    # the marginal likelihood does, for narrowing the prior of W and for picking among inputs.
    narrowing = -np.log(precision * root.diagonal().reshape(d, D) ** 2).sum() / (n * k)
    paid = -np.log(max(1 - freedom / (n * k), 1e-3))  # the part that the error holds already
    picking = 2 * np.log(relevance / _harmonic_mean(relevance)).sum() / (n * k)
    score = np.log(function.error) + max(narrowing - paid, 0) + picking
    return Fit(function, score, relevance, Z, np.sqrt(noise) * root)


def _harmonic_mean(values: np.ndarray) -> float:
    return 1 / np.mean(1 / values)


def _jacobian(slopes: np.ndarray, X: np.ndarray) -> np.ndarray:
    """∂f/∂Wᵀ = ∇g ⊗ x: (n, d) and (n, D) -> (n, d·D)."""
    return (slopes[:, :, None] * X[:, None, :]).reshape(len(X), -1)


def _newton_step(
    data: Sample,
    function: RidgeFunction,
    residuals: np.ndarray,
    precision: np.ndarray,
    refit_link: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The Gauss-Newton step for W (D, d) under the penalty Σ precision_i |W_i|².

    Also returns a root R of the inverse Hessian RRᵀ, and the weighted slopes ∇g (n, k, d).
    """
    W, X, weights = function.W, data.X[:BLOCK], np.sqrt(data.weights[:, None])
    D, d = W.shape
    slopes = weights[:, :, None] * function.slopes(data.X @ W)
    descent = np.einsum("nkd,nk->dn", slopes, weights * residuals) @ data.X
    M = np.tensordot(slopes, slopes, ([0, 1], [0, 1])) / len(data)

    # Rows past the first block enter the Hessian as if ∇g were independent of x. That changes
    # the path of the descent, not where it ends.
    rest = len(data) * data.covariance - X.T @ X if len(data) > BLOCK else np.zeros((D, D))
    if refit_link:
        Phi = weights[:BLOCK] * np.hstack([np.ones((len(X), 1)), function.basis.features(X @ W)])
        gram = Phi.T @ Phi
        penalty = max(function.penalty, 1e-12 * gram.diagonal().max())
        gram += penalty * np.eye(len(gram))
        # A refitted link undoes any rescaling of z. This term gives such steps their cost back.
        SW = data.covariance @ W
        rest += len(X) * SW @ SW.T
    hessian = np.kron(M, rest)
    for output in slopes[:BLOCK].transpose(1, 0, 2):
        J = _jacobian(output, X)
        if refit_link:  # the projection: take from J whatever the link can do in its place
            absorbed = np.linalg.solve(gram, Phi.T @ J)
            J -= Phi @ absorbed
            hessian += penalty * (absorbed.T @ absorbed)
        hessian += J.T @ J

    hessian.flat[:: d * D + 1] += np.tile(precision, d) + 1e-11 * hessian.diagonal().max()
    root = lapack.dtrtri(np.linalg.cholesky(hessian).T)[0]
    step = root @ (root.T @ (descent - precision * W.T).ravel())
    return step.reshape(d, D).T, root, slopes


def _line_search(
    data: Sample,
    function: RidgeFunction,
    residuals: np.ndarray,
    turn: np.ndarray,
    precision: np.ndarray,
) -> tuple[RidgeFunction, np.ndarray, float]:
    """The first shortening of `turn` that lowers the penalised error, and by how much it does."""

    def loss(candidate: RidgeFunction, residuals: np.ndarray) -> float:
        return (data.weights @ residuals**2).sum() + (precision @ candidate.W**2).sum()

    before = loss(function, residuals)
    for length in (1, 0.4, 0.1):
        trial = fit_link(data, data.whiten(function.W + length * turn), function.basis)
        trial_residuals = data.Y - trial(data.X)
        if (gain := before - loss(trial, trial_residuals)) > 0:
            return trial, trial_residuals, gain
    return function, residuals, 0.0


def _leave_one_out(
    data: Sample, function: RidgeFunction, residuals: np.ndarray, precision: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The final W, and the coordinates (n, d) that each row would have without its own pull.

    A row helps to choose W, so its z fits it better than a new row's will, and a link fitted to
    such z is overconfident. With the link held fixed, the step for W is a ridge regression on J,
    where leaving out row i moves the solution by H⁻¹ J_iᵀ r_i / (1 - leverage_i).
    """
    step, root, slopes = _newton_step(data, function, residuals, precision, refit_link=False)
    W, X = function.W + step, data.X[:BLOCK]
    Z = data.X @ W
    left = np.sqrt(data.weights[:, None]) * residuals - np.vecdot(slopes, (data.X @ step)[:, None])
    for output, r in zip(slopes[:BLOCK].transpose(1, 0, 2), left[:BLOCK].T, strict=True):
        moves = (_jacobian(output, X) @ root) @ root.T  # H⁻¹ J_iᵀ
        shifts = np.vecdot(moves.reshape(len(X), -1, len(W)), X[:, None, :])  # (n, d)
        leverage = np.vecdot(shifts, output)
        Z[:BLOCK] -= shifts * (r / (1 - leverage).clip(1e-9))[:, None]
    return W, Z
