"""The route "sobi": one rotation that diagonalizes the lagged covariances of whitened signals."""

from dataclasses import replace

import numpy as np

from .._signals.covariances import check_lags, lagged
from ._evidence import second_order_evidence
from ._matrix_routes import diagonalize_hermitian
from ._problem import Estimate, Problem

_DEFAULT_LAGS = 12


def solve(problem: Problem) -> Estimate:
    """Separate by spectra alone."""
    n_samples = problem.signals.n_samples
    wanted = min(_DEFAULT_LAGS, n_samples - 1) if problem.lags is None else problem.lags
    n = problem.whitened.n_channels
    matrices = lagged(problem.whitened, np.zeros(n), np.ones(n), check_lags(wanted, n_samples))
    # The identity is diagonal under every rotation, and keeps the set at full rank.
    matrices = np.concatenate([matrices, np.eye(matrices.shape[1])[None]])
    estimate = diagonalize_hermitian(matrices, "orthogonal", problem.control, problem.init, "sobi")
    evidence = second_order_evidence(problem.signals, problem.subspace)
    evidence.assess_at(estimate.unmixing, with_scores=False)
    return replace(estimate, evidence=evidence)
