"""Checks the tensor, mask, start and fixed modes of a CP decomposition."""

import math
import operator
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._checks import Array, as_numeric, check_count, check_memory, check_shape
from .._cp_model import check_model

_ORDERS = range(3, 65)


def _is_masked(values: object) -> bool:
    # Nobody can hold a masked array before numpy.ma is loaded, and loading it is slow.
    return "numpy.ma" in sys.modules and isinstance(values, np.ma.MaskedArray)


def check_tensor(tensor: Any, mask: Any) -> tuple[Array, Array | None]:
    """Return the entries, uncopied, and where they are observed, or None for everywhere."""
    if isinstance(tensor, list | tuple) and any(map(_is_masked, tensor)):
        tensor = np.ma.stack(tensor)
    entries = as_numeric(tensor.data if _is_masked(tensor) else tensor, "tensor")
    check_shape(entries, "tensor", _ORDERS, "(n1, n2, n3, ...)")
    observed = None if mask is None else _check_mask(mask, entries.shape)
    if _is_masked(tensor):
        own = ~np.ma.getmaskarray(tensor)
        observed = own if observed is None else observed & own
    if observed is None:
        return entries, None
    if not observed.any():
        raise ValueError("tensor is empty under its mask, which must be True where observed")
    return entries, np.ascontiguousarray(observed)


def _check_mask(mask: Any, shape: tuple[int, ...]) -> Array:
    if _is_masked(mask):
        raise ValueError(
            "mask is a NumPy masked array, where True means missing; pass a plain array that is "
            "True where observed, or pass the masked array as the tensor"
        )
    flags = as_numeric(mask, "mask")
    if flags.shape != shape:
        raise ValueError(f"mask must have the tensor's shape {shape}, found shape {flags.shape}")
    if flags.dtype == bool:
        return flags
    observed: Array = flags == 1
    others = ~observed & (flags != 0)
    if others.any():
        raise ValueError(
            f"mask must hold only True or 1 (observed) and False or 0, found {flags[others][0]}"
        )
    return observed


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
