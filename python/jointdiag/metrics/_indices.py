"""Distances from a perfect separation or diagonalization."""

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, check_array
from ._assignment import best_assignment

_TINY = np.finfo(float).tiny


def _unit_peak_rows(values: Array, name: str) -> tuple[Array, Array]:
    peaks = np.abs(values).max(axis=1)
    if not peaks.all():
        raise ValueError(f"row {peaks.argmin()} of {name} is zero, so it has no variance")
    return values / peaks[:, None], peaks


def _leakage(global_matrix: ArrayLike, power: int, scale_rows: bool) -> float:
    gains = np.abs(check_array(global_matrix, "global_matrix", 2, "(n, n)"))
    n = len(gains)
    if gains.shape != (n, n):
        raise ValueError(f"global_matrix must have shape (n, n), found shape {gains.shape}")
    rows = _unit_peak_rows(gains, "global_matrix")[0]
    columns = _unit_peak_rows((rows if scale_rows else gains).T, "global_matrix.T")[0]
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
    return float(10 * np.log10(max(index, _TINY))) if decibels else index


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


def match(estimate: ArrayLike, reference: ArrayLike) -> tuple[Array, Array]:
    """Find the order and scale that best align the rows of an estimate with a reference.

    Parameters
    ----------
    estimate : array_like, shape (m, length)
        Sources, or any other components, as rows.
    reference : array_like, shape (n, length)
        The true rows, with ``n <= m``.

    Returns
    -------
    order, scale : ndarray, shape (n,)
        ``scale[:, None] * estimate[order]`` approximates `reference`.

    Examples
    --------
    >>> order, scale = match([[0, 2], [-4, 0]], [[1, 0], [0, 1]])
    >>> order.tolist(), scale.tolist()
    ([1, 0], [-0.25, 0.5])
    """
    found, found_peaks = _unit_peak_rows(
        check_array(estimate, "estimate", 2, "(m, length)"), "estimate"
    )
    true, true_peaks = _unit_peak_rows(
        check_array(reference, "reference", 2, "(n, length)"), "reference"
    )
    if len(found) < len(true) or found.shape[1] != true.shape[1]:
        raise ValueError(
            f"estimate must have shape (m, {true.shape[1]}) with m >= {len(true)}, "
            f"found shape {found.shape}"
        )
    products = true @ found.conj().T
    norms, true_norms = (np.sqrt(np.vecdot(rows, rows).real) for rows in (found, true))
    order = best_assignment(np.abs(products) / norms / true_norms[:, None])
    scale = products[np.arange(len(true)), order] / norms[order] ** 2
    return order, scale * true_peaks / found_peaks[order]


def sir(estimate: ArrayLike, reference: ArrayLike) -> Array:
    """Return the signal-to-interference ratio of each true source, in dB.

    Each matched estimate is regressed on the centred true sources. The ratio is the power of
    its own source's term over that of the other terms; additive noise counts in neither.

    Parameters
    ----------
    estimate : array_like, shape (m, n_samples)
        Estimated sources, in any order and scale.
    reference : array_like, shape (n, n_samples)
        True sources, with ``n <= m``.

    Examples
    --------
    >>> true = np.array([[1, -1, 1, -1], [1, 1, -1, -1]])
    >>> sir([[0.1, 1], [1, 0.01]] @ true, true).round().tolist()
    [40.0, 20.0]
    """
    centred = []
    for values, name in ((estimate, "estimate"), (reference, "reference")):
        rows = _unit_peak_rows(check_array(values, name, 2, "(n, n_samples)"), name)[0]
        rows -= rows.mean(axis=1, keepdims=True)
        centred.append(rows)
    found, true = centred
    products = true @ true.conj().T
    cross = (true @ found.conj().T)[:, match(found, true)[0]]
    gains = np.linalg.lstsq(products, cross)[0].conj().T
    own = np.diag(np.diag(gains))
    wanted, leaked = (
        np.sqrt(np.abs((part @ products * part.conj()).sum(axis=1))) for part in (own, gains - own)
    )
    ratios: Array = 20 * (np.log10(np.maximum(wanted, _TINY)) - np.log10(np.maximum(leaked, _TINY)))
    return ratios
