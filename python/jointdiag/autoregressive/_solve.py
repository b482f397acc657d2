"""What `fit` and the "ar-ml" route of `separate` share: the orders, the solver and the verdict."""

from typing import Any

import numpy as np

from .._checks import Array, as_double, check_count
from .._control import Control
from .._core import native
from .._results.verdict import Verdict
from .._signals import Signals
from .._subspace import Subspace
from ._statistics import statistics_of

_DOUBTFUL = 0.01  # Interference, relative to the source.
_SAMPLES_PER_PARAMETER = 3
_MARGIN = 1  # Chance exceeds it in about one pair of a hundred.


def check_orders(orders: Any, name: str, n_sources: int, n_samples: int) -> list[int]:
    """Return an order per source; None gives the largest that the record supports."""
    if orders is None:
        return [native.autoregressive.default_order(n_sources, n_samples)] * n_sources
    if np.ndim(orders) == 0:
        return [check_count(orders, name)] * n_sources
    if np.shape(orders) != (n_sources,):
        raise ValueError(
            f"{name} must be an integer or have shape ({n_sources},), one per source, "
            f"found shape {np.shape(orders)}"
        )
    listed = [check_count(order, name, low=0) for order in orders]
    check_count(max(listed), f"the largest of {name}")
    return listed


def solve(
    signals: Signals,
    subspace: Subspace,
    orders: list[int],
    variant: str,
    init: Array | None,
    control: Control,
    *,
    relaxation: bool = False,
    filters: Array | None = None,
) -> dict[str, Any]:
    """Return the core's answer for the whitened signals, to which `init` applies too."""
    longest = max(*orders, 0 if filters is None else filters.shape[1] - 1)
    whitener = subspace.filters[: subspace.n_sources]
    statistics = statistics_of(signals, longest, whitener, subspace.mean, 1 / subspace.scale)
    taps, start = (
        None if x is None else as_double(x, is_complex=signals.is_complex) for x in (filters, init)
    )
    found = native.autoregressive.fit(
        *statistics, variant, relaxation, orders, taps, start, control
    )
    if found["status"] == "rank_deficient":
        raise ValueError("signals has an offset that hides its variations; pass center=True")
    return found


def judge(found: dict[str, Any], signals: Signals) -> Verdict:
    """Say which sources differ in spectrum from all others by more than a fit finds by chance."""
    orders, n_samples, n = found["orders"], signals.n_samples, len(found["orders"])
    powers = (np.abs(found["unmixing"]) ** 2).sum(axis=1)
    ratios = found["cross_energies"] * (powers[:, None] / powers)
    information = n_samples * (ratios * ratios.T - 1)
    np.fill_diagonal(information, np.inf)
    # For like spectra the information is about the top singular value, squared, of Gaussian noise
    # with a row per real parameter of the model and a column per angle of the pair's rotation.
    parts = 1 + signals.is_complex
    typical = np.sqrt(parts * np.maximum.outer(orders, orders)) + np.sqrt(1 + parts)
    chance = 4 / parts * (typical + _MARGIN) ** 2
    alike = (information < chance).any(axis=1)
    doubtful = (ratios.T / np.maximum(information, chance)).sum(axis=1) > _DOUBTFUL
    short = np.full(n, n > 1 and n_samples < _SAMPLES_PER_PARAMETER * (n + orders.max()))
    unfinished = np.full(n, found["status"] != "converged")
    reasons = {
        "not identifiable, since their spectra are proportional as far as the samples show": alike,
        "too few samples for this many sources and lags": short,
        "over -20 dB of interference may remain": doubtful & ~alike,
        "the search ended before it converged": unfinished,
    }
    names = np.where(alike | short, "unreliable", np.where(doubtful, "caution", "ok")).tolist()
    spoilt = "unreliable" in names or unfinished.any()
    return Verdict(
        "unreliable" if spoilt else "caution" if doubtful.any() else "ok", names, reasons
    )
