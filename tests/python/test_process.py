"""The library inside a process: threads, forks, signals and memory."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from common import assert_same, named, solved

import jointdiag as jd
from benchmarks import catalog_problems as problems
from benchmarks.catalog import SOLVERS

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses fork, signals or /proc")
BY_NAME = {entry.name: entry for entry in SOLVERS}
DEFAULTS = [e for e in SOLVERS if ":" not in e.name or e.name.endswith((":auto", ":mveo"))]


def test_concurrent_calls_give_the_serial_results():
    cases = [(entry, *solved(entry, dtype)) for entry in SOLVERS for dtype in entry.dtypes]
    cases = [case for case in cases for _ in range(3)]
    with ThreadPoolExecutor(6) as pool:
        results = pool.map(lambda case: case[0].call(case[1]), cases)
        for found, (_, _, _, expected) in zip(results, cases, strict=True):
            assert_same(found, expected, 0)


def test_a_callback_may_call_the_library():
    for entry in named(DEFAULTS, "", but=("batch",)):
        data, _, expected = solved(entry, "d")
        inner = []
        outer = entry.call(
            data, callback=lambda _, e=entry, x=data, seen=inner: seen.append(e.call(x))
        )
        assert len(inner) == outer.n_iter
        for result in inner:
            assert_same(result, expected, 0)


def threaded_mixings():
    found = []
    for entry in DEFAULTS:
        n, length = entry.family.sizes[1]
        found.append(
            entry.mixing_of(entry.call(entry.problem(size=(n, 4 * length))[0], n_threads=2))
        )
    return found


@linux_only
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threaded_calls_work_after_a_fork():
    expected = threaded_mixings()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_same(pool.apply_async(threaded_mixings).get(120), expected)


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape)


def covariances(*shape):
    factors = noise(*shape)
    return factors @ factors.mT


LONG_INPUTS = {  # No model fits them, so each search takes seconds.
    problems.MATRICES: lambda: covariances(40, 150, 160),
    problems.BATCH: lambda: covariances(500, 8, 24, 30),
    problems.TWO_SIDED: lambda: noise(30, 100, 100),
    problems.TENSORS: lambda: noise(10, 40, 40, 40),
    problems.TENSOR: lambda: noise(60, 60, 60),
    problems.SIGNALS: lambda: noise(60, 6000),
}
LONG_SOLVERS = [
    *named(SOLVERS, "diagonalize", "cpd", but=("gevd", "symmetric", "cluja")),
    *(BY_NAME[name] for name in ("diagonalize:g-cluja", "separate:ar-ml", "autoregressive:mvey")),
]


@contextmanager
def ctrl_c_inside_one_call():
    """Press Ctrl-C once Python has handled three timer signals at the same instruction.

    A call into C++ that never looks for signals would let through only one, on its return.
    """
    places = []

    def handle(_, frame):
        places.append((frame, frame.f_lasti))
        if places[-3:] == 3 * places[-1:]:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.default_int_handler(signal.SIGINT, frame)

    previous = signal.signal(signal.SIGALRM, handle)
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


@linux_only
@pytest.mark.parametrize("entry", LONG_SOLVERS, ids=lambda entry: entry.name)
def test_ctrl_c_ends_a_solver_inside_the_extension(entry):
    data = LONG_INPUTS[entry.family]()
    expected, n_threads = solved(entry, "d")[2], len(os.listdir("/proc/self/task"))
    with pytest.raises(KeyboardInterrupt), ctrl_c_inside_one_call():
        entry.call(data, tol=0, max_iter=3000, n_threads=2)
    assert_same(entry.call(solved(entry, "d")[0]), expected, 0)
    assert len(os.listdir("/proc/self/task")) <= n_threads


@pytest.mark.parametrize("method", ["auto", "cumulant"])
def test_ctrl_c_ends_a_separation_that_python_steers(method):
    timer = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    data = noise(40, 50_000) ** 3
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            jd.separate(data, method=method, tol=0, max_iter=10_000)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)


def used_bytes(column):
    return int(Path("/proc/self/statm").read_text().split()[column]) * os.sysconf("SC_PAGE_SIZE")


@linux_only
def test_a_hundred_thousand_small_calls_leave_memory_flat():
    counts = {"diagonalize:auto": 96_000, "separate:auto": 200, "autoregressive:mveo": 200}
    calls = []
    for entry in DEFAULTS:
        size = 3, 500 if entry.family is problems.SIGNALS else 3
        calls.append(
            (entry.call, entry.problem(size=size, noise=0)[0], counts.get(entry.name, 900))
        )
    assert sum(count for _, _, count in calls) >= 100_000

    def run(share):
        for call, data, count in calls:
            for _ in range(count * share // 20):
                call(data)
        gc.collect()
        sys._clear_type_cache()  # It keeps up to 4096 attribute names alive.
        return np.array([used_bytes(1), sys.getallocatedblocks()])

    before = run(1)
    resident, blocks = run(19) - before
    assert resident < 2**20
    assert blocks < 30


def endless(*shape):
    """An array of terabytes that occupies one row."""
    return np.broadcast_to(noise(shape[-1]), shape)


TOO_LARGE = {
    "diagonalize": lambda: jd.diagonalize(endless(10**6, 1000, 1000)),
    "diagonalize_batch": lambda: jd.diagonalize_batch(endless(10**8, 100, 10, 10)),
    "diagonalize_two_sided": lambda: jd.diagonalize_two_sided(endless(10**6, 1000, 1000)),
    "diagonalize_tensors": lambda: jd.diagonalize_tensors(endless(10**6, 100, 100, 100)),
    "cpd": lambda: jd.cpd(endless(10**4, 10**4, 10**4), 3),
    "cpd, by its rank": lambda: jd.cpd(noise(5, 5, 5), 10**6),
    "separate": lambda: jd.separate(endless(10**6, 2 * 10**6)),
    "whiten": lambda: jd.targets.whiten(endless(10**6, 2 * 10**6)),
    "lagged_covariances": lambda: jd.targets.lagged_covariances(endless(1000, 10**6), 500_000),
    "block_covariances": lambda: jd.targets.block_covariances(endless(1000, 10**6), 2),
    "autoregressive": lambda: jd.autoregressive.fit(noise(2, 10**6), 400_000),
    "cumulant_tensor": lambda: jd.targets.cumulant_tensor(noise(129, 1000)),
    "jade": lambda: jd.separate(noise(129, 1000) ** 3, method="jade"),
}
STATED_LIMITS = {"cumulant_tensor": "128", "jade": "128", "autoregressive": "at most 1000"}


def refusal_under_a_cap(name):
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (used_bytes(0) + 2**30,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
    try:
        TOO_LARGE[name]()
    except (MemoryError, ValueError) as error:
        return f"{type(error).__name__}: {error}"
    return "accepted"


@linux_only
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("name", TOO_LARGE)
def test_what_cannot_fit_is_refused_before_it_is_tried(name):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        refusal = pool.apply_async(refusal_under_a_cap, [name]).get(60)
    if name in STATED_LIMITS:
        assert STATED_LIMITS[name] in refusal
    else:
        assert refusal.startswith("MemoryError") and "GB" in refusal
