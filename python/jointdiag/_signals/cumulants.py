"""Fourth-order cumulants, from matrix products between the products of pairs of channels.

A moment is unchanged when some of its indices are permuted, so only one order of them is summed.
Each step takes a few channels as the first index, the partners that may go with them as the
second, and all pairs from those channels on as the last two.
"""

from collections.abc import Iterator
from itertools import permutations
from typing import Any

import numpy as np

from .._checks import Array, check_memory
from .blocks import Block, add
from .source import Signals

MAX_CHANNELS = 128
_WIDTH = 1400  # Samples at a time: their pair products stay in the cache.

# The axes of the cumulant that the four indices of a step may stand for.
_PLACES: dict[str, list[tuple[int, ...]]] = {
    "c40": [order for order in permutations(range(4)) if order[2] < order[3]],
    "c31": [(0, 1, 2, 3), (2, 1, 0, 3), (3, 1, 0, 2)],
    "c22": [(0, 1, 2, 3), (1, 0, 2, 3), (2, 3, 0, 1), (3, 2, 0, 1)],
}


def check_size(n_channels: int, is_complex: bool) -> None:
    """Refuse a cumulant past the limit, or one whose work arrays cannot fit."""
    if n_channels > MAX_CHANNELS:
        raise ValueError(
            f"explicit fourth-order cumulants stop at {MAX_CHANNELS} channels, found {n_channels}; "
            "reduce the signals to fewer sources, or use the default method of separate"
        )
    check_memory(4 * (16 if is_complex else 8) * n_channels**4, "the fourth-order cumulant")


def cumulant(signals: Signals, kind: str, mean: Array, gain: Array) -> Array:
    """Return the (n, n, n, n) cumulant of ``gain * (signals - mean)``, whose mean is zero."""
    n = signals.n_channels
    kind = kind if signals.is_complex else "c40"
    sums = signals.reduce(_moments, kind, mean[:, None], gain[:, None])
    plain, mixed, *steps = (part / signals.n_samples for part in sums)
    # The second moments of a step's indices (0, 1), (0, 2 or 3), (1, 2 or 3) and (2, 3).
    leading, first_across, second_across, trailing = {
        "c40": (plain, plain, plain, plain),
        "c31": (mixed, plain, mixed.conj(), plain),
        "c22": (plain, mixed, mixed, plain.conj()),
    }[kind]
    result = np.empty((n, n, n, n), plain.dtype)
    for (own, partners), moments in zip(_steps(kind, n), steps, strict=True):
        rest = np.s_[own.start :]
        part = moments[..., _pair_positions(n - own.start)]
        part -= leading[own, partners, None, None] * trailing[rest, rest]
        crossed = first_across[own, None, rest, None] * second_across[partners, None, rest]
        part -= crossed
        part -= crossed.mT
        for places in _PLACES[kind]:
            flipped = kind == "c22" and places[0] > 1
            result.transpose(places)[own, partners, rest, rest] = part.conj() if flipped else part
    return result


def distinct_matrices(tensor: Array) -> Array:
    """Return the matrices ``tensor[:, :, c, d]`` with c <= d, scaled to count for both orders."""
    rows, columns = np.triu_indices(len(tensor))
    matrices: Array = np.ascontiguousarray(tensor.transpose(2, 3, 0, 1)[rows, columns])
    matrices *= np.where(rows < columns, np.sqrt(2), 1)[:, None, None]
    return matrices


def tensors(tensor: Array, kind: str) -> Array:
    """Return the tensors that fix one index, with a conjugated factor in their last mode."""
    if kind == "c40" or not np.iscomplexobj(tensor):
        return tensor
    return np.ascontiguousarray(tensor.transpose((0, 2, 3, 1) if kind == "c31" else (3, 0, 1, 2)))


def _steps(kind: str, n: int) -> Iterator[tuple[slice, slice]]:
    """Yield the first and second indices; the first is the least, or in c40 the second least."""
    size = 2 if n > 6 else n  # More channels a step make larger products, but repeat more of them.
    for first in range(0, n, size):
        partners = {"c40": np.s_[: first + size], "c31": np.s_[:], "c22": np.s_[first:]}[kind]
        yield np.s_[first : first + size], partners


def _pair_positions(n: int) -> Array:
    """Return where (c, d) stands among the pairs with c <= d in lexicographic order."""
    channels = np.arange(n)
    low, high = np.minimum.outer(channels, channels), np.maximum.outer(channels, channels)
    return np.asarray(low * (2 * n - low - 1) // 2 + high)


def _moments(block: Block, kind: str, mean: Array, gain: Array) -> Any:
    n, dtype = len(mean), np.result_type(block.values, mean)
    # One buffer serves all the parts, since fresh pages would cost more than the arithmetic.
    buffer = np.empty((n * (n + 1) // 2, min(_WIDTH, block.length)), dtype)
    total = None
    for first in range(0, block.length, _WIDTH):
        values = np.subtract(block.values[:, first : first + _WIDTH], mean, order="C")
        values *= gain
        sums = _sum_products(values, kind, buffer[:, : values.shape[1]])
        total = sums if total is None else add(total, sums)
    return total


def _sum_products(values: Array, kind: str, pairs: Array) -> tuple[Array, ...]:
    (n, length), conjugates = values.shape, values.conj()
    paired = conjugates if kind == "c22" else values
    partners = conjugates if kind == "c31" else values
    starts = [c * (2 * n - c + 1) // 2 for c in range(n + 1)]
    for c in range(n):
        np.multiply(paired[c], paired[c:], out=pairs[starts[c] : starts[c + 1]])
    sums = [values @ values.T, values @ conjugates.T]
    for own, chosen in _steps(kind, n):
        left = values[own, None] * partners[chosen]
        moments = left.reshape(-1, length) @ pairs[starts[own.start] :].T
        sums.append(moments.reshape(*left.shape[:2], -1))
    return tuple(sums)
