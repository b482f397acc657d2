"""The Cramer-Rao bound on the interference between autoregressive sources."""

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, check_count
from ._statistics import check_partials


def cramer_rao_bound(partial_autocorrelations: ArrayLike, n_samples: int) -> Array:
    """Return the least mean interference that an unbiased separation can leave.

    It is exact at any length, and does not depend on the mixture. It holds for real sources and
    for circular complex ones.

    Parameters
    ----------
    partial_autocorrelations : array_like, shape (n_sources, order)
        Of modulus below 1. Shorter rows are padded with zeros.
    n_samples : int
        At least twice the order.

    Returns
    -------
    ndarray, shape (n_sources, n_sources)
        Entry (k, j) bounds the power of source j in output k, over that of source k. It is zero
        on the diagonal, and infinite for sources with proportional spectra.

    Examples
    --------
    >>> cramer_rao_bound([[0.4, 0.25], [0.6, 0.8]], 250).round(5).tolist()
    [[0.0, 0.01151], [0.00146, 0.0]]
    """
    partials = check_partials(partial_autocorrelations)
    n_samples = check_count(n_samples, "n_samples", low=2 * partials.shape[1])
    filters, correlations = _filters_and_correlations(partials)
    lags = np.arange(filters.shape[1])
    differences = lags[:, None] - lags
    toeplitz = correlations[:, np.abs(differences)]
    toeplitz = np.where(differences >= 0, toeplitz, toeplitz.conj())
    forms = toeplitz * (1 - (lags[:, None] + lags) / n_samples)
    innovations = np.prod(1 - np.abs(partials) ** 2, axis=1)
    # ratios[k, j] = trace(inv(R_k) R_j) / T, for sources of unit variance.
    ratios = ((filters.conj() @ forms) * filters).sum(axis=2).real.T / innovations[:, None]
    alike = (partials[:, None] == partials).all(axis=2)
    excess = np.where(alike, 0, np.maximum(ratios * ratios.T - 1, 0))
    with np.errstate(divide="ignore"):
        bound: Array = np.abs(ratios.T) / (n_samples * excess)
    np.fill_diagonal(bound, 0)
    return bound


def _filters_and_correlations(partials: Array) -> tuple[Array, Array]:
    """Run Levinson's recursion upwards, which gives both, from lag 0 to the order."""
    n, order = partials.shape
    filters, correlations = np.zeros((2, n, order + 1), partials.dtype)
    filters[:, 0] = correlations[:, 0] = 1
    for j in range(1, order + 1):
        filters[:, : j + 1] -= partials[:, j - 1, None] * filters[:, j::-1].conj()
        correlations[:, j] = -(filters[:, 1 : j + 1] * correlations[:, j - 1 :: -1]).sum(axis=1)
    return filters, correlations
