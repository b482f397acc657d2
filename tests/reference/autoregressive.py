"""The likelihood and the bound of AR sources from dense Toeplitz covariances."""

import numpy as np
from scipy.linalg import toeplitz
from scipy.signal import lfilter


def whitening_filter(partials):
    taps = np.ones(1)
    for partial in partials:
        padded = np.append(taps, 0)
        taps = padded - partial * padded[::-1].conj()
    return taps


def covariance(partials, n_samples):
    """E[s s^H] at unit innovation variance, from a long impulse response."""
    response = lfilter([1], whitening_filter(partials), np.eye(1, 2**14)[0])
    lags = np.fft.ifft(np.abs(np.fft.fft(response)) ** 2)[:n_samples]
    return toeplitz(lags if np.iscomplexobj(response) else lags.real)


def log_likelihood(signals, unmixing, partials):
    n_samples = signals.shape[1]
    total = n_samples * np.linalg.slogdet(unmixing)[1]
    for source, row in zip(unmixing @ signals, partials, strict=True):
        matrix = covariance(row, n_samples)
        energy = np.vdot(source, np.linalg.solve(matrix, source)).real
        total -= (energy + np.linalg.slogdet(matrix)[1]) / 2
    return total * (1 + np.iscomplexobj(signals))


def cramer_rao_bound(partials, n_samples):
    matrices = [covariance(row, n_samples) for row in partials]
    traces = [[np.trace(np.linalg.solve(k, j)).real for j in matrices] for k in matrices]
    bound = np.zeros_like(traces)
    for k, j in zip(*np.nonzero(1 - np.eye(len(bound))), strict=True):
        fisher = [[traces[k][j], n_samples], [n_samples, traces[j][k]]]
        bound[k, j] = np.linalg.inv(fisher)[0, 0] * (matrices[j][0, 0] / matrices[k][0, 0]).real
    return bound
