"""The result of `separate`."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, is_single
from .._signals import Signals, as_signals
from .base import Result


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Separation(Result):
    """Sources, in order of falling explained variance, and how far to trust them.

    Attributes
    ----------
    sources : ndarray or Dask array, shape (n_sources, n_samples)
        ``unmixing @ (signals - mean[:, None])``, with unit variance. It is lazy for a Dask
        array, and computed on first use for a mapped file of over 64 MiB.
    unmixing : ndarray, shape (n_sources, n_channels)
    mixing : ndarray, shape (n_channels, n_sources)
        What each source adds to the channels. The largest entry of a column is real and positive.
    mean : ndarray, shape (n_channels,)
    status : {"ok", "caution", "unreliable"}
    source_status : tuple of str
        The same for each source.
    notes : tuple of str
        The reasons for the status, and what was dropped.
    """

    unmixing: Array
    mixing: Array
    mean: Array
    status: str
    source_status: tuple[str, ...] = field(repr=False)
    notes: tuple[str, ...] = field(repr=False)
    _sources: Signals = field(repr=False)

    @cached_property
    def sources(self) -> Any:
        """The separated signals, (n_sources, n_samples)."""
        return self._sources.array()

    def transform(self, signals: ArrayLike) -> Any:
        """Return the sources of other signals, (n_channels, n_samples), from the same sensors.

        Examples
        --------
        >>> signals, _ = jd.simulate.mixture(jd.simulate.sources("uniform", 3, 2000))
        >>> jd.separate(signals).transform(signals[:, :10]).shape
        (3, 10)
        """
        return self._apply(self._checked(signals), self.unmixing).array()

    def remove(self, signals: ArrayLike, indices: ArrayLike) -> Any:
        """Return `signals` less the sources at `indices`; nothing else changes.

        Examples
        --------
        >>> signals, _ = jd.simulate.mixture(jd.simulate.sources("uniform", 3, 2000))
        >>> result = jd.separate(signals)
        >>> np.allclose(result.transform(result.remove(signals, [0]))[0], 0)
        True
        """
        chosen = self._positions(indices)
        source = self._checked(signals)
        if not chosen:
            self._apply(source, self.unmixing[:1])  # For its checks.
            return source.array().copy()
        parts = self._apply(source, self.unmixing[chosen])
        restored = parts.transform(self.mixing[:, chosen], single=is_single(parts.dtype)).array()
        if source.is_chunked:
            return source.array() - restored
        return np.subtract(source.array(), restored, out=restored)

    def _positions(self, indices: ArrayLike) -> list[int]:
        chosen, n_sources = np.ravel(indices), len(self.unmixing)
        if chosen.size and chosen.dtype.kind not in "iu":
            raise TypeError(f"indices must be integers, found {indices!r}")
        if ((chosen < -n_sources) | (chosen >= n_sources)).any():
            raise ValueError(f"indices must be below {n_sources}, found {chosen.tolist()}")
        return sorted({int(index) % n_sources for index in chosen})

    def _checked(self, signals: ArrayLike) -> Signals:
        source = as_signals(signals, any_length=True)
        if source.n_channels != len(self.mean):
            raise ValueError(
                f"signals must have shape ({len(self.mean)}, samples), "
                f"found shape {source.stored.shape}"
            )
        return source

    def _apply(self, source: Signals, matrix: Array) -> Signals:
        single = is_single(source.dtype)
        inputs = source
        if np.iscomplexobj(matrix) and not source.is_complex:
            inputs = source.map(_as_complex, source.n_channels, np.result_type(source.dtype, 1j))
        outputs = inputs.transform(matrix, self.mean, single=single)
        # A sample that is not finite spoils every output, so in memory the first one tells.
        is_finite = outputs.in_memory and np.isfinite(outputs.stored[0]).all()
        if not (is_finite or source.is_chunked):
            source.check_finite()
        return outputs


def _as_complex(values: Array) -> Array:
    return values + 0j
