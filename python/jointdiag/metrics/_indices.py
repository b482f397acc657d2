"""Distances from a perfect separation or diagonalization."""

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, check_array

TINY = np.finfo(float).tiny


def unit_peak_rows(values: Array, name: str) -> tuple[Array, Array]:
    """Return the rows divided by their largest moduli, and those moduli."""
    peaks = np.abs(values).max(axis=1)
    if not peaks.all():
        raise ValueError(f"row {peaks.argmin()} of {name} is zero, so it has no variance")
    return values / peaks[:, None], peaks


def _leakage(global_matrix: ArrayLike, power: int, scale_rows: bool) -> float:
    gains = np.abs(check_array(global_matrix, "global_matrix", 2, "(n, n)"))
    n = len(gains)
    if gains.shape != (n, n):
        raise ValueError(f"global_matrix must have shape (n, n), found shape {gains.shape}")
    rows = unit_peak_rows(gains, "global_matrix")[0]
    columns = unit_peak_rows((rows if scale_rows else gains).T, "global_matrix.T")[0]
    # Leaving out the largest term, rather than subtracting 1, keeps values below -160 dB.
    total = sum((np.sort(lines, axis=1)[:, :-1] ** power).sum() for lines in (rows, columns))
    return float(total / max(2 * n * (n - 1), 1))


def performance_index(
    global_matrix: ArrayLike, *, scale_rows: bool = True, decibels: bool = True
) -> float:
    """Return the thesis's index (3.116): the mean relative power of the leaks in ``B @ A``.

    Parameters
    ----------
    global_matrix : array_like, shape (n, n)
        The estimated unmixing matrix times the true mixing matrix.
    scale_rows : bool
        First scale each row to a largest modulus of 1, so that the arbitrary scale of the
        rows of ``B`` does not count.
    decibels : bool
        Return ``10 log10`` of the index.

    Examples
    --------
    >>> round(performance_index([[0.01, 1], [5, 0.05]]))
    -40
    """
    index = _leakage(global_matrix, 2, scale_rows)
    return float(10 * np.log10(max(index, TINY))) if decibels else index


def amari_distance(global_matrix: ArrayLike) -> float:
    """Return Amari's distance of ``B @ A`` from a scaled permutation, from 0 to 1.

    Examples
    --------
    >>> amari_distance([[0, 2], [3, 0]])
    0.0
    """
    return _leakage(global_matrix, 1, scale_rows=False)


def off_diagonal_ratio(stack: ArrayLike) -> float:
    """Return the norm of the off-diagonal entries of a set over the norm of all entries.

    Parameters
    ----------
    stack : array_like, shape (K, n, n) or (K, n, n, n)
        Matrices or third-order tensors.

    Examples
    --------
    >>> off_diagonal_ratio([[[4, 3], [0, 0]]])
    0.6
    """
    sizes = np.abs(check_array(stack, "stack", (3, 4), "(K, n, n) or (K, n, n, n)"))
    if not sizes.any():
        return 0.0
    sizes /= sizes.max()
    total = np.linalg.norm(sizes)
    np.moveaxis(sizes, 0, -1)[np.diag_indices(min(sizes.shape[1:]), sizes.ndim - 1)] = 0
    return float(np.linalg.norm(sizes) / total)
