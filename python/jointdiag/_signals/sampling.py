"""The part of a long recording that stands in for all of it where an estimate may be rough."""

import numpy as np

from .._checks import Array
from .source import Signals

RUN_LENGTH = 32
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def excerpt(signals: Signals, size: int) -> Array:
    """Return about `size` samples, in short runs from all over the signals, or all of them."""
    if signals.n_samples <= 1.5 * size:
        whole: Array = (
            signals.array() if signals.in_memory else signals.take(np.arange(signals.n_samples))
        )
        return whole
    runs = np.arange(size // RUN_LENGTH)
    spacing = signals.n_samples / len(runs)
    # An irrational jitter keeps the runs from locking onto a period of the signals.
    starts = runs * spacing + runs * _GOLDEN_RATIO % 1 * (spacing - RUN_LENGTH - 1)
    return signals.take_runs(starts.astype(np.intp), RUN_LENGTH)
