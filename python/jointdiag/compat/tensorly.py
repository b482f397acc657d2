"""TensorLy's ``parafac`` and ``non_negative_parafac``, computed by `jointdiag.cpd`."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .. import IterationState, cpd
from .._checks import Array, check_count, import_extra, result_dtype, warn
from .._cp_checks import check_model, check_tensor

__all__ = ["non_negative_parafac", "parafac"]

_tensorly = import_extra("tensorly", "tensorly")
_TIGHTEST_DEFAULT = 1e-8


def parafac(
    tensor: Any,
    rank: Any,
    n_iter_max: int = 100,
    init: Any = "svd",
    svd: Any = "truncated_svd",
    normalize_factors: bool = False,
    orthogonalise: bool | int = False,
    tol: float | None = 1e-8,
    random_state: Any = None,
    verbose: int = 0,
    return_errors: bool = False,
    sparsity: float | None = None,
    l2_reg: float = 0,
    mask: Any = None,
    cvg_criterion: str = "abs_rec_error",
    fixed_modes: Iterable[int] | None = None,
    svd_mask_repeats: int = 5,
    linesearch: bool = False,
    callback: Callable[[Any, float], object] | None = None,
) -> Any:
    """Fit a CP model by least squares, in place of ``tensorly.decomposition.parafac``.

    Parameters
    ----------
    tensor : array_like
        With two axes or more.
    rank : int, float or "same"
        The number of components, or their parameters as a share of the tensor's entries.
    n_iter_max : int
        The most iterations on the whole tensor.
    init : "svd", "random" or (weights, factors)
        Both names give the start of `jointdiag.cpd`.
    normalize_factors : bool
        Return unit columns and their weights, instead of weights of one.
    tol : float or None
        Below 1e-8, the `tol` of `jointdiag.cpd`; zero or None iterates down to rounding errors.
    random_state : int, numpy.random.RandomState or None
        None is the seed 0.
    verbose : int
        Print the error after each iteration.
    return_errors : bool
        Also return the relative error after each iteration.
    sparsity, l2_reg
        Not supported; any value but the default raises ValueError.
    mask : array_like, optional
        One where an entry is observed.
    fixed_modes : list of int, optional
        Modes that keep their factor from `init`. As in TensorLy, the last one cannot.
    callback : callable, optional
        ``callback(cp_tensor, error)`` runs after each iteration, and stops by returning True.
    svd, orthogonalise, cvg_criterion, svd_mask_repeats, linesearch
        These steer TensorLy's own search, and have no effect.

    Returns
    -------
    tensorly.cp_tensor.CPTensor
        With `return_errors`, a pair of it and the list of errors.

    Examples
    --------
    >>> parafac(np.ones((2, 3, 4)), rank=1, normalize_factors=True).weights.round(3).tolist()
    [4.899]
    """
    for name, value in (("sparsity", sparsity), ("l2_reg", l2_reg)):
        if value:
            raise ValueError(
                f"{name}={value!r} is not supported: this function fits by plain least squares; "
                "use tensorly.decomposition.parafac for it"
            )
    fit = _Fit(tensor, rank, init, mask, fixed_modes, normalize_factors)
    model, errors = fit.run(n_iter_max, tol, cvg_criterion, random_state, verbose, callback)
    return (model, fit.in_tensorly_terms(errors, model)) if return_errors else model


def non_negative_parafac(
    tensor: Any,
    rank: Any,
    n_iter_max: int = 100,
    init: Any = "svd",
    svd: Any = "truncated_svd",
    tol: float | None = 1e-6,
    random_state: Any = None,
    verbose: int = 0,
    normalize_factors: bool = False,
    return_errors: bool = False,
    mask: Any = None,
    cvg_criterion: str = "abs_rec_error",
    fixed_modes: Iterable[int] | None = None,
) -> Any:
    """Fit a non-negative CP model, in place of ``tensorly.decomposition.non_negative_parafac``.

    The arguments and the result are those of `parafac`.

    Examples
    --------
    >>> model = non_negative_parafac(np.arange(24).reshape(2, 3, 4), rank=2)
    >>> all((factor >= 0).all() for factor in model.factors)
    True
    """
    fit = _Fit(tensor, rank, init, mask, fixed_modes, normalize_factors, nonnegative=True)
    model, errors = fit.run(n_iter_max, tol, cvg_criterion, random_state, verbose, None)
    return (model, fit.in_tensorly_terms(errors, model)) if return_errors else model


class _Fit:
    """One call, with TensorLy's conventions on the way in and out."""

    def __init__(
        self,
        tensor: Any,
        rank: Any,
        init: Any,
        mask: Any,
        fixed_modes: Iterable[int] | None,
        normalize: bool,
        nonnegative: bool = False,
    ) -> None:
        self.tensor, self.observed = check_tensor(tensor, mask, lowest_order=2)
        self.order = self.tensor.ndim
        self.rank = _tensorly.cp_tensor.validate_cp_rank(self.tensor.shape, rank)
        if isinstance(init, str) and init not in ("svd", "random"):
            raise ValueError(f"unknown init {init!r}; choose 'svd', 'random' or (weights, factors)")
        self.start = None
        if not isinstance(init, str):
            weights, factors = check_model(init, "init")
            self.start = [*factors[:-1], factors[-1] * weights]
        self.fixed = set(() if fixed_modes is None else fixed_modes)
        self.normalize = normalize
        self.nonnegative = nonnegative

    def run(
        self,
        n_iter_max: int,
        tol: float | None,
        criterion: str,
        random_state: Any,
        verbose: int,
        callback: Callable[[Any, float], object] | None,
    ) -> tuple[Any, Array]:
        if criterion not in ("abs_rec_error", "rec_error"):
            raise TypeError(
                f"unknown cvg_criterion {criterion!r}; use 'abs_rec_error' or 'rec_error'"
            )
        idle = check_count(n_iter_max, "n_iter_max", 0) == 0 or len(self.fixed) == self.order
        if idle and self.start is not None:
            dtype = result_dtype(self.tensor.dtype)
            return _cp_tensor(None, [factor.astype(dtype) for factor in self.start]), np.empty(0)
        if self.order - 1 in self.fixed:
            warn("as in TensorLy, the last mode is not fixed; jointdiag.cpd can fix it")
            self.fixed.remove(self.order - 1)

        def watch(state: IterationState) -> bool:
            model = self.to_cp_tensor(*state.estimate)
            error = self.in_tensorly_terms(np.array([state.residual]), model)[0]
            if verbose:
                print(f"iteration {state.n_iter}, reconstruction error: {error}")
            return callback is not None and callback(model, error) is True

        # A matrix gets a third mode of length one.
        padding = (..., None) if self.order == 2 else (...,)
        unit = [np.ones((1, self.start[0].shape[1]))] if self.start and self.order == 2 else []
        fit = cpd(
            self.tensor[padding],
            self.rank,
            mask=None if self.observed is None else self.observed[padding],
            nonnegative=self.nonnegative,
            fixed_modes=self.fixed,
            init=None if self.start is None else (None, self.start + unit),
            tol=None if tol and tol >= _TIGHTEST_DEFAULT else tol or 0,
            max_iter=max(n_iter_max, 1),
            callback=watch if verbose or callback is not None else None,
            random_state=_seed(random_state),
        )
        return self.to_cp_tensor(fit.weights, fit.factors), fit.history

    def to_cp_tensor(self, weights: Array, factors: list[Array]) -> Any:
        if self.order == 2:
            factors = [factors[0], factors[1] * factors[2]]
        if not self.normalize:
            shares = weights ** (1 / self.order)  # They are ones already if modes are fixed.
            return _cp_tensor(None, [factor * shares for factor in factors])
        model = _cp_tensor(weights.astype(factors[0].dtype), factors)
        return _tensorly.cp_normalize(model) if self.fixed else model

    def in_tensorly_terms(self, residuals: Array, model: Any) -> list[float]:
        """Relate errors to the tensor with the model in its gaps, not to the observed entries."""
        if self.observed is not None and len(residuals):
            filled = np.where(self.observed, self.tensor, _tensorly.to_numpy(model.to_tensor()))
            filled = filled / (np.abs(filled).max() or 1)
            share = np.linalg.norm(filled[self.observed]) / (np.linalg.norm(filled) or 1)
            residuals = residuals * share
        return [float(residual) for residual in residuals]


def _cp_tensor(weights: Array | None, factors: list[Array]) -> Any:
    convert = _tensorly.tensor
    converted = None if weights is None else convert(weights), [convert(f) for f in factors]
    return _tensorly.cp_tensor.CPTensor(converted)


def _seed(random_state: Any) -> Any:
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    return 0 if random_state is None else random_state
