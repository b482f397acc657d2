"""Joint diagonalization of matrices and tensors, source separation and CP decomposition."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from ._checks import ConvergenceWarning, IdentifiabilityWarning
from ._control import IterationState
from ._core import instruction_set
from ._cp import cpd
from ._matrices import diagonalize, diagonalize_batch
from ._results.cp import CPDecomposition
from ._results.matrices import Diagonalization
from ._results.separation import Separation
from ._results.tensors import TensorDiagonalization, TwoSidedDiagonalization
from ._separation import separate
from ._tensors import diagonalize_tensors, diagonalize_two_sided

if TYPE_CHECKING:
    from . import autoregressive, metrics, plot, simulate, targets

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


def __getattr__(name: str) -> ModuleType:
    # The public modules load on first use, which keeps the import short.
    if name in __all__:
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
