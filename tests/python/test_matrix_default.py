"""The default solver and Pham's method, against known mixtures and other libraries."""

import warnings

import numpy as np
import pytest
import qndiag
from matrix_cases import SYMMETRIES, block_covariances, gaussian_set, index, pham_criterion
from pyriemann.geometry.ajd import uwedge
from scipy.optimize import least_squares

import jointdiag as jd
from benchmarks.matrices import noisy_covariances


@pytest.mark.parametrize("symmetry", SYMMETRIES)
@pytest.mark.parametrize("n", [2, 3, 5, 8, 13, 32, 64])
def test_every_exact_set_is_recovered(symmetry, n):
    for count in (2, 3, 5, 20, 200):
        for seed in range(3 if n < 32 else 1):
            matrices, mixing = gaussian_set(n, count, symmetry, seed=seed)
            assert index(jd.diagonalize(matrices), mixing) < -130, (count, seed)


def test_components_that_each_show_in_one_matrix():
    mixing = gaussian_set(30, 1)[1]
    matrices = np.einsum("ik,jk->kij", mixing, mixing)
    assert index(jd.diagonalize(matrices), mixing) < -130


@pytest.mark.parametrize("symmetry", SYMMETRIES)
def test_least_squares_reaches_the_minimum_that_finite_differences_find(symmetry):
    matrices, mixing = gaussian_set(4, 12, symmetry, noise=0.05)
    columns = matrices.reshape(12, -1).T

    def misfit(parts):
        factor = parts.view(mixing.dtype).reshape(4, 4)
        other = factor.conj() if symmetry == "hermitian" else factor
        design = (factor[:, None] * other).reshape(-1, 4)
        return (columns - design @ np.linalg.lstsq(design, columns)[0]).ravel().view(float)

    best = least_squares(misfit, mixing.ravel().view(float), xtol=1e-14, ftol=1e-14)
    for stop in (None, lambda state: state.n_iter == 7):  # Only a right Hessian is this fast.
        fit = jd.diagonalize(matrices, tol=1e-10, callback=stop)
        assert fit.method == "least-squares"
        assert (misfit(fit.mixing.ravel().view(float)) ** 2).sum() <= 2 * best.cost * (1 + 1e-9)


@pytest.mark.parametrize("is_complex", [False, True])
def test_pham_is_stationary_by_finite_differences(is_complex):
    matrices = jd.simulate.covariance_set(13, 40, is_complex=is_complex)[0]
    weights = np.linspace(0.1, 3, 40)
    rows = jd.diagonalize(matrices, method="pham", weights=weights).diagonalizer
    for seed in range(5):
        change = (
            1e-5 * gaussian_set(13, 1, "hermitian" if is_complex else "real", seed=seed)[1] @ rows
        )
        ahead, behind = (
            pham_criterion(rows + sign * change, matrices, weights) for sign in (1, -1)
        )
        assert abs(ahead - behind) / 2e-5 < 1e-5


def test_additive_noise_gains_ten_decibels_over_uwedge():
    draws = [gaussian_set(16, 50, noise=1e-3, seed=seed) for seed in range(9)]
    gains = [
        jd.metrics.performance_index(uwedge(m)[0] @ a) - index(jd.diagonalize(m), a)
        for m, a in draws
    ]
    assert np.median(gains) > 10


@pytest.mark.parametrize(("n", "count"), [(8, 16), (13, 70), (32, 100)])
def test_covariances_are_as_accurate_as_with_qndiag(n, count):
    for seed in range(3):
        matrices, mixing = jd.simulate.covariance_set(n, count, random_state=seed)
        fit = jd.diagonalize(matrices)
        assert fit.method == "likelihood"
        assert (
            index(fit, mixing)
            < jd.metrics.performance_index(qndiag.qndiag(matrices)[0] @ mixing) + 0.5
        )


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize(("n", "count"), [(6, 30), (12, 100)])
def test_sensor_noise_does_not_pass_for_leakage(n, count, is_complex):
    gains = []
    for seed in range(9):
        matrices, mixing = noisy_covariances(n, count, 30, is_complex, seed)
        pham = jd.diagonalize(matrices, refine="likelihood")
        gains.append(index(pham, mixing) - index(jd.diagonalize(matrices), mixing))
    assert np.median(gains) > 15


@pytest.mark.parametrize(("n", "count"), [(8, 16), (16, 50)])
def test_additive_noise_on_a_definite_set_does_not_pass_for_sensor_noise(n, count):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        mixing, noise = rng.standard_normal((n, n)), 1e-4 * rng.standard_normal((count, n, n))
        matrices = mixing * rng.uniform(0.3, 3, (count, 1, n)) ** 2 @ mixing.T + noise + noise.mT
        assert jd.diagonalize(matrices).method == "least-squares"


def test_complex_diagonals_whose_parts_are_both_positive():
    rng = np.random.default_rng(0)
    mixing = rng.standard_normal((6, 6, 2)) @ [1, 1j]
    deviations = rng.uniform(0.3, 3, (2, 300, 6, 1))
    signals = mixing @ (deviations * (rng.standard_normal((2, 300, 6, 200, 2)) @ [1, 1j]))
    parts = signals @ signals.conj().mT
    joined = jd.diagonalize(parts[0] + 1j * parts[1], structure="hermitian", tol=1e-9)
    assert index(joined, jd.diagonalize(np.vstack(parts), tol=1e-9).mixing) < -120


