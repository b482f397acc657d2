"""What `cpd` finds, against known models, plain NumPy and real recordings."""

import numpy as np
import pytest
from scipy.optimize import least_squares, nnls

import jointdiag as jd
from reference import cp

METHODS = ["auto", "als", "ncg", "lm"]
match = jd.metrics.factor_match_score


def absorbed(fit):
    return [fit.factors[0] * fit.weights, *fit.factors[1:]]


def gaps(shape, share, seed=1):
    return np.random.default_rng(seed).random(shape) > share


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["real", "complex"])
@pytest.mark.parametrize(
    ("shape", "rank"),
    [((13, 47, 9), 5), ((30, 30, 2), 7), ((6, 5, 7, 4), 4), ((4,) * 5, 9), ((2, 300, 3), 1)],
)
def test_exact_models_are_recovered(shape, rank, kind, method):
    tensor, factors = cp.problem(shape, rank, kind=kind)
    fit = jd.cpd(tensor, rank, method=method)
    assert fit.converged and fit.residual < 1e-11
    assert match(fit, (None, factors)) > 1 - 1e-7
    np.testing.assert_allclose(fit.to_tensor(), tensor, atol=1e-9)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["real", "complex"])
@pytest.mark.parametrize("missing", [0, 0.25])
def test_a_poor_start_descends_to_the_optimum_of_a_general_solver(missing, kind, method):
    tensor, truth = cp.problem((5, 6, 4), 2, snr=15, kind=kind)
    mask = gaps(tensor.shape, missing)

    def residuals(parts):
        factors = np.split(parts.view(tensor.dtype).reshape(-1, 2), [5, 11])
        return (tensor - cp.to_tensor(factors))[mask].view(float)

    optimum = least_squares(residuals, np.vstack(truth).ravel().view(float), ftol=1e-13).fun
    offsets = cp.problem(tensor.shape, 2, kind=kind, seed=5)[1]
    start = [factor + 0.4 * offset for factor, offset in zip(truth, offsets, strict=True)]
    fit = jd.cpd(tensor, method=method, mask=mask, init=(None, start), tol=1e-12)
    assert fit.residual == pytest.approx(np.linalg.norm(optimum) / np.linalg.norm(tensor[mask]))
    assert fit.residual == pytest.approx(cp.error(tensor, absorbed(fit), mask), rel=1e-10)
    assert (np.diff(fit.history) <= 0).all()


@pytest.mark.parametrize(
    ("shape", "rank", "options"),
    [
        ((30, 30, 30), 8, {"snr": -3}),
        ((30, 30, 30), 8, {"snr": 40, "spread": 100}),
        ((30, 30, 30), 5, {"snr": 45, "congruence": 0.99}),
        ((7,) * 4, 5, {"snr": 30, "congruence": 0.9}),
        ((40, 6, 6), 10, {"snr": 40}),
        ((8, 8, 8), 14, {"snr": 40}),
    ],
)
def test_hard_families_reach_the_optimum_next_to_the_truth(shape, rank, options):
    for seed in range(8):
        tensor, factors = cp.problem(shape, rank, seed=seed, **options)
        optimum = jd.cpd(tensor, method="lm", init=(None, factors)).residual
        assert jd.cpd(tensor, rank).residual < optimum * (1 + 1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_a_random_start_leaves_the_plateau_around_zero(method):
    for seed in range(3):
        tensor, _ = cp.problem((10, 32, 35, 40), 2, snr=60, seed=seed)
        start = cp.problem(tensor.shape, 2, seed=seed + 50)[1]
        assert jd.cpd(tensor / 10, method=method, init=(None, start)).residual < 1e-3


@pytest.mark.parametrize("spread", [1e4, 1e8, 1e11])
def test_weak_components_beside_strong_ones_are_fitted(spread):
    tensor, factors = cp.problem((20, 21, 22), 4, spread=spread)
    fit = jd.cpd(tensor, 4)
    assert fit.residual < 1e-13
    assert match(fit, (None, factors)) > 0.999


@pytest.mark.parametrize("kind", ["real", "complex"])
@pytest.mark.parametrize("shape", [(500, 4, 5), (4, 500, 5), (3, 2, 3, 500)])
@pytest.mark.parametrize("snr", [10, 45, 140])
def test_a_long_mode_changes_neither_the_fit_nor_its_residual(snr, shape, kind):
    tensor, factors = cp.problem(shape, 3, snr=snr, kind=kind)
    fit = jd.cpd(tensor, 3, tol=1e-12)
    assert fit.residual == pytest.approx(cp.error(tensor, absorbed(fit)), rel=1e-8)
    assert fit.residual == pytest.approx(jd.cpd(tensor, init=(None, factors), tol=1e-12).residual)


def test_a_component_in_a_single_fibre_survives_the_compression():
    factors = cp.problem((60, 70, 80), 3)[1]
    factors[1][:, 2], factors[2][:, 2] = np.eye(70)[41], np.eye(80)[7]
    assert match(jd.cpd(cp.to_tensor(factors), 3), (None, factors)) > 1 - 1e-8


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["real", "complex", "positive"])
def test_missing_entries_of_an_exact_tensor_are_recovered(kind, method):
    tensor, _ = cp.problem((12, 15, 10), 4, kind=kind)
    mask = gaps(tensor.shape, 0.3)
    holed = np.where(mask, tensor, np.nan)
    fit = jd.cpd(holed, 4, mask=mask, method=method, nonnegative=kind == "positive")
    np.testing.assert_allclose(fit.to_tensor(), tensor, atol=1e-8)


