"""The route "time-frequency": Pham's criterion on the covariances of the cells."""

from dataclasses import replace

from .._signals.cells import require_grid
from ._evidence import second_order_evidence
from ._matrix_routes import diagonalize_hermitian
from ._problem import Estimate, Problem
from ._screening import without_dropouts


def solve(problem: Problem) -> Estimate:
    """Separate by spectra and changing power alone."""
    require_grid(problem.subspace.n_sources, problem.signals.n_samples)
    subspace = without_dropouts(problem)
    evidence = second_order_evidence(problem.signals, subspace)
    problem.show_through(subspace)
    cells, init = evidence.cells.covariances, problem.init_for(subspace)
    estimate = diagonalize_hermitian(cells, "pham", problem.control, init, problem.method)
    evidence.assess_at(estimate.unmixing, with_scores=False)
    return replace(estimate, evidence=evidence)
