"""Lagged and block covariances of ``x = gain * (signals - mean)``, across borders of blocks."""

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, check_count, check_memory
from .._core import native
from .blocks import Block
from .source import Signals


def check_lags(lags: int | ArrayLike, n_samples: int) -> Array:
    """Return the lags; one number stands for all from 1 up to it."""
    if np.ndim(lags) == 0:
        return np.arange(1, check_count(lags, "lags", high=n_samples - 1) + 1)
    chosen = np.asarray(lags)
    if chosen.ndim != 1 or not chosen.size:
        raise ValueError(
            f"lags must be a number or have shape (n_lags,), found shape {chosen.shape}"
        )
    return np.array([check_count(lag, "lags", 0, n_samples - 1) for lag in chosen.tolist()])


def lagged(signals: Signals, mean: Array, gain: Array, lags: Array) -> Array:
    """Return the mean of ``x(t + lag) x(t)^H`` for each lag."""
    check_memory(64 * len(lags) * signals.n_channels**2, "the lagged covariances")
    sums = signals.reduce(_lagged_sums, mean, gain, lags.tolist(), overlap=int(lags.max()))
    return np.asarray(sums / (signals.n_samples - lags)[:, None, None])


def _lagged_sums(block: Block, mean: Array, gain: Array, lags: list[int]) -> Array:
    return native.moments.lagged_sums(block.values, mean, gain, lags, block.length, block.n_threads)


def by_segment(signals: Signals, mean: Array, gain: Array, length: int) -> Array:
    """Return the covariance of each whole segment of `length` samples."""
    n, count = signals.n_channels, signals.n_samples // length
    check_memory(32 * count * n * n, "the block covariances")
    covariances = np.zeros((count + 1, n, n), "D" if signals.is_complex else "d")
    for first, shares in signals.reduce(_segment_shares, mean, gain, length):
        covariances[first : first + len(shares)] += shares
    return covariances[:count]


def _segment_shares(block: Block, mean: Array, gain: Array, length: int) -> list[tuple[int, Array]]:
    """Cut the block into the end of one segment, whole segments, and the start of another."""
    head = min(-block.start % length, block.length)
    tail = block.length - (block.length - head) % length
    shares = []
    for first, end in ((0, head), (head, tail), (tail, block.length)):
        if size := min(end - first, length):
            part = native.moments.segment_covariances(
                block.values[:, first:end], mean, gain, size, block.n_threads
            )
            part *= size / length
            shares.append(((block.start + first) // length, part))
    return shares
