"""Turns a route's estimate into the result: the kind of output, scale, order and status."""

import numpy as np

from .._checks import Array, is_single
from .._results.separation import Separation
from .._subspace.search import leading_phases
from ._evidence import Evidence
from ._problem import Estimate, Problem
from ._trust import judge


def assemble(problem: Problem, estimate: Estimate, output: str) -> Separation:
    """Return the result of `separate`."""
    signals, whole = problem.signals, problem.subspace
    rows = estimate.unmixing / np.linalg.norm(estimate.unmixing, axis=1)[:, None]
    subspace = whole if estimate.evidence is None else estimate.evidence.subspace
    patterns = subspace.patterns[:, : len(rows)] @ _inverse(rows)
    verdict = estimate.verdict
    if verdict is None or output == "mmse":
        evidence = estimate.evidence or _assessed(problem, rows)
        verdict = verdict or judge(evidence, rows, patterns, estimate.status == "converged")
    if output == "mmse":
        rows = _minimum_error(rows, evidence.assessment().noise)

    # A route may have left samples out, but the mean and the unit variance are of all of them.
    rescale = subspace.scale / whole.scale
    filters = rows @ subspace.filters[: len(rows)] / rescale
    filters /= np.linalg.norm(filters @ whole.patterns, axis=1)[:, None]
    patterns *= rescale[:, None]
    patterns /= np.einsum("ic,ci->i", filters, patterns)

    in_units = patterns * (whole.scale / whole.scale.max())[:, None]
    order = np.argsort(-np.linalg.norm(in_units, axis=0), kind="stable")
    phases = leading_phases(in_units)
    filters, patterns = (filters * phases[:, None])[order], (patterns / phases)[:, order]
    single = is_single(signals.dtype)
    return Separation(
        converged=estimate.status == "converged",
        n_iter=len(estimate.history),
        residual=float(estimate.history[-1]) if len(estimate.history) else 0.0,
        history=estimate.history,
        method=estimate.method,
        unmixing=(filters / whole.scale).astype(signals.dtype),
        mixing=(patterns * whole.scale[:, None]).astype(signals.dtype),
        mean=whole.mean.astype(signals.dtype),
        status=verdict.status,
        source_status=tuple(verdict.source_status[i] for i in order),
        notes=subspace.notes + estimate.notes + verdict.notes(order),
        _sources=signals.transform(filters, whole.mean, 1 / whole.scale, single=single),
    )


def _assessed(problem: Problem, rows: Array) -> Evidence:
    evidence = Evidence(problem.signals, problem.subspace, uses_cells=True)
    evidence.assess_at(rows, with_scores=True)
    return evidence


def _inverse(matrix: Array) -> Array:
    # A route that failed may return equal rows; the tiny shift keeps their inverse finite.
    return np.linalg.inv(matrix + 1e-15 * np.eye(len(matrix)))


def _minimum_error(rows: Array, modelled: Array) -> Array:
    """Return the filters of least mean square error, given the outputs' modelled covariance.

    Their sample covariance also holds the chance correlations of the sources, so it serves only
    where the noise is too strong for the model.
    """
    is_mild = np.isfinite(modelled).all() and np.linalg.eigvalsh(modelled)[0] > 0.5
    return np.asarray(_inverse(modelled if is_mild else rows @ rows.conj().T) @ rows)
