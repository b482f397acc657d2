"""Input as users have it, given to every public function, method and adapter."""

import inspect

import numpy as np
import pytest
from common import (
    arrays,
    assert_agrees,
    assert_finite,
    assert_recovers,
    assert_same,
    each,
    named,
    solved,
)

import jointdiag as jd
from benchmarks.catalog import ADAPTERS, HELPERS, MNE, SOLVERS

ALL = SOLVERS + ADAPTERS + HELPERS
FITTERS = SOLVERS + ADAPTERS


@each([*FITTERS, MNE])
def test_clean_input_is_solved_without_a_warning(entry, dtype, recwarn):
    data, mixing = entry.problem(dtype)
    before = data.copy()
    assert_recovers(entry, entry.call(data), mixing)
    np.testing.assert_array_equal(data, before)
    assert not recwarn.list


def layouts(data, folder):
    yield np.asfortranarray(data)
    yield np.repeat(data, 2, axis=-1)[..., ::2]
    yield np.flip(np.flip(data).copy())
    yield data.astype(data.dtype.newbyteorder(">"))
    yield np.frombuffer(b"\0" + data.tobytes(), data.dtype, offset=1).reshape(data.shape)
    yield list(data)
    yield data.tolist()
    np.save(folder / "data.npy", data)
    yield np.load(folder / "data.npy", mmap_mode="r")


@each(ALL)
def test_layout_does_not_matter(entry, dtype, tmp_path, recwarn):
    data, _, expected = solved(entry, dtype)
    for variant in layouts(data, tmp_path):
        assert_same(entry.call(variant), expected, 1e-5)
    assert not recwarn.list


@pytest.mark.parametrize("entry", ALL, ids=lambda entry: entry.name)
def test_integers_count_as_doubles(entry):
    data = solved(entry, "d")[0]
    counts = np.round(data * 30000 / np.abs(data).max()).astype(np.int16)
    found = entry.call(counts)
    assert_same(found, entry.call(counts.astype(float)))
    assert all(array.dtype == float for array in arrays(found))


@each(named(ALL, "", but=("qndiag",)))  # Its peer always returns double precision.
def test_precision_and_field_are_kept(entry, dtype):
    data, _, double = solved(entry, dtype)
    single = entry.call(data.astype(dtype.replace("d", "f").replace("D", "F")))
    assert {array.dtype.char for array in arrays(double)} <= {"d", dtype}
    assert {array.dtype.char for array in arrays(single)} <= ({"f"} if dtype == "d" else {"f", "F"})
    if entry.mixing_of:
        assert_agrees(entry, single, entry.mixing_of(double))
    else:
        assert_same(single, double, 1e-4)


@each(FITTERS)
def test_scale_does_not_matter(entry, dtype):
    data, _, expected = solved(entry, dtype)
    single = dtype.replace("d", "f").replace("D", "F")
    for scaled in (
        data * 1e-300,
        data * 1e300,
        *((data * s).astype(single) for s in (1e-30, 1e30)),
    ):
        assert_agrees(entry, entry.call(scaled), entry.mixing_of(expected))


@each(HELPERS)
@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_helpers_are_finite_at_any_scale_or_say_why(entry, dtype, scale):
    try:
        result = entry.call(solved(entry, dtype)[0] * scale)
    except ValueError as error:
        assert "scale" in str(error)
    else:
        assert_finite(result)


@each(ALL)
def test_values_that_are_not_finite_are_located(entry, dtype):
    data = solved(entry, dtype)[0].copy()
    position = (2, 1, 3, 0)[: data.ndim]
    # scikit-learn's own words are part of its interface.
    located = f"(?=.*not finite).*2.*{str(position)[4:-1]}"
    message = "NaN|infinity" if "sklearn" in entry.name else located
    for value in (np.nan, np.inf, -np.inf):
        data[position] = value
        with pytest.raises(ValueError, match=message):
            entry.call(data)


