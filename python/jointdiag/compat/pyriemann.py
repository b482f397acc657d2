"""Stand-ins for the joint diagonalizers of ``pyriemann.geometry.ajd``.

Each takes matrices of shape (K, n, n) and returns the diagonalizer ``V`` and the transformed
matrices ``D``. They also serve as the callable of ``CSP(ajd_method=...)``.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, as_numeric, check_choice, check_count
from ._square import congruence, diagonalize_square

__all__ = ["ajd", "ajd_pham", "jade", "rjd", "uwedge"]


def _steps_for(n_iter_max: int) -> int:
    # A simultaneous step is much cheaper than one of pyRiemann's sweeps, and gains less.
    return check_count(n_iter_max, "n_iter_max") ** 2


def jade(
    X: ArrayLike, *, init: ArrayLike | None = None, eps: float = 1e-8, n_iter_max: int = 100
) -> tuple[Array, Array]:
    """Diagonalize by Jacobi angles: ``D = V @ X @ V.T`` with orthonormal rows.

    Examples
    --------
    >>> V, D = jade([[[2, 1], [1, 2]], [[3, 1], [1, 3]]])
    >>> np.diagonal(D[0]).round(6).tolist()
    [3.0, 1.0]
    """
    fit, stack = diagonalize_square(X, method="orthogonal", init=init, tol=eps, max_iter=n_iter_max)
    return fit.diagonalizer, congruence(fit.diagonalizer, stack)


def rjd(
    X: ArrayLike, *, init: ArrayLike | None = None, eps: float = 1e-8, n_iter_max: int = 100
) -> tuple[Array, Array]:
    """Diagonalize by Jacobi angles: ``D = V.T @ X @ V`` with orthonormal columns, as in `init`."""
    rows = None if init is None else as_numeric(init, "init").conj().T
    V, D = jade(X, init=rows, eps=eps, n_iter_max=n_iter_max)
    return V.conj().T, D


def ajd_pham(
    X: ArrayLike,
    *,
    init: ArrayLike | None = None,
    eps: float = 1e-6,
    n_iter_max: int = 20,
    sample_weight: ArrayLike | None = None,
) -> tuple[Array, Array]:
    """Minimize Pham's criterion on positive definite matrices: ``D = V @ X @ V.conj().T``."""
    if sample_weight is not None and np.any(as_numeric(sample_weight, "sample_weight") <= 0):
        raise ValueError("sample_weight must be strictly positive")
    # eps bounds the decrease of the criterion, which goes as the square of a step.
    fit, stack = diagonalize_square(
        X,
        method="pham",
        init=init,
        weights=sample_weight,
        tol=abs(eps) ** 0.5 / 1e5,
        max_iter=_steps_for(n_iter_max),
    )
    return fit.diagonalizer, congruence(fit.diagonalizer, stack)


def uwedge(
    X: ArrayLike, *, init: ArrayLike | None = None, eps: float = 1e-7, n_iter_max: int = 100
) -> tuple[Array, Array]:
    """Find U-WEDGE's fixed point: ``D = V @ X @ V.T``, with ``abs(diag(D[0])) = 1``."""
    fit, stack = diagonalize_square(
        X, refine="none", init=init, tol=abs(eps) ** 0.5 / 100, max_iter=_steps_for(n_iter_max)
    )
    first = np.abs(fit.diagonals[0])
    rows = fit.diagonalizer / np.sqrt(np.where(first > 0, first, 1))[:, None]
    return rows, congruence(rows, stack)


_METHODS: dict[str, Callable[..., tuple[Array, Array]]] = {
    "ajd_pham": ajd_pham,
    "jade": jade,
    "rjd": rjd,
    "uwedge": uwedge,
}


def ajd(
    X: ArrayLike,
    method: str | Callable[..., tuple[Array, Array]] = "ajd_pham",
    init: ArrayLike | None = None,
    eps: float = 1e-6,
    n_iter_max: int = 100,
    **kwargs: Any,
) -> tuple[Array, Array]:
    """Call one of the other functions of this module by name, or any callable like them."""
    solver = method if callable(method) else _METHODS[check_choice(method, "method", _METHODS)]
    return solver(X, init=init, eps=eps, n_iter_max=n_iter_max, **kwargs)
