"""Seeded properties of every solver, on drawn sizes, types and values."""

import os
import pickle
import subprocess
import sys
import warnings

import numpy as np
import pytest
from common import assert_agrees, assert_finite, each, solved
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import jointdiag as jd
from benchmarks import catalog_problems as problems
from benchmarks.catalog import SOLVERS
from jointdiag._core import available

by_name = pytest.mark.parametrize("entry", SOLVERS, ids=lambda entry: entry.name)
seeds = st.integers(0, 2**32 - 1)
EXAMPLES = int(os.environ.get("JOINTDIAG_EXAMPLES", 4))
seeded = settings(
    max_examples=EXAMPLES, derandomize=True, database=None, deadline=None, phases=[Phase.generate]
)


def drawn_problem(entry, seed, **options):
    rng = np.random.default_rng(seed)
    size = rng.integers(2, 6), entry.family.sizes[0][1] + rng.integers(8)
    return rng, *entry.problem(rng.choice([*entry.dtypes]), size=size, seed=seed, **options)


@by_name
@seeded
@given(seed=seeds, exponent=st.integers(-200, 200))
def test_results_follow_a_change_of_order_and_scale(entry, seed, exponent):
    rng, data, mixing = drawn_problem(entry, seed)
    order = rng.permutation(np.eye(len(mixing)))
    moved = entry.call(entry.family.mix(order, data) * 10.0**exponent)
    # The thesis's fixed points depend on the order of the pairs, by a share of the noise.
    limit = -18 if entry.family is problems.SIGNALS else -40
    assert_agrees(entry, moved, order @ entry.mixing_of(entry.call(data)), limit)


@pytest.mark.parametrize(
    "entry",
    [e for e in SOLVERS if e.family is not problems.SIGNALS and e.mixing != "positive"],
    ids=lambda entry: entry.name,
)
@seeded
@given(seed=seeds)
def test_exact_data_is_recovered_in_any_basis(entry, seed):
    rng, data, mixing = drawn_problem(entry, seed, noise=0)
    draw = problems.unitary if entry.mixing == "orthogonal" else problems.well_conditioned
    basis = draw(rng, len(mixing), data.dtype)
    assert_agrees(entry, entry.call(entry.family.mix(basis, data)), basis @ mixing, -100)


def degenerate(rng, shape, dtype):
    """Finite values that no model fits, or that too many do."""
    values = problems.normal(rng, shape, dtype)
    kinds = [
        values,
        np.round(values / 2),
        np.ones_like(values),
        values * (rng.random(shape) < 0.1),
        values * 10.0 ** rng.integers(-150, 150, shape),
        np.broadcast_to(values[:1], shape),
        np.abs(values).cumsum(axis=-1).astype(dtype),
    ]
    return kinds[rng.integers(len(kinds))]


@by_name
@settings(seeded, max_examples=3 * EXAMPLES)
@given(seed=seeds)
def test_any_finite_input_gives_finite_results_or_a_named_error(entry, seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(1, 5), rng.integers(1, 60 if entry.family is problems.SIGNALS else 5)
    with np.errstate(all="ignore"):
        shape = entry.problem(size=size)[0].shape
    data = degenerate(rng, shape, rng.choice([*entry.dtypes]))
    if entry.family in (problems.MATRICES, problems.BATCH):
        data = data + data.conj().mT
    before = data.copy()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        try:
            assert_finite(entry.call(data, max_iter=30))
        except ValueError as error:
            assert type(error) is ValueError  # Not NumPy's LinAlgError.
            assert any(name in str(error) for name in ("signals", "matri", "tensor", "set"))
    np.testing.assert_array_equal(data, before)


@each(
    [e for e in SOLVERS if ":" not in e.name or e.name.endswith(("auto", "pham", "ar-ml", "jade"))]
)
def test_the_thread_count_changes_only_rounding(entry, dtype):
    n, length = entry.family.sizes[1]
    data = entry.problem(dtype, size=(n, 4 * length))[0]
    one, three = (entry.call(data, n_threads=count) for count in (1, 3))
    assert_agrees(entry, three, entry.mixing_of(one), -70)


SOLVE_ALL = """
import pickle, sys
import jointdiag as jd
pickle.dump([call(data) for call, data in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)
"""


@pytest.mark.parametrize("module", [name for name in available if name != jd.instruction_set])
def test_the_instruction_set_changes_only_rounding(module):
    cases = [(entry, *solved(entry, dtype)) for entry in SOLVERS for dtype in entry.dtypes]
    answer = subprocess.run(
        [sys.executable, "-c", SOLVE_ALL],
        input=pickle.dumps([(entry.call, data) for entry, data, _, _ in cases]),
        env={
            **os.environ,
            "JOINTDIAG_INSTRUCTION_SET": module,
            "PYTHONPATH": os.pathsep.join(sys.path),
        },
        stdout=subprocess.PIPE,
        check=True,
    )
    for (entry, _, _, expected), found in zip(cases, pickle.loads(answer.stdout), strict=True):
        assert entry.error(found, entry.mixing_of(expected)) < -60, entry.name
