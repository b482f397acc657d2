"""The default route."""

import numpy as np

from ._problem import Estimate, Problem


def solve(problem: Problem) -> Estimate:
    """Return the principal components."""
    return Estimate(np.eye(problem.subspace.n_sources), "converged", np.zeros(0), "whitening")
