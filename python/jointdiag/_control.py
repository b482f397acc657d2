"""The options that every solver shares: tolerance, iterations, threads and monitoring."""

import math
import os
import sys
from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple, Self

from ._checks import ConvergenceWarning, check_count, import_extra, warn

_LARGEST_INT = 2**31 - 1
_MAX_THREADS = 256


class IterationState(NamedTuple):
    """What a callback sees after an iteration.

    Attributes
    ----------
    n_iter : int
        Iterations done so far.
    residual : float
        The residual, as the solver's result defines it.
    estimate : object
        The current estimate, in the form that the solver's ``init`` takes.
    """

    n_iter: int
    residual: float
    estimate: Any


Callback = Callable[[IterationState], object]


def thread_count(n_threads: int | None) -> int:
    """Return the most threads that a call may use; each pass takes as many as it repays."""
    if n_threads is not None:
        return min(check_count(n_threads, "n_threads"), _MAX_THREADS)
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    cap = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(cores, int(cap)) if cap.isdecimal() and int(cap) > 0 else cores


class Control:
    """Checked options of one call. The extension reads them; ``with`` scopes the progress bar."""

    def __init__(
        self,
        tol: float | None = None,
        max_iter: int | None = None,
        callback: Callback | None = None,
        progress: bool = False,
        n_threads: int | None = None,
    ) -> None:
        if tol is not None and not (isinstance(tol, Real) and 0 <= float(tol) < math.inf):
            raise ValueError(f"tol must be a finite number, zero or above, found {tol!r}")
        if callback is not None and not callable(callback):
            raise TypeError(f"callback must be callable, found {callback!r}")
        self.tol = None if tol is None else float(tol)
        self.max_iter = (
            None if max_iter is None else min(check_count(max_iter, "max_iter"), _LARGEST_INT)
        )
        self.n_threads = thread_count(n_threads)
        self.monitored = bool(progress) or callback is not None
        # Maps the core's estimate back to the caller's coordinates; set by solvers that reduce.
        self.present: Callable[[Any], Any] | None = None
        self._callback = callback
        self._progress = progress
        self._bar: Any = None

    def __enter__(self) -> Self:
        if self._progress:
            self._bar = import_extra("tqdm.auto", "tqdm").tqdm(total=self.max_iter)
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def notify(self, n_iter: int, residual: float, estimate: Any) -> bool:
        """Report one iteration, and return whether the callback stops the solver."""
        if self._bar is not None:
            self._bar.set_postfix(residual=residual, refresh=False)
            self._bar.update()
        if self._callback is None:
            return False
        shown = estimate if self.present is None else self.present(estimate)
        return bool(self._callback(IterationState(n_iter, residual, shown)))


def warn_unless_converged(status: str, method: str, n_iter: int) -> None:
    """Warn once about a search that ran out or stalled. A callback's stop is no surprise."""
    if status in ("iteration_limit", "stalled"):
        cause = "it stopped making progress" if status == "stalled" else "raise max_iter to go on"
        warn(
            f"Convergence not reached: {method!r} did not converge in {n_iter} iterations "
            f"({cause}); the result is the best estimate seen",
            ConvergenceWarning,
        )
