"""Metrics and simulations, against values worked out by hand or by SciPy."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from jointdiag import metrics, simulate


def test_the_index_follows_its_formula():
    gains = np.array([[2, 0.2], [0.1, 10]])
    assert metrics.performance_index(gains, scale_rows=False, decibels=False) == pytest.approx(
        (0.1**2 + 0.01**2 + 0.05**2 + 0.02**2) / 4
    )
    assert metrics.performance_index(gains, decibels=False) == pytest.approx((0.1**2 + 0.01**2) / 2)
    assert metrics.performance_index([[1, 1e-12], [1e-12, 1]]) == pytest.approx(-240)
    assert metrics.amari_distance(np.ones((3, 3))) == 1


def test_the_assignment_is_optimal():
    for scores in np.random.default_rng(0).standard_normal((50, 6, 8)):
        expected = linear_sum_assignment(scores, maximize=True)[1]
        np.testing.assert_array_equal(metrics.best_assignment(scores), expected)


def test_matching_undoes_order_and_scale():
    true = simulate.sources("qpsk", 4, 500)
    found = np.array([2j, -1e200, 3, 1e-200])[:, None] * true[[2, 0, 3, 1]]
    order, scale = metrics.match(found, true)
    np.testing.assert_allclose(scale[:, None] * found[order], true)


@pytest.mark.parametrize(
    ("kind", "kurtosis"),
    [
        ("bpsk", -2),
        ("4-ask", -1.36),
        ("qpsk", -1),
        ("8-psk", -1),
        ("16-qam", -0.68),
        ("uniform", -1.2),
        ("laplace", 3),
    ],
)
def test_sources_have_unit_power_and_their_kurtosis(kind, kurtosis):
    source = simulate.sources(kind, 1, 400_000)[0]
    assert np.mean(np.abs(source) ** 2) == pytest.approx(1, abs=0.01)
    assert np.mean(np.abs(source) ** 4) - 2 - abs(np.mean(source**2)) ** 2 == pytest.approx(
        kurtosis, rel=0.05
    )


def test_autoregressive_sources_are_stationary_from_the_start():
    draws = simulate.autoregressive_sources(np.tile([0.4, 0.25], (100_000, 1)), 5)
    np.testing.assert_allclose(draws.var(axis=0), 1, atol=0.02)
    np.testing.assert_allclose((draws[:, 1:] * draws[:, :-1]).mean(axis=0), 0.4, atol=0.02)
    np.testing.assert_allclose((draws[:, 2:] * draws[:, :-2]).mean(axis=0), 0.37, atol=0.02)


@pytest.mark.parametrize("kind", ["gaussian", "qpsk"])
def test_a_mixture_has_its_signal_to_noise_ratio(kind):
    sources = simulate.sources(kind, 3, 50_000)
    signals, mixing = simulate.mixture(sources, 5, snr=20)
    noise = signals - mixing @ sources
    assert noise.var() == pytest.approx(0.01, rel=0.02)
    assert np.abs(noise @ sources.conj().T).max() / 50_000 < 0.002
