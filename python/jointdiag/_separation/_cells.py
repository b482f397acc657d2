"""Chooses the time-frequency cells of whitened signals: their shape, and whether to have any."""

import math
from typing import NamedTuple

import numpy as np

from .._checks import Array
from .._signals import Signals
from .._signals import cells as tiling

_RIDGE = 1e-9  # Keeps a cell definite where all sources are silent.
_LEAKAGE = 1e-5  # Below this, a band holds only the window's leakage, which would pass for data.
_TESTED_CELLS = 64
_MAX_BANDS = 128
_TAPER_EXCESS = 1.15  # The mean fourth power of the window, which inflates the sampling error.


class Cells(NamedTuple):
    """Covariances, and the number of real values behind each."""

    covariances: Array
    n_values: float

    @property
    def chance(self) -> float:
        """The information that a pair of white sources seems to have in these cells."""
        return 8 / self.n_values

    @property
    def n_entries(self) -> float:
        """The sum of the sampling variances of a cell's entries, times `n_values`."""
        n: int = self.covariances.shape[1]
        return _TAPER_EXCESS * (2 * n * n if np.iscomplexobj(self.covariances) else n * (n + 1))


def one_cell(whitened: Signals) -> Cells:
    """Return all that white and steady signals show at second order."""
    identity = np.eye(whitened.n_channels, dtype="D" if whitened.is_complex else "d")
    return Cells(identity[None], math.inf)


def choose_cells(whitened: Signals, has_blanks: bool) -> Cells:
    """Return the cells, or a single one if they differ by no more than chance.

    A few frames decide that, and whether the cells are slices of time in broad bands, or narrow
    bands over all the time.
    """
    grid = tiling.choose_grid(whitened.n_channels, whitened.n_samples)
    if grid is None:
        return one_cell(whitened)
    parts, n_threads = 1 + whitened.is_complex, whitened.n_threads
    values = _trial_spectra(whitened, grid, has_blanks)
    n_tried, n_values = values.shape[1], grid.cell_size * parts
    if n_tried:
        broad = _definite(tiling.per_frame(values, grid.n_bands, n_threads), n_values)
        if not differ(broad, beyond=1):
            return one_cell(whitened)
        narrow = _definite(tiling.pooled(values, grid.n_bands * n_tried, n_threads), n_values)
        if _is_steady(broad, narrow):
            return narrow_cells(whitened, has_blanks)
    return _cells(whitened, grid, has_blanks)


def _power_of_two(limit: int) -> int:
    return 1 << limit.bit_length() >> 1


def _splits(grid: tiling.Grid, most_cells: int, n_frames: int) -> int:
    """Return into how many bands to cut each band of the grid, if that many frames fill them."""
    return math.gcd(_power_of_two(min(most_cells // grid.n_bands, n_frames)), grid.cell_size)


def _trial_spectra(whitened: Signals, grid: tiling.Grid, has_blanks: bool) -> Array:
    count = _splits(grid, _TESTED_CELLS, grid.n_frames)
    starts = (2 * np.arange(count) + 1) * grid.n_frames // (2 * count) * grid.hop
    frames = whitened.take_runs(starts, grid.frame_length).reshape(-1, count, grid.frame_length)
    if has_blanks:
        frames = frames[:, tiling.mostly_filled(frames)]
        frames = frames[:, : _power_of_two(frames.shape[1])]
    return tiling.spectra(frames)


def _is_steady(broad: Cells, narrow: Cells) -> bool:
    """Whether narrow bands explain more of the same frames than slices of time do."""
    # If these frames are unlike the whole, the power changes in ways that they do not show.
    mean = narrow.covariances.mean(axis=0)
    unlike = mean.trace().real - len(mean) - np.linalg.slogdet(mean)[1]
    return bool(_entropy(narrow) + unlike < _entropy(broad))


def narrow_cells(whitened: Signals, has_blanks: bool) -> Cells:
    """Return bands over all the time, as narrow as the spectra call for."""
    grid = _narrow_grid(whitened)
    if grid is None:
        return one_cell(whitened)
    cells = _cells(whitened, grid, has_blanks)
    floor = _LEAKAGE * np.eye(whitened.n_channels)
    return _merged(cells._replace(covariances=cells.covariances + floor))


def _narrow_grid(whitened: Signals) -> tiling.Grid | None:
    grid = tiling.choose_grid(whitened.n_channels, whitened.n_samples)
    if grid is None:
        return None
    splits = _splits(grid, _MAX_BANDS, grid.n_frames)
    n_bands, cell_size = grid.n_bands * splits, grid.cell_size // splits
    return grid._replace(n_bands=n_bands, cell_size=cell_size, n_pooled=grid.n_frames)


def _cells(whitened: Signals, grid: tiling.Grid, has_blanks: bool) -> Cells:
    covariances = tiling.cell_covariances(whitened, grid, has_blanks=has_blanks)
    if not len(covariances):
        return one_cell(whitened)
    n_frames = min(grid.n_pooled, whitened.n_samples / grid.frame_length)
    return _definite(covariances, grid.cell_size * n_frames * (1 + whitened.is_complex))


def _definite(covariances: Array, n_values: float) -> Cells:
    n = covariances.shape[-1]
    covariances.reshape(-1, n * n)[:, :: n + 1] += _RIDGE
    return Cells(covariances.reshape(-1, n, n), n_values)


def differ(cells: Cells, beyond: float = 0) -> bool:
    """Whether the spread of the cells is significant, and `beyond` times chance more."""
    n_cells, n, _ = cells.covariances.shape
    if n_cells == 1:
        return False
    # About the identity, which is the mean of all cells: a few may all have missed a burst.
    traces = np.einsum("kii->", cells.covariances).real
    energy = (np.vdot(cells.covariances, cells.covariances).real - 2 * traces) / n_cells + n
    excess = energy - cells.n_entries / cells.n_values
    return bool(excess > (beyond + (n + 1) / math.sqrt(n_cells - 1)) * cells.chance)


def _entropy(cells: Cells) -> float:
    """Return the mean log-determinant, less its bias. Cells that explain more have less."""
    logs = np.linalg.slogdet(cells.covariances)[1]
    return float(logs.sum() / len(logs) + cells.n_entries / cells.n_values / 2)


def _merged(cells: Cells) -> Cells:
    """Join neighbouring bands while that loses less detail than it saves in sampling error."""
    entropy = _entropy(cells)
    while len(cells.covariances) % 2 == 0 and len(cells.covariances) > 4:
        wider = Cells((cells.covariances[::2] + cells.covariances[1::2]) / 2, 2 * cells.n_values)
        loss = _entropy(wider) - entropy
        if loss > 1.5 * cells.covariances.shape[1] / cells.n_values:
            break
        cells, entropy = wider, entropy + loss
    return cells
