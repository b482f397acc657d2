"""Pictures of results. Each function draws on `ax`, or on a new figure, and returns the axes."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ._checks import Array, check_array, check_count, import_extra

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["constellation", "convergence", "cp_factors", "matrix_set", "sources"]

_MAX_POINTS = 4000  # Per source; more would only be drawn over each other.
_FLOOR_DB = -80


def _new_axes(width: float, height: float, count: int = 1) -> Any:
    pyplot = import_extra("matplotlib.pyplot", "matplotlib")
    return pyplot.subplots(1, count, figsize=(width, height), layout="constrained")[1]


def _rows(signals: Any, n_samples: int | None = None) -> Array:
    values = getattr(signals, "sources", signals)
    if getattr(values, "chunks", None):  # Of a lazy array, compute only what is drawn.
        values = values[..., :n_samples]
    rows = check_array(values, "signals", (1, 2), "(n_sources, n_samples)")
    return np.atleast_2d(rows)[:, :n_samples]


def _unit_peak(values: Array, axis: int | None = None) -> Array:
    peaks = np.abs(values).max(axis=axis, keepdims=True)
    return np.asarray(values / np.where(peaks > 0, peaks, 1))


def _whole_ticks(axis: Any) -> None:
    axis.get_major_locator().set_params(integer=True)


def constellation(signals: Any, ax: "Axes | None" = None) -> "Axes":
    """Scatter the samples of each source in the complex plane, in a colour of its own.

    Parameters
    ----------
    signals : array_like, shape (n_samples,) or (n_sources, n_samples), or a separation
        Of a long record, the first 4000 samples are drawn.
    ax : matplotlib.axes.Axes, optional
        Where to draw.

    Examples
    --------
    >>> from jointdiag import simulate
    >>> ax = constellation(simulate.sources("qpsk", 1, 100))
    """
    rows = _rows(signals, _MAX_POINTS)
    axes: Axes = _new_axes(4.5, 4) if ax is None else ax
    for k, row in enumerate(rows):
        axes.plot(row.real, row.imag, ".", markersize=3, alpha=0.5, label=f"source {k}")
    reach = 1.1 * max(np.abs(rows.real).max(), np.abs(rows.imag).max()) or 1.0
    axes.set(xlabel="in-phase", ylabel="quadrature", aspect="equal")
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach))
    if 1 < len(rows) <= 10:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), markerscale=3, frameon=False)
    return axes


def _outline(row: Array) -> tuple[Array, Array]:
    """Keep the extremes of short runs of a long trace, so that no spike is lost."""
    if len(row) <= _MAX_POINTS:
        return np.arange(len(row)), row
    starts = np.linspace(0, len(row), _MAX_POINTS // 2, endpoint=False).astype(int)
    extremes = np.minimum.reduceat(row, starts), np.maximum.reduceat(row, starts)
    return starts.repeat(2), np.column_stack(extremes).ravel()


def sources(
    signals: Any,
    ax: "Axes | None" = None,
    *,
    sampling_rate: float | None = None,
    labels: Sequence[str] | None = None,
) -> "Axes":
    """Draw traces one under the other, each centred and scaled to its own peak.

    Parameters
    ----------
    signals : array_like, shape (n_sources, n_samples), or a separation
        The imaginary part of a complex trace is drawn paler. The sources of a separation
        whose status is not ``"ok"`` are labelled with it.
    ax : matplotlib.axes.Axes, optional
        Where to draw.
    sampling_rate : float, optional
        In hertz, to give the time in seconds.
    labels : sequence of str, optional
        One name per trace.

    Examples
    --------
    >>> from jointdiag import simulate
    >>> ax = sources(simulate.sources("laplace", 3, 500), sampling_rate=250)
    """
    rows = _unit_peak(_rows(signals), axis=1)
    rows = _unit_peak(rows - rows.mean(axis=1, keepdims=True), axis=1)
    if sampling_rate is not None and not 0 < sampling_rate < np.inf:
        raise ValueError(f"sampling_rate must be positive and finite, found {sampling_rate}")
    if labels is None:
        statuses = getattr(signals, "source_status", ["ok"] * len(rows))
        labels = [f"{k}" if s == "ok" else f"{k} ({s})" for k, s in enumerate(statuses)]
    if len(labels) != len(rows):
        raise ValueError(f"labels must have one entry per trace ({len(rows)}), found {len(labels)}")
    axes: Axes = _new_axes(8, min(1 + 0.5 * len(rows), 12)) if ax is None else ax
    for k, row in enumerate(rows):
        for part, alpha in [(row.real, 1.0), (row.imag, 0.35)][: 1 + np.iscomplexobj(row)]:
            positions, values = _outline(part)
            times = positions / (sampling_rate or 1)
            axes.plot(times, 0.48 * values - k, color=f"C{k % 10}", linewidth=0.7, alpha=alpha)
    axes.set_yticks(-np.arange(len(rows)), labels)
    axes.set(xlabel="time (s)" if sampling_rate else "sample", ylim=(0.4 - len(rows), 0.6))
    axes.margins(x=0)
    return axes


def convergence(results: Any, ax: "Axes | None" = None) -> "Axes":
    """Draw the residual against the iteration, on a logarithmic scale.

    Parameters
    ----------
    results : result, sequence of results, or mapping from label to result
        Anything with a ``history``. Curves are named by their method unless labelled.
    ax : matplotlib.axes.Axes, optional
        Where to draw.

    Examples
    --------
    >>> from jointdiag import diagonalize, simulate
    >>> matrices, _ = simulate.matrix_set(4, 10, noise=0.01)
    >>> ax = convergence([diagonalize(matrices, method=m) for m in ("aluja", "luj1d")])
    """
    if isinstance(results, Mapping):
        curves = list(results.items())
    else:
        several = results if isinstance(results, list | tuple) else [results]
        curves = [(getattr(result, "method", ""), result) for result in several]
    if not curves or not all(hasattr(result, "history") for _, result in curves):
        raise TypeError("results must be a solver's result with a history, or several of them")
    if any(np.ndim(result.residual) for _, result in curves):
        raise ValueError("results holds a batch, which keeps no history; solve one set alone")
    axes: Axes = _new_axes(5.5, 3.8) if ax is None else ax
    for label, result in curves:
        history = np.asarray(result.history)
        shown = history if len(history) else [result.residual]  # A direct solution.
        axes.plot(np.arange(len(shown)) + min(len(history), 1), shown, ".-", label=label)
    # Exact zeros have no place on a logarithmic axis.
    if any(np.max(line.get_ydata()) > 0 for line in axes.lines):
        axes.set_yscale("log", nonpositive="mask")
    _whole_ticks(axes.xaxis)
    axes.set(xlabel="iteration", ylabel="residual")
    axes.grid(alpha=0.3)
    axes.legend()
    return axes


def _levels(stack: Array) -> Array:
    """Return the power of each entry over a set, in dB relative to the largest."""
    power = _unit_peak((np.abs(_unit_peak(stack)) ** 2).mean(axis=0))
    return np.asarray(10 * np.log10(np.maximum(power, 10 ** (_FLOOR_DB / 10))))


def matrix_set(matrices: ArrayLike, result: Any = None, ax: "Axes | None" = None) -> "Axes":
    """Show the mean power of each entry of a set, before and after its diagonalization.

    Parameters
    ----------
    matrices : array_like, shape (K, m, n)
        The set.
    result : result of ``diagonalize`` or ``diagonalize_two_sided``, optional
        Without it, only the set itself is shown.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The two pictures stand side by side on it.

    Examples
    --------
    >>> from jointdiag import diagonalize, simulate
    >>> matrices, _ = simulate.matrix_set(4, 10, noise=0.01)
    >>> ax = matrix_set(matrices, diagonalize(matrices))
    """
    stack = check_array(matrices, "matrices", 3, "(K, m, n)")
    panels = {"before": stack}
    if hasattr(result, "diagonalizer"):
        panels["after"] = result.transform(stack)
    elif len(getattr(result, "diagonalizers", ())) == 2:
        panels["after"] = result.diagonalizers[0] @ stack @ result.diagonalizers[1].T
    elif result is not None:
        raise TypeError("result must come from diagonalize or diagonalize_two_sided")
    axes: Axes = _new_axes(1.2 + 3.2 * len(panels), 3.4) if ax is None else ax
    lefts = 1.1 * np.arange(len(panels))
    for left, panel in zip(lefts, panels.values(), strict=True):
        extent = (left, left + 1, 1, 0)
        levels = _levels(panel)
        image = axes.imshow(levels, extent=extent, vmin=_FLOOR_DB, vmax=0, interpolation="nearest")
    names = [f"{name}, {panel.shape[1]} x {panel.shape[2]}" for name, panel in panels.items()]
    axes.set_xticks(lefts + 0.5, names)
    axes.tick_params(length=0)
    axes.set(xlim=(0, lefts[-1] + 1), yticks=[], frame_on=False)
    axes.figure.colorbar(image, ax=axes, label="dB relative to the largest entry")
    return axes


def cp_factors(model: Any, ax: Any = None, *, modes: Sequence[int] | None = None) -> Any:
    """Draw the factors of a CP model: a panel per mode and a curve per component.

    Parameters
    ----------
    model : result of ``cpd`` or ``diagonalize_tensors``, or ``(weights, factors)``
        A complex factor is drawn by its modulus.
    ax : matplotlib.axes.Axes or a sequence of them, optional
        One per mode drawn.
    modes : sequence of int, optional
        The modes to draw; by default all.

    Returns
    -------
    ndarray of matplotlib.axes.Axes
        Or `ax` itself, when it is given.

    Examples
    --------
    >>> ax = cp_factors(([1.0], [[[1.0], [2.0]], [[1.0], [0.0], [3.0]], [[2.0], [1.0]]]))
    >>> len(ax)
    3
    """
    given = model.factors if hasattr(model, "factors") else model[1]
    factors = [check_array(factor, "factors", 2, "(length, rank)") for factor in given]
    chosen = range(len(factors)) if modes is None else modes
    chosen = [check_count(mode, "modes", 0, len(factors) - 1) for mode in chosen]
    if ax is None:
        ax = np.atleast_1d(_new_axes(0.8 + 3.2 * len(chosen), 3, len(chosen)))
    panels = np.ravel(ax)
    if len(panels) != len(chosen):
        raise ValueError(
            f"ax must hold one axes per mode ({len(chosen)}), found {len(panels)}; "
            "pass more, or choose with modes="
        )
    for mode, panel in zip(chosen, panels, strict=True):
        factor = factors[mode]
        is_complex = np.iscomplexobj(factor)
        panel.plot(np.abs(factor) if is_complex else factor, marker="o" if len(factor) < 20 else "")
        panel.set(xlabel=f"index in mode {mode}", ylabel="modulus" if is_complex else "loading")
        _whole_ticks(panel.xaxis)
    rank = factors[0].shape[1]
    if 1 < rank <= 10:
        names = [f"component {k}" for k in range(rank)]
        curves = panels[-1].lines[-rank:]
        panels[-1].legend(curves, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax
