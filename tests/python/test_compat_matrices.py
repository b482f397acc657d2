"""The pyRiemann and qndiag adapters beside the functions that they replace."""

import inspect

import numpy as np
import pytest
import qndiag as peer_qndiag
from matrix_cases import pham_criterion
from pyriemann.geometry import ajd as peer
from pyriemann.spatialfilters import CSP

import jointdiag as jd
from jointdiag.compat import pyriemann as ours
from jointdiag.compat.qndiag import qndiag


@pytest.fixture(scope="module")
def matrices():
    return jd.simulate.covariance_set(6, 20)[0]


def parameters(function):
    return [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]


def test_signatures_match():
    for name in ("ajd", "rjd", "ajd_pham", "uwedge"):
        assert parameters(getattr(ours, name)) == parameters(getattr(peer, name))
    assert parameters(qndiag) == parameters(peer_qndiag.qndiag)


@pytest.mark.parametrize("name", ["rjd", "ajd_pham", "uwedge"])
def test_the_answer_is_the_peers(matrices, name):
    if name == "rjd":
        whitener = np.linalg.inv(np.linalg.cholesky(matrices.mean(axis=0)))
        matrices = whitener @ matrices @ whitener.T
    (found, transformed), expected = (
        ours.ajd(matrices, name),
        peer.ajd(matrices, name, eps=1e-12)[0],
    )
    found, expected = (found.T, expected.T) if name == "rjd" else (found, expected)
    np.testing.assert_allclose(transformed, found @ matrices @ found.T, atol=1e-10)
    order, scale = jd.metrics.match(found, expected)
    np.testing.assert_allclose(
        scale[:, None] * found[order], expected, atol=1e-4 * np.abs(expected).max()
    )
    if name != "ajd_pham":  # The one that leaves the scale free.
        np.testing.assert_allclose(np.abs(scale), 1, atol=1e-4)


def test_jade_is_rjd_as_rows(matrices):
    np.testing.assert_array_equal(ours.jade(matrices)[0], ours.rjd(matrices)[0].T)


@pytest.mark.parametrize("name", ["rjd", "jade", "ajd_pham", "uwedge"])
def test_a_warm_start_stays_and_a_short_budget_warns(matrices, name):
    solver = getattr(ours, name)
    solution = solver(matrices)[0]
    np.testing.assert_allclose(solver(matrices, init=solution)[0], solution, atol=1e-4)
    with pytest.warns(UserWarning, match="Convergence not reached"):
        solver(matrices, n_iter_max=1)


def test_sample_weights(matrices):
    weights = np.linspace(0.1, 2, 20)
    found, expected = (m.ajd_pham(matrices, sample_weight=weights)[0] for m in (ours, peer))
    assert (
        pham_criterion(found, matrices, weights)
        <= pham_criterion(expected, matrices, weights) + 1e-8
    )
    with pytest.raises(ValueError, match="strictly positive"):
        ours.ajd_pham(matrices, sample_weight=weights - 0.1)


def test_inside_csp(matrices):
    def converged_peer(X, **_):
        return peer.ajd_pham(X, eps=1e-14, n_iter_max=2000)

    labels = np.arange(20) % 3
    found, expected = (
        CSP(nfilter=3, ajd_method=f).fit(matrices, labels) for f in (ours.ajd_pham, converged_peer)
    )
    np.testing.assert_allclose(found.transform(matrices), expected.transform(matrices), atol=1e-3)


@pytest.mark.parametrize("weights", [None, np.linspace(0, 2, 20)])
def test_qndiag_reports_the_peers_loss_and_gradient(matrices, weights):
    rows, infos = qndiag(matrices, weights=weights, return_B_list=True)
    expected = peer_qndiag.qndiag(matrices, weights=weights)[0]
    assert jd.metrics.performance_index(rows @ np.linalg.inv(expected)) < -100
    shares = None if weights is None else weights / weights.mean()
    for estimate, loss, gradient in zip(
        infos["B_list"], infos["loss_list"], infos["gradient_list"], strict=True
    ):
        transformed = estimate @ matrices @ estimate.T
        assert loss == pytest.approx(peer_qndiag.loss(estimate, transformed, weights=shares))
        assert gradient == pytest.approx(
            np.linalg.norm(peer_qndiag.gradient(transformed, shares)), abs=1e-10
        )
    assert infos["gradient_list"][-1] < 1e-6 * np.sqrt(6)


@pytest.mark.parametrize("solver", [ours.ajd_pham, ours.uwedge, ours.rjd, qndiag])
def test_lost_rank_is_named_with_a_remedy(matrices, solver):
    reference = np.eye(6) - 1 / 6
    with pytest.raises(ValueError, match=r"rank 5.*jointdiag\.diagonalize"):
        solver(reference @ matrices @ reference)
