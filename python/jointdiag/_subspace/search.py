"""Chooses the subspace of the sources."""

from dataclasses import replace

import numpy as np

from .._checks import Array, check_count
from .._signals import Signals, as_signals
from .._signals.sampling import excerpt
from .moments import Keep
from .noise_floor import count_above_equal_powers, is_independent, is_white_gaussian
from .rank import occupied_directions
from .subspace import Subspace

_COMPARABLE_UNITS = 30  # Channels whose deviations differ more are taken to have other units.


def find_subspace(
    signals: Signals, n_sources: int | None = None, keep: Keep | None = None
) -> Subspace:
    """Return `n_sources` principal directions; by default all but rounding and a noise floor."""
    if n_sources is not None:
        n_sources = check_count(n_sources, "n_sources", high=signals.n_channels)
    subspace, powers = _principal(occupied_directions(signals, n_sources, keep))
    rank = subspace.n_sources
    if n_sources is not None and n_sources > rank:
        raise ValueError(
            f"n_sources is {n_sources}, but signals has rank {rank}: some channels are constant "
            f"or combinations of others; ask for at most {rank} sources"
        )
    notes = []
    if n_sources is None and rank < signals.n_channels:
        notes.append(f"{signals.n_channels} channels have rank {rank}; the rest is rounding error.")
    n_above = rank if n_sources == rank else _count_above_floor(signals, subspace, powers)
    if n_above == rank and subspace.units[subspace.units > 0].min() * _COMPARABLE_UNITS < 1:
        subspace = _principal(replace(subspace, units=np.sign(subspace.units)))[0]
    if n_sources is None and n_above < rank:
        notes.append(f"Dropped {rank - n_above} directions of white Gaussian noise of equal power.")
    elif n_sources is not None and n_sources < n_above < rank:
        notes.append(f"{n_above} directions stand above the noise floor; n_sources is {n_sources}.")
    n_sources = n_sources or n_above
    return replace(
        subspace, n_sources=n_sources, above_floor=n_above <= n_sources, notes=tuple(notes)
    )


def _principal(subspace: Subspace) -> tuple[Subspace, Array]:
    """Turn to the principal directions, by falling power, with signs that the data decides."""
    patterns = subspace.patterns * subspace.units[:, None]
    powers, rotation = np.linalg.eigh(patterns.conj().T @ patterns)
    rotation = rotation[:, ::-1]
    return subspace.rotated(rotation / leading_phases(patterns @ rotation)), powers[::-1]


def leading_phases(columns: Array) -> Array:
    """Return the sign or phase of the largest entry of each column."""
    largest = columns[np.abs(columns).argmax(axis=0), np.arange(columns.shape[1])]
    return np.asarray(np.sign(largest + (largest == 0)))


def _count_above_floor(signals: Signals, subspace: Subspace, powers: Array) -> int:
    rank = len(powers)
    if rank < 3 or powers[-1] < 1e-14 * powers[0]:
        return rank
    count = count_above_equal_powers(powers, subspace.n_samples, signals.is_complex)
    if not 0 < count < rank - 1:  # One direction alone has nothing to be equal to.
        return rank
    samples = excerpt(signals, max(4096, 64 * rank))
    if subspace.keep is not None:
        samples = samples[:, subspace.keep(samples)]
    whitened = subspace.whiten(
        as_signals(samples, signals.n_threads, any_length=True), single=True
    ).array()
    floor = whitened[count:]
    return count if is_independent(whitened[:count], floor) and is_white_gaussian(floor) else rank
