"""The routes of the thesis's chapter 5: one algorithm on fourth-order cumulants."""

from dataclasses import replace

import numpy as np

from .._checks import Array, as_double
from .._core import native
from .._signals import cumulants
from ._matrix_routes import diagonalize_set
from ._problem import Estimate, Problem


def solve(problem: Problem) -> Estimate:
    """Separate by non-Gaussianity alone, from the identity unless there is a start."""
    n, is_complex = problem.subspace.n_sources, problem.signals.is_complex
    cumulants.check_size(n, is_complex)
    if n == 1:
        return Estimate(np.eye(1), "converged", np.empty(0), problem.method)
    gain = problem.subspace.deviations if problem.reduction == "project" else np.ones(n)
    tensor = cumulants.cumulant(problem.whitened, problem.cumulant, np.zeros(n), gain)
    start = np.eye(n) if problem.init is None else problem.init / gain
    start = as_double(start, is_complex=is_complex)
    whitener = gain[:, None] * problem.subspace.whitener
    if problem.method.startswith("t-"):
        problem.control.present = lambda diagonalizers: diagonalizers[0] @ whitener
        estimate = _from_tensors(problem, cumulants.tensors(tensor, problem.cumulant), start)
    else:
        problem.control.present = lambda diagonalizer: diagonalizer @ whitener
        structure = "hermitian" if problem.cumulant == "c31" else "symmetric"
        if problem.method == "cjdi" and problem.cumulant == "c22":
            # CJDi needs matrices A D A^H, which here fix the second and the fourth index.
            tensor, structure = tensor.transpose(0, 2, 1, 3), "hermitian"
        matrices, method = cumulants.distinct_matrices(tensor), problem.method
        estimate = diagonalize_set(matrices, method, structure, problem.control, start, method)
    return replace(estimate, unmixing=estimate.unmixing * gain)


def _from_tensors(problem: Problem, tensors: Array, start: Array) -> Estimate:
    structure = "symmetric" if problem.cumulant == "c40" else "hermitian"
    fit = native.tensor.diagonalize(
        tensors, len(start), problem.method, structure, (start,) * 3, problem.control
    )
    if fit["status"] == "rank_deficient":
        raise ValueError(
            f"the {problem.cumulant} cumulant of signals has rank {fit['n_components']}, too low "
            f"for {len(start)} sources; use cumulant='c22' with reduction='whiten', or the "
            "default method"
        )
    return Estimate(fit["diagonalizers"][0], fit["status"], fit["history"], problem.method)
