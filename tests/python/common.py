"""What the tests that run over the whole catalogue share."""

import dataclasses
from functools import cache

import numpy as np
import pytest


def each(entries):
    """Run a test on each entry, with real and with complex data."""
    cases = [
        pytest.param(entry, dtype, id=f"{entry.name}-{np.dtype(dtype)}")
        for entry in entries
        for dtype in entry.dtypes
    ]
    return pytest.mark.parametrize(("entry", "dtype"), cases)


def named(entries, *prefixes, but=()):
    return [e for e in entries if e.name.startswith(prefixes) and not e.name.endswith(but)]


@cache
def solved(entry, dtype):
    """The entry's small problem, which is read-only, its true mixing matrix, and its result."""
    data, mixing = entry.problem(dtype)
    data.flags.writeable = False
    return data, mixing, entry.call(data)


def arrays(result):
    """Every floating-point array that a result holds, but for the records of its search."""
    if isinstance(result, np.ndarray):
        return [result] if result.dtype.kind in "fc" else []
    if isinstance(result, tuple | list):
        return [array for item in result for array in arrays(item)]
    if dataclasses.is_dataclass(result):
        names = [field.name for field in dataclasses.fields(result)] + ["sources"]
    else:
        names = getattr(result, "__dict__", [])
    kept = (name for name in names if not name.endswith(("history", "residual")) and name[0] != "_")
    return arrays([getattr(result, name, None) for name in kept])


def assert_same(found, expected, tolerance=1e-9):
    if np.isscalar(expected):
        assert found == pytest.approx(expected, rel=tolerance)
        return
    assert arrays(expected)
    for left, right in zip(arrays(found), arrays(expected), strict=True):
        np.testing.assert_allclose(left, right, rtol=0, atol=tolerance * np.abs(right).max())


def assert_finite(result):
    assert all(np.isfinite(array).all() for array in arrays(result))
    assert all(np.isfinite(getattr(result, name, 0)).all() for name in ("residual", "history"))


def assert_recovers(entry, result, mixing):
    assert_finite(result)
    assert entry.error(result, mixing) < -18


def assert_agrees(entry, found, mixing, limit=-40):
    """The result has these columns, up to order and scale, far within the problem's noise."""
    assert_finite(found)
    assert entry.error(found, mixing) < limit
