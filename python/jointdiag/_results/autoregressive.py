"""The result of `autoregressive.fit`."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, check_array
from .separation import Separation


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AutoregressiveFit(Separation):
    """A `Separation` with a model of each source, scaled to unit innovation variance.

    As in the paper, the first nonzero entry of each row of `unmixing` is positive, and the rows
    fall in that entry. If unequal orders, filters or ``init`` were given, the sources keep their
    order instead. `residual` and `history` are the log-likelihood gained per iteration.

    Attributes
    ----------
    orders : ndarray of int, shape (n_sources,)
    coefficients : ndarray, shape (n_sources, max(orders))
        ``s[t] = c[0] s[t - 1] + c[1] s[t - 2] + ... + innovation``, padded with zeros.
    partial_autocorrelations : ndarray, shape (n_sources, max(orders))
    log_likelihood : float
        The exact one, as `log_likelihood` defines it, whatever the variant.
    likelihood_history : ndarray, shape (n_iter,)
        The variant's criterion after each iteration. It drops once when orders are selected
        or bound to sources, and stands still under fixed filters.
    """

    orders: Array
    coefficients: Array = field(repr=False)
    partial_autocorrelations: Array = field(repr=False)
    log_likelihood: float
    likelihood_history: Array = field(repr=False)

    def spectrum(self, frequencies: ArrayLike) -> Array:
        """Return the power spectral density of each model, (n_sources, n_frequencies).

        Frequencies are in cycles per sample. The mean from -0.5 to 0.5 is the source's variance.

        Examples
        --------
        >>> sources = jd.simulate.autoregressive_sources([[0.9], [-0.5]], 2000)
        >>> jd.autoregressive.fit(sources, 1).spectrum(np.linspace(0, 0.5, 100)).shape
        (2, 100)
        """
        cycles = check_array(frequencies, "frequencies", (0, 1), "(n_frequencies,)")
        if np.iscomplexobj(cycles):
            raise ValueError("frequencies must be real, in cycles per sample")
        lags = np.arange(1, self.coefficients.shape[1] + 1)
        response = 1 - self.coefficients @ np.exp(-2j * np.pi * np.outer(lags, cycles))
        precision = np.finfo(self.coefficients.dtype)
        return np.asarray(np.maximum(np.abs(response), precision.eps) ** -2, precision.dtype)
