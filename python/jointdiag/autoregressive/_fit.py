"""The public fit: checks, the subspace, the solver and the paper's conventions."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, IdentifiabilityWarning, check_choice, is_single, warn
from .._control import Callback, Control, warn_unless_converged
from .._core import native
from .._results.autoregressive import AutoregressiveFit
from .._signals import Signals, as_signals
from .._subspace import Subspace, find_subspace
from .._subspace.start import check_init, whitened_start
from ._solve import check_orders, judge, solve
from ._statistics import check_rows, log_volume

_VARIANTS = ("auto", "mve", "mveo", "mvey", "mvep", "qmv")


def fit(
    signals: ArrayLike,
    orders: int | ArrayLike | None = None,
    *,
    variant: str = "auto",
    n_sources: int | None = None,
    filters: ArrayLike | None = None,
    center: bool = True,
    method: str = "auto",
    init: ArrayLike | None = None,
    tol: float | None = None,
    max_iter: int | None = None,
    callback: Callback | None = None,
    progress: bool = False,
    n_threads: int | None = None,
) -> AutoregressiveFit:
    """Separate Gaussian autoregressive sources, and fit a model to each.

    Parameters
    ----------
    signals : array_like or Dask array, shape (n_channels, n_samples)
        Real, or circular complex.
    orders : int or sequence of int, optional
        The order of every source, or of each; for MVEO, the largest to try. The default is
        ``min(10 log10(n_samples), n_samples / max(10, 2 n_sources), 30)``.
    variant : {"auto", "mve", "mveo", "mvey", "mvep", "qmv"}
        MVE maximizes the exact likelihood, and MVEO also selects each order by AICc; ``"auto"``
        is MVE when `orders` or `filters` is given, else MVEO. MVEY uses Yule-Walker models, and
        MVEP takes the past of the record as zero. QMV is Pham and Garat's quasi-likelihood,
        for up to 32 sources. Upper case is accepted.
    n_sources : int, optional
        By default as many as `orders`, `filters` or `init` list, or as `separate` finds.
    filters : array_like, shape (n_sources, n_taps), optional
        Whitening filters ``(1, -c[0], -c[1], ...)`` to hold fixed, as the paper does for MVEP
        and QMV. The result's models are then fitted to the separated sources.
    center : bool
        Subtract the mean of each channel.
    method : {"auto", "pairs", "rows"}
        ``"pairs"``, the default, sweeps over pairs of sources and takes Gauss-Newton steps on
        the models. ``"rows"`` is the paper's slower relaxation to the same maximum.
    init : array_like, shape (n_sources, n_channels), optional
        An unmixing matrix to start from. Its rows take the orders as listed.
    tol : float, optional
        The gain in log-likelihood at which to stop; 1e-6 by default.
    max_iter : int, optional
        By default 1000, or 100 for QMV.
    callback, progress, n_threads
        As in every solver. The callback's estimate is an unmixing matrix.

    Returns
    -------
    AutoregressiveFit
        Sources with proportional spectra cannot be told apart, and give a warning.

    Examples
    --------
    >>> sources = jd.simulate.autoregressive_sources([[0.4, 0.2], [-0.6, -0.5]], 5000)
    >>> result = fit([[1, 0.2], [-0.4, 0.8]] @ sources, 2)
    >>> result.partial_autocorrelations.round(1).tolist()
    [[0.4, 0.2], [-0.6, -0.5]]
    """
    lowered = variant.lower() if isinstance(variant, str) else variant
    variant = check_choice(lowered, "variant", _VARIANTS)
    relaxation = check_choice(method, "method", ("auto", "pairs", "rows")) == "rows"
    control = Control(tol, max_iter, callback, progress, n_threads)
    source = as_signals(signals, n_threads)
    taps = None if filters is None else _check_filters(filters, source, variant)
    start = None if init is None else check_init(init, source, n_sources)
    counts = (len(x) for x in (start, taps, orders) if np.ndim(x) > 0)  # type: ignore[arg-type]
    subspace = find_subspace(source, next(counts, None) if n_sources is None else n_sources)
    if not center:
        subspace = replace(subspace, mean=np.zeros_like(subspace.mean))
    if orders is None and taps is not None:
        orders = max(taps.shape[1] - 1, 1)
    if variant == "auto":
        variant = "mveo" if orders is None else "mve"
    listed = check_orders(orders, "orders", subspace.n_sources, source.n_samples)
    _check_sizes(subspace.n_sources, taps, variant)
    control.present = lambda unmixing: unmixing @ subspace.whitener
    with control:
        start = None if start is None else whitened_start(start, subspace)
        found = solve(
            source, subspace, listed, variant, start, control, relaxation=relaxation, filters=taps
        )
    warn_unless_converged(found["status"], variant, len(found["history"]))
    keeps_order = taps is not None or start is not None or len(set(listed)) > 1
    result = _assemble(found, source, subspace, variant, keeps_order)
    cut_short = found["status"] == "stopped" or (max_iter is not None and not result.converged)
    if "unreliable" in result.source_status and not cut_short:
        warn(f"the fit is unreliable. {' '.join(result.notes)}", IdentifiabilityWarning)
    return result


def _check_filters(filters: ArrayLike, signals: Signals, variant: str) -> Array:
    if variant in ("mveo", "mvey"):
        raise ValueError(f"variant {variant!r} estimates the filters; with filters, choose 'mvep'")
    taps = check_rows(filters, "filters", "(n_sources, n_taps)")
    if np.iscomplexobj(taps) and not signals.is_complex:
        raise ValueError("filters is complex but signals is real; pass real filters")
    peaks = np.abs(taps).max(axis=1, keepdims=True)
    if not peaks.all():
        raise ValueError(f"filters has only zeros in row {peaks.argmin()}; give each a tap")
    return np.asarray(taps / peaks)


def _check_sizes(n_sources: int, taps: Array | None, variant: str) -> None:
    if taps is not None and len(taps) != n_sources:
        raise ValueError(f"filters must have shape ({n_sources}, n_taps), found shape {taps.shape}")
    if variant == "qmv" and n_sources > (limit := native.autoregressive.max_newton_sources):
        raise ValueError(
            f"variant 'qmv' takes at most {limit} sources, found {n_sources}; "
            "'mvep' solves the same equations at any size"
        )


def _assemble(
    found: dict[str, Any], signals: Signals, subspace: Subspace, variant: str, keeps_order: bool
) -> AutoregressiveFit:
    n, dtype, whitener = subspace.n_sources, signals.dtype, subspace.whitener
    unmixing = found["unmixing"] @ whitener
    leading = unmixing[np.arange(n), (unmixing != 0).argmax(axis=1)]
    order = np.arange(n) if keeps_order else np.argsort(-np.abs(leading), kind="stable")
    rows = (found["unmixing"] / np.sign(leading)[:, None])[order]
    verdict = judge(found, signals)
    volume = log_volume(whitener, signals)
    # Rounding to single precision must not put a partial autocorrelation on the unit circle.
    partials = found["partials"][order]
    partials /= np.maximum(np.abs(partials) / (1 - 2 * np.finfo(dtype).eps), 1)
    balanced, single = rows @ subspace.filters[:n], is_single(dtype)
    return AutoregressiveFit(
        converged=found["status"] == "converged",
        n_iter=len(found["history"]),
        residual=found["residual"],
        history=found["history"],
        method=variant,
        unmixing=(rows @ whitener).astype(dtype),
        mixing=(subspace.dewhitener @ np.linalg.inv(rows)).astype(dtype),
        mean=subspace.mean.astype(dtype),
        status=verdict.status,
        source_status=tuple(verdict.source_status[k] for k in order),
        notes=subspace.notes + verdict.notes(order),
        _sources=signals.transform(balanced, subspace.mean, 1 / subspace.scale, single=single),
        orders=found["orders"][order],
        coefficients=(0 - found["filters"][order, 1:]).astype(dtype),
        partial_autocorrelations=partials.astype(dtype),
        log_likelihood=found["log_likelihood"] + volume,
        likelihood_history=found["likelihood_history"] + volume,
    )
