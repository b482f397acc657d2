"""The result of a CP decomposition."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._checks import Array
from .base import Result


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CPDecomposition(Result):
    """A weighted sum of outer products. It unpacks as ``weights, factors``.

    ``residual`` is the relative error on the observed entries. With fixed modes, the weights, order
    and scale are those of ``init`` instead of the ones below.

    Attributes
    ----------
    weights : ndarray, shape (rank,)
        Falling and non-negative.
    factors : list of ndarray, shapes (n_i, rank)
        Unit columns, whose largest entry is real and positive in all modes but the first.
    cancellation : float
        The norm of the weights over that of the model: near 1 or below, unless large components
        cancel each other.
    """

    weights: Array
    factors: list[Array]
    cancellation: float

    @property
    def rank(self) -> int:
        """The number of components."""
        return len(self.weights)

    def to_tensor(self) -> Array:
        """Return the model as a dense array, missing entries included."""
        shape = [len(factor) for factor in self.factors]
        middle = len(shape) // 2
        halves = [self.weights[None], np.ones_like(self.weights[None])]
        for mode, factor in enumerate(self.factors):
            half = int(mode >= middle)
            halves[half] = (halves[half][:, None] * factor).reshape(-1, self.rank)
        tensor: Array = (halves[0] @ halves[1].T).reshape(shape)
        return tensor

    def __iter__(self) -> Iterator[Any]:
        return iter((self.weights, self.factors))

    def __len__(self) -> int:
        return 2

    def __getitem__(self, index: int) -> Any:
        return (self.weights, self.factors)[index]
