"""Where the refinement begins."""

import numpy as np

from .._checks import Array
from .._control import Control
from .._core import native
from .._signals import as_signals
from .._signals.sampling import excerpt
from ._evidence import GAUSSIAN_LIMIT, Evidence
from ._matrix_routes import diagonalize_hermitian

_UNRESOLVED = 6  # Information, relative to chance, below which the cells leave a pair mixed.
_SLACK = 1.4  # How much worse a start with clearly non-Gaussian outputs may fit the cells.


def non_gaussian_start(
    evidence: Evidence, rows: Array | None = None, *, with_sweeps: bool = False
) -> Array:
    """Combine `rows`, by default all, into outputs that are far from Gaussian."""
    rows = np.eye(len(evidence.sample)) if rows is None else rows
    sample = excerpt(as_signals(evidence.sample, 1, any_length=True), max(4096, 256 * len(rows)))
    return native.separation.start(sample, rows, with_sweeps, evidence.n_threads)


def joint_start(evidence: Evidence) -> Array:
    """Diagonalize the cells, then turn to non-Gaussianity wherever that fits them as well."""
    # The refinement goes on from here, so a step within the sampling error is small enough.
    rough = Control(0.3 / evidence.subspace.n_samples**0.5, 50, n_threads=evidence.n_threads)
    unmixing = diagonalize_hermitian(evidence.cells.covariances, "pham", rough, None, "").unmixing
    unmixing /= np.linalg.norm(unmixing, axis=1)[:, None]
    misfit, _, ratios = evidence.refinement.cell_fit(unmixing, evidence.n_threads)
    # Sensor noise has a spectrum of its own, so it can mislead the cells about all sources at once.
    rival = non_gaussian_start(evidence, unmixing)
    if _fits_as_well(evidence, rival, misfit, max(2, len(unmixing) - 1)):
        return rival
    for group in _groups(ratios * ratios.T - 1 < _UNRESOLVED * evidence.cells.chance):
        if len(group) < len(unmixing):
            misfit = evidence.refinement.cell_fit(unmixing[group], evidence.n_threads)[0]
            rival = non_gaussian_start(evidence, unmixing[group])
            if _fits_as_well(evidence, rival, misfit, 0):
                unmixing[group] = rival
    return unmixing


def _fits_as_well(evidence: Evidence, rival: Array, misfit: float, n_non_gaussian: int) -> bool:
    own, memory, _ = evidence.refinement.cell_fit(rival, evidence.n_threads)
    ratio = own / max(misfit, len(evidence.cells.covariances) / evidence.subspace.n_samples)
    if ratio < 1 or ratio > _SLACK or not n_non_gaussian:
        return bool(ratio <= _SLACK)
    # Correlated samples inflate the statistic.
    clear = evidence.non_gaussianity(rival) > GAUSSIAN_LIMIT * memory
    return bool(clear.sum() >= n_non_gaussian)


def _groups(linked: Array) -> list[list[int]]:
    """Return disjoint groups of two or more outputs, each linked to all the others of its group."""
    groups: list[list[int]] = []
    links = linked.tolist()
    for i in np.argsort(-linked.sum(axis=1), kind="stable").tolist():
        home = next((group for group in groups if all(links[i][j] for j in group)), None)
        if home is None:
            groups.append([i])
        else:
            home.append(i)
    return [group for group in groups if len(group) > 1]
