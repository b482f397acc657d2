"""Sources, and their mixtures."""

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, check_array, check_choice, check_count
from ._draws import RandomState, normal, uniform

_LEVELS = np.array([-3.0, -1.0, 1.0, 3.0])
_ALPHABETS = {
    "bpsk": np.array([-1.0, 1.0]),
    "4-ask": _LEVELS / np.sqrt(5),
    "qpsk": np.exp(1j * np.pi * (np.arange(4) / 2 + 0.25)),
    "8-psk": np.exp(1j * np.pi * np.arange(8) / 4),
    "16-qam": (_LEVELS[:, None] + 1j * _LEVELS).ravel() / np.sqrt(10),
}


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
    samples = normal(np.random.default_rng(random_state), shape, is_complex)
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
    mixing = uniform(rng, (n, len(rows)), is_complex)
    mixing /= np.linalg.norm(mixing, axis=0)
    signals = mixing @ rows
    if snr is not None:
        variance = 10 ** (-snr / 10) / (2 if is_complex else 1)
        noise = normal(rng, signals.shape, is_complex)
        signals += np.multiply(noise, np.sqrt(variance), out=noise)
    return signals, mixing
