"""Recordings and sets with the flaws of real ones, given to every method that takes them."""

import warnings

import numpy as np
import pytest
from common import assert_agrees, assert_finite, assert_recovers, each, named, solved

import jointdiag as jd
from benchmarks.catalog import ADAPTERS, MNE, SOLVERS

MATRIX = named(SOLVERS, "diagonalize:")
TENSOR = named(SOLVERS, "diagonalize_t")
CP = named(SOLVERS, "cpd")
SEPARATION = named(SOLVERS, "separate", "autoregressive")
SEPARATION_ADAPTERS = [*named(ADAPTERS, "sklearn"), MNE]
SQUARE_ADAPTERS = named(ADAPTERS, "pyriemann", "qndiag")
undetermined = pytest.mark.filterwarnings("ignore::jointdiag.IdentifiabilityWarning")

# Five channels that hold four dimensions.
LOST_RANK = {
    "average reference": (np.eye(5) - 0.2)[:, :4],
    "dead": np.eye(5, 4, -1),
    "bridged": np.eye(4)[[0, 1, 1, 2, 3]],
    "interpolated": np.vstack([np.eye(4), [0.3, 0.3, 0.4, 0]]),
}


def rounded(data):
    return data.astype("F" if np.iscomplexobj(data) else "f")


@each(named(MATRIX, "", but=("orthogonal",)) + TENSOR + SEPARATION + SEPARATION_ADAPTERS)
def test_lost_rank_is_found(entry, dtype):
    data, mixing = entry.problem(dtype, noise=0)
    for montage in LOST_RANK.values():
        mixed = entry.family.mix(montage, data)
        cast_back = [] if entry in TENSOR else [rounded(mixed).astype(dtype)]
        for variant in (mixed, *cast_back, *([] if entry is MNE else [rounded(mixed)])):
            result = entry.call(variant)
            assert entry.mixing_of(result).shape == (5, 4)
            assert_recovers(entry, result, montage @ mixing)


@each(named(SQUARE_ADAPTERS, "", but=("rjd", "jade")))
def test_adapters_that_must_be_square_give_the_rank(entry, dtype):
    with pytest.raises(ValueError, match="rank 4"):
        entry.call(entry.family.mix(LOST_RANK["average reference"], solved(entry, dtype)[0]))


@each(
    [e for e in MATRIX + SQUARE_ADAPTERS if e.mixing == "general"]
    + SEPARATION
    + SEPARATION_ADAPTERS[:1]
)
def test_mixed_units_give_the_same_components(entry, dtype):
    data, mixing = entry.problem(dtype, noise=0)
    units = np.diag([1e-13, 1e-5, 1e-13, 1e-5])
    assert_recovers(entry, entry.call(entry.family.mix(units, data)), units @ mixing)


@each(MATRIX)
def test_a_slightly_negative_eigenvalue_is_lost_rank(entry, dtype):
    data = entry.family.mix(
        np.linalg.qr(LOST_RANK["average reference"])[0], solved(entry, dtype)[0]
    )
    result = entry.call(data - 1e-15)
    assert result.diagonalizer.shape == (4, 5)
    assert result.diagonalizer.dtype == dtype


@each(named(MATRIX, "", but=("symmetric",)) + SQUARE_ADAPTERS)
@pytest.mark.parametrize("lowest", [0, -1], ids=["singular", "indefinite"])
def test_only_likelihoods_need_definite_matrices(entry, dtype, lowest):
    data, mixing = entry.problem(dtype, noise=0)
    data[3] = mixing * [1, 2, 3, lowest] @ mixing.conj().T
    if entry.name.endswith(("pham", "qndiag", ":ajd")):
        with pytest.raises(ValueError, match=r"\b3\b"):
            entry.call(data)
    else:
        assert_recovers(entry, entry.call(data), mixing)


@pytest.mark.parametrize("entry", MATRIX, ids=lambda entry: entry.name)
def test_real_sets_count_by_their_symmetric_part(entry):
    data, _, expected = solved(entry, "d")
    skew = np.triu(np.ones((4, 4)), 1) - np.tril(np.ones((4, 4)), -1)
    assert_agrees(entry, entry.call(data + 0.1 * skew), entry.mixing_of(expected))
    with pytest.warns(UserWarning, match="diagonalize_two_sided"):
        entry.call(data + 100 * skew)


@each(MATRIX + SQUARE_ADAPTERS)
@pytest.mark.parametrize("count", [10, 4])
def test_matrices_along_the_last_axis_are_refused(entry, dtype, count):
    with pytest.raises(ValueError, match="moveaxis"):
        entry.call(np.moveaxis(solved(entry, dtype)[0][:count], 0, -1))


