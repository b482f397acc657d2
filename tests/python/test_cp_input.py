"""`cpd` on input as users have it, and its options and warnings."""

import pickle
import warnings

import numpy as np
import pytest

import jointdiag as jd
from jointdiag._control import Control
from jointdiag._core import native
from reference import cp

METHODS = ["auto", "als", "ncg", "lm"]
TENSOR, FACTORS = cp.problem((9, 14, 11), 3, snr=20)
MASK = np.random.default_rng(0).random(TENSOR.shape) > 0.2


def assert_same(fit, other, atol=0.0):
    np.testing.assert_allclose(np.vstack(fit.factors), np.vstack(other.factors), 0, atol)
    assert fit.residual == pytest.approx(other.residual, rel=atol, abs=0)


def test_the_result_is_in_standard_form_and_pickles():
    fit = jd.cpd(cp.problem((5, 6, 7), 3, snr=20, kind="complex")[0], 3)
    weights, factors = pickle.loads(pickle.dumps(fit))
    assert weights.dtype == float and (np.diff(weights) < 0).all() and weights[-1] > 0
    np.testing.assert_allclose([np.linalg.norm(factor, axis=0) for factor in factors], 1)
    peaks = factors[2][np.abs(factors[2]).argmax(axis=0), range(3)]
    assert np.array_equal(peaks, np.abs(peaks))
    assert len(fit.history) == fit.n_iter and fit.history[-1] == fit.residual
    assert len(repr(fit)) < 200


@pytest.mark.parametrize(
    "convert",
    [np.asfortranarray, list, np.ndarray.tolist, np.ma.array, lambda x: x.astype(">f8")],
)
def test_layouts_do_not_matter(convert):
    frozen = np.repeat(TENSOR, 2, axis=1)[:, ::2]
    frozen.flags.writeable = False
    assert_same(jd.cpd(convert(frozen), 3), jd.cpd(TENSOR, 3))


def test_integers_become_double_and_single_stays_single():
    counts = (100 * TENSOR).astype(np.int16)
    assert_same(jd.cpd(counts, 3), jd.cpd(counts.astype(float), 3))
    single = jd.cpd((TENSOR * 1e30j).astype(np.complex64), 3)
    assert single.weights.dtype == np.float32 and single.to_tensor().dtype == np.complex64
    assert single.residual == pytest.approx(jd.cpd(TENSOR, 3).residual, rel=1e-5)


@pytest.mark.parametrize("scale", [1e-300, 1e-17, 1e17, 1e300])
@pytest.mark.parametrize("options", [{}, {"mask": MASK}, {"init": (None, FACTORS)}])
@pytest.mark.parametrize("method", METHODS)
def test_scale_does_not_matter(method, options, scale):
    plain, scaled = (jd.cpd(TENSOR * s, 3, method=method, **options) for s in (1, scale))
    assert_same(plain, scaled, atol=1e-4)
    np.testing.assert_allclose(scaled.weights / scale, plain.weights, rtol=1e-4)


@pytest.mark.parametrize("filler", [np.nan, np.inf, 1e308])
def test_masked_entries_are_never_read(filler):
    expected = jd.cpd(TENSOR, 3, mask=MASK)
    holed = np.where(MASK, TENSOR, filler)
    assert_same(jd.cpd(holed, 3, mask=MASK.astype(float)), expected)
    assert_same(jd.cpd(np.ma.array(holed, mask=~MASK), 3), expected)
    assert_same(jd.cpd(list(np.ma.array(holed, mask=~MASK)), 3), expected)
    assert np.array_equal(holed, np.where(MASK, TENSOR, filler), equal_nan=True)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("options", [{}, {"mask": MASK}, {"nonnegative": True}])
def test_zeros_and_surplus_components(method, options):
    zero = jd.cpd(np.zeros(MASK.shape), 2, method=method, **options)
    assert zero.converged and zero.residual == 0 and not zero.to_tensor().any()
    ones = jd.cpd(np.ones(MASK.shape), 2, method=method, **options)
    assert ones.converged and ones.weights[1] == 0
    np.testing.assert_allclose(ones.to_tensor(), 1, atol=1e-12)


@pytest.mark.parametrize("method", METHODS)
def test_a_solution_stays_a_solution(method):
    fit = jd.cpd(TENSOR, 3, tol=0)
    kept = pickle.loads(pickle.dumps(fit))
    again = jd.cpd(TENSOR, init=fit, method=method)
    assert again.n_iter == 1
    assert_same(again, fit, atol=1e-7)
    assert_same(fit, kept)


@pytest.mark.parametrize("method", METHODS)
def test_running_out_warns_once_and_a_callback_stops(method):
    options = {"init": (None, cp.problem(TENSOR.shape, 3, seed=9)[1]), "method": method}
    with pytest.warns(jd.ConvergenceWarning, match="2 iterations") as caught:
        short = jd.cpd(TENSOR, max_iter=2, **options)
    assert len(caught) == 1 and not short.converged and short.n_iter == 2
    states = []
    stopped = jd.cpd(TENSOR, callback=lambda s: states.append(s) or s.n_iter == 2, **options)
    assert_same(stopped, short)
    weights, (first, *others) = states[0].estimate
    assert states[0].residual == pytest.approx(cp.error(TENSOR, [first * weights, *others]))


