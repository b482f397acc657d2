"""Checks the start, fixed modes, seed and size of a CP decomposition."""

import math
import operator
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._checks import Array, check_count, check_memory
from .._cp_checks import check_model


def check_fixed_modes(modes: int | Iterable[int] | None, order: int, has_init: bool) -> list[int]:
    """Return the modes as a sorted list, counting negative ones from the end."""
    listed = () if modes is None else modes if isinstance(modes, Iterable) else (modes,)
    fixed = sorted(
        {check_count(m, "each of fixed_modes", -order, order - 1) % order for m in listed}
    )
    if fixed and not has_init:
        raise ValueError("fixed_modes keeps factors of init; pass init=(weights, factors) too")
    if len(fixed) == order:
        raise ValueError("fixed_modes holds every mode, which leaves nothing to fit")
    return fixed


def check_init(
    init: Any, tensor: Array, rank: int | None, fixed: list[int]
) -> tuple[Array, list[Array]]:
    """Return real weights and the factors of a start that suits the tensor."""
    weights, factors = check_model(init, "init")
    found = [factor.shape for factor in factors]
    expected = [(length, rank or len(weights)) for length in tensor.shape]
    # With fixed modes, new samples may be scored, so the other modes may have any length.
    if len(found) != len(expected) or not all(
        shape == expected[mode] or (fixed and mode not in fixed and shape[1] == expected[mode][1])
        for mode, shape in enumerate(found)
    ):
        raise ValueError(f"the factors of init must have shapes {expected}, found shapes {found}")
    if tensor.dtype.kind != "c":
        if any(part.imag.any() for part in (weights, *factors)):
            raise ValueError("init is complex but tensor is real; convert the tensor to complex")
        return weights.real, [factor.real for factor in factors]
    if weights.imag.any():
        free = min(set(range(tensor.ndim)) - set(fixed))
        factors[free] = factors[free] * np.exp(1j * np.angle(weights))
        weights = np.abs(weights)
    return weights.real, factors


def check_seed(random_state: Any) -> int:
    """Return a seed for the core: the integer itself, or one drawn from a generator."""
    if isinstance(random_state, np.integer | int):
        return check_count(random_state, "random_state", 0) % 2**64
    if not isinstance(random_state, np.random.Generator):
        raise TypeError(f"random_state must be an integer or a Generator, found {random_state!r}")
    return operator.index(random_state.integers(2**63))


def check_size(tensor: Array, rank: int, is_masked: bool) -> None:
    """Refuse a decomposition whose work arrays cannot fit in memory."""
    shape, size = tensor.shape, tensor.size
    halves = min(math.prod(shape[:k]) + math.prod(shape[k:]) for k in range(1, len(shape)))
    in_place = tensor.dtype.char in "dD" and tensor.dtype.isnative and tensor.flags.c_contiguous
    copies = size * (is_masked + (not in_place))
    per_component = 3 * halves + 10 * sum(shape) + len(shape) * (len(shape) + 4) * rank
    n_bytes = (copies + rank * per_component) * (16 if tensor.dtype.kind == "c" else 8)
    check_memory(n_bytes, f"a CP model of rank {rank} for this tensor")