def test_options_hold_with_sensor_noise():
    matrices = noisy_covariances(6, 40, 30)[0]
    first = jd.diagonalize(matrices)
    again = jd.diagonalize(matrices, init=first.diagonalizer)
    assert (first.method, again.method) == ("noisy-likelihood",) * 2
    assert again.n_iter <= 2
    stopped = jd.diagonalize(matrices, callback=lambda state: state.n_iter == first.n_iter - 1)
    assert stopped.n_iter == first.n_iter - 1
    assert jd.diagonalize(matrices, tol=0).method == first.method
    weights = np.arange(40) % 3
    weighted = jd.diagonalize(matrices, weights=weights, tol=1e-10)
    repeated = jd.diagonalize(np.repeat(matrices, weights, axis=0), tol=1e-10)
    assert weighted.converged
    assert index(weighted, repeated.mixing) < -70 < index(first, repeated.mixing)


@pytest.mark.parametrize(("n", "count"), [(24, 30), (16, 100)])
def test_one_large_artefact_does_not_turn_covariances_over_to_least_squares(n, count):
    for seed in range(9):
        matrices = jd.simulate.covariance_set(n, count, random_state=seed)[0]
        artefact = 9 * jd.simulate.covariance_set(n, 1, random_state=seed + 100)[0]
        assert jd.diagonalize(np.concatenate([artefact, matrices])).method == "likelihood"


@pytest.mark.parametrize("kind", ["exact", "additive", "covariances"])
@pytest.mark.parametrize(("n", "count"), [(6, 10), (20, 90)])
def test_a_start_at_the_solution_returns_at_once(kind, n, count):
    matrices = gaussian_set(n, count, noise=1e-2 * (kind == "additive"))[0]
    if kind == "covariances":
        matrices = jd.simulate.covariance_set(n, count)[0]
    first = jd.diagonalize(matrices)
    again = jd.diagonalize(matrices, init=first.diagonalizer)
    assert again.n_iter <= 2
    assert again.method == first.method
    assert index(again, first.mixing) < -50


@pytest.mark.parametrize("refine", ["none", "least-squares", "likelihood"])
def test_a_weight_counts_like_copies_of_its_matrix(refine):
    matrices = jd.simulate.covariance_set(5, 8)[0]
    weights = np.array([3, 0, 1, 1, 2, 1, 0, 1])
    weighted = jd.diagonalize(matrices, weights=weights, refine=refine, tol=1e-10)
    repeated = jd.diagonalize(np.repeat(matrices, weights, axis=0), refine=refine, tol=1e-10)
    np.testing.assert_allclose(weighted.mixing, repeated.mixing, atol=1e-6)
    np.testing.assert_allclose(
        weighted.diagonals, np.diagonal(weighted.transform(matrices), axis1=1, axis2=2)
    )


def test_a_badly_conditioned_mixture_is_solved_or_flagged():
    solved = 0
    for seed in range(12):
        rng = np.random.default_rng(seed)
        left, right = np.linalg.qr(rng.standard_normal((2, 8, 8)))[0]
        mixing = left * np.geomspace(1, 1e-3, 8) @ right
        mixing /= np.linalg.norm(mixing, axis=0)
        matrices = jd.simulate.matrix_set(8, 5, noise=1e-5, mixing=mixing, random_state=rng)[0]
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            good = index(jd.diagonalize(matrices), mixing) < -20
        assert good or caught
        solved += good
    assert solved >= 11


@pytest.mark.parametrize("length", [64, 128, 176])
def test_pham_on_eeg_is_no_worse_than_qndiag(recordings, length):
    matrices = block_covariances(recordings.eeg()[0], length)
    ours = jd.diagonalize(matrices, method="pham").diagonalizer
    assert (
        pham_criterion(ours, matrices)
        <= pham_criterion(qndiag.qndiag(matrices)[0], matrices) + 1e-9
    )


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_eeg_after_an_average_reference(recordings, dtype):
    signals = recordings.eeg()[0]
    referenced = signals - signals.mean(axis=0)
    fit = jd.diagonalize(block_covariances(referenced, 44).astype(dtype))
    assert fit.converged
    assert fit.diagonalizer.shape == (18, 19)
    blink = np.corrcoef(fit.diagonalizer @ referenced, signals[:2].mean(axis=0))[-1, :-1]
    assert np.abs(blink).max() > 0.98


@pytest.mark.parametrize("n_lags", [5, 12, 50])
def test_lagged_covariances_of_eeg_converge_to_a_nearly_diagonal_set(recordings, n_lags):
    signals = recordings.eeg()[0]
    signals = signals - signals.mean(axis=1, keepdims=True)
    matrices = np.array([signals[:, lag:] @ signals[:, : 1408 - lag].T for lag in range(n_lags)])
    fit = jd.diagonalize(matrices)
    assert fit.converged
    assert fit.residual < 0.2


def test_pham_leaves_single_precision_on_thousands_of_matrices():
    matrices = jd.simulate.covariance_set(8, 4000, n_samples=50, is_complex=True)[0]
    assert jd.diagonalize(matrices, method="pham").n_iter < 20
