"""Joint diagonalization of sets of square matrices."""

from ._batch import diagonalize_batch
from ._diagonalize import diagonalize

__all__ = ["diagonalize", "diagonalize_batch"]
