"""The public function."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, as_double, check_choice, check_count, check_finite, result_dtype
from .._control import Callback, Control, warn_unless_converged
from .._core import native
from .._cp_checks import check_tensor
from .._results.cp import CPDecomposition
from ._diagnosis import warn_if_undetermined
from ._inputs import check_fixed_modes, check_init, check_seed, check_size

_METHODS = ("auto", "als", "ncg", "lm")


def cpd(
    tensor: ArrayLike,
    rank: int | None = None,
    *,
    method: str = "auto",
    mask: ArrayLike | None = None,
    nonnegative: bool = False,
    fixed_modes: Iterable[int] = (),
    init: Any = None,
    tol: float | None = None,
    max_iter: int | None = None,
    callback: Callback | None = None,
    progress: bool = False,
    n_threads: int | None = None,
    random_state: "int | np.random.Generator" = 0,
) -> CPDecomposition:
    """Fit a sum of `rank` outer products to a tensor by least squares (CP, or PARAFAC).

    Parameters
    ----------
    tensor : array_like, shape (n1, n2, n3, ...)
        Real or complex, fitted as given. A NumPy masked array brings its own mask.
    rank : int, optional
        The number of components; by default that of `init`, or an estimate.
    method : {"auto", "als", "ncg", "lm"}
        ``"auto"`` compresses the tensor, starts by joint diagonalization, searches on the small
        core and finishes on the whole tensor. The others run one algorithm from that start:
        alternating least squares or nonlinear conjugate gradients, both with an exact line search,
        or Levenberg-Marquardt.
    mask : array_like of bool, optional
        True where an entry is observed. The others may hold anything, NaN included.
    nonnegative : bool
        Keep the factors at zero or above.
    fixed_modes : iterable of int
        Modes that keep their factor from `init`, as do its weights, order and scale. The other
        modes may have new lengths, which scores new samples with a fitted model.
    init : (weights, factors), optional
        A start, such as an earlier result; the weights may be None.
    tol : float, optional
        Stop when further iterations would remove less than this share of the squared error;
        1e-9 by default.
    max_iter : int, optional
        Iterations on the whole tensor: by default 500, or 5000 for ``"als"`` and ``"ncg"``.
    callback : callable, optional
        Gets an `IterationState` after each of them, and stops the fit by returning True.
    progress : bool
        Show a progress bar.
    n_threads : int, optional
        The most threads for the passes over a large tensor; by default all cores.
    random_state : int or numpy.random.Generator
        Seeds the compression and any restarts.

    Returns
    -------
    CPDecomposition

    Warns
    -----
    ConvergenceWarning
        If `max_iter` runs out.
    IdentifiabilityWarning
        If the data leaves the factors open, or large components cancel each other.

    Examples
    --------
    >>> tensor = np.einsum("i,j,k->ijk", [3, 4], [1, 0], [0, 2, 0])
    >>> weights, factors = cpd(tensor, 1)
    >>> weights.round(6).tolist(), factors[0].round(6).tolist()
    ([10.0], [[0.6], [0.8]])
    """
    check_choice(method, "method", _METHODS)
    entries, observed = check_tensor(tensor, mask)
    rank = None if rank is None else check_count(rank, "rank")
    if nonnegative and entries.dtype.kind == "c":
        raise ValueError("nonnegative=True needs a real tensor, found a complex one")
    fixed = check_fixed_modes(fixed_modes, entries.ndim, init is not None)
    start = None if init is None else check_init(init, entries, rank, fixed)
    check_size(entries, (rank or 1) if start is None else len(start[0]), observed is not None)
    seed = check_seed(random_state)
    dtype = result_dtype(entries.dtype)

    with Control(tol, max_iter, callback, progress, n_threads) as control:
        control.present = lambda model: _in_precision(model, dtype)
        try:
            fit = native.cpd.decompose(
                as_double(entries),
                rank,
                method,
                observed,
                bool(nonnegative),
                start,
                fixed,
                seed,
                control,
            )
        except ValueError:
            _check_observed_entries(entries, observed)
            raise

    weights, factors = _in_precision(fit["model"], dtype)
    history = fit["history"]
    warn_unless_converged(fit["status"], method, len(history))
    warn_if_undetermined(fit, observed, fixed)
    return CPDecomposition(
        weights=weights,
        factors=factors,
        cancellation=fit["cancellation"],
        converged=fit["status"] == "converged",
        n_iter=len(history),
        residual=fit["residual"],
        history=history,
        method="lm+als" if method == "auto" else method,
    )


def _check_observed_entries(entries: Array, observed: Array | None) -> None:
    """Locate the entry that the core found not to be finite, if that is what it refused."""
    advice = "if it is missing, leave it out with mask=np.isfinite(tensor)"
    try:
        check_finite(
            entries if observed is None else np.where(observed, entries, 0), "tensor", advice
        )
    except ValueError as error:
        raise error from None


def _in_precision(
    model: tuple[Array, list[Array]], dtype: np.dtype[Any]
) -> tuple[Array, list[Array]]:
    weights, factors = model
    limits = np.finfo(dtype)
    if not abs(weights[0]) <= float(limits.max):
        raise ValueError(f"the norm of tensor overflows {limits.dtype}; scale it down")
    if dtype.char in "dD":
        return model
    return weights.astype(limits.dtype), [factor.astype(dtype) for factor in factors]
