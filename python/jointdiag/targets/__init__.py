"""Sets of matrices and tensors to diagonalize, built from signals; reduction and whitening.

Every function takes signals as (channels, samples): an array, a memory map or a Dask array.
"""

from ._reduction import Reduction, count_sources, reduce, whiten

__all__ = [
    "Reduction",
    "count_sources",
    "reduce",
    "whiten",
]
