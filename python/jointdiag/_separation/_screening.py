"""Finds samples that are no part of the mixture: dropouts and isolated spikes."""

from dataclasses import replace
from functools import partial

import numpy as np

from .._checks import Array
from .._signals import Block, Signals
from .._signals.blocks import Stage
from .._signals.sampling import excerpt
from .._signals.source import linear_stage
from .._subspace import Subspace, find_subspace
from .._subspace.moments import Keep
from ._problem import Problem

_LONG_RUN = 64
_LEAST_ACTIVITY = 256  # Moving samples for each still run.
_SPIKE_DISTANCE = 8  # A squared Mahalanobis distance, relative to the median.


def without_dropouts(problem: Problem) -> Subspace:
    """Return the subspace without the samples at which all channels stand still for long.

    Sparse or slowly switching sources stand still too, but often, and then nothing is left out.
    """
    n_changes, n_runs, held = problem.signals.reduce(_still_runs)
    if not held or n_changes < _LEAST_ACTIVITY * n_runs:
        return problem.subspace
    columns = np.hstack(held)
    keep = partial(_is_none_of, columns[:, np.unique(columns[0], return_index=True)[1]])
    return _screened(problem, keep, "dropouts") or problem.subspace


def _screened(problem: Problem, keep: Keep, cause: str) -> Subspace | None:
    try:
        subspace = find_subspace(problem.signals, problem.n_sources, keep)
    except ValueError:  # The samples that remain do not hold that many sources.
        return None
    note = f"Left out {problem.signals.n_samples - subspace.n_samples} samples as {cause}."
    return replace(subspace, notes=(*subspace.notes, note))


def _still_runs(block: Block) -> tuple[int, int, list[Array]]:
    """Count the samples that move and the runs that do not, and give the values of long runs."""
    values = block.values
    still = values[0, 1:] == values[0, :-1]
    if np.count_nonzero(still) < _LONG_RUN:
        return block.length, 0, []
    for channel in values[1:]:
        still &= channel[1:] == channel[:-1]
    firsts, ends = np.flatnonzero(np.diff(still, prepend=False, append=False)).reshape(-1, 2).T
    long = firsts[ends - firsts >= _LONG_RUN]
    n_runs = np.count_nonzero(ends - firsts >= _LONG_RUN // 8)
    return block.length - int(still.sum()), int(n_runs), [values[:, long]] * (len(long) > 0)


def _is_none_of(held: Array, values: Array) -> Array:
    """Compare each sample with the held one whose first channel is next in order."""
    nearest = np.minimum(np.searchsorted(held[0], values[0]), held.shape[1] - 1)
    differs = np.zeros(values.shape[1], bool)
    for levels, channel in zip(held, values, strict=True):
        differs |= levels[nearest] != channel
    return differs


def without_spikes(problem: Problem, subspace: Subspace) -> Subspace | None:
    """Return the subspace without far samples, unless they come in runs, as blinks and beats do."""
    keep = _spike_test(problem.signals, subspace)
    cause = "isolated spikes" if subspace.keep is None else "dropouts or isolated spikes"
    trimmed = None if keep is None else _screened(problem, keep, cause)
    return trimmed if trimmed and trimmed.n_samples < subspace.n_samples else None


def _spike_test(signals: Signals, subspace: Subspace) -> Keep | None:
    samples = excerpt(signals, max(8192, 64 * signals.n_channels))
    if subspace.keep is not None:
        samples = samples[:, subspace.keep(samples)]
    gain = 1 / subspace.scale
    points = linear_stage(subspace.filters, subspace.mean, gain, signals.is_complex, False, 1)(
        samples
    )
    near = np.ones(points.shape[1], bool)
    for _ in range(4):
        centre = points[:, near].mean(axis=1)
        offsets = points - centre[:, None]
        powers, vectors = np.linalg.eigh(offsets[:, near] @ offsets[:, near].conj().T)
        whitener = (vectors / np.sqrt(np.maximum(powers, 1e-14 * powers[-1]) + 1e-100)).conj().T
        distances = _squared_norms(whitener @ offsets)
        limit = _SPIKE_DISTANCE * np.median(distances)
        before, near = near, distances <= limit
        if 4 * np.count_nonzero(~near[1:] & ~near[:-1]) > np.count_nonzero(~near) > 16:
            return None
        if (near == before).all():
            break
    if near.all() and len(near) == subspace.n_samples:
        return None
    mean = subspace.mean + subspace.scale * (subspace.patterns @ centre)
    stage = linear_stage(whitener @ subspace.filters, mean, gain, signals.is_complex, False, 1)
    return partial(_is_near, stage, limit, subspace.keep)


def _squared_norms(points: Array) -> Array:
    return np.asarray(np.einsum("it,it->t", points, points.conj()).real)


def _is_near(stage: Stage, limit: float, keep: Keep | None, values: Array) -> Array:
    width = max(2**18 // len(values), 1)
    near = np.concatenate(
        [
            _squared_norms(stage(values[:, t : t + width])) <= limit
            for t in range(0, max(values.shape[1], 1), width)
        ]
    )
    return near if keep is None else near & keep(values)
