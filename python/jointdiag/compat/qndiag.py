"""A stand-in for ``qndiag.qndiag``."""

import time
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import IterationState
from .._checks import Array, as_double, as_numeric
from ._square import diagonalize_square

__all__ = ["qndiag"]


def qndiag(
    C: ArrayLike,
    B0: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    max_iter: int = 1000,
    tol: float = 1e-6,
    lambda_min: float = 1e-4,
    max_ls_tries: int = 10,
    diag_only: bool = False,
    return_B_list: bool = False,
    verbose: bool = False,
) -> tuple[Array, dict[str, list[Any]]]:
    """Minimize Pham's criterion on positive definite matrices.

    `lambda_min`, `max_ls_tries` and `diag_only` only steer qndiag's own search, and have no effect.

    Returns
    -------
    B : ndarray, shape (n, n)
        Each ``B @ C[k] @ B.T`` is nearly diagonal, and their weighted mean has a unit diagonal.
    infos : dict
        ``t_list``, ``gradient_list`` and ``loss_list``, for the result alone. With `return_B_list`
        or `verbose` they cover every iteration, as does ``B_list``.

    Examples
    --------
    >>> B, infos = qndiag([[[2, 1], [1, 2]], [[3, 1], [1, 3]]])
    >>> infos["gradient_list"][-1] < 1e-6
    True
    """
    began = time.perf_counter()
    trace: list[tuple[float, Array]] = []

    def remember(state: IterationState) -> None:
        trace.append((time.perf_counter() - began, state.estimate))

    fit, stack = diagonalize_square(
        as_double(as_numeric(C, "C")),
        method="pham",
        init=B0,
        weights=weights,
        tol=tol / 30,  # qndiag bounds the gradient, which is some times larger than the step.
        max_iter=max_iter,
        callback=remember if return_B_list or verbose else None,
    )
    trace[-1:] = [(time.perf_counter() - began, fit.diagonalizer)]
    shares = np.ones(len(stack)) if weights is None else np.asarray(weights, float)
    if not shares.all():
        stack, shares = stack[shares > 0], shares[shares > 0]
    points = [_assess(rows, stack, shares / shares.sum()) for _, rows in trace]
    estimates, losses, gradients = map(list, zip(*points, strict=True))
    infos = {"t_list": [t for t, _ in trace], "gradient_list": gradients, "loss_list": losses}
    if return_B_list:
        infos["B_list"] = estimates
    if verbose:
        print(f"{'iter':>8} | {'obj':>9} | {'gradient':>9}")
        for number, (_, loss, gradient) in enumerate(points, 1):
            print(f"{number:8d} | {loss:9.2e} | {gradient:9.2e}")
    return estimates[-1], infos


def _assess(rows: Array, stack: Array, shares: Array) -> tuple[Array, float, float]:
    """Return the rows at their final scale, the loss and the norm of the relative gradient."""
    half = (stack.reshape(-1, len(rows)) @ rows.conj().T).reshape(stack.shape)
    diagonals = np.einsum("kai,ia->ki", half, rows).real
    gradient = rows @ np.einsum("kai,ki->ai", half, shares[:, None] / diagonals)
    deviations = np.sqrt(shares @ diagonals)
    gradient *= deviations / deviations[:, None]
    np.fill_diagonal(gradient, 0)
    loss = shares @ np.log(diagonals).sum(axis=1) / 2 - np.linalg.slogdet(rows)[1]
    return rows / deviations[:, None], float(loss), float(np.linalg.norm(gradient))
