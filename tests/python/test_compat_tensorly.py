"""The TensorLy adapter beside TensorLy itself."""

import inspect

import numpy as np
import pytest
import tensorly
from tensorly import decomposition as peer

import jointdiag as jd
from jointdiag.compat import tensorly as adapter
from reference import cp

NAMES = ["parafac", "non_negative_parafac"]
TENSOR, FACTORS = cp.problem((9, 12, 10), 3, snr=25)
POSITIVE = [np.abs(factor) ** 2 for factor in FACTORS]
MASK = (np.random.default_rng(0).random(TENSOR.shape) > 0.2) * 1.0


@pytest.mark.parametrize("name", NAMES)
def test_signatures_agree(name):
    ours, theirs = (inspect.signature(getattr(m, name)).parameters for m in (adapter, peer))
    assert [(p.name, p.default) for p in ours.values()] == [
        (p.name, p.default) for p in theirs.values()
    ]


@pytest.mark.parametrize("mask", [None, MASK])
@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.complex128])
def test_parafac_gives_the_peers_answer(dtype, normalize, mask):
    tensor = TENSOR.astype(dtype)
    options = {"normalize_factors": normalize, "return_errors": True}
    options["mask"] = None if mask is None else mask.astype(tensor.real.dtype)
    (ours, errors), (theirs, peer_errors) = (
        m.parafac(tensor, 3, **options) for m in (adapter, peer)
    )
    assert type(ours) is type(theirs) and (ours.shape, ours.rank) == (theirs.shape, theirs.rank)
    assert [ours.weights.dtype, ours.factors[0].dtype] == [dtype, dtype]
    assert jd.metrics.factor_match_score(ours, theirs) > 0.999
    assert errors[-1] == pytest.approx(peer_errors[-1], rel=1e-3)
    if normalize:
        np.testing.assert_allclose(np.linalg.norm(ours.factors[1], axis=0), 1, rtol=1e-6)
    else:
        assert ours.weights.tolist() == [1, 1, 1]


@pytest.mark.parametrize("mask", [None, MASK])
def test_non_negative_parafac_fits_at_least_as_well(mask):
    tensor = cp.to_tensor(POSITIVE) + 0.01 * np.random.default_rng(1).random(TENSOR.shape)
    ours, theirs = (m.non_negative_parafac(tensor, 3, mask=mask) for m in (adapter, peer))
    assert min(factor.min() for factor in ours.factors) >= 0
    assert jd.metrics.factor_match_score(ours, (None, POSITIVE)) > 0.99
    seen = None if mask is None else mask == 1
    assert cp.error(tensor, ours.factors, seen) <= cp.error(tensor, theirs.factors, seen)


def test_fixed_modes_and_weights_follow_the_peer():
    init = tensorly.cp_tensor.CPTensor((np.array([2.0, 3, 4]), FACTORS))
    ours, theirs = (m.parafac(TENSOR, 3, init=init, fixed_modes=[0, 1]) for m in (adapter, peer))
    np.testing.assert_allclose(np.vstack(ours.factors), np.vstack(theirs.factors), atol=1e-10)
    for options in ({"fixed_modes": [0, 1, 2]}, {"n_iter_max": 0}):
        ours, theirs = (m.parafac(TENSOR, 3, init=init, **options) for m in (adapter, peer))
        assert np.array_equal(np.vstack(ours.factors), np.vstack(theirs.factors))
    with pytest.warns(UserWarning, match="last mode"):
        freed = adapter.parafac(TENSOR, 3, init=init, fixed_modes=[2])
    assert cp.error(TENSOR, freed.factors) == pytest.approx(jd.cpd(TENSOR, 3).residual)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_matrices_and_ranks_given_as_shares():
    values = np.linalg.svd(TENSOR[0], compute_uv=False)
    error = cp.error(TENSOR[0], adapter.parafac(TENSOR[0], 2).factors)
    assert error == pytest.approx(np.linalg.norm(values[2:]) / np.linalg.norm(values))
    assert adapter.parafac(TENSOR, 0.1).rank == peer.parafac(TENSOR, 0.1, n_iter_max=1).rank


def test_the_callback_sees_each_model_and_stops(capsys):
    seen = []
    start = None, cp.problem(TENSOR.shape, 3, seed=4)[1]

    def callback(model, error):
        seen.append(error)
        assert error == pytest.approx(cp.error(TENSOR, model.factors))
        return len(seen) == 2

    _, errors = adapter.parafac(
        TENSOR, 3, init=start, callback=callback, return_errors=True, verbose=1
    )
    assert errors == seen and len(seen) == 2
    assert "iteration 2" in capsys.readouterr().out


@pytest.mark.parametrize("name", NAMES)
def test_input_that_breaks_the_peer(name):
    function = getattr(adapter, name)
    assert not function(np.zeros((3, 4, 5)), 2).to_tensor().any()
    np.testing.assert_allclose(function(np.ones((3, 4, 5), int), 2).to_tensor(), 1)
    exact = cp.to_tensor(POSITIVE)
    filled = function(np.where(MASK, exact, np.nan), 3, mask=MASK).to_tensor()
    np.testing.assert_allclose(filled, exact, atol=1e-8)


@pytest.mark.parametrize("option", [{"sparsity": 0.1}, {"l2_reg": 1.0}, {"init": "nmf"}])
def test_options_that_cannot_be_honoured_are_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        adapter.parafac(TENSOR, 3, **option)
