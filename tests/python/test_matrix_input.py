"""Structure, rank, units, results and batches of the matrix solver."""

import dask.array
import numpy as np
import pytest
from matrix_cases import SYMMETRIES, gaussian_set, index

import jointdiag as jd


@pytest.mark.parametrize("symmetry", SYMMETRIES)
@pytest.mark.parametrize("n_channels", [6, 9])
@pytest.mark.parametrize("method", ["auto", "c-cluja"])
def test_the_result_keeps_its_conventions(symmetry, n_channels, method):
    matrices, mixing = gaussian_set(6, 70, symmetry, noise=1e-3, n_channels=n_channels)
    fit = jd.diagonalize(matrices, 6, method=method)
    transformed = fit.transform(matrices)
    assert fit.structure == ("hermitian" if symmetry == "hermitian" else "symmetric")
    assert index(fit, mixing) < -50
    np.testing.assert_allclose(fit.diagonalizer @ fit.mixing, np.eye(6), atol=1e-10)
    np.testing.assert_allclose(
        fit.diagonals, np.diagonal(transformed, axis1=1, axis2=2), atol=1e-10
    )
    np.testing.assert_allclose(fit.residual, jd.metrics.off_diagonal_ratio(transformed), rtol=1e-8)
    np.testing.assert_allclose(np.linalg.norm(fit.mixing, axis=0), 1)
    peaks = fit.mixing[np.abs(fit.mixing).argmax(axis=0), np.arange(6)]
    assert (peaks == np.abs(peaks)).all()
    assert (np.diff(np.linalg.norm(fit.diagonals, axis=0)) <= 0).all()


def test_complex_diagonals_under_a_hermitian_model():
    rng = np.random.default_rng(0)
    mixing = gaussian_set(5, 1, "hermitian")[1]
    matrices = (mixing * (rng.standard_normal((7, 1, 5, 2)) @ [1, 1j])) @ mixing.conj().T
    fit = jd.diagonalize(matrices)
    assert fit.structure == "hermitian"
    np.testing.assert_allclose(
        (fit.mixing * fit.diagonals[:, None]) @ fit.mixing.conj().T, matrices, atol=1e-8
    )


@pytest.mark.parametrize("symmetry", ["symmetric", "hermitian"])
def test_noise_without_symmetry_does_not_hide_the_structure(symmetry):
    matrices, mixing = gaussian_set(6, 20, symmetry)
    noise = np.random.default_rng(0).standard_normal((20, 6, 6, 2)) @ [0.01, 0.01j]
    fit = jd.diagonalize(matrices + noise)
    assert fit.structure == symmetry
    assert index(fit, mixing) < -50


@pytest.mark.filterwarnings("ignore::jointdiag.ConvergenceWarning")
def test_a_mostly_asymmetric_set_points_to_the_two_sided_solver():
    with pytest.warns(UserWarning, match="diagonalize_two_sided"):
        jd.diagonalize(np.random.default_rng(0).standard_normal((9, 6, 6)))


@pytest.mark.parametrize("count", [5, 7])
def test_the_layout_of_r_and_matlab_is_refused(count):
    with pytest.raises(ValueError, match="moveaxis"):
        jd.diagonalize(np.moveaxis(gaussian_set(5, count)[0], 0, -1))


@pytest.mark.parametrize("rounding", [[], [np.float32], [np.float32, np.float64]])
@pytest.mark.parametrize("method", ["auto", "pham", "aluja"])
def test_lost_rank_is_found(rounding, method):
    covariances, mixing = jd.simulate.covariance_set(5, 30)
    spread = gaussian_set(5, 1, n_channels=8)[1]
    spread[3] = 0
    matrices = spread @ covariances @ spread.T
    for dtype in rounding:
        matrices = matrices.astype(dtype)
    fit = jd.diagonalize(matrices, method=method)
    assert fit.mixing.shape == (8, 5)
    assert index(fit, spread @ mixing) < -28
    with pytest.raises(ValueError, match="rank 5"):
        jd.diagonalize(matrices, 6)


@pytest.mark.parametrize("method", ["auto", "pham", "c-cluja"])
@pytest.mark.parametrize("n_channels", [6, 7])
def test_channels_in_very_different_units_all_count(method, n_channels):
    units = np.where(np.arange(n_channels) % 2, 1e-13, 1e-5)[:, None]
    mixing = units * gaussian_set(6, 1, n_channels=n_channels)[1]
    matrices = (mixing * np.random.default_rng(0).uniform(0.2, 3, (10, 1, 6))) @ mixing.T
    assert index(jd.diagonalize(matrices, method=method), mixing) < -120


