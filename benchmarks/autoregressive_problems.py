"""Families of autoregressive sources, and the distance of a separation from their bound."""

from typing import NamedTuple

import numpy as np

import jointdiag as jd


class Problem(NamedTuple):
    signals: np.ndarray
    mixing: np.ndarray  # Of sources with unit variance.
    partials: np.ndarray


def draw(family, n_sources, n_samples, seed):
    """Draw "AR(4)", "complex AR(4)", "low-pass" or "resonant" sources, and mix them."""
    rng = np.random.default_rng(seed)
    partials = rng.uniform(-0.7, 0.7, (n_sources, 4))
    if family == "complex AR(4)":
        partials = partials * np.exp(2j * np.pi * rng.random(partials.shape))
    elif family == "low-pass":
        partials = np.column_stack([rng.uniform(0.99, 0.999, n_sources), partials[:, :2]])
    elif family == "resonant":
        radii, angles = rng.uniform(0.99, 0.999, n_sources), np.linspace(0.3, 2.8, n_sources)
        partials = np.column_stack([2 * radii * np.cos(angles) / (1 + radii**2), -(radii**2)])
    sources = jd.simulate.autoregressive_sources(partials, n_samples, random_state=rng)
    return Problem(*jd.simulate.mixture(sources, random_state=rng), partials)


def mean_interference(unmixing, mixing):
    """Return the power of one source in another's output, over that output's own source."""
    powers = np.abs(unmixing @ mixing) ** 2
    powers = powers[jd.metrics.best_assignment((powers / powers.sum(axis=1, keepdims=True)).T)]
    n = len(powers)
    return ((powers / powers.diagonal()[:, None]).sum() - n) / (n * (n - 1))


def mean_bound(problem):
    n, n_samples = problem.signals.shape
    return jd.autoregressive.cramer_rao_bound(problem.partials, n_samples).sum() / (n * (n - 1))


def excess_over_bound(problems, unmixings):
    """Return, in dB, the mean over the trials of the interference divided by its bound."""
    pairs = zip(problems, unmixings, strict=True)
    return 10 * np.log10(
        np.mean([mean_interference(u, p.mixing) / mean_bound(p) for p, u in pairs])
    )
