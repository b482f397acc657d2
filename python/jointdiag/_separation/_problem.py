"""What a route is given, and what it returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .._checks import Array
from .._control import Control
from .._signals import Signals
from .._subspace import Subspace


@dataclass(frozen=True, eq=False)
class Problem:
    """Checked signals and options. A route works on the whitened signals."""

    signals: Signals
    subspace: Subspace
    method: str
    n_sources: int | None  # As the caller gave it; `subspace.n_sources` is the number to find.
    init: Array | None  # Square, for the whitened signals, with rows of unit norm.
    control: Control  # Its `present` takes an unmixing matrix for the whitened signals.
    cumulant: str
    reduction: str
    lags: Any
    order: Any

    @cached_property
    def whitened(self) -> Signals:
        """The signals in the subspace, with zero mean and unit covariance, in double precision."""
        return self.subspace.whiten(self.signals)


@dataclass(frozen=True, eq=False)
class Estimate:
    """A route's answer."""

    unmixing: Array  # Square, for the whitened signals; its rows have any order and scale.
    status: str  # "converged", "iteration_limit", "stalled" or "stopped".
    history: Array
    method: str
    notes: tuple[str, ...] = ()
