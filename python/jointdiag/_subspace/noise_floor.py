"""Recognises a noise floor: directions of equal power whose signals are white and Gaussian."""

import numpy as np

from .._checks import Array

_LAGS = (1, 2, 3, 5, 8)
_STANDARD_ERRORS = 7  # Of a chi-squared statistic, whose upper tail is long.


def count_above_equal_powers(powers: Array, n_samples: int, is_complex: bool) -> int:
    """Return how many falling eigenvalues precede the equal ones, by minimum description length."""
    n = len(powers)
    counts = np.arange(n)
    tail = n - counts
    rising = np.maximum(powers[::-1] / powers[0], 1e-300)
    misfit = tail * np.log(rising.cumsum()[::-1] / tail) - np.log(rising).cumsum()[::-1]
    n_parameters = counts * (2 * n - counts + (not is_complex))
    return int(np.argmin(n_samples * misfit + 0.5 * np.log(n_samples) * n_parameters))


def is_white_gaussian(whitened: Array) -> bool:
    """Whether no lagged covariance and no fourth-order cumulant stands out of these samples."""
    n, length = whitened.shape
    parts = 2 if np.iscomplexobj(whitened) else 1
    adjoint = whitened.conj().T
    lagged = sum(_energy(whitened[:, lag:] @ adjoint[:-lag]) for lag in _LAGS) / length
    if _stands_out(parts * lagged, parts * len(_LAGS) * n * n):
        return False
    # The cumulants summed over one pair of indices, which no rotation hides.
    energy = np.square(np.abs(whitened)).sum(axis=0)
    covariance = whitened @ adjoint / length
    expected = np.trace(covariance) * covariance + 2 / parts * covariance @ covariance
    cumulants = (whitened * energy) @ adjoint / length - expected
    cumulants -= 0.3 * np.trace(cumulants) / n * np.eye(n)  # The trace has twice the variance.
    variance, degrees = (4 * n + 16, n * (n + 1) / 2) if parts == 1 else (n + 2, n * n)
    return not _stands_out(length * _energy(cumulants) / variance, degrees)


def is_independent(first: Array, second: Array) -> bool:
    """Whether the powers of two sets of whitened directions are uncorrelated.

    Mixtures of many sources look Gaussian, but their power follows that of the other mixtures.
    """
    one, other = (np.square(np.abs(part)).sum(axis=0) for part in (first, second))
    one, other = one - one.mean(), other - other.mean()
    return bool(len(one) * (one @ other) ** 2 <= 4.5**2 * (one @ one) * (other @ other))


def _energy(matrix: Array) -> float:
    return float(np.vdot(matrix, matrix).real)


def _stands_out(statistic: float, degrees_of_freedom: float) -> bool:
    return bool(statistic > degrees_of_freedom + _STANDARD_ERRORS * np.sqrt(2 * degrees_of_freedom))
