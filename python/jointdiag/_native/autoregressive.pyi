from typing import Any

from .._checks import Array
from .._control import Control

max_newton_sources: int

def default_order(n_channels: int, n_samples: float, /) -> int: ...
def lagged_products(block: Array, max_lag: int, n_own: int, n_threads: int, /) -> Array: ...
def log_likelihood(
    products: Array, head: Array, tail: Array, n_samples: float, unmixing: Array, partials: Array, /
) -> float: ...
def fit(
    products: Array,
    head: Array,
    tail: Array,
    n_samples: float,
    variant: str,
    relaxation: bool,
    orders: list[int],
    filters: Array | None,
    init: Array | None,
    control: Control,
    /,
) -> dict[str, Any]: ...
