"""Seeded test problems with known answers."""

from ._sets import covariance_set, matrix_set, tensor_set
from ._signals import autoregressive_sources, mixture, sources

__all__ = [
    "autoregressive_sources",
    "covariance_set",
    "matrix_set",
    "mixture",
    "sources",
    "tensor_set",
]
