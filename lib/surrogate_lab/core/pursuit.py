"""Choose a few of many columns, one at a time: orthogonal matching pursuit."""

import numpy as np

MOST_SHARE, MOST_TERMS = 0.75, 300  # terms for each row, and in all
PATIENCE = 12  # terms that may be added without a gain: some pay only together
EXACT = 1e-26  # a residual variance that is rounding error


def pursue(Psi: np.ndarray, y: np.ndarray) -> tuple[list[int], float]:
    """The columns of Psi (n, P) that explain a standardised y (n,), and the cost of that choice.

    The cost is the Bayesian information criterion, plus a price for picking each term out of so
    many: the j-th column has the prior chance 1 / j², so simple terms must come first.
    """
    n, P = Psi.shape
    price = 2 * np.log(np.arange(1, P + 1))
    Q = np.empty((max(1, min(int(MOST_SHARE * n), MOST_TERMS, P)), n))  # orthonormal rows
    # For the part of each column that the chosen ones cannot express: its product with the
    # residual, and its squared length.
    product, length, residual = y @ Psi, np.vecdot(Psi.T, Psi.T), y
    least, chosen, costs, j = 1e-9 * length + 1e-12, list[int](), list[float](), 0
    for m in range(len(Q)):
        q = Psi[:, j]
        for _ in range(2):  # Gram-Schmidt; the second pass removes the rounding error of the first
            q = q - (Q[:m] @ q) @ Q[:m]
        Q[m] = q = q / np.linalg.norm(q)
        overlap, height = q @ Psi, q @ residual
        residual = residual - height * q
        product, length = product - height * overlap, length - overlap**2
        chosen.append(j)
        squares, spare = residual @ residual, max(n - m - 1, 1)
        costs.append(n * np.log(squares / spare + EXACT) + m * np.log(n) + price[chosen].sum())
        is_new = length > least
        if not is_new.any() or squares < EXACT * n or m > np.argmin(costs) + PATIENCE:
            break
        # A column would remove this share of what is left. Take the likeliest, given its price.
        share = (product**2 / (squares * length.clip(least))).clip(max=1 - 1e-12)
        j = int(np.where(is_new, spare / 2 * np.log1p(-share) + price, np.inf).argmin())
    return chosen[: np.argmin(costs) + 1], min(costs)
