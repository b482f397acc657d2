"""Checks masked tensors and CP models, for `cpd`, its metrics and its adapter."""

import sys
from typing import Any

import numpy as np

from ._checks import Array, as_numeric, check_array, check_shape


def _is_masked(values: object) -> bool:
    # Nobody can hold a masked array before numpy.ma is loaded, and loading it is slow.
    return "numpy.ma" in sys.modules and isinstance(values, np.ma.MaskedArray)


def check_tensor(tensor: Any, mask: Any, lowest_order: int = 3) -> tuple[Array, Array | None]:
    """Return the entries, uncopied, and where they are observed, or None for everywhere."""
    if isinstance(tensor, list | tuple) and any(map(_is_masked, tensor)):
        tensor = np.ma.stack(tensor)
    entries = as_numeric(tensor.data if _is_masked(tensor) else tensor, "tensor")
    check_shape(entries, "tensor", range(lowest_order, 65), "(n1, n2, n3, ...)")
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


def check_model(model: Any, name: str) -> tuple[Array, list[Array]]:
    """Return the weights (ones for None) and the factors, in double precision."""
    try:
        weights, factors = model
        factors = list(factors)
    except (TypeError, ValueError):
        raise TypeError(
            f"{name} must be a pair (weights, factors), found {type(model).__name__}; "
            "for factors alone, pass (None, factors)"
        ) from None
    factors = [
        check_array(factor, f"factor {mode} of {name}", 2, "(n, rank)")
        for mode, factor in enumerate(factors)
    ]
    if len({factor.shape[1] for factor in factors}) != 1:
        raise ValueError(
            f"the factors of {name} must have shapes (n, rank) with one rank, "
            f"found shapes {[factor.shape for factor in factors]}"
        )
    rank = factors[0].shape[1]
    if weights is None:
        return np.ones(rank), factors
    weights = check_array(weights, f"the weights of {name}", 1, f"({rank},)")
    if len(weights) != rank:
        raise ValueError(f"the weights of {name} must have shape ({rank},), found {weights.shape}")
    return weights, factors
