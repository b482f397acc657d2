"""Optimal matching of two sets of components."""

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, check_array


def best_assignment(scores: ArrayLike) -> Array:
    """Give each row its own column, so that the sum of the scores is largest.

    Parameters
    ----------
    scores : array_like, shape (n, m)
        Real scores, with ``n <= m``.

    Returns
    -------
    ndarray of int, shape (n,)
        The column of each row.

    Examples
    --------
    >>> best_assignment([[3, 2], [3, 0]]).tolist()
    [1, 0]
    """
    cost = -check_array(scores, "scores", 2, "(n, m)")
    n_rows, n_columns = cost.shape
    if n_rows > n_columns or np.iscomplexobj(cost):
        raise ValueError(f"scores must be real with shape (n, m), n <= m, found {cost.shape}")
    # The Hungarian method, written out because NumPy is the only requirement.
    owner = np.full(n_columns + 1, -1)
    row_potential, column_potential = np.zeros(n_rows), np.zeros(n_columns + 1)
    for row in range(n_rows):
        column, owner[-1] = n_columns, row
        distance = np.full(n_columns, np.inf)
        previous = np.zeros(n_columns, int)
        visited = np.zeros(n_columns + 1, bool)
        while owner[column] >= 0:
            visited[column] = True
            reduced = cost[owner[column]] - row_potential[owner[column]] - column_potential[:-1]
            closer = ~visited[:-1] & (reduced < distance)
            distance[closer], previous[closer] = reduced[closer], column
            column = int(np.where(visited[:-1], np.inf, distance).argmin())
            gain = distance[column]
            row_potential[owner[visited]] += gain
            column_potential[visited] -= gain
            distance -= gain
        while column != n_columns:
            owner[column] = owner[previous[column]]
            column = previous[column]
    taken = np.flatnonzero(owner[:-1] >= 0)
    return taken[np.argsort(owner[taken])]
