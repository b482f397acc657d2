"""What the adapters of square diagonalizers share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import Diagonalization, diagonalize
from .._checks import Array, as_numeric, check_shape


def diagonalize_square(matrices: ArrayLike, **options: Any) -> tuple[Diagonalization, Array]:
    """Return a fit with as many components as channels, and the matrices as an array."""
    stack = as_numeric(matrices, "matrices")
    check_shape(stack, "matrices", 3, "(K, n, n)")
    try:
        return diagonalize(stack, stack.shape[-1], structure="hermitian", **options), stack
    except ValueError as error:
        if "have rank" not in str(error):
            raise
        raise ValueError(
            f"{str(error).partition(',')[0]}, so no square diagonalizer is determined; drop "
            "redundant channels, or call jointdiag.diagonalize, which reduces the dimension"
        ) from None


def congruence(rows: Array, stack: Array) -> Array:
    """Return ``rows @ stack[k] @ rows^H`` in the precision of the rows."""
    n = len(rows)
    half = stack.reshape(-1, n).astype(rows.dtype, copy=False) @ rows.conj().T
    return np.asarray(rows @ half.reshape(stack.shape))
