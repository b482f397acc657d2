"""Finds samples that are no part of the mixture: digital silence and isolated spikes."""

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

_SILENT_RUN = 64
_SPIKE_DISTANCE = 8  # A squared Mahalanobis distance, relative to the median.


def without_silence(problem: Problem) -> Subspace:
    """Return the subspace without the samples of all zeros, if the signals hold a run of them."""
    has_silence = problem.signals.reduce(_count_silent_runs)
    return (has_silence and _screened(problem, _has_sound, "digital silence")) or problem.subspace


def _screened(problem: Problem, keep: Keep, cause: str) -> Subspace | None:
    try:
        subspace = find_subspace(problem.signals, problem.n_sources, keep)
    except ValueError:  # The samples that remain do not hold that many sources.
        return None
    note = f"Left out {problem.signals.n_samples - subspace.n_samples} samples as {cause}."
    return replace(subspace, notes=(*subspace.notes, note))


def _has_sound(values: Array) -> Array:
    return np.asarray(values.any(axis=0))


def _count_silent_runs(block: Block) -> int:
    if np.count_nonzero(block.values[0] == 0) < _SILENT_RUN:
        return 0
    sounds = np.flatnonzero(_has_sound(block.values))
    return int((np.diff(sounds, prepend=-1, append=block.length) > _SILENT_RUN).sum())


def without_spikes(problem: Problem, subspace: Subspace) -> Subspace | None:
    """Return the subspace without far samples, unless they come in runs, as blinks and beats do."""
    keep = _spike_test(problem.signals, subspace)
    cause = "isolated spikes" if subspace.keep is None else "digital silence or isolated spikes"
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