@pytest.mark.parametrize("entry", ALL, ids=lambda entry: entry.name)
def test_wrong_shapes_are_named(entry):
    data = solved(entry, "d")[0]
    for wrong in (data[:0], data[..., :0], data.ravel()[:4], [data[0], data[1][..., 1:]]):
        with pytest.raises(ValueError, match=r"shape|2D array"):
            entry.call(wrong)


@pytest.mark.parametrize("entry", ALL, ids=lambda entry: entry.name)
def test_what_is_not_numbers_is_refused(entry):
    data = solved(entry, "d")[0]
    with pytest.raises((TypeError, ValueError), match=r"numbers|string"):
        entry.call(np.full(data.shape, "one"))


@each(FITTERS)
def test_zeros_are_refused_or_have_the_zero_model(entry, dtype):
    zeros = np.zeros_like(solved(entry, dtype)[0])
    if entry.name.startswith(("cpd", "tensorly")):
        assert not entry.call(zeros).to_tensor().any()
    else:
        with pytest.raises(ValueError, match=r"variance|zero"):
            entry.call(zeros)


def other_calls():
    """The functions of several arrays, with whether the scale of the first one is immaterial."""
    rng = np.random.default_rng(0)
    square, rows, other = (rng.standard_normal(shape) for shape in ((4, 4), (4, 50), (4, 50)))
    partials = rng.uniform(-0.5, 0.5, (4, 2))
    (matrices, _, diagonalization), (tensor, _, model), (_, _, separation) = (
        solved(*named(SOLVERS, f"{name}:auto"), "d") for name in ("diagonalize", "cpd", "separate")
    )
    return {
        "performance_index": (jd.metrics.performance_index, [square], True),
        "amari_distance": (jd.metrics.amari_distance, [square], True),
        "best_assignment": (lambda x: 1.0 * jd.metrics.best_assignment(x), [square], True),
        "match": (jd.metrics.match, [rows, other], False),
        "sir": (jd.metrics.sir, [rows, other], True),
        "core_consistency": (lambda x: jd.metrics.core_consistency(x, model), [tensor], False),
        "factor_match_score": (
            lambda *factors: jd.metrics.factor_match_score(
                (None, factors), model, weight_penalty=False
            ),
            model.factors,
            True,
        ),
        "log_likelihood": (jd.autoregressive.log_likelihood, [rows, square, partials], False),
        "cramer_rao_bound": (
            lambda x: jd.autoregressive.cramer_rao_bound(x, 50),
            [partials],
            False,
        ),
        "mixture": (jd.simulate.mixture, [rows], False),
        "autoregressive_sources": (
            lambda x: jd.simulate.autoregressive_sources(x, 9),
            [partials],
            False,
        ),
        "Diagonalization.transform": (diagonalization.transform, [matrices], False),
        "Separation.transform": (separation.transform, [rows], False),
        "Separation.remove": (lambda x: separation.remove(x, [1]), [rows], False),
    }


def test_the_other_functions_keep_the_same_rules(tmp_path, subtests):
    for name, (function, arguments, is_scale_free) in other_calls().items():
        with subtests.test(name):
            expected = function(*arguments)
            for k, argument in enumerate(arguments):
                before, after = arguments[:k], arguments[k + 1 :]
                for variant in layouts(argument, tmp_path):
                    assert_same(function(*before, variant, *after), expected)
                with pytest.raises(ValueError, match="not finite"):
                    function(
                        *before, np.where(argument == argument.max(), np.nan, argument), *after
                    )
                with pytest.raises(ValueError, match="shape"):
                    function(*before, argument[..., :0], *after)
            for scale in [1e-300, 1e300] * is_scale_free:
                assert_same(function(scale * arguments[0], *arguments[1:]), expected)


def test_the_catalogue_has_every_public_function():
    modules = jd, jd.targets, jd.metrics, jd.autoregressive
    public = {name for m in modules for name in m.__all__ if inspect.isfunction(getattr(m, name))}
    listed = {part for entry in ALL for part in entry.name.split(":")} | {"fit", *other_calls()}
    assert public <= listed
