"""The mean and covariance of signals, whatever their offsets and units."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._checks import Array, check_memory
from .._core import native
from .._signals import Block, Signals

# Says which columns of a block count.
Keep = Callable[[Array], Array]

_SMALLEST_SCALE = 1e-305  # Its reciprocal is finite.


class Centre(NamedTuple):
    """Each channel's mean and mean modulus, and the number of samples behind them."""

    mean: Array
    size: Array
    n_samples: int


def centre(signals: Signals, keep: Keep | None = None) -> Centre:
    """Return the first moments, and refuse signals that are not finite."""
    check_memory(160 * signals.n_channels**2, "the covariance of the channels")
    factor = 0.5 ** (signals.n_samples.bit_length() + 1)  # Exact, and no sum overflows.
    sums, count = signals.reduce(_totals, factor, keep)
    if not np.isfinite(sums).all():
        signals.check_finite()
    mean, size = sums.T / (factor * max(count, 1))
    if signals.is_complex:
        mean, size = mean[::2] + 1j * mean[1::2], np.maximum(size[::2], size[1::2])
    return Centre(np.ascontiguousarray(mean), np.maximum(size, _SMALLEST_SCALE), count)


def covariance(signals: Signals, about: Centre, keep: Keep | None = None) -> Array:
    """Return the covariance of ``(signals - about.mean) / about.size``."""
    scatter: Array = signals.reduce(_scatter, about.mean, 1 / about.size, keep)
    return scatter / max(about.n_samples, 1)


def kept(block: Block, keep: Keep | None) -> Array:
    """Return the samples of a block that count."""
    return block.values if keep is None else block.values[:, keep(block.values)]


def _totals(block: Block, factor: float, keep: Keep | None) -> tuple[Array, int]:
    values = kept(block, keep)
    return native.moments.totals(values, factor, block.n_threads), values.shape[1]


def _scatter(block: Block, mean: Array, gain: Array, keep: Keep | None) -> Array:
    return native.moments.scatter(kept(block, keep), mean, gain, block.n_threads)
