"""Sets of covariance matrices."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, check_count, check_memory
from .._signals import Signals, as_signals, cells, covariances
from .._subspace.moments import centre


def lagged_covariances(
    signals: ArrayLike, lags: int | ArrayLike = 12, *, n_threads: int | None = None
) -> Array:
    """Return the mean of ``x(t + lag) x(t)^H`` of the centred signals, for each lag.

    Parameters
    ----------
    signals : array_like or Dask array, shape (n_channels, n_samples)
    lags : int or array_like of int
        The lags in samples, from 0 on. One number stands for all from 1 up to it.
    n_threads : int, optional
        The most threads to use.

    Returns
    -------
    ndarray, shape (n_lags, n_channels, n_channels)
        Not symmetrized; `diagonalize` does that.

    Examples
    --------
    >>> jd.targets.lagged_covariances([[1, -1, 1, -1]], [0, 1]).ravel().tolist()
    [1.0, -1.0]
    """
    source = as_signals(signals, n_threads)
    chosen = covariances.check_lags(lags, source.n_samples)
    return _of_centred(source, partial(covariances.lagged, lags=chosen))


def block_covariances(signals: ArrayLike, length: int, *, n_threads: int | None = None) -> Array:
    """Return the covariance of each block of `length` samples, about the mean of all samples.

    Parameters
    ----------
    signals : array_like or Dask array, shape (n_channels, n_samples)
    length : int
        The samples in a block. Those after the last whole block are left out.
    n_threads : int, optional
        The most threads to use.

    Returns
    -------
    ndarray, shape (n_samples // length, n_channels, n_channels)

    Examples
    --------
    >>> jd.targets.block_covariances([[1, -1, 2, -2]], 2).ravel().tolist()
    [1.0, 4.0]
    """
    source = as_signals(signals, n_threads)
    length = check_count(length, "length", high=source.n_samples)
    return _of_centred(source, partial(covariances.by_segment, length=length))


def time_frequency_covariances(
    signals: ArrayLike,
    n_bands: int | None = None,
    frame_length: int | None = None,
    *,
    n_threads: int | None = None,
) -> Array:
    """Return the covariances of the centred signals in equal bands of tapered frames.

    The frames overlap by about an eighth. The bands run from zero to half the sampling rate, or
    to the whole of it for complex signals. White noise has its own covariance in every cell.

    Parameters
    ----------
    signals : array_like or Dask array, shape (n_channels, n_samples)
    n_bands : int, optional
        By default up to 16, and no more than there are frames.
    frame_length : int, optional
        A multiple of `n_bands`; by default about eight samples for each channel and band, and
        then the frames of a very long recording are pooled, to give at most 2**22 numbers.
    n_threads : int, optional
        The most threads to use.

    Returns
    -------
    ndarray, shape (n_frames * n_bands, n_channels, n_channels)
        Frame by frame, and within a frame by rising frequency.

    Examples
    --------
    >>> noise = jd.simulate.sources("gaussian", 2, 240)
    >>> jd.targets.time_frequency_covariances(noise, 4, 128).shape
    (8, 2, 2)
    """
    source = as_signals(signals, n_threads)
    n = source.n_channels
    grid = _check_grid(source, n_bands, frame_length)
    check_memory(64 * grid.n_frames // grid.n_pooled * grid.n_bands * n * n, "the cells")
    return _of_centred(source, partial(_by_cell, grid=grid)).reshape(-1, n, n)


def _check_grid(source: Signals, n_bands: int | None, frame_length: int | None) -> cells.Grid:
    n_samples = source.n_samples
    if n_bands is not None:
        n_bands = check_count(n_bands, "n_bands", high=n_samples)
    if frame_length is None:
        return cells.require_grid(source.n_channels, n_samples, n_bands)
    frame_length = check_count(frame_length, "frame_length", 2, n_samples)
    if n_bands is None or frame_length % n_bands:
        raise ValueError(
            f"frame_length must be a multiple of n_bands, found {frame_length} and {n_bands}"
        )
    return cells.cover(n_samples, n_bands, frame_length // n_bands)


def _of_centred(source: Signals, compute: Callable[[Signals, Array, Array], Array]) -> Array:
    """Compute on the signals in balanced units, where no sum overflows, and restore the units."""
    mean, size, _ = centre(source)
    sums = compute(source, mean, 1 / size)
    if not sums.any():
        raise ValueError("signals has no variance: every channel is constant")
    with np.errstate(over="ignore", invalid="ignore"):
        sums *= size
        sums *= size[:, None]
        result = sums.astype(source.dtype, copy=False)
    if not (np.isfinite(result).all() and result.any()):
        raise ValueError(
            f"the covariances of signals near {size.max():.0e} do not fit in {source.dtype}; "
            "rescale signals first"
        )
    return result


def _by_cell(source: Signals, mean: Array, gain: Array, grid: cells.Grid) -> Array:
    stage = partial(_balanced, mean[:, None], gain[:, None])
    balanced = replace(source, in_memory=False).map(stage, len(mean), mean.dtype)
    return cells.cell_covariances(balanced, grid)


def _balanced(mean: Array, gain: Array, values: Array) -> Array:
    centred: Array = values - mean
    centred *= gain
    return centred
