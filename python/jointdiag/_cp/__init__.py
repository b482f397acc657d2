"""CP decomposition."""

from ._cpd import cpd

__all__ = ["cpd"]
