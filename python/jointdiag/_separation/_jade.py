"""The route "jade": one rotation that diagonalizes the cumulant matrices of whitened signals."""

import numpy as np

from .._signals import cumulants
from ._matrix_routes import diagonalize_hermitian
from ._problem import Estimate, Problem


def solve(problem: Problem) -> Estimate:
    """Separate by kurtosis alone."""
    n = problem.subspace.n_sources
    cumulants.check_size(n, problem.signals.is_complex)
    tensor = cumulants.cumulant(problem.whitened, "c22", np.zeros(n), np.ones(n))
    matrices = cumulants.distinct_matrices(tensor.transpose(0, 2, 1, 3))
    # Adding the identity changes no rotation's merit, and keeps the set at full rank.
    matrices = np.concatenate([matrices, np.eye(n)[None]])
    return diagonalize_hermitian(matrices, "orthogonal", problem.control, problem.init, "jade")
