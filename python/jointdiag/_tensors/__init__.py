"""Joint diagonalization with one diagonalizer per mode."""

from ._public import diagonalize_tensors, diagonalize_two_sided

__all__ = ["diagonalize_tensors", "diagonalize_two_sided"]
