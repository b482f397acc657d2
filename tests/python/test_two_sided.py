import numpy as np
import pytest

import jointdiag as jd


def make_set(shape, rank, is_complex=False, seed=0):
    rng = np.random.default_rng(seed)
    parts = [rng.normal(size=(2, length, rank)) for length in shape]
    diagonals, left, right = (part[0] + 1j * part[1] if is_complex else part[0] for part in parts)
    return left * diagonals[:, None] @ right.T, left, right


def model(result):
    left, right = result.factors
    return left * result.diagonals[:, None] @ right.T


def index(result, *factors):
    pairs = zip(result.diagonalizers, factors, strict=True)
    return max(jd.metrics.performance_index(rows @ factor) for rows, factor in pairs)


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize(
    ("shape", "rank"),
    [((2, 2, 2), 2), ((2, 20, 20), 20), ((5, 7, 9), 4), ((200, 6, 5), 5), ((4, 3, 500), 3)],
)
def test_exact_sets_are_recovered(shape, rank, is_complex):
    matrices, left, right = make_set(shape, rank, is_complex)
    result = jd.diagonalize_two_sided(matrices)
    assert result.converged
    assert index(result, left, right) < -130
    np.testing.assert_allclose(model(result), matrices, atol=1e-8)
    first, second = result.diagonalizers
    expected = result.diagonals[:, None] * np.eye(rank)
    np.testing.assert_allclose(first @ matrices @ second.T, expected, atol=1e-6)


def test_noisy_set_gets_the_least_squares_fit():
    matrices, left, right = make_set((12, 8, 9), 5)
    matrices += 0.05 * np.random.default_rng(1).normal(size=matrices.shape)
    result = jd.diagonalize_two_sided(matrices, 5)
    assert index(result, left, right) < -35
    error = matrices - model(result)
    gradient = np.einsum("kmn,kr,nr->mr", error, result.diagonals, result.factors[1])
    assert np.abs(gradient).max() < 1e-3


def test_matrices_of_rank_one_and_a_warm_start():
    _, left, right = make_set((1, 5, 5), 5)
    matrices = np.einsum("mk,nk->kmn", left, right)
    result = jd.diagonalize_two_sided(matrices)
    assert index(result, left, right) < -130
    assert jd.diagonalize_two_sided(matrices, init=result.diagonalizers).n_iter <= 2


@pytest.mark.parametrize("weights", [[1], [1, 2, -3]], ids=["one", "proportional"])
@pytest.mark.parametrize("matrix", [make_set((1, 4, 5), 4)[0][0], np.eye(3)[[1, 2, 0]]])
def test_sets_that_cannot_determine_the_answer_warn(matrix, weights):
    matrices = np.multiply.outer(weights, matrix)
    with pytest.warns(jd.IdentifiabilityWarning, match="not unique"):
        result = jd.diagonalize_two_sided(matrices)
    assert result.residual < 1e-10
    np.testing.assert_allclose(model(result), matrices, atol=1e-10)


def test_a_real_set_with_only_complex_solutions_is_flagged():
    matrices = np.array([np.eye(2), [[0, -1], [1, 0]]])
    with pytest.warns((jd.ConvergenceWarning, jd.IdentifiabilityWarning)):
        assert np.isfinite(model(jd.diagonalize_two_sided(matrices))).all()
    assert jd.diagonalize_two_sided(matrices + 0j).residual < 1e-10


@pytest.mark.filterwarnings("ignore::jointdiag.ConvergenceWarning")
@pytest.mark.filterwarnings("ignore::jointdiag.IdentifiabilityWarning")
def test_sparse_sets_without_a_solution_give_finite_results():
    rng = np.random.default_rng(0)
    for _ in range(500):
        matrices = rng.choice([-1, 0, 1], (2, 4, 3), p=[0.15, 0.7, 0.15])
        if matrices.any():
            result = jd.diagonalize_two_sided(matrices)
            assert np.isfinite([*result.diagonalizers[0].flat, *model(result).flat]).all()
