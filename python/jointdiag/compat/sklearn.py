"""A scikit-learn transformer that stands in for ``FastICA``."""

from collections.abc import Callable
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .. import Separation, separate, targets
from .._checks import Array, check_choice, check_count, check_finite, import_extra, warn

_base = import_extra("sklearn.base", "scikit-learn")
_validation = import_extra("sklearn.utils.validation", "scikit-learn")

__all__ = ["SourceSeparation"]

_FLOATS = [np.float64, np.float32]


class SourceSeparation(
    _base.ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc,name-defined]
    _base.TransformerMixin,  # type: ignore[misc,name-defined]
    _base.BaseEstimator,  # type: ignore[misc,name-defined]
):
    """Separate the columns of ``X``, samples by features, into independent sources.

    Parameters
    ----------
    n_components : int, optional
        By default the numerical rank of ``X``. A larger number is cut to it, with a warning.
    method : str
        A method of `jointdiag.separate`.
    whiten : {"unit-variance", "arbitrary-variance", False}
        Sources always have unit variance. With False, ``X`` is taken to be centred and white:
        `n_components` is ignored, and there is no `mean_` or `whitening_`.
    max_iter : int
        The most iterations of the method's last stage.
    w_init : array_like, shape (n_components, n_components), optional
        An unmixing matrix for the whitened data, to start from.
    algorithm, fun, fun_args, tol, whiten_solver, random_state
        They steer only FastICA's own search, and have no effect.

    Attributes
    ----------
    components_ : ndarray, shape (n_components, n_features)
        The unmixing matrix, with rows in order of falling explained variance.
    mixing_ : ndarray, shape (n_features, n_components)
        The right inverse of `components_` that best restores ``X``.
    mean_ : ndarray, shape (n_features,)
    whitening_ : ndarray, shape (n_components, n_features)
        Maps the centred data to principal components of unit norm, as FastICA's does.
    n_iter_ : int
    source_status_ : tuple of str
        "ok", "caution" or "unreliable" for each source.

    Examples
    --------
    >>> signals, mixing = jd.simulate.mixture(jd.simulate.sources("uniform", 3, 4000))
    >>> model = SourceSeparation().fit(signals.T)
    >>> jd.metrics.performance_index(model.components_ @ mixing) < -35
    True
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        method: str = "auto",
        algorithm: str = "parallel",
        whiten: str | bool = "unit-variance",
        fun: str | Callable[..., Any] = "logcosh",
        fun_args: dict[str, Any] | None = None,
        max_iter: int = 200,
        tol: float = 1e-4,
        w_init: ArrayLike | None = None,
        whiten_solver: str = "svd",
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.algorithm = algorithm
        self.whiten = whiten
        self.fun = fun
        self.fun_args = fun_args
        self.max_iter = max_iter
        self.tol = tol
        self.w_init = w_init
        self.whiten_solver = whiten_solver
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the unmixing matrix of ``X``, of shape (n_samples, n_features)."""
        self._fit(X)
        return self

    def fit_transform(self, X: ArrayLike, y: object = None) -> Array:
        """Fit, and return the sources as columns."""
        return self._fit(X)

    def transform(self, X: ArrayLike, copy: bool = True) -> Array:
        """Return the sources of ``X`` as columns. ``X`` is never changed, whatever `copy` is."""
        _validation.check_is_fitted(self)
        samples = self._checked(X, reset=False)
        return np.asarray((samples - self.mean_ if self.whiten else samples) @ self.components_.T)

    def inverse_transform(self, X: ArrayLike, copy: bool = True) -> Array:
        """Mix the sources in the columns of ``X`` back into features."""
        _validation.check_is_fitted(self)
        mixed: Array = _validation.check_array(X, dtype=_FLOATS) @ self.mixing_.T
        return mixed + self.mean_ if self.whiten else mixed

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _checked(self, X: ArrayLike, **options: Any) -> Array:
        samples: Array = _validation.validate_data(
            self, X, dtype=_FLOATS, ensure_all_finite=False, **options
        )
        check_finite(samples, "X", "remove or impute NaN and infinity")
        return samples

    def _fit(self, X: ArrayLike) -> Array:
        samples = self._checked(X, ensure_min_samples=2)
        signals, basis = _at_most_square(samples.T)
        result = self._separate(signals, self._wanted(len(signals)))
        self.components_: Array = result.unmixing if basis is None else result.unmixing @ basis.T
        self.mixing_: Array = result.mixing if basis is None else basis @ result.mixing
        self.n_iter_ = result.n_iter
        self.source_status_ = result.source_status
        if not self.whiten:
            return np.asarray(samples @ self.components_.T)
        self.mean_: Array = result.mean if basis is None else samples.mean(axis=0)
        self.whitening_ = _whitening(result.sources, self.mixing_) @ self.components_
        return np.asarray(result.sources.T)

    def _wanted(self, most: int) -> int | None:
        if self.whiten is not False:
            check_choice(self.whiten, "whiten", ("unit-variance", "arbitrary-variance"))
        if self.n_components is None:
            return None
        if not isinstance(self.n_components, Integral):  # As scikit-learn's own estimators do.
            raise ValueError(f"n_components must be an integer, found {self.n_components!r}")
        if not self.whiten:
            warn("Ignoring n_components with whiten=False.")
            return None
        if check_count(self.n_components, "n_components") > most:
            warn(f"n_components is too large: it will be set to {most}")
        return min(self.n_components, most)

    def _separate(self, signals: Array, wanted: int | None) -> Separation:
        """Look up the rank only where it matters, because that is another pass over the data."""
        if self.w_init is None:
            try:
                result = self._run(signals, wanted)
            except ValueError:
                if wanted is None or wanted <= targets.numerical_rank(signals):
                    raise
            else:
                found = len(result.unmixing)
                if found in (wanted, len(signals)) or found == targets.numerical_rank(signals):
                    return result
        rank = targets.numerical_rank(signals)
        if wanted is not None and wanted > rank:
            warn(f"n_components is too large for X, which has rank {rank}: it will be set to that")
        count = min(wanted or rank, rank)
        return self._run(signals, count, self._start(signals, count))

    def _run(self, signals: Array, count: int | None, init: Array | None = None) -> Separation:
        return separate(signals, count, method=self.method, max_iter=self.max_iter, init=init)

    def _start(self, signals: Array, count: int) -> Array | None:
        if self.w_init is None:
            return None
        start = np.asarray(self.w_init)
        if start.shape != (count, count):
            raise ValueError(f"w_init has invalid shape {start.shape}: should be {(count, count)}")
        return start @ targets.whiten(signals, count).matrix if self.whiten else start


def _at_most_square(signals: Array) -> tuple[Array, Array | None]:
    """Move signals with more channels than samples into a basis of the space that they span."""
    if len(signals) <= signals.shape[1]:
        return signals, None
    basis, coordinates = np.linalg.qr(signals - signals.mean(axis=1, keepdims=True))
    return coordinates, basis


def _whitening(sources: Array, mixing: Array) -> Array:
    """Return the map from the sources to their principal components, each of unit norm."""
    root = np.linalg.cholesky(sources @ sources.T)
    patterns, _, rotation = np.linalg.svd(mixing / np.abs(mixing).max() @ root, full_matrices=False)
    signs = np.sign(patterns[np.abs(patterns).argmax(axis=0), np.arange(len(root))])
    return np.asarray(signs[:, None] * rotation @ np.linalg.inv(root))
