"""Seeded test problems with known answers."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ._checks import Array, check_array, check_choice, check_count

__all__ = [
    "autoregressive_sources",
    "covariance_set",
    "matrix_set",
    "mixture",
    "sources",
    "tensor_set",
]

RandomState = int | np.random.Generator

_LEVELS = np.array([-3.0, -1.0, 1.0, 3.0])
_ALPHABETS = {
    "bpsk": np.array([-1.0, 1.0]),
    "4-ask": _LEVELS / np.sqrt(5),
    "qpsk": np.exp(1j * np.pi * (np.arange(4) / 2 + 0.25)),
    "8-psk": np.exp(1j * np.pi * np.arange(8) / 4),
    "16-qam": (_LEVELS[:, None] + 1j * _LEVELS).ravel() / np.sqrt(10),
}


def _normal(rng: np.random.Generator, shape: Sequence[int], is_complex: bool) -> Array:
    values = rng.standard_normal(shape)
    return values + 1j * rng.standard_normal(shape) if is_complex else values


def _uniform(rng: np.random.Generator, shape: Sequence[int], is_complex: bool) -> Array:
    values = rng.uniform(-1, 1, shape)
    return values + 1j * rng.uniform(-1, 1, shape) if is_complex else values


def matrix_set(
    n_components: int,
    n_matrices: int,
    *,
    symmetry: str = "real",
    noise: float = 0.0,
    mixing: ArrayLike | None = None,
    random_state: RandomState = 0,
) -> tuple[Array, Array]:
    """Draw the thesis's set (3.117): ``A D[k] A^T`` or ``A D[k] A^H``, plus noise.

    Parameters
    ----------
    n_components, n_matrices : int
        The size of each ``D[k]``, whose entries are standard normal, and their number.
    symmetry : {"real", "symmetric", "hermitian"}
        Real symmetric, complex symmetric or Hermitian.
    noise : float
        The deviation of each part of the Gaussian noise, before the set is symmetrized.
    mixing : array_like, shape (n_channels, n_components), optional
        ``A``. By default square, real and uniform on [-1, 1], as in the thesis.
    random_state : int or numpy.random.Generator
        The seed.

    Returns
    -------
    matrices : ndarray, shape (n_matrices, n_channels, n_channels)
    mixing : ndarray, shape (n_channels, n_components)

    Examples
    --------
    >>> matrix_set(3, 5, symmetry="hermitian", noise=0.01)[0].shape
    (5, 3, 3)
    """
    check_choice(symmetry, "symmetry", ("real", "symmetric", "hermitian"))
    shape = check_count(n_matrices, "n_matrices"), 1, check_count(n_components, "n_components")
    rng = np.random.default_rng(random_state)
    factor = rng.uniform(-1, 1, (n_components, n_components)) if mixing is None else mixing
    factor = check_array(factor, "mixing", 2, "(n_channels, n_components)")
    if factor.shape[1] != n_components:
        raise ValueError(f"mixing must have shape (n, {n_components}), found {factor.shape}")
    mirror = np.conj if symmetry == "hermitian" else np.positive
    matrices = (factor * _normal(rng, shape, symmetry == "symmetric")) @ mirror(factor.T)
    matrices = matrices + noise * _normal(rng, matrices.shape, symmetry != "real")
    return (matrices + mirror(matrices.mT)) / 2, factor


def covariance_set(
    n_channels: int,
    n_matrices: int,
    *,
    n_samples: int | None = None,
    is_complex: bool = False,
    random_state: RandomState = 0,
) -> tuple[Array, Array]:
    """Draw sample covariances of mixed Gaussian sources whose power changes between matrices.

    The mixing matrix is standard normal and the sources' deviations are uniform on [0.3, 3].

    Parameters
    ----------
    n_channels, n_matrices : int
        The size of the set.
    n_samples : int, optional
        Samples per matrix; by default ``20 * n_channels``.
    is_complex : bool
        Draw circular complex data, which gives Hermitian matrices.
    random_state : int or numpy.random.Generator
        The seed.

    Returns
    -------
    matrices : ndarray, shape (n_matrices, n_channels, n_channels)
    mixing : ndarray, shape (n_channels, n_channels)

    Examples
    --------
    >>> covariance_set(3, 5)[0].shape
    (5, 3, 3)
    """
    n = check_count(n_channels, "n_channels")
    length = 20 * n if n_samples is None else check_count(n_samples, "n_samples")
    rng = np.random.default_rng(random_state)
    mixing = _normal(rng, (n, n), is_complex)
    blocks = (
        (mixing * deviations) @ _normal(rng, (n, length), is_complex)
        for deviations in rng.uniform(0.3, 3, (check_count(n_matrices, "n_matrices"), n))
    )
    return np.array([block @ block.conj().T / length for block in blocks]), mixing


def tensor_set(
    n_components: int,
    n_tensors: int,
    *,
    shape: tuple[int, int, int] | None = None,
    structure: str = "general",
    noise: float = 0.0,
    is_complex: bool = True,
    random_state: RandomState = 0,
) -> tuple[Array, tuple[Array, Array, Array]]:
    """Draw the thesis's set (4.52): diagonal tensors times a factor per mode, plus noise.

    Parameters
    ----------
    n_components, n_tensors : int
        The size of each diagonal tensor, and their number.
    shape : tuple of three int, optional
        The size of each mode; by default `n_components`. Tied modes take the first one's.
    structure : {"general", "indscal", "hermitian", "symmetric"}
        The ties between the factors, whose parts are uniform on [-1, 1].
    noise : float
        The deviation of each part of the Gaussian noise, which has no symmetry.
    is_complex : bool
        Draw complex numbers.
    random_state : int or numpy.random.Generator
        The seed.

    Returns
    -------
    tensors : ndarray, shape (n_tensors, n1, n2, n3)
    factors : tuple of three ndarray

    Examples
    --------
    >>> tensor_set(2, 4, shape=(3, 5, 6))[0].shape
    (4, 3, 5, 6)
    """
    check_choice(structure, "structure", ("general", "indscal", "hermitian", "symmetric"))
    rank = check_count(n_components, "n_components")
    rng = np.random.default_rng(random_state)
    first, second, third, diagonals = (
        _uniform(rng, (check_count(size, "shape and n_tensors"), rank), is_complex)
        for size in (*(shape or (rank,) * 3), n_tensors)
    )
    second = second if structure == "general" else first
    third = {"hermitian": first.conj(), "symmetric": first}.get(structure, third)
    tensors = (diagonals[:, None, None] * first[:, None] * second) @ third.T
    return tensors + noise * _normal(rng, tensors.shape, is_complex), (first, second, third)


def sources(kind: str, n_sources: int, n_samples: int, *, random_state: RandomState = 0) -> Array:
    """Draw white independent sources of unit power.

    Parameters
    ----------
    kind : {"bpsk", "4-ask", "qpsk", "8-psk", "16-qam", "uniform", "laplace", "gaussian"}
        The alphabet or law. QPSK, 8-PSK and 16-QAM are complex.
    n_sources, n_samples : int
        The shape of the result.
    random_state : int or numpy.random.Generator
        The seed.

    Examples
    --------
    >>> np.unique(sources("bpsk", 2, 100)).tolist()
    [-1.0, 1.0]
    """
    check_choice(kind, "kind", (*_ALPHABETS, "uniform", "laplace", "gaussian"))
    shape = check_count(n_sources, "n_sources"), check_count(n_samples, "n_samples")
    rng = np.random.default_rng(random_state)
    if kind == "uniform":
        return rng.uniform(-np.sqrt(3), np.sqrt(3), shape)
    if kind == "laplace":
        return rng.laplace(0, np.sqrt(0.5), shape)
    if kind == "gaussian":
        return rng.standard_normal(shape)
    return np.asarray(rng.choice(_ALPHABETS[kind], shape))


def autoregressive_sources(
    partial_autocorrelations: ArrayLike,
    n_samples: int,
    *,
    is_complex: bool = False,
    random_state: RandomState = 0,
) -> Array:
    """Draw Gaussian autoregressive sources of unit variance, stationary from the first sample.

    Parameters
    ----------
    partial_autocorrelations : array_like, shape (n_sources, order)
        Values of modulus below 1; pad a lower order with zeros.
    n_samples : int
        The length of each source.
    is_complex : bool
        Draw circular complex sources, as complex partial autocorrelations do anyway.
    random_state : int or numpy.random.Generator
        The seed.

    Examples
    --------
    >>> autoregressive_sources([[0.4, 0.25], [0.6, 0.8]], 50).shape
    (2, 50)
    """
    name = "partial_autocorrelations"
    partials = check_array(partial_autocorrelations, name, 2, "(n_sources, order)")
    if np.abs(partials).max() >= 1:
        raise ValueError(f"{name} must have moduli below 1, found {np.abs(partials).max()}")
    n_sources, order = partials.shape
    is_complex = is_complex or np.iscomplexobj(partials)
    shape = check_count(n_samples, "n_samples"), n_sources
    samples = _normal(np.random.default_rng(random_state), shape, is_complex)
    deviation = np.full(n_sources, np.sqrt(0.5) if is_complex else 1.0)
    predictor = np.zeros((0, n_sources))  # Oldest sample first.
    for t in range(min(order + 1, n_samples)):
        if t > 0:
            partial = partials[:, t - 1]
            predictor = np.vstack([partial, predictor - partial * predictor[::-1].conj()])
            deviation = deviation * np.sqrt(1 - np.abs(partial) ** 2)
        samples[t] = deviation * samples[t] + (predictor * samples[:t]).sum(axis=0)
    samples[order + 1 :] *= deviation
    _recur(samples[1:], predictor)
    return np.ascontiguousarray(samples.T)


def _recur(samples: Array, predictor: Array) -> None:
    """Add to each innovation, after the first samples, its prediction from those before it."""
    order, n_sources = predictor.shape
    length = min(64, len(samples) - order)
    if length <= 0:
        return
    # The recursion is linear, so its response to each input of a block serves all blocks.
    response = np.tile(np.eye(order + length, dtype=samples.dtype), (n_sources, 1, 1))
    for t in range(order, order + length):
        response[:, t] += np.einsum("ls,sli->si", predictor, response[:, t - order : t])
    for first in range(0, len(samples) - order, length):
        block = samples[first : first + order + length].T
        size = block.shape[1]
        block[:, order:] = (response[:, order:size, :size] @ block[..., None])[..., 0]


def mixture(
    sources: ArrayLike,
    n_sensors: int | None = None,
    *,
    snr: float | None = None,
    random_state: RandomState = 0,
) -> tuple[Array, Array]:
    """Mix sources at random and add white Gaussian noise, as in the thesis's chapter 5.

    Parameters
    ----------
    sources : array_like, shape (n_sources, n_samples)
        Sources of unit power. Complex ones get a complex mixture and circular noise.
    n_sensors : int, optional
        By default the number of sources.
    snr : float, optional
        The power of one source over the noise variance of one sensor, in dB; no noise by default.
    random_state : int or numpy.random.Generator
        The seed.

    Returns
    -------
    signals : ndarray, shape (n_sensors, n_samples)
    mixing : ndarray, shape (n_sensors, n_sources)
        Parts uniform on [-1, 1], then columns scaled to unit norm.

    Examples
    --------
    >>> mixture(sources("qpsk", 5, 4096), 7, snr=20)[0].shape
    (7, 4096)
    """
    rows = check_array(sources, "sources", 2, "(n_sources, n_samples)")
    is_complex = np.iscomplexobj(rows)
    n = len(rows) if n_sensors is None else check_count(n_sensors, "n_sensors")
    # A child stream: the same seed may have drawn the sources, and noise must not repeat them.
    rng = np.random.default_rng(random_state).spawn(1)[0]
    mixing = _uniform(rng, (n, len(rows)), is_complex)
    mixing /= np.linalg.norm(mixing, axis=0)
    signals = mixing @ rows
    if snr is not None:
        variance = 10 ** (-snr / 10) / (2 if is_complex else 1)
        signals += np.sqrt(variance) * _normal(rng, signals.shape, is_complex)
    return signals, mixing
