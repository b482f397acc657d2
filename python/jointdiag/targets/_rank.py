"""The numerical rank of signals."""

from numpy.typing import ArrayLike

from .._signals import as_signals
from .._subspace.rank import occupied_directions


def numerical_rank(signals: ArrayLike, *, n_threads: int | None = None) -> int:
    """Return how many directions of the centred signals hold more than rounding error.

    Unlike `count_sources`, this counts directions of noise. Channels may have any units, and
    rounding to single precision is recognized even after a cast back to double.

    Examples
    --------
    >>> signals = jd.simulate.sources("laplace", 4, 1000)
    >>> jd.targets.numerical_rank((signals - signals.mean(axis=0)).astype("float32"))
    3
    """
    return occupied_directions(as_signals(signals, n_threads), None, None).n_sources
