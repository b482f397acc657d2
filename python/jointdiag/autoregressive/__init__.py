"""Separation of Gaussian autoregressive sources by their exact likelihood (Degerine and Zaidi)."""

from .._results.autoregressive import AutoregressiveFit
from ._bound import cramer_rao_bound
from ._fit import fit
from ._likelihood import log_likelihood

__all__ = ["AutoregressiveFit", "cramer_rao_bound", "fit", "log_likelihood"]
