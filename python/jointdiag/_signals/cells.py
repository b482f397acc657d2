"""Covariances of time-frequency cells: bands of the spectra of tapered frames."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from .._checks import Array
from .._core import native
from .blocks import Block
from .source import Signals

_BAND_COUNTS = (16, 12, 10, 8, 6, 5, 4, 3, 2)
_MAX_ENTRIES = 2**22  # Of all cells together. A longer recording pools its frames.
_TAPER = 0.125  # The share of a frame that each of its ends takes.


class Grid(NamedTuple):
    """Frames that start every `hop` samples, each with `n_bands` cells of `cell_size` values."""

    n_bands: int
    cell_size: int
    hop: int
    n_frames: int
    n_pooled: int = 1  # Consecutive frames that share their cells.

    @property
    def frame_length(self) -> int:
        """The samples in a frame."""
        return self.n_bands * self.cell_size


def choose_grid(n_channels: int, n_samples: int, n_bands: int | None = None) -> Grid | None:
    """Return cells of about eight values a channel, or None if the signals are too short."""
    n_cells = max(4, n_samples // max(8 * n_channels, 64))
    n_bands = n_bands or next(count for count in _BAND_COUNTS if count * count <= n_cells)
    most = n_samples // (max(n_cells // n_bands, 1) * n_bands)
    if most < max(2 * n_channels, 8):
        return None
    unit = 2 ** (most.bit_length() - 3)
    cell_size = min(most // unit, 6) * unit  # Small prime factors keep the transform fast.
    grid = cover(n_samples, n_bands, cell_size)
    n_slices = max(_MAX_ENTRIES // (n_bands * n_channels**2), 4)
    return grid._replace(n_pooled=math.ceil(grid.n_frames / n_slices))


def require_grid(n_channels: int, n_samples: int, n_bands: int | None = None) -> Grid:
    """Return the grid of `choose_grid`, or refuse signals that are too short."""
    grid = choose_grid(n_channels, n_samples, n_bands)
    if grid is None:
        least = max(2 * n_channels, 8) * max(n_bands or 0, 4)
        raise ValueError(
            f"time-frequency cells of {n_channels} channels need at least {least} samples, "
            f"and signals has {n_samples}"
        )
    return grid


def cover(n_samples: int, n_bands: int, cell_size: int) -> Grid:
    """Spread frames over the signals, so that their tapered ends overlap."""
    length = n_bands * cell_size
    n_hops = math.ceil((n_samples - length) / (length * (1 - _TAPER)))
    return Grid(
        n_bands, cell_size, (n_samples - length) // n_hops if n_hops else length, n_hops + 1
    )


@lru_cache(maxsize=8)
def taper(length: int, dtype: str) -> Array:
    """Return a Tukey window of unit power."""
    edge = np.minimum(np.arange(length), np.arange(length)[::-1]) + 0.5
    window = np.sin(np.pi / 2 * np.minimum(edge / (_TAPER * length), 1)) ** 2
    return np.asarray(window / np.sqrt(np.mean(window**2)), dtype)


def cell_covariances(signals: Signals, grid: Grid, *, has_blanks: bool = False) -> Array:
    """Return (slices of time, bands, n, n) covariances of centred signals.

    With `has_blanks`, frames that are mostly zeros are left out.
    """
    n = signals.n_channels
    width = max(2**18 // n, 4 * grid.frame_length)  # The spectra of a block stay in the cache.
    arguments = _slice_sums, grid, has_blanks
    slices = signals.reduce(*arguments, overlap=grid.frame_length, width=width)
    if not len(slices.numbers):
        return np.zeros((0, grid.n_bands, n, n))
    return np.asarray(np.concatenate(slices.sums) / slices.counts[:, None, None, None])


@dataclass(frozen=True)
class _Slices:
    """Sums over the frames of consecutive slices of time. Adding joins a slice that was cut."""

    numbers: Array
    counts: Array
    sums: list[Array]

    def __add__(self, later: "_Slices") -> "_Slices":
        if not len(self.numbers) or not len(later.numbers):
            return self if len(self.numbers) else later
        numbers, counts, sums = self.numbers, self.counts, self.sums
        if numbers[-1] == later.numbers[0]:
            first = later.sums[0].copy()
            first[0] += sums[-1][-1]
            added = np.concatenate([[counts[-1] + later.counts[0]], later.counts[1:]])
            later = _Slices(later.numbers, added, [first, *later.sums[1:]])
            numbers, counts = numbers[:-1], counts[:-1]
            sums = sums[:-1] + [sums[-1][:-1]] * (len(sums[-1]) > 1)
        numbers, counts = np.append(numbers, later.numbers), np.append(counts, later.counts)
        return _Slices(numbers, counts, sums + later.sums)


def _slice_sums(block: Block, grid: Grid, has_blanks: bool) -> _Slices:
    first = -(-block.start // grid.hop)
    numbers = np.arange(first, min(-(-(block.start + block.length) // grid.hop), grid.n_frames))
    values = block.values[:, first * grid.hop - block.start :]
    channel_step, step = values.strides
    shape = len(values), len(numbers), grid.frame_length
    frames = as_strided(values, shape, (channel_step, grid.hop * step, step), writeable=False)
    if has_blanks:
        filled = mostly_filled(frames)
        frames, numbers = frames[:, filled], numbers[filled]
    if not len(numbers):
        return _Slices(numbers, numbers, [])
    values = spectra(frames)
    if grid.n_pooled == 1:
        return _Slices(
            numbers, np.ones(len(numbers)), [per_frame(values, grid.n_bands, block.n_threads)]
        )
    slices, firsts, counts = np.unique(
        numbers // grid.n_pooled, return_index=True, return_counts=True
    )
    parts = np.split(values, firsts[1:], axis=1)
    sums = [part.shape[1] * pooled(part, grid.n_bands, block.n_threads) for part in parts]
    return _Slices(slices, counts, [np.array(sums)])


def mostly_filled(frames: Array) -> Array:
    """Return which of the (channels, frames, samples) frames are not mostly zeros."""
    return np.asarray(2 * np.count_nonzero(frames.any(axis=0), axis=1) > frames.shape[2])


def spectra(frames: Array) -> Array:
    """Transform the frames. A real one gives the parts of its spectrum, by rising frequency."""
    length, part_type = frames.shape[-1], frames.real.dtype
    window = taper(length, part_type.char)
    if np.iscomplexobj(frames):
        return np.fft.fft(frames * window, norm="ortho")
    halves = np.fft.rfft(frames * (window * 2**0.5), norm="ortho")
    return np.ascontiguousarray(halves).view(part_type)[..., :length]


def per_frame(values: Array, n_bands: int, n_threads: int) -> Array:
    """Return the (frames, bands, n, n) covariances of (n, frames, values) spectra."""
    n, _, length = values.shape
    cells = native.moments.segment_covariances(
        values.reshape(n, -1), np.zeros(n), np.ones(n), length // n_bands, n_threads
    )
    return cells.reshape(-1, n_bands, n, n)


def pooled(values: Array, n_bands: int, n_threads: int) -> Array:
    """Return the (bands, n, n) covariances of spectra, over all their frames."""
    n, n_frames, _ = values.shape
    by_band = values.reshape(n, n_frames, n_bands, -1).swapaxes(1, 2).reshape(n, 1, -1)
    return np.asarray(per_frame(by_band, n_bands, n_threads)[0])
