import pickle

import numpy as np
import pytest

import jointdiag as jd
from reference import tensor_sweeps

STRUCTURES = ["general", "indscal", "hermitian", "symmetric"]
NAMED = ["t-aluja", "t-aluja-a"]
METHODS = ["auto", *NAMED]
FIELDS = pytest.mark.parametrize("is_complex", [False, True], ids=["real", "complex"])


def index(diagonalizers, factors):
    """The worst mode's index, or zero if the modes disagree on the order."""
    gains = [np.abs(b @ a) for b, a in zip(diagonalizers, factors, strict=True)]
    if len({tuple(gain.argmax(axis=1)) for gain in gains}) > 1:
        return 0.0
    return max(map(jd.metrics.performance_index, gains))


def model(result):
    return np.einsum("kr,ar,br,cr->kabc", result.diagonals, *result.factors)


def scaled_rows(matrix):
    return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)


@FIELDS
@pytest.mark.parametrize("structure", STRUCTURES)
@pytest.mark.parametrize("method", NAMED)
@pytest.mark.parametrize(("n", "count"), [(3, 1), (6, 3), (5, 13), (4, 8)])
def test_a_sweep_agrees_with_brute_force(n, count, method, structure, is_complex):
    options = {"structure": structure, "is_complex": is_complex}
    tensors, _ = jd.simulate.tensor_set(n, count, noise=0.1, **options)
    factors = jd.simulate.tensor_set(n, 1, random_state=1, **options)[1]
    init = [np.linalg.inv(factor / np.linalg.norm(factor, axis=0)) for factor in factors]
    seen = []
    jd.diagonalize_tensors(
        tensors,
        method=method,
        structure=structure,
        init=init,
        callback=lambda s: not seen.append(s),
    )
    expected = tensor_sweeps.sweep(tensors, init, structure, method)
    for found, wanted in zip(seen[0].estimate, expected, strict=True):
        np.testing.assert_allclose(scaled_rows(found), scaled_rows(wanted), atol=1e-7)


@FIELDS
@pytest.mark.parametrize("structure", STRUCTURES)
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("n", "count"), [(2, 1), (5, 4), (9, 25)])
def test_exact_sets_are_recovered(n, count, method, structure, is_complex):
    tensors, factors = jd.simulate.tensor_set(
        n, count, shape=(n + 2, n + 3, n + 5), structure=structure, is_complex=is_complex
    )
    result = jd.diagonalize_tensors(tensors, method=method)
    assert result.converged
    assert result.structure == (
        structure if is_complex else structure.replace("hermitian", "symmetric")
    )
    assert index(result.diagonalizers, factors) < -100
    np.testing.assert_allclose(model(result), tensors, atol=1e-4)


@FIELDS
@pytest.mark.parametrize("structure", ["general", "symmetric"])
@pytest.mark.parametrize("seed", range(3))
def test_default_solves_one_large_tensor(seed, structure, is_complex):
    tensors, factors = jd.simulate.tensor_set(
        30, 1, structure=structure, is_complex=is_complex, random_state=seed
    )
    result = jd.diagonalize_tensors(tensors[0])
    assert index(result.diagonalizers, factors) < -130


@pytest.mark.parametrize("structure", STRUCTURES)
def test_default_detects_ties_in_noise_and_fits_them_by_least_squares(structure):
    tensors, factors = jd.simulate.tensor_set(
        4, 3, shape=(6, 6, 6), structure=structure, noise=0.05
    )
    result = jd.diagonalize_tensors(tensors, 4, tol=1e-14)
    assert result.structure == structure
    assert index(result.diagonalizers, factors) < -30
    # No tied change of the factors lowers the error to first order.
    changes = jd.simulate.tensor_set(4, 1, shape=(6, 6, 6), structure=structure, random_state=1)[1]

    def error(size):
        moved = [a + size * change for a, change in zip(result.factors, changes, strict=True)]
        return np.linalg.norm(tensors - np.einsum("kr,ar,br,cr->kabc", result.diagonals, *moved))

    assert abs(error(1e-6) - error(-1e-6)) / 2e-6 < 1e-3


def test_nearly_tied_factors_stay_apart():
    _, (first, change, third) = jd.simulate.tensor_set(4, 1)
    tensor = np.einsum("ar,br,cr->abc", first, first + 1e-3 * change, third)
    noise = 1e-6 * np.random.default_rng(0).normal(size=tensor.shape)
    assert jd.diagonalize_tensors(tensor + noise).structure == "general"


@pytest.mark.parametrize("method", METHODS)
def test_result_follows_its_conventions(method):
    tensors, _ = jd.simulate.tensor_set(4, 5, shape=(5, 6, 60), noise=1e-3)
    result = pickle.loads(pickle.dumps(jd.diagonalize_tensors(tensors, 4, method=method)))
    for diagonalizer, factor in zip(result.diagonalizers, result.factors, strict=True):
        np.testing.assert_allclose(diagonalizer @ factor, np.eye(4), atol=1e-10)
        np.testing.assert_allclose(np.linalg.norm(factor, axis=0), 1)
        np.testing.assert_allclose(factor.real.max(axis=0), np.abs(factor).max(axis=0))
    assert (np.diff(np.linalg.norm(result.diagonals, axis=0)) < 0).all()
    ratio = jd.metrics.off_diagonal_ratio(tensor_sweeps.transform(tensors, result.diagonalizers))
    assert result.residual == pytest.approx(ratio) == result.history[-1]
    assert result.n_iter == len(result.history)
    assert result.method == method.replace("auto", "least-squares")


