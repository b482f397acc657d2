"""The routes "auto" and "cumulant": screening, a start, and the adaptive refinement."""

from dataclasses import replace
from functools import partial

import numpy as np

from .._checks import Array
from .._subspace import Subspace, find_subspace
from .._subspace.moments import Keep
from ._cells import choose_cells
from ._coloured_noise import clear_of_noise
from ._evidence import Evidence
from ._problem import Estimate, Problem
from ._refine import refine
from ._screening import without_silence, without_spikes
from ._starts import joint_start, non_gaussian_start

_DEPENDENT = 0.15


def solve(problem: Problem) -> Estimate:
    """Separate by non-Gaussianity and, for "auto", by spectra and changing power too."""
    subspace = problem.subspace
    keep = without_silence(problem.signals)
    if keep is not None:
        subspace = _screened(problem, keep) or subspace
    evidence, start = _begin(problem, subspace)
    dependence = evidence.dependence(start, on_all=True).max()
    if dependence > _DEPENDENT:
        keep = without_spikes(problem.signals, subspace)
        trimmed = None if keep is None else _screened(problem, keep)
        if trimmed is not None and trimmed.n_samples < subspace.n_samples:
            rival, rival_start = _begin(problem, trimmed)
            if rival.dependence(rival_start, on_all=True).max() < dependence / 2:
                evidence, start = rival, rival_start
    problem.show_through(evidence.subspace)
    unmixing, status, history = refine(evidence, start, problem.control)
    n_dropped = problem.signals.n_samples - evidence.subspace.n_samples
    notes = (f"Left out {n_dropped} samples as digital silence or isolated spikes.",) * (n_dropped > 0)
    routes = ["time-frequency"] * evidence.has_cells + ["cumulant"] * evidence.refinement.uses_scores()
    return Estimate(unmixing, status, history, "+".join(routes), notes, evidence)


def _screened(problem: Problem, keep: Keep) -> Subspace | None:
    try:
        return find_subspace(problem.signals, problem.n_sources, keep)
    except ValueError:  # The samples that remain do not hold that many sources.
        return None


def _begin(problem: Problem, subspace: Subspace) -> tuple[Evidence, Array]:
    uses_cells = problem.method == "auto"
    subspace = clear_of_noise(problem.signals, subspace)
    evidence = Evidence(problem.signals, subspace, uses_cells)
    if (init := problem.init_for(subspace)) is not None:
        return evidence, init
    return evidence, joint_start(evidence) if uses_cells else non_gaussian_start(evidence, with_sweeps=True)