@each(MATRIX)
@pytest.mark.parametrize("weights", [[1], [1, 1, 1], [1, 2, 3]], ids=str)
def test_proportional_matrices_are_diagonalized_with_a_warning(entry, dtype, weights):
    data = np.multiply.outer(weights, solved(entry, dtype)[0][0])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = entry.call(data)
    assert jd.metrics.off_diagonal_ratio(result.transform(data)) < 1e-7
    assert np.linalg.cond(result.diagonalizer) < 1e6
    # The eigenvectors are the only orthogonal answer.
    expected = [] if entry.mixing == "orthogonal" else [jd.IdentifiabilityWarning]
    assert [warning.category for warning in caught] == expected


@undetermined
@each(CP + named(ADAPTERS, "tensorly"))
def test_a_rank_above_the_true_one_fits_exactly(entry, dtype):
    result = entry.call(np.ones((4, 5, 6), dtype), rank=2)
    assert result.factors[0].shape == (4, 2)
    np.testing.assert_allclose(result.to_tensor(), 1, atol=1e-6)


@each(CP + named(ADAPTERS, "tensorly"))
def test_masked_entries_are_never_read(entry, dtype):
    data, mixing, _ = solved(entry, dtype)
    observed = np.random.default_rng(0).random(data.shape) < 0.8
    expected = entry.call(data, mask=observed)
    assert_recovers(entry, expected, mixing)
    holed = np.where(observed, data, np.nan)
    for result in (entry.call(holed, mask=observed), entry.call(np.ma.masked_invalid(holed))):
        np.testing.assert_array_equal(result.factors[0], expected.factors[0])
    for tensor, mask in (
        (holed, ~observed),
        (data, observed[:, 1:]),
        (data, np.ma.masked_invalid(holed)),
    ):
        with pytest.raises(ValueError, match=r"not finite|mask"):
            entry.call(tensor, mask=mask)


@each(CP)
def test_a_wholly_masked_slice_is_reported(entry, dtype):
    data = solved(entry, dtype)[0]
    observed = np.ones(data.shape, bool)
    observed[:, 2] = False
    with pytest.warns(jd.IdentifiabilityWarning, match="2"):
        assert_finite(entry.call(data, mask=observed))


@each(CP)
def test_fixed_modes_score_new_samples(entry, dtype):
    data, _, model = solved(entry, dtype)
    result = entry.call(data[..., :3], init=model, fixed_modes=(0, 1))
    for mode in (0, 1):
        np.testing.assert_array_equal(result.factors[mode], model.factors[mode])
    np.testing.assert_allclose(result.factors[2], model.factors[2][:3], atol=1e-4)


@each(SEPARATION)
def test_large_offsets_change_only_the_mean(entry, dtype):
    data, _, expected = solved(entry, dtype)
    shifted = data + 1e6 * np.arange(1, 5)[:, None]
    result = entry.call(shifted)
    np.testing.assert_allclose(result.sources, expected.sources, atol=1e-2)
    np.testing.assert_allclose(result.mean, shifted.mean(axis=1), rtol=1e-12)


@each(SEPARATION)
def test_an_offset_does_not_turn_single_precision_rounding_into_a_source(entry, dtype):
    montage = LOST_RANK["average reference"]
    data = rounded(montage @ (solved(entry, dtype)[0] + 1000))
    assert len(entry.call(data.astype(dtype)).unmixing) == 4


@each(SEPARATION)
def test_more_sources_than_the_rank_or_transposed_data_are_refused(entry, dtype):
    data = solved(entry, dtype)[0]
    with pytest.raises(ValueError, match="rank 4"):
        entry.call(LOST_RANK["bridged"] @ data, n_sources=5)
    with pytest.raises(ValueError, match=r"\(channels, samples\).*transposed"):
        entry.call(data.T)


@each(SEPARATION)
def test_white_gaussian_sources_are_reported(entry, dtype):
    _, mixing, _ = solved(entry, dtype)
    parts = np.random.default_rng(0).standard_normal((4, 6000))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = entry.call(mixing @ parts.view(dtype))
    assert_finite(result)
    assert result.status == "unreliable"
    assert jd.IdentifiabilityWarning in [warning.category for warning in caught]


@undetermined
@pytest.mark.filterwarnings("ignore::jointdiag.ConvergenceWarning")
@each(named(SEPARATION, "separate"))
@pytest.mark.parametrize("length", [33, 257, 2049])
def test_any_length_gives_unit_sources_that_restore_the_data(entry, dtype, length):
    data = solved(entry, dtype)[0][:, :length]
    result = entry.call(data, n_sources=4)
    np.testing.assert_allclose(result.sources.var(axis=1), 1)
    np.testing.assert_allclose(
        result.mixing @ result.sources + result.mean[:, None], data, atol=1e-9
    )
