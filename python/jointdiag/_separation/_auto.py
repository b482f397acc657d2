"""The routes "auto" and "cumulant": screening, a start, and the adaptive refinement."""

import numpy as np

from .._checks import Array
from .._subspace import Subspace
from ._cells import differ, narrow_cells
from ._coloured_noise import clear_of_noise
from ._evidence import GAUSSIAN_LIMIT, Evidence
from ._problem import Estimate, Problem
from ._refine import refine
from ._screening import without_dropouts, without_spikes
from ._starts import PERSISTENT, SWEEPS, joint_start, non_gaussian_start, sharpened, untangled

_DEPENDENT = 0.15


def solve(problem: Problem) -> Estimate:
    """Separate by non-Gaussianity and, for "auto", by spectra and changing power too."""
    subspace = without_dropouts(problem)
    evidence, start = _begin(problem, subspace)
    # Spikes hit all outputs at once, which makes these look dependent.
    dependence = evidence.dependence(start, on_all=True).max()
    if dependence > _DEPENDENT and (trimmed := without_spikes(problem, subspace)):
        rival, rival_start = _begin(problem, trimmed)
        if rival.dependence(rival_start, on_all=True).max() < dependence / 2:
            evidence, start = rival, rival_start
    problem.show_through(evidence.subspace)
    if problem.init is None:
        start = sharpened(evidence, untangled(evidence, start))
    unmixing, status, history = refine(evidence, start, problem.control)
    used = {"time-frequency": evidence.has_cells, "cumulant": evidence.refinement.uses_scores()}
    method = "+".join(name for name, is_used in used.items() if is_used)
    return Estimate(unmixing, status, history, method, evidence=evidence)


def _begin(problem: Problem, subspace: Subspace) -> tuple[Evidence, Array]:
    uses_cells = problem.method == "auto"
    subspace = clear_of_noise(problem.signals, subspace)
    evidence = Evidence(problem.signals, subspace, uses_cells)
    init = problem.init_for(subspace)
    if not evidence.has_cells:
        effort = PERSISTENT if uses_cells else SWEEPS
        start, is_clear = non_gaussian_start(evidence, effort) if init is None else (init, False)
        if is_clear or not uses_cells or not _turns_to_faint_cells(evidence, start):
            return evidence, start
    return evidence, joint_start(evidence) if init is None else init


def _turns_to_faint_cells(evidence: Evidence, start: Array) -> bool:
    """Faint colour adds nothing to non-Gaussian sources, but is all that Gaussian ones have."""
    if np.count_nonzero(evidence.non_gaussianity(start) < GAUSSIAN_LIMIT) > 1:
        faint = narrow_cells(evidence.whitened, evidence.has_blanks)
        if differ(faint):
            evidence.use(faint)
    return evidence.has_cells
