"""The named methods, against brute force and the thesis's tables."""

import numpy as np
import pytest
from matrix_cases import SYMMETRIES, THESIS_METHODS, gaussian_set, index

import jointdiag as jd
from reference.matrix_sweeps import Sweeper

RULES = [(method, "quintic") for method in [*THESIS_METHODS, "cjdi", "jtjd", "orthogonal"]]
RULES += [("g-cluja", "cubic"), ("c-cluja", "cubic")]
CASES = [
    (method, step, symmetry)
    for method, step in RULES
    for symmetry in SYMMETRIES
    if symmetry != "symmetric" or method not in ("cjdi", "orthogonal")
]


@pytest.mark.parametrize(("method", "step", "symmetry"), CASES)
def test_a_sweep_agrees_with_brute_force(method, step, symmetry):
    mixing = np.eye(4) + 0.15 * gaussian_set(4, 1, symmetry)[1]
    matrices = jd.simulate.matrix_set(4, 11, symmetry=symmetry, noise=0.05, mixing=mixing)[0]
    states = []
    jd.diagonalize(
        matrices,
        method=method,
        step=step,
        init=np.eye(4),
        callback=lambda s: states.append(s) or True,
    )
    expected = Sweeper(matrices, symmetry == "hermitian").sweep(method, step)
    relative = states[0].estimate @ np.linalg.inv(expected)
    np.testing.assert_allclose(relative / np.diag(relative)[:, None], np.eye(4), atol=2e-6)
    assert np.abs(expected / np.diag(expected)[:, None] - np.eye(4)).max() > 0.05


@pytest.mark.parametrize(
    ("method", "step", "symmetry"),
    CASES + [(m, "quintic", s) for m in ("gevd", "uwedge") for s in SYMMETRIES],
)
@pytest.mark.parametrize(("n", "count"), [(2, 6), (7, 9), (15, 15)])
def test_exact_sets_are_recovered(method, step, symmetry, n, count):
    matrices, mixing = gaussian_set(n, count, symmetry)
    if method == "orthogonal":
        matrices, mixing = jd.simulate.matrix_set(
            n, count, symmetry=symmetry, mixing=np.linalg.qr(mixing)[0]
        )
    fit = jd.diagonalize(matrices, method=method, step=step)
    assert fit.converged
    assert fit.method == method
    assert index(fit, mixing) < -100


@pytest.mark.parametrize("symmetry", SYMMETRIES)
def test_c_cluja_solves_three_large_matrices_in_twenty_sweeps(symmetry):
    for seed in range(3):
        matrices, mixing = jd.simulate.matrix_set(50, 3, symmetry=symmetry, random_state=seed)
        assert index(jd.diagonalize(matrices, method="c-cluja", max_iter=20), mixing) < -120


UPPER_MEDIANS = {
    "symmetric": {"aluja": 1.0, "a-cluja": 0.97, "g-cluja": 1.9, "c-cluja": 1.4, "luj1d": 2.2},
    "hermitian": {"aluja": 1.2, "a-cluja": 1.2, "g-cluja": 2.5, "c-cluja": 1.9, "luj1d": 2.8},
}


@pytest.mark.filterwarnings("ignore::jointdiag.ConvergenceWarning")
@pytest.mark.parametrize("symmetry", UPPER_MEDIANS)
@pytest.mark.parametrize("method", THESIS_METHODS)
def test_medians_of_tables_3_3_and_3_5(symmetry, method):
    draws = [
        jd.simulate.matrix_set(15, 15, symmetry=symmetry, noise=1e-2, random_state=seed)
        for seed in range(50)
    ]
    indices = [index(jd.diagonalize(m, method=method, max_iter=100), mixing) for m, mixing in draws]
    assert 1e3 * 10 ** (np.median(indices) / 10) < UPPER_MEDIANS[symmetry][method]


@pytest.mark.parametrize("method", ["cjdi", "orthogonal", "pham"])
def test_a_method_says_where_it_is_not_defined(method):
    with pytest.raises(ValueError, match="not defined for complex symmetric"):
        jd.diagonalize(gaussian_set(4, 5, "symmetric")[0], method=method)


@pytest.mark.parametrize("method", ["auto", *THESIS_METHODS, "uwedge", "orthogonal"])
def test_zero_diagonals_do_not_stop_a_method(method):
    hadamard = np.kron([[1, 1], [1, -1]], [[1, 1], [1, -1]])
    profiles = np.array([[1, -1, 1, -1], [1, 1, -1, -1], [1, -1, -1, 1]])
    matrices = (hadamard * profiles[:, None]) @ hadamard.T
    assert not np.diagonal(matrices, axis1=1, axis2=2).any()
    assert index(jd.diagonalize(matrices, method=method), hadamard) < -100


def test_a_rule_without_an_answer_does_not_claim_convergence():
    pencil = [[[1.0, 0], [0, -1]], [[0.1, 1], [1, 0.2]]]  # Its eigenvalues are complex.
    with pytest.warns(jd.ConvergenceWarning):
        assert not jd.diagonalize(pencil, method="a-cluja").converged
