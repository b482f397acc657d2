"""One kind of problem per kind of input, which every method for that input should solve."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter


class Family(NamedTuple):
    """A kind of input. Its channels are the axis that the first factor, the mixing, spans."""

    draw: Callable  # (rng, mixing, length, noise) gives the data; `length` is what can grow.
    mix: Callable  # (matrix, data) gives the data with the matrix applied to its channels.
    sizes: tuple  # (n, length) of a small problem and of a usual one.


def normal(rng, shape, dtype):
    values = rng.standard_normal(shape)
    return values + 1j * rng.standard_normal(shape) if np.dtype(dtype).kind == "c" else values


def unitary(rng, n, dtype):
    return np.linalg.qr(normal(rng, (n, n), dtype))[0]


def well_conditioned(rng, n, dtype):
    return unitary(rng, n, dtype) * np.linspace(1, 2, n) @ unitary(rng, n, dtype)


def _noisy(rng, data, noise):
    return data + noise * normal(rng, data.shape, data.dtype)


def _hermitian_set(rng, mixing, length, noise):
    diagonals = rng.uniform(0.3, 3, (length, 1, len(mixing))) ** 2
    matrices = _noisy(rng, mixing * diagonals @ mixing.conj().T, noise)
    return (matrices + matrices.conj().mT) / 2


def _symmetric_set(rng, mixing, length, noise):
    diagonals = normal(rng, (length, 1, len(mixing)), mixing.dtype)
    matrices = _noisy(rng, mixing * diagonals @ mixing.T, noise)
    return (matrices + matrices.mT) / 2


def _batch(rng, mixing, length, noise):
    return _hermitian_set(rng, mixing, 8 * length, noise).reshape(length, 8, *mixing.shape)


def _two_sided_set(rng, mixing, length, noise):
    n, dtype = len(mixing), mixing.dtype
    diagonals = normal(rng, (length, 1, n), dtype)
    return _noisy(rng, mixing * diagonals @ well_conditioned(rng, n, dtype), noise)


def _tensor_set(rng, mixing, length, noise):
    n, dtype = len(mixing), mixing.dtype
    second, third = (well_conditioned(rng, n, dtype) for _ in range(2))
    diagonals = normal(rng, (length, 1, 1, n), dtype)
    return _noisy(rng, diagonals * mixing[:, None] * second @ third, noise)


def _tensor(rng, mixing, length, noise):
    """Draw a CP model, which is non-negative if the mixing is."""
    n = len(mixing)
    second, third = (rng.random((size, n)) ** 2 for size in (4 * n, length))
    return _noisy(rng, mixing[:, None] * second @ third.T, noise)


def _signals(rng, mixing, length, noise):
    """Draw sources that differ in spectrum and are not Gaussian. They come without noise."""
    n = len(mixing)
    innovations = normal(rng, (n, length), mixing.dtype) * rng.exponential(size=(n, length))
    pairs = zip(np.linspace(0.2, 2.9, n), innovations, strict=True)
    sources = np.array([lfilter([1], [1, -1.2 * np.cos(angle), 0.36], x) for angle, x in pairs])
    return mixing @ (sources / sources.std(axis=1, keepdims=True))


def _congruence(matrix, data):
    return matrix @ data @ matrix.conj().T


def _along(axis):
    return lambda matrix, data: np.moveaxis(np.tensordot(matrix, data, (1, axis)), 0, axis)


MATRICES = Family(_hermitian_set, _congruence, ((4, 10), (32, 50)))
SYMMETRIC = Family(_symmetric_set, lambda matrix, data: matrix @ data @ matrix.T, MATRICES.sizes)
BATCH = Family(_batch, _congruence, ((4, 3), (8, 200)))
TWO_SIDED = Family(_two_sided_set, _along(1), MATRICES.sizes)
TENSORS = Family(_tensor_set, _along(1), ((4, 6), (12, 20)))
TENSOR = Family(_tensor, _along(0), ((4, 9), (10, 200)))
SIGNALS = Family(_signals, _along(0), ((4, 3000), (8, 20_000)))
