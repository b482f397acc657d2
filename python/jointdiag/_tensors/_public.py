"""The public functions: their shapes, options and results."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from .._checks import as_numeric, check_choice, check_shape
from .._control import Callback, Control
from .._results.tensors import TensorDiagonalization, TwoSidedDiagonalization
from ._solve import solve

# How many leading modes each structure ties.
_TIED_MODES = {"auto": 1, "general": 1, "indscal": 2, "hermitian": 3, "symmetric": 3}


def diagonalize_tensors(
    tensors: ArrayLike,
    n_components: int | None = None,
    *,
    method: str = "auto",
    structure: str = "auto",
    init: Sequence[ArrayLike] | None = None,
    tol: float | None = None,
    max_iter: int | None = None,
    callback: Callback | None = None,
    progress: bool = False,
    n_threads: int | None = None,
) -> TensorDiagonalization:
    """Find one matrix per mode that makes every third-order tensor of a set nearly diagonal.

    Parameters
    ----------
    tensors : array_like, shape (K, n1, n2, n3) or (n1, n2, n3)
        Real or complex, with ``tensors[k] ~ D[k] x1 A1 x2 A2 x3 A3`` and ``D[k]`` diagonal.
        Mode products never conjugate.
    n_components : int, optional
        The size of each ``D[k]``; by default the least numerical rank of the three modes.
    method : {"auto", "t-aluja", "t-aluja-a"}
        The default takes an algebraic start and T-ALUJA-A sweeps, then the least-squares fit; but
        it ends with the sweeps if the noise went through the mixture, as in a sample cumulant.
        The others are the thesis's algorithms alone; an iteration is one sweep.
    structure : {"auto", "general", "indscal", "hermitian", "symmetric"}
        The factors are (A1, A2, A3), (A1, A1, A3), (A, A, conj A) or (A, A, A).
    init : sequence of three array_like, optional
        Starting diagonalizers, in one common order. Tied modes take the first. The named
        methods stay in their row spaces.
    tol : float, optional
        For the default, the relative decrease of the squared error that may be left. For the
        named methods, the largest shear of the last sweep; 1e-6 by default.
    max_iter : int, optional
        The most iterations in all; 1000 for the default and 500 for the named methods.
    callback : callable, optional
        Gets an `IterationState` with the diagonalizers after each iteration; True stops.
    progress : bool
        Show a progress bar.
    n_threads : int, optional
        The most threads to use.

    Returns
    -------
    TensorDiagonalization

    Examples
    --------
    >>> tensors, factors = jd.simulate.tensor_set(4, 3, structure="hermitian", noise=1e-4)
    >>> result = jd.diagonalize_tensors(tensors)
    >>> result.structure
    'hermitian'
    >>> jd.metrics.performance_index(result.diagonalizers[0] @ factors[0]) < -60
    True
    """
    check_choice(method, "method", ("auto", "t-aluja", "t-aluja-a"))
    check_choice(structure, "structure", _TIED_MODES)
    control = Control(tol, max_iter, callback, progress, n_threads)
    array = as_numeric(tensors, "tensors")
    check_shape(array, "tensors", (3, 4), "(K, n1, n2, n3) or (n1, n2, n3)")
    n_tied = _TIED_MODES[structure]
    if len(set(array.shape[-3:][:n_tied])) > 1:
        expected = "(K, n, n, n3)" if n_tied == 2 else "(K, n, n, n)"
        raise ValueError(
            f"tensors must have shape {expected} for structure {structure!r}, "
            f"found shape {array.shape}"
        )
    fields = solve(array, "tensors", 3, n_components, method, structure, init, control)
    return TensorDiagonalization(**fields)


def diagonalize_two_sided(
    matrices: ArrayLike,
    n_components: int | None = None,
    *,
    method: str = "auto",
    init: Sequence[ArrayLike] | None = None,
    tol: float | None = None,
    max_iter: int | None = None,
    callback: Callback | None = None,
    progress: bool = False,
    n_threads: int | None = None,
) -> TwoSidedDiagonalization:
    """Find ``B1`` and ``B2`` that make every ``B1 @ matrices[k] @ B2.T`` nearly diagonal.

    Parameters
    ----------
    matrices : array_like, shape (K, m, n)
        Real or complex, with ``matrices[k] ~ A1 @ D[k] @ A2.T`` and ``D[k]`` diagonal.
    n_components : int, optional
        The size of each ``D[k]``; by default the lesser numerical rank of the two sides.
    method : {"auto"}
        A generalized eigendecomposition and two-sided sweeps, then the least-squares fit.
    init : pair of array_like, optional
        Starting diagonalizers.
    tol, max_iter, callback, progress, n_threads
        As for the default of `diagonalize_tensors`.

    Returns
    -------
    TwoSidedDiagonalization

    Examples
    --------
    >>> left, right, diagonals = np.random.default_rng(0).normal(size=(3, 5, 3))
    >>> result = jd.diagonalize_two_sided(left * diagonals[:, None] @ right.T)
    >>> result.diagonals.shape, result.residual < 1e-10
    ((5, 3), True)
    """
    check_choice(method, "method", ("auto",))
    control = Control(tol, max_iter, callback, progress, n_threads)
    array = as_numeric(matrices, "matrices")
    check_shape(array, "matrices", 3, "(K, m, n)")
    fields = solve(array, "matrices", 2, n_components, method, "general", init, control)
    del fields["structure"]
    return TwoSidedDiagonalization(**fields)
