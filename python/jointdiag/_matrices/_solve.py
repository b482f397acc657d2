"""One call into the core, and the warnings that its answer calls for."""

from typing import NamedTuple

from .._checks import Array, IdentifiabilityWarning, check_finite, warn
from .._control import Control, warn_unless_converged
from .._core import native
from ._inputs import METHODS, Choices
from ._reduction import dominant_subspace

_AUTO_METHODS = ("auto", "simultaneous", "least-squares", "likelihood", "noisy-likelihood")


class Summary(NamedTuple):
    """How the search on one set ended; `structure` and `refinement` are positions."""

    status: str
    structure: int
    refinement: int
    n_iter: int
    residual: float
    unexplained: float
    unique: bool

    def method(self, asked: str) -> str:
        """Name what really ran."""
        return _AUTO_METHODS[self.refinement] if asked == "auto" else asked

    def is_ordinary(self) -> bool:
        """Whether there is nothing to warn about."""
        return self.status in ("converged", "stopped") and self.unique and self.unexplained <= 0.25


Answer = tuple[Array, Array, Array, Array, list[tuple[str, int, int, int, float, float, bool]]]


def balances(choices: Choices) -> bool:
    """Whether the method may rescale channels."""
    return METHODS[choices[0]] != "orthogonal"


def solve_set(
    matrices: Array,
    n_components: int | None,
    choices: Choices,
    control: Control,
    weights: Array | None,
    init: Array | None,
) -> Answer:
    """Solve one set, in a subspace if it lacks rank or fewer components are wanted."""
    try:
        if n_components in (None, matrices.shape[-1]):
            answer = native.matrix.solve(matrices, choices, control, weights, init, None, None)
            if answer[-1][0][0] != "rank_deficient":
                return answer
        projection, expansion = dominant_subspace(
            matrices, None if weights is None else weights[0], n_components, balances(choices)
        )
        return native.matrix.solve(
            matrices, choices, control, weights, init, projection[None], expansion[None]
        )
    except ValueError:
        check_finite(matrices, "matrices")  # Adds the position.
        raise


def warn_about(summary: Summary, method: str, structure: str, subject: str) -> None:
    """Issue the warnings for one set."""
    if structure == "auto" and summary.unexplained > 0.25:
        warn(
            f"{summary.unexplained:.0%} of the energy of {subject} fits neither a symmetric nor a "
            "Hermitian model; pass structure= if that is expected, or use diagonalize_two_sided"
        )
    if not summary.unique:
        warn(
            f"the diagonalizer of {subject} is not unique: some components vary in proportion "
            "over the set, or noise swamps their difference; add matrices that differ more",
            IdentifiabilityWarning,
        )
    warn_unless_converged(summary.status, method, summary.n_iter)
