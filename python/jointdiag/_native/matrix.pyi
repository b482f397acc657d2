from .._checks import Array
from .._control import Control

def solve(
    sets: Array,
    choices: tuple[int, int, int, int],
    control: Control,
    weights: Array | None,
    init: Array | None,
    projection: Array | None,
    expansion: Array | None,
) -> tuple[Array, Array, Array, Array, list[tuple[str, int, int, int, float, float, bool]]]: ...
def survey(matrices: Array, balance: bool) -> tuple[Array, float]: ...
