"""Whitens all the directions of the signals that are more than rounding error."""

import numpy as np

from .._checks import Array, as_double, is_single
from .._signals import Block, Signals
from .._signals.sampling import excerpt
from .moments import Keep, centre, covariance, kept
from .subspace import Subspace

_SINGLE = 2.0**-23
_DOUBLE = 2.0**-52
_RESOLVED = 1e-14  # One covariance resolves eigenvalues down to this share of the largest,
_ACCURATE = 1e-9  # and whitens accurately down to this one.
_HIDDEN_OFFSET = 1e3  # In deviations: the most that re-referencing is taken to have removed.


def occupied_directions(signals: Signals, n_wanted: int | None, keep: Keep | None) -> Subspace:
    """Return the directions above single-precision rounding, or lower if more are wanted."""
    about = centre(signals, keep)
    scaled = covariance(signals, about, keep)
    deviation = np.sqrt(scaled.diagonal().real)  # Relative to each channel's size.
    alive = deviation > (2 * _SINGLE if is_single(signals.dtype) else 256 * _DOUBLE)
    if not alive.any():
        raise ValueError("signals has no variance: every channel is constant")
    deviation = np.where(alive, deviation, 1.0)
    gain = alive / deviation
    powers, vectors = np.linalg.eigh(scaled * gain * gain[:, None])
    scale = np.maximum(about.size * deviation, 1e-307)

    rounding = _rounding_power(signals, vectors, scale, gain, powers[0])
    real = powers > np.maximum(rounding, _RESOLVED * powers[-1])
    real[-1] = True
    if n_wanted is not None and n_wanted > real.sum() and not is_single(signals.dtype):
        real[:] = True
    roots = np.sqrt(np.maximum(powers[real], _RESOLVED * powers[-1]))
    vectors = vectors[:, real] * alive[:, None]
    filters, patterns = (vectors / roots).conj().T, vectors * roots
    if powers[real][0] < _ACCURATE * powers[-1]:
        scatter = signals.reduce(_scatter_after, filters, about.mean, scale, keep)
        powers, vectors = np.linalg.eigh(scatter / about.n_samples)
        filters, patterns = vectors.conj().T @ filters, patterns @ vectors
        rounding = np.square(np.abs(filters) @ (16 * _DOUBLE * np.maximum(gain, 1)))
        real = powers > np.maximum(rounding, 1e3 * _RESOLVED)
        real[-1] = True
        roots = np.sqrt(powers[real])
        filters, patterns = filters[real] / roots[:, None], patterns[:, real] * roots
    units = alive * scale / scale[alive].max()
    return Subspace(
        about.mean, scale, filters, patterns, units, len(filters), about.n_samples, keep
    )


def _rounding_power(
    signals: Signals, vectors: Array, scale: Array, gain: Array, weakest: float
) -> Array:
    """Bound the power that rounding to single precision leaves in each balanced direction."""
    n = len(scale)
    if weakest > (n * _SINGLE * max(gain.max(), _HIDDEN_OFFSET)) ** 2:
        return np.zeros(n)
    step = np.full(n, 4 * _SINGLE)
    values = as_double(excerpt(signals, 64)).view(np.float64)
    digits, exponents = np.frexp(values)
    integers = np.ldexp(digits, 24)
    if (integers == np.rint(integers)).all():
        # These were single-precision numbers. Their spacing grows with an offset, and still
        # shows in their last bits if re-referencing has since removed it.
        bits = integers.astype(np.int64)
        spacing = np.where(bits, np.ldexp(bits & -bits, exponents - 24), np.inf).min(axis=1)
        hidden = np.minimum(spacing / scale, _HIDDEN_OFFSET * _SINGLE)
        step = np.maximum(step, np.maximum(_SINGLE * gain, hidden))
    # The error of an average reference is the same in all channels, so it adds up coherently.
    return np.asarray(step**2 @ np.abs(vectors) ** 2 + n / 8 * np.abs(step @ vectors) ** 2)


def _scatter_after(
    block: Block, filters: Array, mean: Array, scale: Array, keep: Keep | None
) -> Array:
    outputs = filters @ ((kept(block, keep) - mean[:, None]) / scale[:, None])
    return np.asarray(outputs @ outputs.conj().T)
