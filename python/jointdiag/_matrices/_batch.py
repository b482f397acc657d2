"""The solver for many sets of one shape."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, as_numeric, check_count, check_finite, result_dtype
from .._control import Callback, Control
from .._core import native
from .._results.matrices import Diagonalization
from ._chunked import map_over_chunks
from ._inputs import STRUCTURES, Choices, check_choices, check_init, check_sets, check_weights
from ._reduction import dominant_subspace
from ._solve import Answer, Summary, balances, solve_set, warn_about


def diagonalize_batch(
    sets: ArrayLike,
    n_components: int | None = None,
    *,
    method: str = "auto",
    structure: str = "auto",
    refine: str = "auto",
    step: str = "quintic",
    weights: ArrayLike | None = None,
    init: ArrayLike | None = None,
    tol: float | None = None,
    max_iter: int | None = None,
    callback: Callback | None = None,
    progress: bool = False,
    n_threads: int | None = None,
) -> Diagonalization:
    """Diagonalize many sets in one call, across threads.

    The options are those of `diagonalize`. `weights` and `init` serve every set, or have a
    leading axis with one item per set. A callback sees the iterations of one set after another,
    on one thread, and returning True ends the search on that set.

    Parameters
    ----------
    sets : array_like or dask.array.Array, shape (batch, K, n, n)
        A Dask array is solved chunk by chunk where its chunks are, and the results gathered.
    n_components : int, optional
        The same for all sets; by default ``n``. A set of lower rank raises an error.

    Returns
    -------
    Diagonalization
        Each field has a leading axis over the sets, except `history`, which is empty.

    Examples
    --------
    >>> from jointdiag import simulate
    >>> sets = [simulate.covariance_set(4, 10, random_state=seed)[0] for seed in range(3)]
    >>> diagonalize_batch(sets).converged.tolist()
    [True, True, True]
    """
    choices = check_choices(method, structure, refine, step)
    dask_array = sys.modules.get("dask.array")
    lazy = dask_array is not None and isinstance(sets, dask_array.Array)
    given: Any = sets if lazy else as_numeric(sets, "sets")
    with Control(tol, max_iter, callback, progress, n_threads) as control:
        solve = partial(_solve_sets, n_components=n_components, choices=choices, control=control)
        *arrays, _, endings = (
            map_over_chunks(solve, given, weights, init) if lazy else solve(given, weights, init, 0)
        )
    summaries = list(map(Summary._make, endings))
    _warn_once(summaries, method, structure)
    rows, mixing, diagonals = (a.astype(result_dtype(given.dtype), copy=False) for a in arrays)
    fields: dict[str, Any] = {
        "structure": np.array(STRUCTURES)[[summary.structure for summary in summaries]],
        "identifiable": np.array([summary.unique for summary in summaries]),
        "converged": np.array([summary.status == "converged" for summary in summaries]),
        "n_iter": np.array([summary.n_iter for summary in summaries]),
        "residual": np.array([summary.residual for summary in summaries]),
        "method": np.array([summary.method(method) for summary in summaries]),
    }
    return Diagonalization(
        diagonalizer=rows, mixing=mixing, diagonals=diagonals, history=np.empty(0), **fields
    )


def _solve_sets(
    given: Array,
    weights: ArrayLike | None,
    init: ArrayLike | None,
    offset: int,
    *,
    n_components: int | None,
    choices: Choices,
    control: Control,
) -> Answer:
    """Solve sets in memory, the first of which is number `offset` of the batch."""
    sets = check_sets(given, "sets", 4)
    n = sets.shape[-1]
    n_components = n if n_components is None else check_count(n_components, "n_components", 1, n)
    factors, starts = check_weights(weights, sets), check_init(init, sets, n_components)
    projections = expansions = None
    if n_components < n:
        subspaces = []
        for index, matrices in enumerate(sets):
            with _naming(sets, index, offset):
                own = None if factors is None else factors[index % len(factors)]
                subspaces.append(dominant_subspace(matrices, own, n_components, balances(choices)))
        projections, expansions = map(np.array, zip(*subspaces, strict=True))
    answer = native.matrix.solve(sets, choices, control, factors, starts, projections, expansions)
    # Alone, a set that the core refused gets a careful look at its rank, or raises its error.
    for index in [i for i, ending in enumerate(answer[-1]) if ending[0] == "rank_deficient"]:
        own, start = (None if a is None else a[[index % len(a)]] for a in (factors, starts))
        with _naming(sets, index, offset):
            alone = solve_set(sets[index], n_components, choices, control, own, start)
        answer[0][index], answer[1][index], answer[2][index] = (array[0] for array in alone[:3])
        answer[-1][index] = alone[-1][0]
    return answer


@contextmanager
def _naming(sets: Array, index: int, offset: int) -> Iterator[None]:
    """Add the position of a set to its error."""
    try:
        yield
    except ValueError as error:
        check_finite(sets[index], f"sets[{offset + index}]")
        raise ValueError(f"sets[{offset + index}]: {error}") from None


def _warn_once(summaries: list[Summary], method: str, structure: str) -> None:
    """Give each kind of warning for the first set that calls for it."""
    kinds: dict[tuple[bool, ...], int] = {}
    for index, summary in enumerate(summaries):
        if not summary.is_ordinary():
            kind = summary.status == "converged", summary.unique, summary.unexplained > 0.25
            kinds.setdefault(kind, index)
    for index in kinds.values():
        warn_about(summaries[index], method, structure, f"sets[{index}]")
