"""What the routes that diagonalize a set of matrices share."""

from .._checks import Array, as_double
from .._control import Control
from .._matrices._inputs import check_choices
from .._matrices._solve import Summary, solve_set
from ._problem import Estimate


def diagonalize_hermitian(
    matrices: Array, method: str, control: Control, init: Array | None, name: str
) -> Estimate:
    """Run `diagonalize_set` on matrices of the form ``A D A^H``."""
    return diagonalize_set(matrices, method, "hermitian", control, init, name)


def diagonalize_set(
    matrices: Array, method: str, structure: str, control: Control, init: Array | None, name: str
) -> Estimate:
    """Run a method of the matrix solver on a set for the whitened signals, with no warnings."""
    choices = check_choices(method, structure, "auto", "quintic")
    start = None if init is None else as_double(init, is_complex=matrices.dtype.kind == "c")[None]
    rows, _, _, history, endings = solve_set(
        matrices, matrices.shape[1], choices, control, None, start
    )
    return Estimate(rows[0], Summary(*endings[0]).status, history, name)
