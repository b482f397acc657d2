"""Where the refinement begins."""

import numpy as np

from .._checks import Array
from .._control import Control
from .._core import native
from .._signals import as_signals
from .._signals.sampling import excerpt
from ._evidence import Evidence, start_size
from ._matrix_routes import diagonalize_hermitian

_UNRESOLVED = 6  # Information, relative to chance, below which the cells leave a pair mixed.
_CHANCE_STATISTIC = 20  # The non-Gaussianity that a search finds in a Gaussian output.
_SPARSE = 0.25  # The mean modulus of an output that is active under a tenth of the time.

# In the order of the C++ enumeration.
QUICK, THOROUGH, PERSISTENT, SWEEPS = range(4)


def non_gaussian_start(
    evidence: Evidence, effort: int, rows: Array | None = None
) -> tuple[Array, bool]:
    """Combine `rows`, by default all, into non-Gaussian outputs; say whether all clearly are."""
    rows = np.eye(len(evidence.sample)) if rows is None else rows
    return native.separation.start(_sample(evidence, rows), rows, effort, evidence.n_threads)


def untangled(evidence: Evidence, start: Array) -> Array:
    """Lead a start out of a false optimum, which shows as outputs that depend on each other."""
    return native.separation.untangle(_sample(evidence, start), start, evidence.n_threads)


def _sample(evidence: Evidence, rows: Array) -> Array:
    return excerpt(as_signals(evidence.sample, 1, any_length=True), start_size(len(rows)))


def joint_start(evidence: Evidence) -> Array:
    """Diagonalize the cells, then turn to non-Gaussianity wherever that explains more."""
    # The matrix solver allows for sensor noise, which it expects to be white.
    scales = np.maximum(evidence.subspace.deviations, 0.01)
    covariances = evidence.cells.covariances * np.outer(scales, scales)
    control = Control(max_iter=50, n_threads=evidence.n_threads)
    unmixing = diagonalize_hermitian(covariances, "auto", control, None, "").unmixing * scales
    unmixing /= np.linalg.norm(unmixing, axis=1)[:, None]
    ratios = evidence.refinement.cell_fit(unmixing, evidence.n_threads)[2]
    for group in _groups(ratios * ratios.T - 1 < _UNRESOLVED * evidence.cells.chance):
        unmixing[group] = _better_start(evidence, unmixing[group], is_resolved=False)
    # Sensor noise has a spectrum of its own, so it can mislead the cells about all sources at once.
    return _better_start(evidence, unmixing, is_resolved=True)


def sharpened(evidence: Evidence, start: Array) -> Array:
    """Take out the leaks between outputs that are nearly always silent.

    Their scores are so narrow that they take a large leak for the output's own activity. While one
    such source is active the others are mostly silent, so the median ratio is its leak.
    """
    step = max(evidence.sample.shape[1] // 512, 1)
    glimpse = start @ evidence.sample[:, ::step].astype(start.dtype)
    candidates = np.flatnonzero(np.abs(glimpse).mean(axis=1) < 2 * _SPARSE)
    if len(candidates) < 2:
        return start
    outputs = start[candidates] @ evidence.sample
    outputs -= _median(outputs)[:, None]
    is_sparse = np.abs(outputs).mean(axis=1) < _SPARSE
    if not is_sparse.any():
        return start
    sparse, outputs = candidates[is_sparse], outputs[is_sparse]
    leaks = np.zeros((len(sparse), len(sparse)), start.dtype)
    loudest = np.abs(outputs).argmax(axis=0)
    for j, output in enumerate(outputs):
        active = (np.abs(output) > 1) & (loudest == j)
        if np.count_nonzero(active) > 8:
            leaks[:, j] = _median(outputs[:, active] / output[active])
    np.fill_diagonal(leaks, 0)
    result = start.copy()
    result[sparse] -= leaks @ start[sparse]
    return result


def _median(rows: Array) -> Array:
    real = np.median(rows.real, axis=1)
    return np.asarray(real + 1j * np.median(rows.imag, axis=1) if np.iscomplexobj(rows) else real)


def _better_start(evidence: Evidence, rows: Array, is_resolved: bool) -> Array:
    """Return the non-Gaussian start if it gains more likelihood than it loses in the cells.

    Where the cells do not tell the outputs apart, what they prefer is chance.
    """
    rival, _ = non_gaussian_start(evidence, QUICK if is_resolved else THOROUGH, rows)
    gain, loss = _gain_and_loss(evidence, rival) - _gain_and_loss(evidence, rows)
    return rival if gain > max(loss * is_resolved, _CHANCE_STATISTIC) else rows


def _gain_and_loss(evidence: Evidence, rows: Array) -> Array:
    """Return the outputs' non-Gaussianity and their misfit to the cells, as chi-squared."""
    misfit, memory, _ = evidence.refinement.cell_fit(rows, evidence.n_threads)
    statistics = evidence.non_gaussianity(rows) / memory  # Correlated samples inflate them.
    n_values = evidence.sample.shape[1] * (1 + evidence.whitened.is_complex)
    n_pairs = len(rows) * (len(rows) - 1) / 2
    gain = np.maximum(statistics - _CHANCE_STATISTIC / memory**0.5, 0).sum()
    return np.array([gain, n_values * n_pairs * misfit / memory.mean()])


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
