"""Finds the sources' subspace when noise that is stronger in some directions hides it."""

from dataclasses import replace

import numpy as np

from .._signals import Signals, as_signals
from .._signals.sampling import excerpt
from .._subspace import Subspace
from ._evidence import GAUSSIAN_LIMIT, Evidence
from ._starts import THOROUGH, non_gaussian_start


def clear_of_noise(signals: Signals, subspace: Subspace) -> Subspace:
    """Return the span of the non-Gaussian outputs, if there are just as many as sources."""
    n, rank = subspace.n_sources, len(subspace.filters)
    if subspace.above_floor or n == rank:
        return subspace
    wider = min(rank, 2 * n + 2)
    sample = as_signals(
        excerpt(signals, max(8192, 256 * wider)), signals.n_threads, any_length=True
    )
    evidence = Evidence(sample, replace(subspace, n_sources=wider), uses_cells=False)
    rows, _ = non_gaussian_start(evidence, THOROUGH)
    rows = rows[evidence.non_gaussianity(rows) > GAUSSIAN_LIMIT]
    if len(rows) != n or np.mean(np.abs(rows[:, n:]) ** 2) < 20 / sample.n_samples:
        return subspace
    rotation = np.eye(rank, dtype=rows.dtype)
    rotation[:wider, :wider] = np.linalg.qr(rows.conj().T, mode="complete")[0]
    note = "The noise is not equal in all directions; the non-Gaussian ones were kept."
    return replace(subspace.rotated(rotation), notes=(*subspace.notes, note))
