"""Reduction of signals to the subspace of their sources."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, is_single
from .._signals import Signals, as_signals
from .._subspace import Subspace, find_subspace


class Reduction(NamedTuple):
    """Signals in fewer dimensions: ``signals = matrix @ (original - mean[:, None])``.

    Attributes
    ----------
    signals : ndarray or Dask array, shape (n_sources, n_samples)
    matrix : ndarray, shape (n_sources, n_channels)
    inverse : ndarray, shape (n_channels, n_sources)
        Maps the reduced signals back to the centred channels.
    mean : ndarray, shape (n_channels,)
    """

    signals: Any
    matrix: Array
    inverse: Array
    mean: Array


def whiten(
    signals: ArrayLike, n_sources: int | None = None, *, n_threads: int | None = None
) -> Reduction:
    """Reduce signals to their principal directions, each with unit variance.

    Parameters
    ----------
    signals : array_like or Dask array, shape (n_channels, n_samples)
    n_sources : int, optional
        The dimensions to keep; by default as many as `count_sources` finds.
    n_threads : int, optional
        The most threads to use.

    Examples
    --------
    >>> signals, _ = jd.simulate.mixture(jd.simulate.sources("uniform", 3, 2000), 6, snr=20)
    >>> white = jd.targets.whiten(signals).signals
    >>> np.allclose(white @ white.T / 2000, np.eye(3))
    True
    """
    source = as_signals(signals, n_threads)
    subspace = find_subspace(source, n_sources)
    return _reduction(source, subspace, np.ones(subspace.n_sources))


def reduce(
    signals: ArrayLike, n_sources: int | None = None, *, n_threads: int | None = None
) -> Reduction:
    """Project signals on their principal directions, which keep their power.

    The parameters are those of `whiten`.

    Examples
    --------
    >>> signals, _ = jd.simulate.mixture(jd.simulate.sources("uniform", 3, 2000), 6, snr=20)
    >>> projection = jd.targets.reduce(signals).matrix
    >>> np.allclose(projection @ projection.T, np.eye(3))
    True
    """
    source = as_signals(signals, n_threads)
    subspace = find_subspace(source, n_sources)
    deviations = np.hypot.reduce(np.abs(subspace.dewhitener), axis=0)  # Cannot overflow.
    return _reduction(source, subspace, deviations)


def count_sources(signals: ArrayLike, *, n_threads: int | None = None) -> int:
    """Return the rank of the signals, less the directions that form a noise floor.

    A noise floor is two or more directions of equal power whose signals are white and Gaussian.
    Directions at the level of single-precision rounding do not count towards the rank.

    Examples
    --------
    >>> signals, _ = jd.simulate.mixture(jd.simulate.sources("qpsk", 5, 4096), 7, snr=20)
    >>> jd.targets.count_sources(signals)
    5
    """
    return find_subspace(as_signals(signals, n_threads)).n_sources


def _reduction(source: Signals, subspace: Subspace, deviations: Array) -> Reduction:
    filters = deviations[:, None] * subspace.filters[: subspace.n_sources]
    single = is_single(source.dtype)
    reduced = source.transform(filters, subspace.mean, 1 / subspace.scale, single=single)
    parts = filters / subspace.scale, subspace.dewhitener / deviations, subspace.mean
    return Reduction(reduced.array(), *(part.astype(source.dtype) for part in parts))
