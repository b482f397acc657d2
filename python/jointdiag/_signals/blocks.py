"""A pass: a function of a block of samples, whose results add up."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._checks import Array, result_dtype

Stage = Callable[[Array], Array]


class Block(NamedTuple):
    """Consecutive samples, of a native floating type and with any strides.

    The first `length` columns of `values` belong to this block, and `start` is the position of
    the first. The others are the overlap with what follows, cut short where the signals end.
    """

    values: Array
    start: int
    length: int
    n_threads: int


def is_native(values: Array) -> bool:
    """Whether the extension reads this array in place."""
    dtype, (channel_step, step) = values.dtype, values.strides
    is_floating = dtype.char in "fdFD" and dtype.isnative
    return is_floating and values.flags.aligned and not (channel_step | step) % dtype.itemsize


def prepare(values: Array, stages: tuple[Stage, ...]) -> Array:
    """Convert stored samples to a native floating type, and apply the stages."""
    values = np.asarray(values)
    if not is_native(values):
        values = values.astype(result_dtype(values.dtype))
    for stage in stages:
        values = stage(values)
    return values


def add(total: Any, *terms: Any) -> Any:
    """Add results: tuples item by item, and all else with ``+``, which joins lists in order."""
    for term in terms:
        total = tuple(map(add, total, term)) if isinstance(total, tuple) else total + term
    return total


@dataclass(frozen=True, eq=False)
class Pass:
    """Everything that a worker needs to reduce its share of the samples."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    stages: tuple[Stage, ...]
    overlap: int
    width: int
    n_threads: int

    def run(self, stored: Array, start: int, length: int) -> Any:
        """Reduce the first `length` columns of `stored`, which begins at sample `start`."""
        total = None
        for first in range(0, length, self.width):
            count = min(self.width, length - first)
            values = prepare(stored[:, first : first + count + self.overlap], self.stages)
            block = Block(values, start + first, count, self.n_threads)
            term = self.function(block, *self.arguments)
            total = term if total is None else add(total, term)
        return total
