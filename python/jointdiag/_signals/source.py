"""The signal source."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from .._checks import Array, as_double, as_numeric, check_memory, check_shape, result_dtype
from .._control import thread_count
from .._core import native
from .blocks import Block, Pass, Stage, is_native, prepare

_BLOCK_VALUES = 2**21
_SMALL_FILE_BYTES = 2**26
_SHAPE = "(channels, samples)"


@dataclass(frozen=True, eq=False)
class Signals:
    """Samples as (channels, samples), wherever they are stored.

    What derives from signals in memory is computed at once. What derives from a large mapped
    file or a Dask array is kept as `stages`, which each pass applies to its blocks.
    """

    stored: Any
    n_channels: int
    dtype: np.dtype[Any]
    n_threads: int
    in_memory: bool = True
    stages: tuple[Stage, ...] = ()

    @property
    def n_samples(self) -> int:
        """The length of each channel."""
        return int(self.stored.shape[1])

    @property
    def is_complex(self) -> bool:
        """Whether the samples are complex."""
        return self.dtype.kind == "c"

    @property
    def is_chunked(self) -> bool:
        """Whether Dask holds the samples."""
        return not isinstance(self.stored, np.ndarray)

    def reduce(
        self,
        function: Callable[..., Any],
        *arguments: Any,
        overlap: int = 0,
        width: int | None = None,
    ) -> Any:
        """Add up ``function(block, *arguments)`` over blocks of at most `width` samples.

        The function returns a number, an array, a list or a tuple of these; lists are joined in
        order. It sees `overlap` samples past the end of its block, and must not change them.
        """
        width = width or max(_block_width(self.stored), 4 * overlap)
        job = Pass(function, arguments, self.stages, overlap, width, self.n_threads)
        if self.is_chunked:
            from . import chunks

            return chunks.reduce(self.stored, job)
        return job.run(self.stored, 0, self.n_samples)

    def take(self, positions: Array) -> Array:
        """Return the samples at these rising positions, in memory."""
        return self.take_runs(positions, 1)

    def take_runs(self, starts: Array, length: int) -> Array:
        """Return the runs of `length` samples at these rising `starts`, end to end, in memory."""
        if self.is_chunked:
            bare = Signals(self.stored, self.n_channels, self.dtype, self.n_threads)
            chosen = np.hstack(
                bare.reduce(_runs_in_block, starts, length, overlap=length - 1)
                or [np.empty((len(self.stored), 0), self.stored.dtype)]
            )
        else:
            chosen = _runs(self.stored, starts, length)
        return prepare(chosen, self.stages)

    def map(self, stage: Stage, n_channels: int, dtype: np.dtype[Any]) -> "Signals":
        """Return the signals after `stage`, a function that treats each sample on its own."""
        stages = (*self.stages, stage)
        lazy = Signals(self.stored, n_channels, dtype, self.n_threads, False, stages)
        return Signals(lazy.array(), n_channels, dtype, self.n_threads) if self.in_memory else lazy

    def transform(
        self,
        matrix: Array,
        mean: Array | None = None,
        gain: Array | None = None,
        *,
        single: bool = False,
    ) -> "Signals":
        """Return ``matrix @ (gain * (signals - mean))``, computed in double precision."""
        stage = linear_stage(matrix, mean, gain, self.is_complex, single, self.n_threads)
        dtype = result_dtype(np.dtype("f" if single else "d"), is_complex=self.is_complex)
        return self.map(stage, len(matrix), dtype)

    def array(self) -> Any:
        """Return all the samples: lazily if Dask holds them, and otherwise in memory."""
        if self.is_chunked:
            return self.stored.map_blocks(
                partial(prepare, stages=self.stages),
                chunks=((self.n_channels,), self.stored.chunks[1]),
                meta=np.empty((0, 0), self.dtype),
            )
        check_memory(self.n_channels * self.n_samples * self.dtype.itemsize, "holding the signals")
        if is_native(self.stored) and len(self.stages) <= 1:
            return prepare(self.stored, self.stages)
        result = np.empty((self.n_channels, self.n_samples), self.dtype)
        width = _block_width(self.stored)
        for first in range(0, self.n_samples, width):
            columns = np.s_[:, first : first + width]
            result[columns] = prepare(self.stored[columns], self.stages)
        return result

    def check_finite(self) -> None:
        """Refuse NaN and infinity. A pass whose sums are not finite calls this after it."""
        found = self.reduce(_first_not_finite)
        if found:
            position, value = min(found)
            raise ValueError(
                f"signals is not finite: found {value} at {position}; remove or replace it"
            )


def linear_stage(
    matrix: Array,
    mean: Array | None,
    gain: Array | None,
    is_complex: bool,
    single: bool,
    n_threads: int,
) -> Stage:
    """Return the stage behind `Signals.transform`."""
    n_channels = matrix.shape[1]
    mean = as_double(np.zeros(n_channels) if mean is None else mean, is_complex=is_complex)
    gain = np.ones(n_channels) if gain is None else gain
    matrix = as_double(matrix, is_complex=is_complex)
    return partial(_transform, mean, gain, matrix, single, n_threads)


def _transform(
    mean: Array, gain: Array, matrix: Array, single: bool, n_threads: int, values: Array
) -> Array:
    return native.moments.transform(values, mean, gain, matrix, single, n_threads)


def _block_width(stored: Any) -> int:
    return max(_BLOCK_VALUES // int(stored.shape[0]) // 512, 1) * 512


def _runs(values: Array, starts: Array, length: int) -> Array:
    n_channels, n_samples = values.shape
    shape, strides = (
        (n_channels, n_samples - length + 1, length),
        (*values.strides, values.strides[1]),
    )
    windows = as_strided(values, shape, strides, writeable=False)
    return windows[np.arange(n_channels)[:, None], starts].reshape(n_channels, -1)


def _runs_in_block(block: Block, starts: Array, length: int) -> list[Array]:
    first, end = np.searchsorted(starts, [block.start, block.start + block.length])
    return [_runs(block.values, starts[first:end] - block.start, length)] if end > first else []


def _first_not_finite(block: Block) -> list[tuple[tuple[int, int], str]]:
    finite = np.isfinite(block.values)
    channel, sample = divmod(int(finite.argmin()), block.length)
    found = (channel, block.start + sample), str(block.values[channel, sample])
    return [] if finite[channel, sample] else [found]


def as_signals(values: Any, n_threads: int | None = None, *, any_length: bool = False) -> Signals:
    """Check the type and shape of what a caller passed as `signals`, and read none of it.

    More channels than samples is refused as the wrong layout, unless `any_length` is set.
    """
    if type(values).__module__.startswith("dask.array"):
        from . import chunks

        as_numeric(np.empty(0, values.dtype), "signals")
        check_shape(values, "signals", 2, _SHAPE)
        stored, in_memory = chunks.along_samples(values, _block_width(values)), False
        n_threads = 1 if n_threads is None else n_threads  # Dask runs the chunks side by side.
    else:
        stored = as_numeric(values, "signals")
        in_memory = not isinstance(values, np.memmap) or stored.nbytes <= _SMALL_FILE_BYTES
    check_shape(stored, "signals", 2, _SHAPE)
    n_channels, n_samples = stored.shape
    if n_channels > n_samples and not any_length:
        raise ValueError(
            f"signals must have shape {_SHAPE}, found shape {stored.shape} with more channels "
            "than samples; it is probably transposed, so pass signals.T"
        )
    dtype = result_dtype(stored.dtype)
    return Signals(stored, n_channels, dtype, thread_count(n_threads), in_memory)
