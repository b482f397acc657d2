"""Maps the batch solver over the chunks of a Dask array."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._checks import as_numeric, check_shape, import_extra
from ._solve import Answer


def map_over_chunks(
    solve: Callable[..., Answer], sets: Any, weights: ArrayLike | None, init: ArrayLike | None
) -> Answer:
    """Run ``solve(chunk, weights, init, offset)`` on each run of whole sets, and join them."""
    dask = import_extra("dask", "dask")
    check_shape(sets, "sets", 4, "(batch, K, n, n)")
    whole = sets.rechunk({1: -1, 2: -1, 3: -1})
    ends = np.cumsum(whole.chunks[0]).tolist()

    def share(values: ArrayLike | None, name: str, n_axes: int, part: slice) -> ArrayLike | None:
        array = None if values is None else as_numeric(values, name)
        per_set = array is not None and array.ndim == n_axes and len(array) == len(sets)
        return array[part] if array is not None and per_set else array

    tasks = [
        dask.delayed(solve)(
            chunk, share(weights, "weights", 2, part), share(init, "init", 3, part), part.start
        )
        for chunk, part in zip(
            whole.to_delayed().ravel(), map(slice, [0, *ends], ends), strict=True
        )
        if part.stop > part.start
    ]
    rows, mixing, diagonals, history, endings = zip(*dask.compute(*tasks), strict=True)
    joined = [ending for chunk in endings for ending in chunk]
    return np.vstack(rows), np.vstack(mixing), np.vstack(diagonals), history[0], joined
