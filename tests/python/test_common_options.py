"""The options and the result fields that all solvers share."""

import copy
import dataclasses
import pickle
import re
import warnings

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
from benchmarks.catalog import SOLVERS

SINGLE = named(SOLVERS, "", but=("batch",))
ITERATIVE = named(SINGLE, "", but=("gevd",))
by_name = pytest.mark.parametrize("entry", SOLVERS, ids=lambda entry: entry.name)


def hard_start(entry, dtype):
    """Data, and a start that takes several iterations."""
    other = entry.call(entry.problem(dtype, seed=1)[0])
    return solved(entry, dtype)[0], entry.init_of(other)


@each(SOLVERS)
def test_results_are_frozen_short_and_pickle(entry, dtype):
    result = solved(entry, dtype)[2]
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.converged = False
    assert len(repr(result)) < 300
    assert len(result._repr_html_()) < 4000
    assert_same(pickle.loads(pickle.dumps(result)), result, 0)
    assert np.all(result.converged)


@each(SINGLE)
def test_results_describe_their_search(entry, dtype):
    result = solved(entry, dtype)[2]
    assert (type(result.converged), type(result.n_iter), type(result.residual)) == (
        bool,
        int,
        float,
    )
    assert result.history.shape == (result.n_iter,)
    assert result.method not in ("", "auto")


@each(SOLVERS)
def test_calls_repeat_exactly_and_leave_global_state(entry, dtype):
    data, _, expected = solved(entry, dtype)
    before = pickle.dumps((np.random.get_state(), np.geterr()))  # noqa: NPY002
    assert_same(entry.call(data), expected, 0)
    assert pickle.dumps((np.random.get_state(), np.geterr())) == before  # noqa: NPY002


@each(SOLVERS)
def test_a_solution_stays_a_solution_and_is_not_changed(entry, dtype):
    data, _, first = solved(entry, dtype)
    start = copy.deepcopy(entry.init_of(first))
    assert_agrees(entry, entry.call(data, init=start), entry.mixing_of(first), -30)
    assert_same(start, entry.init_of(first), 0)


@by_name
def test_a_start_of_the_wrong_shape_or_not_finite_is_named(entry):
    data, _, result = solved(entry, "d")
    wider = entry.call(entry.problem(size=(5, entry.family.sizes[0][1]))[0])
    with pytest.raises(ValueError, match=r"init.*shape"):
        entry.call(data, init=entry.init_of(wider))
    start = copy.deepcopy(entry.init_of(result))
    arrays(start)[-1].flat[1] = np.nan
    with pytest.raises(ValueError, match=r"init.*not finite"):
        entry.call(data, init=start)


@each(SINGLE)
def test_the_callback_sees_every_iteration_and_changes_nothing(entry, dtype):
    data, mixing, expected = solved(entry, dtype)
    states = []
    result = entry.call(data, callback=states.append)
    assert_agrees(entry, result, entry.mixing_of(expected))
    assert [state.n_iter for state in states] == [*range(1, result.n_iter + 1)]
    np.testing.assert_allclose([state.residual for state in states], result.history, rtol=1e-6)
    if states:
        assert_recovers(entry, entry.call(data, init=states[-1].estimate), mixing)


@each(ITERATIVE)
def test_a_callback_stops_the_search_without_a_warning(entry, dtype):
    data, start = hard_start(entry, dtype)
    result = entry.call(data, init=start, tol=0, callback=lambda state: True)
    assert (result.n_iter, result.converged) == (1, False)
    assert_finite(result)


@by_name
def test_an_exception_in_a_callback_reaches_the_caller(entry):
    data, start = hard_start(entry, "d")
    with pytest.raises(ZeroDivisionError):
        entry.call(data, init=start, callback=lambda state: 1 / 0)
    assert_same(entry.call(data), solved(entry, "d")[2], 0)


@each(named(SOLVERS, "", but=("gevd",)))
def test_running_out_of_iterations_warns_once_at_the_caller(entry, dtype):
    data, start = hard_start(entry, dtype)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = entry.call(data, init=start, tol=0, max_iter=1)
    (warning,) = (w for w in caught if w.category is jd.ConvergenceWarning)
    assert re.search(r"\d", str(warning.message))
    assert not warning.filename.startswith(jd.__path__[0])
    assert not np.any(result.converged)
    assert np.all(result.n_iter == 1)
    assert_finite(result)


@by_name
def test_progress_shows_a_bar(entry, capsys):
    data, _, expected = solved(entry, "d")
    assert_agrees(entry, entry.call(data, progress=True), entry.mixing_of(expected))
    assert "it" in capsys.readouterr().err


@by_name
def test_bad_options_are_named(entry):
    data = solved(entry, "d")[0]
    bad = {
        "tol": (-1, np.nan, "small"),
        "max_iter": (0, 2.5),
        "n_threads": (0, 1.5),
        "callback": (3,),
    }
    for name, values in bad.items():
        for value in values:
            with pytest.raises((TypeError, ValueError), match=name):
                entry.call(data, **{name: value})
    with pytest.raises(ValueError, match=r"method 'newest'.*'auto'"):
        entry.call(data, method="newest")


@by_name
def test_impossible_numbers_of_components_are_named(entry):
    data = solved(entry, "d")[0]
    name = {"c": "rank", "d": "n_components"}.get(entry.name[0], "n_sources")
    for count in (0, -1, 2.5, *([] if name == "rank" else [5])):
        with pytest.raises((TypeError, ValueError), match=name):
            entry.call(data, **{name: count})
