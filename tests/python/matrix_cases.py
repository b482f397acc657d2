import numpy as np

import jointdiag as jd

SYMMETRIES = ["real", "symmetric", "hermitian"]
THESIS_METHODS = ["luj1d", "aluja", "a-cluja", "g-cluja", "c-cluja"]


def index(fit, mixing):
    return jd.metrics.performance_index(fit.diagonalizer @ mixing)


def gaussian_set(n, count, symmetry="real", noise=0.0, seed=0, n_channels=None):
    rng = np.random.default_rng([seed, n, count])
    mixing = rng.standard_normal((n_channels or n, n))
    if symmetry != "real":
        mixing = mixing + 1j * rng.standard_normal(mixing.shape)
    return jd.simulate.matrix_set(
        n, count, symmetry=symmetry, noise=noise, mixing=mixing, random_state=rng
    )


def pham_criterion(rows, matrices, weights=None):
    diagonals = np.einsum("ij,kjl,il->ki", rows, matrices, rows.conj()).real
    return (
        np.average(np.log(diagonals).sum(axis=1), weights=weights) / 2 - np.linalg.slogdet(rows)[1]
    )


def block_covariances(signals, length):
    blocks = np.split(
        signals[:, : signals.shape[1] // length * length], signals.shape[1] // length, axis=1
    )
    return np.array([np.cov(block) for block in blocks])
