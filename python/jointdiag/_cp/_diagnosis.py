"""Warns where the data does not determine a CP model."""

import math
from typing import Any

import numpy as np

from .._checks import Array, IdentifiabilityWarning, warn
from .._core import native


def warn_if_undetermined(fit: dict[str, Any], observed: Array | None, fixed: list[int]) -> None:
    """Give the first reason, if there is one, not to read meaning into the factors."""
    weights, factors = fit["model"]
    shape = [len(factor) for factor in factors]
    free = [mode for mode in range(len(shape)) if mode not in fixed]
    rank = int(np.count_nonzero(weights))
    reason = (
        (observed is not None and _starved_slice(observed, free, rank))
        or _too_many_unknowns(shape, observed, free, rank)
        or _cancellation(fit["cancellation"])
        or (not fixed and _interchangeable(fit["twins"]))
    )
    if reason:
        warn(reason, IdentifiabilityWarning)


def _starved_slice(observed: Array, free: list[int], rank: int) -> str | None:
    for mode in free:
        others = tuple(axis for axis in range(observed.ndim) if axis != mode)
        counts = observed.sum(others, np.uint32 if observed.size < 2**32 else np.int64)
        row = int(counts.argmin())
        if counts[row] < max(rank, 1):
            return (
                f"slice {row} of mode {mode} has {counts[row]} observed entries for {rank} "
                "components, so that row of its factor is undetermined"
            )
    return None


def _too_many_unknowns(
    shape: list[int], observed: Array | None, free: list[int], rank: int
) -> str | None:
    n_entries = math.prod(shape) if observed is None else np.count_nonzero(observed)
    n_unknowns = rank * (sum(shape[mode] - 1 for mode in free) + 1)
    if n_unknowns <= n_entries:
        return None
    return (
        f"a model of rank {rank} has {n_unknowns} unknowns for {n_entries} observed entries, "
        "so its factors are not unique; lower the rank"
    )


def _cancellation(ratio: float) -> str | None:
    if ratio <= native.cpd.cancellation_limit:
        return None
    return (
        f"large components cancel each other (their weights are {ratio:.0f} times the model's "
        "norm) and may diverge; lower the rank, centre the data or use nonnegative=True"
    )


def _interchangeable(twins: tuple[int, int] | None) -> str | None:
    if twins is None:
        return None
    return (
        f"components {twins[0]} and {twins[1]} differ in at most two modes, so they can be mixed "
        "without changing the model: the factors are not unique"
    )