@pytest.mark.parametrize("method", METHODS)
def test_a_solution_stays_a_solution(method):
    tensors, factors = jd.simulate.tensor_set(5, 2, shape=(6, 7, 8))
    init = [1e200 * np.linalg.pinv(factor) for factor in factors]
    result = jd.diagonalize_tensors(tensors, method=method, init=init)
    assert result.n_iter <= 2
    assert index(result.diagonalizers, factors) < -200


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("convert", "scale"),
    [
        (lambda x: 1e-300 * x, 1e-300),
        (lambda x: 1e300 * x, 1e300),
        (lambda x: x.astype(np.int32), 1),
        (lambda x: x.astype(">f8"), 1),
        (lambda x: (1e30 * x).astype(np.float32), 1e30),
        (np.asfortranarray, 1),
        (lambda x: x.tolist(), 1),
    ],
)
def test_awkward_forms_give_the_clean_result(convert, scale, method):
    parts = np.random.default_rng(1).integers(-5, 6, (4, 5, 3)).astype(float)
    tensors = np.einsum("kr,ar,br,cr->kabc", *parts)
    clean = jd.diagonalize_tensors(tensors, method=method)
    given = convert(tensors)
    result = jd.diagonalize_tensors(given, method=method)
    assert result.diagonals.dtype == (np.float32 if scale == 1e30 else np.float64)
    assert result.diagonals.shape == (5, 3)
    np.testing.assert_allclose(model(result) / scale, model(clean), atol=1e-2)
    np.testing.assert_array_equal(given, convert(tensors))


@pytest.mark.parametrize("method", METHODS)
def test_iteration_limit_and_callback(method):
    tensors, _ = jd.simulate.tensor_set(6, 3, shape=(7, 8, 9), noise=0.1)
    with pytest.warns(jd.ConvergenceWarning, match="2 iterations") as caught:
        assert not jd.diagonalize_tensors(tensors, 6, method=method, max_iter=2).converged
    assert len(caught) == 1
    stopped = jd.diagonalize_tensors(tensors, 6, method=method, callback=lambda s: s.n_iter == 3)
    assert (stopped.n_iter, stopped.converged) == (3, False)


@pytest.mark.parametrize("method", METHODS)
def test_threads_do_not_change_the_answer(method):
    tensors, _ = jd.simulate.tensor_set(8, 40, shape=(20, 21, 22), noise=1e-2)
    one, two = (jd.diagonalize_tensors(tensors, 8, method=method, n_threads=n) for n in (1, 2))
    np.testing.assert_allclose(one.factors[0], two.factors[0], atol=1e-8)


@pytest.mark.parametrize(
    ("tensors", "options", "message"),
    [
        (np.ones((2, 2)), {}, "shape"),
        (np.ones((0, 2, 2, 2)), {}, "empty"),
        (np.zeros((2, 2, 2)), {}, "no variance"),
        (np.full((2, 2, 2), np.nan), {}, r"not finite.*\(0, 0, 0\)"),
        (np.ones((3, 3, 3)), {"n_components": 2}, "rank 1"),
        (np.ones((3, 3, 3)), {"n_components": 4}, "from 1 to 3"),
        (np.ones((2, 3, 3)), {"structure": "indscal"}, "shape"),
        (np.ones((2, 2, 2)), {"method": "aluja"}, "t-aluja-a"),
        (np.ones((2, 2, 2)), {"init": [np.eye(2)] * 2}, "init"),
        (np.ones((2, 2, 2)), {"init": [np.eye(3)] * 3}, "init must have shapes"),
        (np.ones((2, 2, 2)), {"init": [1j * np.eye(2)] * 3}, "complex"),
        (np.arange(8).reshape(2, 2, 2), {"init": [np.ones((2, 2))] * 3}, "singular"),
    ],
)
def test_bad_input_is_refused(tensors, options, message):
    with pytest.raises(ValueError, match=message):
        jd.diagonalize_tensors(tensors, **options)


def test_a_component_near_the_noise_is_found():
    options = {"shape": (12, 15, 20), "structure": "indscal", "is_complex": False}
    tensors, factors = jd.simulate.tensor_set(10, 10, noise=0.3, random_state=11, **options)
    assert index(jd.diagonalize_tensors(tensors, 10).diagonalizers, factors) < -28


def test_amplified_noise_is_no_failure_until_it_drowns_a_component():
    def solve(noise):
        options = {"noise": noise, "structure": "hermitian", "random_state": 1}
        tensors, factors = jd.simulate.tensor_set(20, 1, **options)
        return index(jd.diagonalize_tensors(tensors).diagonalizers, factors)

    assert solve(1e-3) < -50
    with pytest.warns(jd.IdentifiabilityWarning, match="not determined"):
        assert solve(1) > -20


@pytest.mark.parametrize("method", METHODS)
def test_collapsed_rows_do_not_count_as_converged(method):
    # This tensor has no model of rank two, only pairs of twins that come ever closer to it.
    tensor = np.zeros((2, 2, 2))
    tensor[0, 0, 1] = tensor[0, 1, 0] = tensor[1, 0, 0] = 1
    with pytest.warns(jd.ConvergenceWarning):
        result = jd.diagonalize_tensors(tensor, method=method, tol=1e3)
    assert not result.converged
    assert np.isfinite(model(result)).all()