def test_undetermined_factors_are_reported():
    mask = MASK.copy()
    mask[:, 5] = False
    with pytest.warns(jd.IdentifiabilityWarning, match="slice 5 of mode 1"):
        fit = jd.cpd(TENSOR, 3, mask=mask)
    assert np.abs(fit.factors[1][5]).max() < 1e-6
    with pytest.warns(jd.IdentifiabilityWarning, match="unknowns"):
        assert jd.cpd(TENSOR[:3, :3, :3], 6).residual < 1e-12
    parallel = [*FACTORS[:2], np.ones((11, 3))]
    with pytest.warns(jd.IdentifiabilityWarning, match="can be mixed"):
        assert jd.cpd(cp.to_tensor(parallel), 3).residual < 1e-12


def test_diverging_components_are_reported():
    border = np.zeros((2, 2, 2))  # Of rank three, and the limit of tensors of rank two.
    border[0, 0, 1] = border[0, 1, 0] = border[1, 0, 0] = 1
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", jd.ConvergenceWarning)
        with pytest.warns(jd.IdentifiabilityWarning, match="cancel"):
            assert jd.cpd(border, 2).residual < 1e-3


def with_entry(value):
    tensor = TENSOR.copy()
    tensor[1, 2, 3] = value
    return tensor


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"tensor": with_entry(np.nan)}, r"not finite.*\(1, 2, 3\).*mask"),
        ({"tensor": with_entry(np.inf), "mask": MASK | (TENSOR[1, 2, 3] == TENSOR)}, "not finite"),
        ({"tensor": TENSOR[0]}, "shape"),
        ({"tensor": TENSOR[:0]}, "empty"),
        ({"tensor": [TENSOR[0], TENSOR[1, 1:]]}, "ragged"),
        ({"tensor": np.full((9, 9, 9), 1e38, np.float32)}, "overflows"),
        ({"tensor": 1j * TENSOR, "nonnegative": True}, "real"),
        ({"rank": 0}, "rank"),
        ({"method": "svd"}, "'als', 'ncg', 'lm'"),
        ({"mask": MASK[0]}, "shape"),
        ({"mask": MASK / 2}, "0.5"),
        ({"mask": MASK & False}, "empty"),
        ({"mask": np.ma.array(MASK)}, "masked array"),
        ({"fixed_modes": [0]}, "init"),
        ({"fixed_modes": [3], "init": (None, FACTORS)}, "fixed_modes"),
        ({"fixed_modes": [0, 1, 2], "init": (None, FACTORS)}, "every mode"),
        ({"fixed_modes": [0], "init": (None, FACTORS[::-1])}, "shape"),
        ({"init": (None, FACTORS[::-1])}, "shape"),
        ({"init": (None, FACTORS), "rank": 2}, "shape"),
        ({"init": ([1, 1], FACTORS)}, "weights"),
        ({"init": ([1, 1, 1j], FACTORS)}, "complex"),
        ({"init": ([1, 1, np.nan], FACTORS)}, "not finite"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        jd.cpd(**{"tensor": TENSOR, "rank": 3, **arguments})


def test_wrong_types_and_sizes_are_refused():
    for arguments in ({"rank": 2.5}, {"init": FACTORS}, {"random_state": "seed"}):
        with pytest.raises(TypeError, match=next(iter(arguments))):
            jd.cpd(TENSOR, **arguments)
    with pytest.raises(MemoryError, match="GB"):
        jd.cpd(TENSOR, 10**7)


@pytest.mark.parametrize(
    "change",
    [
        {0: TENSOR[0]},
        {0: TENSOR[:0]},
        {1: 0},
        {3: MASK[1:]},
        {5: (np.ones(3), FACTORS[:2])},
        {5: (np.ones(2), FACTORS)},
        {5: (np.ones(3), FACTORS), 6: [3]},
        {5: (np.ones(3), FACTORS[::-1]), 6: [0]},
    ],
)
def test_the_extension_checks_shapes_itself(change):
    arguments = dict(enumerate([TENSOR, 3, "auto", None, False, None, [], 0, Control()]))
    with pytest.raises(ValueError):
        native.cpd.decompose(*(arguments | change).values())


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_any_small_problem_gives_a_finite_model_with_a_true_residual():
    rng = np.random.default_rng(0)
    for _ in range(300):
        shape = rng.integers(1, 6, rng.integers(3, 6))
        tensor = rng.integers(-1, 3, shape) * (rng.random(shape) < rng.random()) * 1.0
        mask = rng.random(shape) < rng.choice([0.5, 2])
        tensor.flat[0], mask.flat[0] = 1, True
        nonnegative = rng.random() < 0.3
        tensor = (
            tensor if nonnegative or rng.random() < 0.6 else tensor * (1 + 1j * rng.random(shape))
        )
        options = {"mask": mask, "nonnegative": nonnegative, "method": str(rng.choice(METHODS))}
        fit = jd.cpd(tensor, int(rng.integers(1, 7)), max_iter=20, **options)
        true = cp.error(tensor, [fit.factors[0] * fit.weights, *fit.factors[1:]], mask)
        assert fit.residual == pytest.approx(true, rel=1e-6, abs=1e-9)
        assert fit.residual <= 1 + 1e-12
