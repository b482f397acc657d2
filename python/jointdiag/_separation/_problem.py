"""What a route is given, and what it returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .._checks import Array
from .._control import Control
from .._results.verdict import Verdict
from .._signals import Signals
from .._subspace import Subspace
from ._evidence import Evidence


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

    def init_for(self, subspace: Subspace) -> Array | None:
        """Return `init` for the whitened signals of another subspace of the same size."""
        if self.init is None:
            return None
        n, own = len(self.init), self.subspace
        change = own.filters[:n] * (subspace.scale / own.scale) @ subspace.patterns[:, :n]
        return self.init @ change

    def show_through(self, subspace: Subspace) -> None:
        """Let the callback see matrices for this subspace as unmixing matrices for the channels."""
        self.control.present = lambda unmixing: unmixing @ subspace.whitener


@dataclass(frozen=True, eq=False)
class Estimate:
    """A route's answer."""

    unmixing: Array  # Square, for the whitened signals; its rows have any order and scale.
    status: str  # "converged", "iteration_limit", "stalled" or "stopped".
    history: Array
    method: str
    notes: tuple[str, ...] = ()
    evidence: Evidence | None = None  # If the route assessed its answer; it has the subspace.
    verdict: Verdict | None = None  # If the route can judge its answer better than the evidence.
