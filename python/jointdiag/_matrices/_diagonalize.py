"""The solver for one set."""

from numpy.typing import ArrayLike

from .._checks import as_numeric, check_count, result_dtype
from .._control import Callback, Control
from .._results.matrices import Diagonalization
from ._inputs import STRUCTURES, check_choices, check_init, check_sets, check_weights
from ._solve import Summary, solve_set, warn_about


def diagonalize(
    matrices: ArrayLike,
    n_components: int | None = None,
    *,
    method: str = "auto",
    structure: str = "auto",
    refine: str = "auto",
    step: str = "quintic",
    weights: ArrayLike | None = None,
    init: ArrayLike | None = None,
    tol: float | None = None,
    max_iter: int | None = None,
    callback: Callback | None = None,
    progress: bool = False,
    n_threads: int | None = None,
) -> Diagonalization:
    """Find ``B`` that makes every ``B M[k] B^T``, or ``B M[k] B^H``, nearly diagonal.

    Parameters
    ----------
    matrices : array_like, shape (K, n, n)
        Real or complex. A real set is symmetrized.
    n_components : int, optional
        The rows of ``B``. By default the rows of `init`, or else the numerical rank of the set;
        fewer are sought in its dominant subspace.
    method : str
        ``"auto"``; the thesis's ``"luj1d"``, ``"aluja"``, ``"a-cluja"``, ``"g-cluja"`` and
        ``"c-cluja"``; its comparators ``"gevd"``, ``"uwedge"``, ``"cjdi"`` and ``"jtjd"``;
        ``"pham"`` for positive definite sets; or ``"orthogonal"`` for Jacobi angles.
    structure : {"auto", "symmetric", "hermitian"}
        Whether the model of a complex set takes the transpose or the conjugate transpose.
    refine : {"auto", "none", "least-squares", "likelihood"}
        The last stage of ``method="auto"``; by default the one that fits the noise, which for
        covariances may be a likelihood that models sensor noise too.
    step : {"quintic", "cubic"}
        The line search of G-CLUJA and C-CLUJA: exact, or its closed-form approximation.
    weights : array_like, shape (K,), optional
        The non-negative weight of each matrix in the criterion.
    init : array_like, shape (n_components, n), optional
        A starting diagonalizer.
    tol : float, optional
        Stop when the root mean square of a relative step is this small. By default 1e-8, or
        sooner once steps are far below the noise of the set.
    max_iter : int, optional
        The most iterations; by default 1000.
    callback : callable, optional
        Called with an `IterationState` after each iteration; returning True stops.
    progress : bool
        Show a tqdm bar.
    n_threads : int, optional
        By default the available cores, when the set is large enough to gain.

    Returns
    -------
    Diagonalization

    Examples
    --------
    >>> fit = diagonalize([[[2, 1], [1, 2]], [[3, 1], [1, 3]]])
    >>> fit.diagonals.round(6).tolist()
    [[3.0, 1.0], [4.0, 2.0]]
    """
    choices = check_choices(method, structure, refine, step)
    given = as_numeric(matrices, "matrices")
    stack = check_sets(given, "matrices", 3)
    if n_components is not None:
        n_components = check_count(n_components, "n_components", 1, stack.shape[-1])
    start = check_init(init, stack, n_components)
    n_components = n_components if start is None else start.shape[1]
    with Control(tol, max_iter, callback, progress, n_threads) as control:
        rows, mixing, diagonals, history, summaries = solve_set(
            stack, n_components, choices, control, check_weights(weights, stack), start
        )
    summary = Summary(*summaries[0])
    warn_about(summary, method, structure, "the matrices")
    dtype = result_dtype(given.dtype)
    return Diagonalization(
        diagonalizer=rows[0].astype(dtype, copy=False),
        mixing=mixing[0].astype(dtype, copy=False),
        diagonals=diagonals[0].astype(dtype, copy=False),
        structure=STRUCTURES[summary.structure],
        identifiable=summary.unique,
        converged=summary.status == "converged",
        n_iter=summary.n_iter,
        residual=summary.residual,
        history=history,
        method=summary.method(method),
    )