@pytest.mark.parametrize("options", [{"congruence": 0.9}, {"spread": 100}])
def test_gaps_do_not_hide_weak_or_collinear_components(options):
    for seed in range(5):
        tensor, factors = cp.problem((20, 20, 20), 5, seed=seed, **options)
        assert match(jd.cpd(tensor, 5, mask=gaps(tensor.shape, 0.4)), (None, factors)) > 1 - 1e-6


def test_barely_observed_rows_do_not_blow_up():
    emission, excitation = np.linspace(280, 500, 80)[:, None], np.linspace(240, 380, 30)[:, None]
    rng = np.random.default_rng(0)
    for _ in range(5):
        peaks = rng.uniform(255, 330, 4)
        factors = [
            rng.random((15, 4)),
            np.exp(-(((emission - peaks - rng.uniform(40, 110, 4)) / 30) ** 2)),
            np.exp(-(((excitation - peaks) / 20) ** 2)),
        ]
        tensor = cp.to_tensor(factors) + 0.005 * rng.standard_normal((15, 80, 30))
        mask = np.broadcast_to(emission > excitation.T + 15, tensor.shape)
        assert match(jd.cpd(tensor, 4, mask=mask, nonnegative=True), (None, factors)) > 0.9


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("missing", [0, 0.3])
def test_no_nonnegative_factor_can_be_improved(missing, method):
    truth = [np.maximum(factor, 0) for factor in cp.problem((14, 12, 10), 3)[1]]
    tensor = cp.to_tensor(truth) + 0.1 * np.random.default_rng(3).standard_normal((14, 12, 10))
    mask = gaps(tensor.shape, missing)
    fit = jd.cpd(tensor, 3, mask=mask, nonnegative=True, method=method)
    assert all(factor.min() == 0 for factor in fit.factors)
    assert match(fit, (None, truth)) > 0.95
    for mode in range(3):
        factors = absorbed(fit)
        factors[mode] = cp.best_factor(tensor, factors, mode, mask, nnls)
        assert cp.error(tensor, factors, mask) > fit.residual * (1 - 1e-5)


def test_a_negative_tensor_has_a_nonnegative_model_of_zero():
    fit = jd.cpd(-np.ones((3, 4, 5)), 2, nonnegative=True)
    assert fit.weights.tolist() == [0, 0] and fit.residual == pytest.approx(1)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["real", "complex"])
@pytest.mark.parametrize("missing", [0, 0.3])
def test_fixed_modes_score_new_samples(missing, kind, method):
    tensor, (scores, *loadings) = cp.problem((9, 11, 8), 3, snr=20, kind=kind)
    weights = np.array([0.5, -7, 2])
    mask = gaps(tensor.shape, missing)
    init = weights, [scores[:4], *loadings]
    fit = jd.cpd(tensor, init=init, fixed_modes=(1, -1), mask=mask, method=method, tol=1e-14)
    assert np.array_equal(fit.weights, weights)
    assert all(map(np.array_equal, fit.factors[1:], loadings))
    expected = cp.best_factor(tensor, [scores, *loadings], 0, mask) / weights
    np.testing.assert_allclose(fit.factors[0], expected, atol=1e-6)


