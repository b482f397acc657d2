"""The exact likelihood of a given model."""

import numpy as np
from numpy.typing import ArrayLike

from .._checks import as_double, check_array
from .._core import native
from .._signals import as_signals
from ._statistics import check_partials, log_volume, statistics_of


def log_likelihood(
    signals: ArrayLike,
    unmixing: ArrayLike,
    partial_autocorrelations: ArrayLike,
    *,
    mean: ArrayLike | None = None,
    n_threads: int | None = None,
) -> float:
    """Return the exact Gaussian log-likelihood of a mixture of stationary AR sources.

    The constant is left out: ``n_sources * n_samples`` times ``log(2 pi) / 2`` for real signals,
    and times ``log(pi)`` for complex ones, which are taken as circular.

    Parameters
    ----------
    signals : array_like or Dask array, shape (n_channels, n_samples)
        With more samples than twice the order.
    unmixing : array_like, shape (n_sources, n_channels)
        It gives sources of unit innovation variance. With fewer sources than channels, the
        likelihood is that of the signals' orthogonal projection on its rows.
    partial_autocorrelations : array_like, shape (n_sources, order)
        Of modulus below 1. Shorter rows are padded with zeros.
    mean : array_like, shape (n_channels,), optional
        By default zero.
    n_threads : int, optional
        The most threads to use.

    Examples
    --------
    >>> round(log_likelihood([[-4, -9, -4, -3, 1]], [[1]], [[0.5, 0.25]]), 6)
    -34.036505
    """
    source = as_signals(signals, n_threads)
    partials = check_partials(partial_autocorrelations)
    n, order = partials.shape
    expected = (n, source.n_channels)
    rows = check_array(unmixing, "unmixing", 2, str(expected))
    if rows.shape != expected or n > source.n_channels:
        raise ValueError(
            f"unmixing must have shape {expected}, a row per source and no more sources than "
            f"channels; found shape {rows.shape}"
        )
    centre = np.zeros(source.n_channels) if mean is None else check_array(mean, "mean", 1, "(n,)")
    if centre.shape != (source.n_channels,):
        raise ValueError(f"mean must have shape ({source.n_channels},), found shape {centre.shape}")
    if not source.is_complex and any(map(np.iscomplexobj, (rows, partials, centre))):
        raise ValueError("the model is complex but signals is real; pass signals.astype(complex)")
    statistics = statistics_of(source, order, rows, centre, None)
    if not np.isfinite(statistics.products).all():
        source.check_finite()
        raise ValueError("unmixing @ signals overflows; scale unmixing to unit innovations")
    identity, partials = (as_double(x, is_complex=source.is_complex) for x in (np.eye(n), partials))
    of_sources = native.autoregressive.log_likelihood(*statistics, identity, partials)
    return of_sources + log_volume(rows, source)
