"""The route "ar-ml": the exact likelihood of Gaussian autoregressive sources."""

from ..autoregressive import _solve
from ._problem import Estimate, Problem


def solve(problem: Problem) -> Estimate:
    """Run MVE at the given orders, or MVEO when there are none."""
    signals, subspace = problem.signals, problem.subspace
    orders = _solve.check_orders(problem.order, "order", subspace.n_sources, signals.n_samples)
    variant = "mveo" if problem.order is None else "mve"
    found = _solve.solve(signals, subspace, orders, variant, problem.init, problem.control)
    verdict = _solve.judge(found, signals)
    return Estimate(found["unmixing"], found["status"], found["history"], "ar-ml", verdict=verdict)