def test_one_fixed_mode_sets_the_order_of_the_others():
    tensor, factors = cp.problem((9, 11, 8), 3)
    start = [factors[0] + 0.3, factors[1], np.ones((2, 3))]
    fit = jd.cpd(tensor, init=(None, start), fixed_modes=[1])
    np.testing.assert_allclose(fit.to_tensor(), tensor, atol=1e-10)
    assert np.array_equal(fit.factors[1], factors[1])
    np.testing.assert_allclose(*(np.linalg.norm(f[0], axis=0) for f in (fit.factors, start)))


@pytest.mark.parametrize(
    ("shape", "rank", "kind", "missing"),
    [
        ((20, 25, 30), 6, "positive", 0),
        ((30, 30, 4), 10, "real", 0),
        ((12, 15, 20), 7, "complex", 0),
        ((7, 9, 8), 1, "real", 0),
        ((8, 8, 8), 10, "real", 0),
        ((15, 12, 14), 4, "real", 0.3),
    ],
)
@pytest.mark.parametrize("snr", [20, None])
def test_the_rank_is_estimated(shape, rank, kind, missing, snr):
    tensor, _ = cp.problem(shape, rank, snr=snr, kind=kind)
    assert jd.cpd(tensor, mask=gaps(shape, missing)).rank == rank


@pytest.mark.parametrize("options", [{}, {"method": "als", "tol": 1e-4}, {"missing": 0.2}])
def test_threads_do_not_change_the_fit(options):
    tensor, _ = cp.problem((100, 90, 80), 5, snr=20)
    options = dict(options)
    mask = gaps(tensor.shape, options.pop("missing", 0))
    one, three = (jd.cpd(tensor, 5, mask=mask, n_threads=n, **options) for n in (1, 3))
    np.testing.assert_allclose(np.vstack(one.factors), np.vstack(three.factors), atol=1e-9)


def test_amino_acids(recordings):
    data = recordings.matlab("claus.mat")
    fit = jd.cpd(data["X"])
    assert fit.rank == 3
    assert 100 * (1 - fit.residual**2) == pytest.approx(99.937, abs=5e-4)
    correlations = np.corrcoef(fit.factors[0].T, data["y"].T)[:3, 3:]
    assert correlations.max(axis=0).min() > 0.998
    assert jd.metrics.core_consistency(data["X"], fit) > 99


def test_factor_match_score_follows_its_definition():
    a, b = cp.problem((5, 6, 7), 3, kind="complex")[1], cp.problem((5, 6, 7), 3, seed=1)[1]
    shuffled = [a[0][:, ::-1] * 2j, a[1][:, ::-1] / 1e200, a[2][:, ::-1] * 5e199]
    assert match((None, shuffled), (None, a)) == pytest.approx(1)
    assert match((None, [f[:, :2] for f in a]), (None, a)) == pytest.approx(2 / 3)
    assert match((None, a), (None, [f[:, :2] for f in a])) == pytest.approx(1)
    first, other = ([f[:, :1] for f in factors] for factors in (a, b))
    x, y = cp.to_tensor(first), cp.to_tensor(other)
    small, large = sorted(map(np.linalg.norm, (x, y)))
    cosine = abs(np.vdot(x, y)) / small / large
    assert match((None, first), (None, other), weight_penalty=False) == pytest.approx(cosine)
    assert match((None, first), (None, other)) == pytest.approx(cosine * small / large)


def test_core_consistency_follows_its_definition():
    factors = [
        np.linalg.qr(f)[0] @ np.array([[1, 0.6], [0, 0.8]]) for f in cp.problem((5, 6, 7), 2)[1]
    ]
    core = np.zeros((2, 2, 2))
    core[0, 0, 0], core[1, 1, 1], core[0, 1, 1] = 1, 0.8, 0.5
    tensor = 3 * np.einsum("abc,ia,jb,kc->ijk", core, *factors)
    expected = 100 * (1 - (0.2**2 + 0.5**2) / 2)
    assert jd.metrics.core_consistency(tensor, ([3, 3], factors)) == pytest.approx(expected)
    with pytest.raises(ValueError, match="shape"):
        jd.metrics.core_consistency(tensor[1:], (None, factors))
    with pytest.raises(ValueError, match="ranks from 1 to 5"):
        jd.metrics.core_consistency(tensor, (None, cp.problem((5, 6, 7), 6)[1]))
