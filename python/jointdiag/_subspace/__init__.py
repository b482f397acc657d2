"""The directions that signals occupy: their rank, their noise floor and their whitening."""

from .search import find_subspace
from .subspace import Subspace

__all__ = ["Subspace", "find_subspace"]
