"""A caller's unmixing matrix as a start for the whitened signals."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, check_array
from .._signals import Signals
from .subspace import Subspace


def check_init(init: ArrayLike, signals: Signals, n_sources: Any) -> Array:
    """Return `init` in double precision, or say how it does not fit the signals."""
    expected = f"({'n_sources' if n_sources is None else n_sources}, {signals.n_channels})"
    start = check_array(init, "init", 2, expected)
    n_rows, n_columns = start.shape
    if n_columns != signals.n_channels or n_rows > n_columns or n_sources not in (None, n_rows):
        raise ValueError(f"init must have shape {expected}, found shape {start.shape}")
    if np.iscomplexobj(start) and not signals.is_complex:
        raise ValueError("init is complex but signals is real; pass a real unmixing matrix")
    return start


def whitened_start(init: Array, subspace: Subspace) -> Array:
    """Return the unit rows that act on the whitened signals as `init` does on the channels."""
    rows = _unit_rows(_unit_rows(init) * (subspace.scale / subspace.scale.max()))
    start = _unit_rows(rows @ subspace.patterns[:, : subspace.n_sources])
    if np.linalg.matrix_rank(start) < len(start):
        raise ValueError("init is singular on these signals; pass independent rows")
    return np.asarray(start / np.linalg.norm(start, axis=1)[:, None])


def _unit_rows(matrix: Array) -> Array:
    peaks = np.abs(matrix).max(axis=1, keepdims=True)
    return np.asarray(matrix / np.where(peaks > 0, peaks, 1))
