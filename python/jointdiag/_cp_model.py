"""Checks a CP model that a caller gives as ``(weights, factors)``."""

from typing import Any

import numpy as np

from ._checks import Array, check_array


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
