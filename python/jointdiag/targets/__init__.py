"""Sets of matrices and tensors to diagonalize, built from signals; reduction and whitening.

Every function takes signals as (channels, samples): an array, a memory map or a Dask array.
"""

from ._covariances import block_covariances, lagged_covariances, time_frequency_covariances
from ._cumulants import cumulant_matrix_set, cumulant_tensor, cumulant_tensor_set
from ._rank import numerical_rank
from ._reduction import Reduction, count_sources, reduce, whiten

__all__ = [
    "Reduction",
    "block_covariances",
    "count_sources",
    "cumulant_matrix_set",
    "cumulant_tensor",
    "cumulant_tensor_set",
    "lagged_covariances",
    "numerical_rank",
    "reduce",
    "time_frequency_covariances",
    "whiten",
]
