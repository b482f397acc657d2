"""The loop of the refinement: first on the excerpt, then on all the samples."""

import math

import numpy as np

from .._checks import Array
from .._control import Control
from ._evidence import Evidence

_TOLERANCE = 0.2
_MAX_ITERATIONS = 500
_REWEIGHED = 3  # Weights that kept following the estimate would keep it from settling.


def refine(evidence: Evidence, start: Array, control: Control) -> tuple[Array, str, Array]:
    """Return the unmixing matrix, the status, and each step's size in sampling errors."""
    refinement = evidence.refinement
    refinement.restart(start)
    history: list[float] = []
    on_all, previous = evidence.sample_is_all, np.inf
    best, least = start, np.inf
    for n_iter in range(1, (control.max_iter or _MAX_ITERATIONS) + 1):
        size = evidence.assess(on_all=on_all, reweigh=n_iter <= _REWEIGHED) ** 0.5
        if not math.isfinite(size):
            return best, "stalled", np.array(history)
        on_all = on_all or not refinement.uses_scores()
        refinement.advance()
        history.append(size)
        if size <= least:
            best, least = refinement.unmixing(), size
        if control.monitored and control.notify(n_iter, size, refinement.unmixing()):
            return refinement.unmixing(), "stopped", np.array(history)
        # While steps shrink fast, the next one is what remains of the error.
        remaining = size * min(1, max(1.5 * size / previous, 0.15)) if previous < np.inf else size
        previous = max(size, 1e-300)
        if on_all and remaining <= _tolerance(control, n_iter):
            return refinement.unmixing(), "converged", np.array(history)
        excerpt_is_spent = remaining <= (4 if n_iter == 1 else 1)
        if excerpt_is_spent and not on_all:
            on_all, previous, least = True, np.inf, np.inf
            refinement.forget_steps()
    return best, "iteration_limit", np.array(history)


def _tolerance(control: Control, n_iter: int) -> float:
    """By default, a search that takes long may end anywhere within one sampling error."""
    return min(_TOLERANCE * max(n_iter / 10, 1), 1) if control.tol is None else control.tol
