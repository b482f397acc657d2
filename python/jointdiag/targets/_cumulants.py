"""Fourth-order cumulants as one tensor, as a set of matrices and as a set of tensors."""

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, check_choice
from .._signals import as_signals, cumulants
from .._subspace.moments import centre


def cumulant_tensor(signals: ArrayLike, cumulant: str = "c22") -> Array:
    """Return a fourth-order cumulant of the centred signals.

    ``cum(a, b, c, d)`` is ``<abcd> - <ab><cd> - <ac><bd> - <ad><bc>``, with sample means.

    Parameters
    ----------
    signals : array_like or Dask array, shape (n_channels, n_samples)
        At most 128 channels.
    cumulant : {"c22", "c31", "c40"}
        ``cum(a, b, c*, d*)``, ``cum(a, b*, c, d)`` or ``cum(a, b, c, d)``. They are the same for
        real signals. Only the first sees circular sources such as 8-PSK.

    Returns
    -------
    ndarray, shape (n_channels, n_channels, n_channels, n_channels)

    Examples
    --------
    >>> jd.targets.cumulant_tensor([[1, -1, 1, -1]]).item()
    -2.0
    """
    check_choice(cumulant, "cumulant", ("c22", "c31", "c40"))
    source = as_signals(signals)
    cumulants.check_size(source.n_channels, source.is_complex)
    mean, size, _ = centre(source)
    # In balanced units no sum overflows.
    tensor = cumulants.cumulant(source, cumulant, mean, 1 / size)
    if not tensor.any():
        raise ValueError("signals has no variance: every channel is constant")
    with np.errstate(over="ignore", invalid="ignore"):
        pairs = np.outer(size, size)
        tensor *= pairs
        tensor *= pairs[:, :, None, None]
        tensor = tensor.astype(source.dtype, copy=False)
    if not np.finfo(source.dtype).tiny < np.abs(tensor).max() < np.inf:
        raise ValueError(
            f"the cumulants of signals near {size.max():.0e} do not fit in {source.dtype}; "
            "rescale or whiten signals first"
        )
    return tensor


def cumulant_matrix_set(signals: ArrayLike, cumulant: str = "c22") -> Array:
    """Return the matrices of `cumulant_tensor` that fix its last two indices, for `diagonalize`.

    For independent sources they are ``A D A^T``, or ``A D A^H`` with a complex ``D`` for "c31".
    Swapping the two indices gives the same matrix, so each pair comes once, times the square
    root of 2.

    Returns
    -------
    ndarray, shape (n_channels * (n_channels + 1) // 2, n_channels, n_channels)

    Examples
    --------
    >>> jd.targets.cumulant_matrix_set(jd.simulate.sources("qpsk", 4, 100)).shape
    (10, 4, 4)
    """
    return cumulants.distinct_matrices(cumulant_tensor(signals, cumulant))


def cumulant_tensor_set(signals: ArrayLike, cumulant: str = "c22") -> Array:
    """Return the tensors of `cumulant_tensor` that fix one index, for `diagonalize_tensors`.

    For independent sources their structure is "symmetric" for "c40" and otherwise "hermitian":
    the conjugated index comes last.

    Returns
    -------
    ndarray, shape (n_channels, n_channels, n_channels, n_channels)

    Examples
    --------
    >>> signals, mixing = jd.simulate.mixture(jd.simulate.sources("qpsk", 3, 4096))
    >>> tensors = jd.targets.cumulant_tensor_set(signals)
    >>> result = jd.diagonalize_tensors(tensors, structure="hermitian")
    >>> jd.metrics.performance_index(result.diagonalizers[0] @ mixing) < -20
    True
    """
    return cumulants.tensors(cumulant_tensor(signals, cumulant), cumulant)
