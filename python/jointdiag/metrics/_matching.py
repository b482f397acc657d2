"""Comparison of estimated components with the true ones, whatever their order and scale."""

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, as_double, as_numeric, check_finite, check_shape
from ._assignment import best_assignment
from ._indices import TINY, unit_peak_rows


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
    found, found_units = _tame_rows(estimate, "estimate")
    true, true_units = _tame_rows(reference, "reference")
    order, products = _pair_rows(found, true)
    scale = products.diagonal() / _energies(found)[order]
    return order, scale * true_units / found_units[order]


def _energies(rows: Array) -> Array:
    with np.errstate(over="ignore", invalid="ignore"):
        return np.asarray(np.vecdot(rows, rows).real)


def _tame_rows(values: ArrayLike, name: str) -> tuple[Array, Array]:
    """Return rows whose products cannot overflow, and their units. Most need no copy."""
    rows = as_numeric(values, name)
    check_shape(rows, name, 2, "(n, length)")
    rows = as_double(rows)
    energies = _energies(rows)
    if energies.min() > 1e-100 and energies.max() < 1e100:
        return rows, np.ones(len(rows))
    check_finite(rows, name)
    return unit_peak_rows(rows, name)


def _pair_rows(found: Array, true: Array) -> tuple[Array, Array]:
    """Return the best match of each true row, and the products of true rows and matches."""
    if len(found) < len(true) or found.shape[1] != true.shape[1]:
        raise ValueError(
            f"estimate must have shape (m, {true.shape[1]}) with m >= {len(true)}, "
            f"found shape {found.shape}"
        )
    products = true @ found.conj().T
    order = best_assignment(np.abs(products) / np.sqrt(np.outer(_energies(true), _energies(found))))
    return order, products[:, order]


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
    found, true = _centred_rows(estimate, "estimate"), _centred_rows(reference, "reference")
    cross = _pair_rows(found, true)[1]
    products = true @ true.conj().T
    norms = np.sqrt(products.diagonal().real)[:, None]
    products /= norms * norms.T
    gains = np.linalg.lstsq(products, cross / norms)[0].conj().T
    own = np.diag(np.diag(gains))
    wanted, leaked = (
        np.sqrt(np.abs((part @ products * part.conj()).sum(axis=1))) for part in (own, gains - own)
    )
    ratios: Array = 20 * (np.log10(np.maximum(wanted, TINY)) - np.log10(np.maximum(leaked, TINY)))
    return ratios


def _centred_rows(values: ArrayLike, name: str) -> Array:
    rows = _tame_rows(values, name)[0]
    centred: Array = rows - rows.mean(axis=1, keepdims=True)
    if not (energies := _energies(centred)).all():
        raise ValueError(f"row {energies.argmin()} of {name} is constant, so it has no variance")
    return centred
