"""Sets of matrices and tensors to diagonalize, built from signals; reduction and whitening.

Every function takes signals as (channels, samples): an array, a memory map or a Dask array.
"""

from ._covariances import block_covariances, lagged_covariances, time_frequency_covariances
from ._reduction import Reduction, count_sources, reduce, whiten

__all__ = [
    "Reduction",
    "block_covariances",
    "count_sources",
    "lagged_covariances",
    "reduce",
    "time_frequency_covariances",
    "whiten",
]
