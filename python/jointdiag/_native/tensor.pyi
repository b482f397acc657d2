from typing import Any

from .._checks import Array
from .._control import Control

def diagonalize(
    stack: Array,
    n_components: int | None,
    method: str,
    structure: str,
    init: tuple[Array, ...],
    control: Control,
    /,
) -> dict[str, Any]: ...
