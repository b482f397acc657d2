"""The results of `diagonalize_tensors` and `diagonalize_two_sided`."""

from dataclasses import dataclass

from .._checks import Array
from .base import Result


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TwoSidedDiagonalization(Result):
    """The model ``matrices[k] ~ A1 @ diag(diagonals[k]) @ A2.T``, by falling energy.

    `residual` is the relative off-diagonal norm of the set ``B1 @ matrices[k] @ B2.T``.

    Attributes
    ----------
    diagonalizers : tuple of two ndarray
        ``B1`` and ``B2``, of shapes (n_components, m) and (n_components, n).
    factors : tuple of two ndarray
        ``A1`` and ``A2``, with ``B @ A = I``. Columns have unit norm, and their largest entry
        is real and positive.
    diagonals : ndarray, shape (K, n_components)
    """

    diagonalizers: tuple[Array, Array]
    factors: tuple[Array, Array]
    diagonals: Array


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TensorDiagonalization(Result):
    """The model ``tensors ~ einsum("kr,ar,br,cr->kabc", diagonals, *factors)``, by falling energy.

    `residual` is the relative off-diagonal norm of the set times the diagonalizers.

    Attributes
    ----------
    diagonalizers : tuple of three ndarray
        One (n_components, length of the mode) matrix ``B`` per mode, in one common order.
    factors : tuple of three ndarray
        One matrix ``A`` per mode, with ``B @ A = I``. Columns have unit norm, and their largest
        entry is real and positive.
    diagonals : ndarray, shape (K, n_components)
    structure : {"general", "indscal", "hermitian", "symmetric"}
        The ties that the factors obey.
    """

    diagonalizers: tuple[Array, Array, Array]
    factors: tuple[Array, Array, Array]
    diagonals: Array
    structure: str
