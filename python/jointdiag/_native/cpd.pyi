from collections.abc import Sequence
from typing import Any

from .._checks import Array
from .._control import Control

cancellation_limit: float

def decompose(
    tensor: Array,
    rank: int | None,
    method: str,
    mask: Array | None,
    nonnegative: bool,
    init: tuple[Array, list[Array]] | None,
    fixed_modes: Sequence[int],
    seed: int,
    control: Control,
    /,
) -> dict[str, Any]: ...
