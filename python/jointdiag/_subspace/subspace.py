"""A whitening map and its inverse."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .._checks import Array, result_dtype
from .._signals import Signals
from .._signals.blocks import Stage
from .._signals.source import linear_stage
from .moments import Keep


@dataclass(frozen=True, eq=False)
class Subspace:
    """Directions in which signals are uncorrelated and have unit variance.

    The matrices are in balanced units, ``(signals - mean) / scale``, where nothing overflows.
    They hold all the directions of the data; the first `n_sources` are the subspace.
    """

    mean: Array
    scale: Array
    filters: Array  # (rank, channels)
    patterns: Array  # (channels, rank); filters @ patterns is the identity.
    units: Array  # What one balanced unit counts for, where the powers of channels are compared.
    n_sources: int
    n_samples: int  # Those that `keep` lets through.
    keep: Keep | None = None
    above_floor: bool = False  # Whether the other directions are known to hold white noise only.
    notes: tuple[str, ...] = ()

    @property
    def whitener(self) -> Array:
        """The (n_sources, channels) matrix that whitens the centred signals."""
        return np.asarray(self.filters[: self.n_sources] / self.scale)

    @property
    def dewhitener(self) -> Array:
        """The (channels, n_sources) right inverse of `whitener` that best restores the signals."""
        return np.asarray(self.patterns[:, : self.n_sources] * self.scale[:, None])

    @property
    def deviations(self) -> Array:
        """The deviation of the signals along each direction, relative to the largest."""
        norms = np.linalg.norm(self.patterns[:, : self.n_sources] * self.units[:, None], axis=0)
        return np.asarray(norms / norms.max())

    def rotated(self, rotation: Array) -> "Subspace":
        """Return the directions that are the columns of a unitary matrix."""
        filters, patterns = rotation.conj().T @ self.filters, self.patterns @ rotation
        return replace(self, filters=filters, patterns=patterns)

    def whiten(self, signals: Signals, *, single: bool = False) -> Signals:
        """Return the whitened signals. Samples that `keep` refuses become zeros."""
        filters, gain = self.filters[: self.n_sources], 1 / self.scale
        if self.keep is None:
            return signals.transform(filters, self.mean, gain, single=single)
        stage = linear_stage(
            filters, self.mean, gain, signals.is_complex, single, signals.n_threads
        )
        dtype = result_dtype(np.dtype("f" if single else "d"), is_complex=signals.is_complex)
        return signals.map(partial(_blank, stage, self.keep), self.n_sources, dtype)


def _blank(stage: Stage, keep: Keep, values: Array) -> Array:
    outputs = stage(values)
    outputs[:, ~keep(values)] = 0
    return outputs
