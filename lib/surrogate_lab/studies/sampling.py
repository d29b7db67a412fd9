"""Sequential Monte Carlo on standard normal scores z (n, d): for posteriors and rare events."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.cluster.vq import vq
from scipy.linalg import solve_triangular
from scipy.optimize import brentq
from scipy.special import logsumexp, softmax

Function = Callable[[np.ndarray], np.ndarray]  # (n, d) -> (n,)

MOVES = 8  # Metropolis steps at each temperature; the last gets three times as many
MOST_TEMPERATURES = 100
KEPT = 0.2  # the share of the particles that passes each level of subset simulation
MOST_LEVELS = 18  # KEPT to this power is 3e-13: rarer events count as impossible
CLUSTERS = 12
MANY = 12  # dimensions, past which a random walk is slow


def resampled(weights: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    """n indices in random order, each about as often as its weight says (systematic resampling)."""
    edges = weights.cumsum() / weights.sum()
    chosen = edges.searchsorted((np.arange(n) + rng.random()) / n)
    return rng.permutation(chosen.clip(0, len(weights) - 1))


def advance(
    f: Function,
    log_factor: Function,
    weights: np.ndarray,
    z: np.ndarray,
    height: np.ndarray,
    moves: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Resample the particles z, with `height` = f(z), and spread out the copies.

    Metropolis steps leave the target φ(z) exp(log_factor(f(z))) as it is. Two kinds take turns.
    """
    n, d = z.shape
    chosen = resampled(weights, n, rng)
    z, height = z[chosen], height[chosen]
    for move in range(moves):
        if move % 3 == 0 or (d > MANY and move % 3 == 1):
            # A step that keeps φ by itself (Crank-Nicolson) works in any number of dimensions.
            size = (rng.choice([1, 0.5, 0.2], (n, 1)) * z.std(0)).clip(max=1)
            trial, gain = np.sqrt(1 - size**2) * z + size * rng.standard_normal((n, d)), 0
        else:
            # The difference of two particles follows a ridge, and jumps between modes.
            length = rng.choice([1, 1.7 / d**0.5, 0.5 / d**0.5, 0.1 / d**0.5], (n, 1))
            trial = z + length * (rng.permutation(z) - rng.permutation(z))
            gain = (z**2 - trial**2).sum(1) / 2
        rival = f(trial)
        accepted = np.log(rng.random(n)) < gain + log_factor(rival) - log_factor(height)
        z[accepted], height[accepted] = trial[accepted], rival[accepted]
    return z, height


def temper(log_likelihood: Function, z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Carry particles z from their standard normal prior to the posterior.

    The likelihood enters with a power that rises from 0 to 1, each time as far as leaves half of
    the particles effective.
    """
    height, power = log_likelihood(z), 0.0

    def spare(log_rise: float) -> float:
        return 1 / np.sum(softmax(np.exp(log_rise) * height) ** 2) - len(z) / 2

    for _ in range(MOST_TEMPERATURES):
        is_last = spare(np.log(1 - power)) >= 0
        rise = 1 - power if is_last else np.exp(brentq(spare, -100, np.log(1 - power)))
        power += rise
        weights, moves = softmax(rise * height), 3 * MOVES if is_last else MOVES
        z, height = advance(
            log_likelihood, partial(np.multiply, power), weights, z, height, moves, rng
        )
        if is_last:
            break
    return z


def subset_simulation(excess: Function, z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Carry particles z from their prior into the event excess(z) ≥ 0, or as near as they get.

    A level rises toward 0, each time as far as leaves the share `KEPT` of the particles above it.
    """
    height, level, moves = excess(z), 0.0, 4 + z.shape[1] // MANY

    def log_factor(height: np.ndarray) -> np.ndarray:
        return np.where(height >= level, 0, -np.inf)

    for _ in range(MOST_LEVELS):
        level = min(0, np.quantile(height, 1 - KEPT))
        z, height = advance(excess, log_factor, 1.0 * (height >= level), z, height, moves, rng)
        if level == 0:
            break
    return z


@dataclass(frozen=True)
class Proposal:
    """A mixture of Gaussians for importance sampling."""

    shares: np.ndarray  # (C,)
    centres: np.ndarray  # (C, d)
    roots: np.ndarray  # (C, d, d): the Cholesky factors of the covariances

    @classmethod
    def around(cls, z: np.ndarray) -> "Proposal":
        """Gaussians around clusters of the particles z, and two around the origin.

        Each of many clusters gets its own shape, which suits a small region. The prior's unit
        variance keeps the weights bounded in an open one; it goes to those clusters and to a few
        large ones, whose centres are well known even in many dimensions. The prior itself and a
        wider Gaussian find what the particles missed.
        """
        d, unit = z.shape[1], np.eye(z.shape[1])
        many, few = _clusters(z, CLUSTERS), _clusters(z, 2)
        ridge = np.diag(1e-3 * z.var(0) + 1e-12)
        own = [1.5 * np.cov(some.T, ddof=0).reshape(d, d) + ridge for some in many]
        clusters = [*many, *many, *few, z]
        return cls(
            np.r_[[0.2 * len(some) / len(z) for some in clusters], 0.1, 0.1],
            np.vstack([*(some.mean(0) for some in clusters), np.zeros((2, d))]),
            np.linalg.cholesky([*own, *[unit] * (len(clusters) - len(own) + 1), 9 * unit]),
        )

    def draw(self, normal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Scores z, from standard `normal` ones (n, d), and their weights φ(z) / q(z)."""
        edges = (self.shares.cumsum()[:-1] * len(normal)).astype(int)
        blocks, log_q = np.split(normal, edges), []
        parts = zip(blocks, self.centres, self.roots, strict=True)
        scores = np.vstack([centre + block @ root.T for block, centre, root in parts])
        for centre, root in zip(self.centres, self.roots, strict=True):
            white = solve_triangular(root, (scores - centre).T, lower=True, check_finite=False)
            log_q.append(-(white**2).sum(0) / 2 - np.log(root.diagonal()).sum())
        shares = np.array([[len(block)] for block in blocks]) / len(normal)
        return scores, np.exp(-(scores**2).sum(1) / 2 - logsumexp(log_q, axis=0, b=shares))


def _clusters(z: np.ndarray, count: int) -> list[np.ndarray]:
    """The rows of z, which are in random order, in up to `count` clusters (k-means)."""
    centres = z[:count]
    for _ in range(5):
        cluster = vq(z, centres)[0]
        members = [z[cluster == c] for c in np.unique(cluster)]
        centres = np.array([some.mean(0) for some in members])
    return members
