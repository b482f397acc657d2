"""Every public function, method and adapter that takes data, with a problem for it.

`benchmarks.surface` times this list, and the tests hold all of it to the common rules.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

import mne
import numpy as np

import jointdiag as jd
from jointdiag._matrices._inputs import METHODS
from jointdiag._separation._routes import ROUTES
from jointdiag.compat import pyriemann, qndiag, tensorly
from jointdiag.compat.mne import fit_ica
from jointdiag.compat.sklearn import SourceSeparation

from . import catalog_problems as problems
from .catalog_problems import BATCH, MATRICES, SIGNALS, SYMMETRIC, TENSOR, TENSORS, TWO_SIDED


@dataclass(frozen=True)
class Entry:
    name: str
    family: problems.Family
    call: Callable  # (data, **options)
    mixing_of: Callable | None = None  # The result's estimate of the mixing matrix.
    init_of: Callable | None = None  # The result as an `init`; only solvers take one.
    dtypes: str = "dD"
    mixing: str = "general"  # Or "orthogonal", or "positive".

    def problem(self, dtype="d", *, size=None, noise=1e-3, seed=0):
        """Return data of this type, and the true mixing matrix."""
        n, length = size or self.family.sizes[0]
        rng = np.random.default_rng(seed)
        if self.mixing == "positive":
            mixing = np.eye(n) + rng.random((n, n)) / 2
        else:
            draw = problems.unitary if self.mixing == "orthogonal" else problems.well_conditioned
            mixing = draw(rng, n, dtype)
        return self.family.draw(rng, mixing, length, noise).astype(dtype), mixing

    def error(self, result, mixing):
        """Return the performance index of the result against a mixing matrix, in dB."""
        found = np.array(self.mixing_of(result), complex)
        found /= np.abs(found).max(axis=0)
        units = np.abs(mixing).max(axis=1, keepdims=True)
        units[units == 0] = 1
        return jd.metrics.performance_index(np.linalg.pinv(found / units) @ (mixing / units))


def _solvers(function, name, family, methods, mixing_of, init_of):
    return [
        Entry(
            f"{name}:{method}",
            family,
            partial(function, method=method),
            mixing_of,
            init_of,
            mixing="orthogonal" if method == "orthogonal" else "general",
        )
        for method in methods
    ]


def _with_rank(function, tensor, rank=None, **options):
    """Give a CP solver the rank of the problems, which is their first length."""
    return function(tensor, max(len(tensor), 1) if rank is None else rank, **options)


def _first_factor(result):
    return result.factors[0]


def _inverse_of_rows(result):
    return np.linalg.pinv(result[0])


def _fit_sklearn(signals):
    return SourceSeparation().fit(np.transpose(signals))


def _fit_mne(signals):
    info = mne.create_info(len(signals), 100.0, "eeg")
    with mne.use_log_level("error"):
        return fit_ica(mne.io.RawArray(signals, info))


_SET = attrgetter("mixing"), attrgetter("diagonalizer")
_MODES = _first_factor, attrgetter("diagonalizers")
_SOURCES = attrgetter("mixing"), attrgetter("unmixing")
_CPD = partial(_with_rank, jd.cpd)
_TENSOR_METHODS = "auto", "t-aluja", "t-aluja-a"

SOLVERS = [
    *_solvers(jd.diagonalize, "diagonalize", MATRICES, METHODS, *_SET),
    Entry("diagonalize:symmetric", SYMMETRIC, jd.diagonalize, *_SET),
    Entry("diagonalize_batch", BATCH, jd.diagonalize_batch, lambda r: r.mixing[-1], _SET[1]),
    Entry("diagonalize_two_sided", TWO_SIDED, jd.diagonalize_two_sided, *_MODES),
    *_solvers(jd.diagonalize_tensors, "diagonalize_tensors", TENSORS, _TENSOR_METHODS, *_MODES),
    *_solvers(_CPD, "cpd", TENSOR, ("auto", "als", "ncg", "lm"), _first_factor, tuple),
    Entry(
        "cpd:nonnegative",
        TENSOR,
        partial(_CPD, nonnegative=True),
        _first_factor,
        tuple,
        "d",
        "positive",
    ),
    *_solvers(jd.separate, "separate", SIGNALS, ROUTES, *_SOURCES),
    *(
        Entry(
            f"autoregressive:{name}",
            SIGNALS,
            partial(jd.autoregressive.fit, variant=name),
            *_SOURCES,
        )
        for name in ("mve", "mveo", "mvey", "mvep", "qmv")
    ),
]

ADAPTERS = [
    Entry("pyriemann:ajd", MATRICES, pyriemann.ajd, _inverse_of_rows),
    Entry("pyriemann:ajd_pham", MATRICES, pyriemann.ajd_pham, _inverse_of_rows),
    Entry("pyriemann:uwedge", MATRICES, pyriemann.uwedge, _inverse_of_rows, dtypes="d"),
    Entry("pyriemann:jade", MATRICES, pyriemann.jade, _inverse_of_rows, None, "d", "orthogonal"),
    Entry("pyriemann:rjd", MATRICES, pyriemann.rjd, lambda r: r[0], None, "d", "orthogonal"),
    Entry("qndiag:qndiag", MATRICES, qndiag.qndiag, _inverse_of_rows, dtypes="d"),
    Entry("tensorly:parafac", TENSOR, partial(_with_rank, tensorly.parafac), _first_factor),
    Entry(
        "tensorly:non_negative_parafac",
        TENSOR,
        partial(_with_rank, tensorly.non_negative_parafac),
        _first_factor,
        None,
        "d",
        "positive",
    ),
    Entry("sklearn:SourceSeparation", SIGNALS, _fit_sklearn, attrgetter("mixing_"), dtypes="d"),
]

# It takes MNE's own objects, which have settled the type and layout of the data.
MNE = Entry(
    "mne:fit_ica",
    SIGNALS,
    _fit_mne,
    lambda ica: ica.pre_whitener_ * ica.get_components(),
    dtypes="d",
)

_TARGETS = [name for name in jd.targets.__all__ if name not in ("Reduction", "block_covariances")]
HELPERS = [
    *(Entry(f"targets:{name}", SIGNALS, getattr(jd.targets, name)) for name in _TARGETS),
    Entry("targets:block_covariances", SIGNALS, partial(jd.targets.block_covariances, length=100)),
    Entry("metrics:off_diagonal_ratio", MATRICES, jd.metrics.off_diagonal_ratio),
]