@pytest.mark.parametrize("symmetry", SYMMETRIES)
@pytest.mark.parametrize("factors", [[1], [1, 1, 1], [1, -2, 0, 0.5]])
@pytest.mark.parametrize("method", ["auto", "aluja", "gevd"])
def test_multiples_of_one_matrix_are_solved_but_not_unique(symmetry, factors, method):
    matrices = np.multiply.outer(factors, gaussian_set(5, 1, symmetry)[0][0])
    with pytest.warns(jd.IdentifiabilityWarning):
        fit = jd.diagonalize(matrices, method=method)
    assert not fit.identifiable
    assert jd.metrics.off_diagonal_ratio(fit.transform(matrices)) < 1e-12
    assert np.linalg.cond(fit.mixing) < 1.001


def test_two_proportional_components_leave_the_others_right():
    mixing = gaussian_set(6, 1)[1]
    profiles = np.random.default_rng(0).standard_normal((9, 1, 6))
    profiles[..., 1] = -2 * profiles[..., 0]
    with pytest.warns(jd.IdentifiabilityWarning):
        fit = jd.diagonalize((mixing * profiles) @ mixing.T)
    assert fit.residual < 1e-6
    gains = np.sort(np.abs(fit.diagonalizer @ mixing[:, 2:]), axis=0)
    assert (gains[-2] < 1e-5 * gains[-1]).all()


@pytest.mark.parametrize("options", [{"method": "pham"}, {"refine": "likelihood"}])
@pytest.mark.parametrize("fault", ["zero", "singular", "indefinite"])
def test_the_likelihood_names_a_matrix_that_is_not_definite(options, fault):
    matrices, mixing = jd.simulate.covariance_set(6, 30)
    profile = {"zero": 0, "singular": [1, 1, 0, 0, 1, 0], "indefinite": [1, 2, -1, 1, 1, 3]}[fault]
    matrices[17] = (mixing * profile) @ mixing.T
    with pytest.raises(ValueError, match=r"matrices\[17\] is not positive definite"):
        jd.diagonalize(matrices, **options)
    assert index(jd.diagonalize(matrices), mixing) < -30


def test_threads_on_one_large_set_agree():
    matrices = jd.simulate.covariance_set(40, 160, n_samples=200)[0]
    one, two = (jd.diagonalize(matrices, n_threads=count) for count in (1, 2))
    np.testing.assert_allclose(one.mixing, two.mixing, atol=1e-10)


@pytest.fixture(scope="module")
def sets():
    return np.array([jd.simulate.covariance_set(5, 9, random_state=seed)[0] for seed in range(40)])


@pytest.mark.parametrize("n_components", [None, 3])
@pytest.mark.parametrize("lazy", [False, True])
def test_a_batch_equals_its_sets_one_by_one(sets, n_components, lazy):
    weights = np.random.default_rng(0).uniform(0.5, 2, sets.shape[:2])
    given = dask.array.from_array(sets, chunks=(17, 4, 5, 3)) if lazy else sets
    batch = jd.diagonalize_batch(given, n_components, weights=weights, n_threads=2)
    transformed = batch.transform(sets)
    for position in (0, 20, 39):
        alone = jd.diagonalize(sets[position], n_components, weights=weights[position])
        for field in ("diagonalizer", "mixing", "diagonals", "n_iter", "residual", "method"):
            np.testing.assert_array_equal(getattr(batch, field)[position], getattr(alone, field))
        np.testing.assert_allclose(transformed[position], alone.transform(sets[position]))


@pytest.mark.parametrize(("value", "cause"), [(0, "rank 4"), (np.nan, "not finite")])
@pytest.mark.parametrize("lazy", [False, True])
def test_a_batch_names_the_set_at_fault(sets, value, cause, lazy):
    broken = sets.copy()
    broken[23, :, 2] = broken[23, :, :, 2] = value
    with pytest.raises(ValueError, match=rf"sets\[23\].*{cause}"):
        jd.diagonalize_batch(dask.array.from_array(broken, chunks=10) if lazy else broken)
