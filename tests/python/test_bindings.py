"""Random shapes, types, strides and values, thrown at every function of the extension module.

Real calls are recorded and then spoilt, so that many get past the first check. Any of them may be
refused, but none may crash, hang or write to its arguments. A sanitizer build sees the most.
"""

import inspect
import os
import zlib
from collections import defaultdict
from functools import partial

import numpy as np
import pytest
from common import arrays

import jointdiag as jd
from benchmarks.catalog import ADAPTERS, HELPERS, SOLVERS
from benchmarks.catalog_problems import SIGNALS, TENSOR, normal
from jointdiag._control import Control
from jointdiag._core import native

ROUNDS = int(os.environ.get("JOINTDIAG_ROUNDS", 200))


def functions(owner, prefix=""):
    """Yield (name, owner, attribute) for each function and method of the extension."""
    for attribute, value in vars(owner).items():
        if attribute.startswith("_") and attribute != "__init__":
            continue
        if inspect.ismodule(value) or inspect.isclass(value):
            yield from functions(value, f"{prefix}{attribute}.")
        elif callable(value):
            yield prefix + attribute, owner, attribute


FUNCTIONS = {name: place for name, *place in functions(native)}


def use_everything():
    for entry in SOLVERS + ADAPTERS + HELPERS:
        for dtype in entry.dtypes:
            data = entry.problem(dtype, size=(4, 1200) if entry.family is SIGNALS else None)[0]
            result = entry.call(data)
            if entry.init_of:
                entry.call(data, init=entry.init_of(result))
            if entry.family is TENSOR:
                entry.call(data, mask=data.real > 0.01)
            if entry.name == "diagonalize:auto":
                entry.call(data, n_components=3, weights=np.arange(len(data)))
            if entry.name == "separate:cumulant":  # Longer than the excerpt that it starts on.
                entry.call(entry.problem(dtype, size=(3, 20_000))[0])
            if entry.name == "autoregressive:mvep":
                entry.call(data, filters=result.coefficients)
                jd.autoregressive.log_likelihood(
                    data, result.unmixing, result.partial_autocorrelations
                )


@pytest.fixture(scope="module")
def recorded():
    calls = defaultdict(list)

    def recorder(name, function):
        def record(*arguments):
            calls[name].append([x.copy() if isinstance(x, np.ndarray) else x for x in arguments])
            return function(*arguments)

        return record

    with pytest.MonkeyPatch.context() as patch:
        for name, (owner, attribute) in FUNCTIONS.items():
            patch.setattr(owner, attribute, recorder(name, getattr(owner, attribute)))
        use_everything()
    return calls


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def resized(value, old, new):
    """Change one length wherever it occurs, which keeps the arguments consistent."""
    if isinstance(value, tuple | list):
        return type(value)(resized(item, old, new) for item in value)
    if isinstance(value, np.ndarray):
        lengths = {old: new, old * old: new * new}
        return np.resize(value, [lengths.get(length, length) for length in value.shape])
    return new if type(value) is int and value == old else value


def spoilt_array(rng, array):
    holed = array.copy()
    if array.size and array.dtype.kind in "fc":
        holed.flat[rng.integers(array.size)] = pick(
            rng, np.nan, np.inf, 0, np.finfo(array.dtype).max
        )
    changes = [
        lambda: np.resize(array, rng.integers(0, 6, array.ndim)),
        lambda: np.resize(array, rng.integers(0, 4, rng.integers(6))),
        lambda: np.resize(array, np.maximum(array.shape + rng.integers(-1, 2, array.ndim), 0)),
        lambda: array.real.astype(pick(rng, *"fdFDeqB?", ">f8")),
        lambda: np.flip(array),
        lambda: array.T[:20] if array.ndim else array,
        lambda: np.asfortranarray(array),
        lambda: np.broadcast_to(array.flat[0] if array.size else 0, array.shape),
        lambda: np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape),
        lambda: array * pick(rng, 0, 1e-320, 1e-160, 1e160, np.nan, -1),
        lambda: normal(rng, array.shape, array.dtype).astype(array.dtype),
        lambda: holed,
    ]
    return np.asarray(pick(rng, *changes)())


def spoilt(rng, value):
    if isinstance(value, np.ndarray):
        return spoilt_array(rng, value)
    if isinstance(value, tuple | list):
        items = [spoilt(rng, item) if rng.random() < 0.5 else item for item in value]
        return type(value)(pick(rng, items, items, items[1:], items + items[:1], [], [0], [-1, 5]))
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return pick(rng, -(2**31), -1, 0, 1, 2, 3, 7, 33, value - 1, value + 1)
    if isinstance(value, float):
        return pick(rng, np.nan, np.inf, -1.0, 0.0, 0.5, 1e300)
    if isinstance(value, bytes):
        return pick(rng, b"", value[:-1], value + value, rng.bytes(len(value)))
    if isinstance(value, str):
        return pick(rng, "", "auto", value.upper())
    if value is None:
        return pick(rng, 0, 2, rng.standard_normal(rng.integers(0, 5, rng.integers(4))))
    return value


def spoilt_call(rng, arguments):
    control = Control(max_iter=rng.integers(1, 4), n_threads=rng.integers(1, 3))
    arguments = [control if isinstance(x, Control) else x for x in arguments]
    lengths = [length for array in arrays(arguments) for length in array.shape]
    n_changes = rng.integers(1, 3)
    if lengths and rng.random() < 0.4:
        arguments = resized(arguments, pick(rng, *lengths), pick(rng, 0, 1, 1, 2, 3, 5, 9))
        n_changes -= 1
    for position in rng.integers(len(arguments), size=n_changes):
        arguments[position] = spoilt(rng, arguments[position])
    return arguments


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", FUNCTIONS)
def test_spoilt_calls_are_refused_or_answered(name, recorded):
    owner, attribute = FUNCTIONS[name]
    assert recorded[name], "no public call reaches this function"
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    n_answered = 0
    for _ in range(ROUNDS):
        arguments = spoilt_call(rng, pick(rng, *recorded[name]))
        call = (
            partial(owner, *arguments[1:])
            if attribute == "__init__"
            else partial(getattr(owner, attribute), *arguments)
        )
        before = [array.tobytes() for array in arrays(arguments)]
        # Shown with -s, as the last line before a crash.
        print(
            name,
            [
                (x.shape, x.dtype.str) if isinstance(x, np.ndarray) else str(x)[:40]
                for x in arguments
            ],
            flush=True,
        )
        try:
            call()
        except (TypeError, ValueError, IndexError):
            pass
        else:
            n_answered += 1
        assert [array.tobytes() for array in arrays(arguments)] == before
    assert n_answered, "every call was refused, so none reached the solver"
