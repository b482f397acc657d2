"""Joint diagonalization of matrices and tensors, source separation and CP decomposition."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._checks import ConvergenceWarning, IdentifiabilityWarning
from ._control import IterationState
from ._core import instruction_set

if TYPE_CHECKING:
    from . import autoregressive, metrics, plot, simulate, targets
    from ._cp import cpd
    from ._matrices import diagonalize, diagonalize_batch
    from ._results.cp import CPDecomposition
    from ._results.matrices import Diagonalization
    from ._results.separation import Separation
    from ._results.tensors import TensorDiagonalization, TwoSidedDiagonalization
    from ._separation import separate
    from ._tensors import diagonalize_tensors, diagonalize_two_sided

__version__ = "0.1.0"

__all__ = [
    "CPDecomposition",
    "ConvergenceWarning",
    "Diagonalization",
    "IdentifiabilityWarning",
    "IterationState",
    "Separation",
    "TensorDiagonalization",
    "TwoSidedDiagonalization",
    "autoregressive",
    "cpd",
    "diagonalize",
    "diagonalize_batch",
    "diagonalize_tensors",
    "diagonalize_two_sided",
    "instruction_set",
    "metrics",
    "plot",
    "separate",
    "simulate",
    "targets",
]

# Each solver loads on first use, which keeps the import short.
_HOMES = {
    "CPDecomposition": "._results.cp",
    "Diagonalization": "._results.matrices",
    "Separation": "._results.separation",
    "TensorDiagonalization": "._results.tensors",
    "TwoSidedDiagonalization": "._results.tensors",
    "cpd": "._cp",
    "diagonalize": "._matrices",
    "diagonalize_batch": "._matrices",
    "diagonalize_tensors": "._tensors",
    "diagonalize_two_sided": "._tensors",
    "separate": "._separation",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = import_module(_HOMES.get(name, f".{name}"), __name__)
        globals()[name] = getattr(module, name) if name in _HOMES else module
        return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
