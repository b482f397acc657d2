"""What whitened signals say about an unmixing matrix: the passes behind each refinement step."""

import math
from typing import NamedTuple

import numpy as np

from .._checks import Array, as_double
from .._core import native
from .._signals import Block, Signals
from .._signals.sampling import excerpt
from .._subspace import Subspace
from ._cells import Cells, choose_cells, narrow_cells, one_cell

GAUSSIAN_LIMIT = native.separation.gaussian_limit
_WITH_ALPHABETS = True


def start_size(n_sources: int) -> int:
    """Return the samples in which a start soon tells mixtures of this many from the Gaussian."""
    return max(4096, 256 * n_sources, 4 * n_sources**2)


class Assessment(NamedTuple):
    """The solved equations of all pairs; see `Assessment` and `CellMeans` in C++."""

    leaks: Array
    variances: Array
    noise: Array
    score_weights: Array
    cell_weights: Array
    information: Array
    non_gaussianity: Array
    power_ratios: Array
    memory: Array
    misfit: float


class Evidence:
    """Whitened signals in single precision, an excerpt of them, their cells, and the refinement.

    Starts and scores are fitted to the excerpt, which is in memory whatever holds the signals.
    """

    def __init__(self, signals: Signals, subspace: Subspace, uses_cells: bool):
        n = subspace.n_sources
        self.subspace = subspace
        self.has_blanks = subspace.keep is not None
        self.whitened = subspace.whiten(signals, single=True)
        self.n_threads = signals.n_threads
        sample = excerpt(
            self.whitened, max(8192, start_size(n), min(signals.n_samples // 16, 2**16))
        )
        self.sample_is_all = sample.shape[1] == signals.n_samples
        self.sample = _filled(sample, self.has_blanks)
        self.least_dependence = math.inf  # Of any outputs so far; a refinement only lowers it.
        self.use(
            choose_cells(self.whitened, self.has_blanks) if uses_cells else one_cell(self.whitened)
        )

    def use(self, cells: Cells) -> None:
        """Begin a refinement on these cells."""
        self.cells = cells
        self.has_cells = len(cells.covariances) > 1
        kinds = native.separation.RealRefinement, native.separation.ComplexRefinement
        self.refinement = kinds[self.whitened.is_complex](
            cells.covariances.reshape(len(cells.covariances), -1),
            cells.n_values / (1 + self.whitened.is_complex),
            _noise_powers(self.subspace),
            self.subspace.n_samples,
            self.n_threads,
        )

    def assess(self, *, on_all: bool = False, reweigh: bool = False) -> float:
        """Solve the pairs at the refinement's matrix; return its error in sampling variances."""
        if not self.refinement.uses_scores():
            return self.refinement.assess(None, 0)
        scores, unmixing = (
            self.refinement.refit(self.sample, _WITH_ALPHABETS),
            self.refinement.unmixing(),
        )
        n_samples = self.whitened.n_samples if on_all else self.sample.shape[1]
        stretch = min(max(n_samples // 512, 1), 32) * 16 if reweigh and self.has_cells else 0
        if on_all:
            sums = self.whitened.reduce(_score_sums, unmixing, scores, stretch, self.has_blanks)
        else:
            sums = native.separation.score_sums(
                self.sample, unmixing, scores, stretch, self.n_threads
            )
        return self.refinement.assess(sums, stretch)

    def assess_at(self, unmixing: Array, *, with_scores: bool) -> None:
        """Solve the pairs at another route's answer, which shows what that left mixed."""
        self.refinement.restart(unmixing)
        if with_scores:
            self.assess(reweigh=True)
        else:
            self.refinement.assess(None, 0)

    def assessment(self) -> Assessment:
        """Return what the last `assess` found."""
        return Assessment(*self.refinement.assessment())

    def non_gaussianity(self, unmixing: Array) -> Array:
        """Return a statistic that is chi-squared, with six degrees, for a white Gaussian output."""
        return native.separation.non_gaussianity(self.sample, unmixing, self.n_threads)

    def dependence(self, unmixing: Array, *, on_all: bool = False) -> Array:
        """Return the correlations of the outputs' powers that Gaussian noise cannot explain."""
        if on_all:
            sums, count = self.whitened.reduce(_power_products, unmixing), self.subspace.n_samples
        else:
            sums = native.separation.power_products(self.sample, unmixing, self.n_threads)
            count = self.sample.shape[1]
        dependence = native.separation.power_correlations(as_double(unmixing), sums, count)
        self.least_dependence = min(self.least_dependence, dependence.max())
        return dependence


def second_order_evidence(signals: Signals, subspace: Subspace) -> Evidence:
    """Return evidence that has cells however alike they are, if the signals are long enough."""
    evidence = Evidence(signals, subspace, uses_cells=True)
    if not evidence.has_cells:
        evidence.use(narrow_cells(evidence.whitened, evidence.has_blanks))
    return evidence


def _noise_powers(subspace: Subspace) -> Array:
    """Return what white sensor noise puts in each whitened channel, up to a factor."""
    return np.asarray(np.maximum(subspace.deviations, 1e-30) ** -2)


def _filled(values: Array, has_blanks: bool) -> Array:
    return np.ascontiguousarray(values[:, values.any(axis=0)]) if has_blanks else values


def _score_sums(
    block: Block, unmixing: Array, scores: bytes, stretch: int, has_blanks: bool
) -> Array:
    values = _filled(block.values, has_blanks)
    return native.separation.score_sums(values, unmixing, scores, stretch, block.n_threads)


def _power_products(block: Block, unmixing: Array) -> Array:
    return native.separation.power_products(block.values, unmixing, block.n_threads)
