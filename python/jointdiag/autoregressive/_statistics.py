"""The one pass over the samples, and the checks of what describes the models."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, as_double, check_array, check_memory
from .._core import native
from .._signals import Block, Signals

_MAX_ORDER = 1000  # A step on one model costs the cube of its order.
_BLOCK_VALUES = 2**19  # Per thread. A transformed block is used while it is still in the cache.


class Statistics(NamedTuple):
    """All that the exact likelihood needs of a record; see the C++ structure of this name."""

    products: Array
    head: Array
    tail: Array
    n_samples: int


def statistics_of(
    signals: Signals, order: int, matrix: Array, mean: Array | None, gain: Array | None
) -> Statistics:
    """Return the statistics of ``matrix @ (gain * (signals - mean))``, which is never stored."""
    n, n_samples = len(matrix), signals.n_samples
    if n_samples <= 2 * order:
        raise ValueError(
            f"signals is too short: order {order} needs at least {2 * order + 1} samples, found "
            f"{n_samples}; pass more samples or an order of at most {(n_samples - 1) // 2}"
        )
    if order > _MAX_ORDER:
        raise ValueError(f"the order must be at most {_MAX_ORDER}, found {order}")
    n_values = n * n * (n + 24 * order) + (300 * n + 24 * order) * order
    check_memory(n_values * (16 if signals.is_complex else 8), f"order {order} on {n} sources")
    lazy = replace(signals, in_memory=False).transform(matrix, mean, gain)
    width = max(_BLOCK_VALUES // signals.n_channels, 256 * order, 8192) * signals.n_threads
    products = lazy.reduce(_lagged_products, order, overlap=order, width=width)
    ends = lazy.take_runs(np.array([0, n_samples - order]), order)
    return Statistics(
        products, as_double(ends[:, :order]), as_double(ends[:, : order - 1 : -1]), n_samples
    )


def _lagged_products(block: Block, order: int) -> Array:
    return native.autoregressive.lagged_products(block.values, order, block.length, block.n_threads)


def log_volume(matrix: Array, signals: Signals) -> float:
    """Return what passing the signals through `matrix` takes from their log-likelihood.

    For a wide matrix, that is the likelihood of their orthogonal projection on its rows.
    """
    # With its largest rows first, QR keeps the accuracy of channels in much smaller units.
    columns = matrix.T[np.argsort(-np.abs(matrix).max(axis=0))]
    pivots = np.abs(np.diagonal(np.linalg.qr(columns, mode="r")))
    with np.errstate(divide="ignore"):
        return float((1 + signals.is_complex) * signals.n_samples * np.log(pivots).sum())


def check_partials(values: ArrayLike) -> Array:
    """Return partial autocorrelations as a row per source; shorter rows are padded with zeros."""
    name = "partial_autocorrelations"
    partials = check_rows(values, name, "(n_sources, order)")
    if np.abs(partials).max() >= 1:
        raise ValueError(f"{name} must have moduli below 1, found {np.abs(partials).max()}")
    return partials


def check_rows(values: ArrayLike, name: str, expected: str) -> Array:
    """Return a matrix, from an array or from a list of rows of unequal lengths."""
    if isinstance(values, list | tuple) and values and all(np.ndim(row) == 1 for row in values):
        rows = [list(row) for row in values]
        values = [row + [0] * (max(map(len, rows)) - len(row)) for row in rows]
    return check_array(values, name, 2, expected)
