"""The route "time-frequency": Pham's criterion on the covariances of the cells."""

from dataclasses import replace

from .._signals.cells import require_grid
from ._cells import narrow_cells
from ._evidence import Evidence
from ._matrix_routes import diagonalize_hermitian
from ._problem import Estimate, Problem
from ._screening import without_silence


def solve(problem: Problem) -> Estimate:
    """Separate by spectra and changing power alone."""
    require_grid(problem.subspace.n_sources, problem.signals.n_samples)
    subspace = without_silence(problem)
    evidence = Evidence(problem.signals, subspace, uses_cells=True)
    if not evidence.has_cells:
        evidence.use(narrow_cells(evidence.whitened, evidence.has_blanks))
    problem.show_through(subspace)
    cells, init = evidence.cells.covariances, problem.init_for(subspace)
    estimate = diagonalize_hermitian(cells, "pham", problem.control, init, problem.method)
    evidence.assess_at(estimate.unmixing)
    return replace(estimate, evidence=evidence)
