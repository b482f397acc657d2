"""Passes over a Dask array. Dask is imported only once such an array is met."""

from itertools import accumulate
from typing import Any

import dask
import dask.array as da

from .blocks import Pass, add

_FAN_IN = 8


def along_samples(array: Any, width: int) -> Any:
    """Return chunks that hold all channels, merged up to `width` samples if they are smaller."""
    if any(size != size for size in array.shape):  # Dask marks an unknown size with NaN.
        array = array.copy().compute_chunk_sizes()
    sizes = [0]
    for size in array.chunks[1]:
        if sizes[-1] and size and sizes[-1] + size > width:
            sizes.append(0)
        sizes[-1] += size
    # Joining the channels of long chunks would multiply their size.
    keeps_borders = array.numblocks[0] == 1 or max(sizes) <= width
    return array.rechunk((-1, tuple(sizes) if keeps_borders else width))


def reduce(array: Any, job: Pass) -> Any:
    """Run `job` on each chunk where it lies, and add the results in order."""
    overlap = min(job.overlap, array.shape[1]) if array.numblocks[1] > 1 else 0
    if overlap:
        array = da.overlap.overlap(array, {0: 0, 1: (0, overlap)}, "none")
    lengths = [size - overlap for size in array.chunks[1][:-1]] + [array.chunks[1][-1]]
    shared = dask.delayed(job, traverse=False)
    terms = [
        dask.delayed(Pass.run)(shared, chunk, start, length)
        for chunk, start, length in zip(
            array.to_delayed(optimize_graph=False)[0],
            accumulate(lengths, initial=0),
            lengths,
            strict=False,
        )
    ]
    while len(terms) > 1:
        groups = (terms[first : first + _FAN_IN] for first in range(0, len(terms), _FAN_IN))
        terms = [dask.delayed(add)(*group) for group in groups]
    return terms[0].compute()
