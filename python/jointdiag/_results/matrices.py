"""The results of joint diagonalization of matrices."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, as_numeric, check_finite
from .base import Result


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Diagonalization(Result):
    """A joint diagonalizer and how its search ended.

    `residual` is the norm of the off-diagonal entries of the transformed set over the norm of
    all of them. From `diagonalize_batch`, each field has a leading axis over the sets, except
    `history`, which is empty.

    Attributes
    ----------
    diagonalizer : ndarray, shape (n_components, n)
        ``B``, which makes each ``B @ M[k] @ B.T``, or ``B @ M[k] @ B.conj().T``, nearly diagonal.
    mixing : ndarray, shape (n, n_components)
        ``A``, with ``B @ A = I``. Its columns have unit norm and a real positive largest entry,
        in order of falling energy.
    diagonals : ndarray, shape (K, n_components)
        The diagonal of each transformed matrix.
    structure : {"symmetric", "hermitian"}
        Whether the model takes the transpose or the conjugate transpose.
    identifiable : bool
        False if the set cannot tell some components apart, which also gives a warning.
    """

    diagonalizer: Array
    mixing: Array
    diagonals: Array
    structure: Any
    identifiable: Any

    def transform(self, matrices: ArrayLike) -> Array:
        """Apply the diagonalizer to both sides of each matrix.

        Parameters
        ----------
        matrices : array_like, shape (..., n, n)
            For a batch, shape (batch, K, n, n).
        """
        stack = as_numeric(matrices, "matrices")
        rows, n = self.diagonalizer, self.diagonalizer.shape[-1]
        batch = rows.ndim == 3
        if stack.shape[-2:] != (n, n) or (batch and stack.shape[:-3] != rows.shape[:1]):
            expected = f"({len(rows)}, K, {n}, {n})" if batch else f"(K, {n}, {n})"
            raise ValueError(f"matrices must have shape {expected}, found shape {stack.shape}")
        check_finite(stack, "matrices")
        hermitian = np.asarray(self.structure == "hermitian")[..., None, None]
        columns = np.where(hermitian, rows.conj(), rows).mT
        transformed: Array = (
            rows[:, None] @ stack @ columns[:, None] if batch else rows @ stack @ columns
        )
        return transformed
