"""Turns what callers pass into clean arrays and options, or says what is wrong with it."""

import operator
import os
import sys
import warnings
from collections.abc import Collection
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]


class ConvergenceWarning(UserWarning):
    """A solver returned its best estimate without meeting its tolerance."""


class IdentifiabilityWarning(UserWarning):
    """The data cannot determine the answer."""


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the first frame outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").split(".")[0] == "jointdiag":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def as_numeric(values: ArrayLike, name: str) -> Array:
    """View `values` as an array of numbers, of any dtype and layout, without copying."""
    mask = getattr(values, "_mask", False)  # Spares the import of numpy.ma.
    if isinstance(values, np.ndarray) and mask is not False and np.any(mask):
        raise ValueError(f"{name} has masked entries; fill or drop them first")
    try:
        array = np.asarray(values)
    except ValueError:
        shapes = list(dict.fromkeys(np.asarray(item, dtype=object).shape for item in values))  # type: ignore[union-attr]
        raise ValueError(
            f"{name} is ragged: its items need one regular shape, found shapes {shapes}"
        ) from None
    if array.dtype.kind not in "biufc":
        raise TypeError(
            f"{name} must be an array of real or complex numbers, found "
            f"{type(values).__name__} with dtype {array.dtype}; convert it to float first"
        )
    return array


def check_shape(array: Any, name: str, n_axes: int | Collection[int], expected: str) -> None:
    """Refuse an empty array, or one with another number of axes than in `expected`."""
    if array.ndim not in ((n_axes,) if isinstance(n_axes, int) else n_axes):
        raise ValueError(f"{name} must have shape {expected}, found shape {array.shape}")
    if array.size == 0:
        raise ValueError(f"{name} is empty: expected shape {expected}, found shape {array.shape}")


def check_finite(array: Array, name: str, advice: str = "remove or replace it") -> None:
    """Refuse NaN and infinity. A solver that meets them in its first pass calls this after it."""
    finite = np.isfinite(array)
    if not finite.all():
        position = tuple(map(int, np.unravel_index(finite.argmin(), array.shape)))
        raise ValueError(f"{name} is not finite: found {array[position]} at {position}; {advice}")


def is_single(dtype: np.dtype[Any]) -> bool:
    """Whether numbers of this type carry single precision at most."""
    return dtype.char in "efF"


def result_dtype(dtype: np.dtype[Any], *, is_complex: bool = False) -> np.dtype[Any]:
    """Return the type of the results for input of this type."""
    names = "FD" if is_complex or dtype.kind == "c" else "fd"
    return np.dtype(names[0] if is_single(dtype) else names[1])


def as_double(array: Array, *, is_complex: bool = False) -> Array:
    """Return an aligned C-ordered array in double precision, copied only if need be."""
    dtype: DTypeLike = np.complex128 if is_complex or array.dtype.kind == "c" else np.float64
    double = np.asarray(array, dtype, order="C")
    return double if double.flags.aligned else double.copy()


def check_array(
    values: ArrayLike, name: str, n_axes: int | Collection[int], expected: str
) -> Array:
    """Apply every check above, and return double precision."""
    array = as_numeric(values, name)
    check_shape(array, name, n_axes, expected)
    check_finite(array, name)
    return as_double(array)


def check_choice(value: object, name: str, choices: Collection[str]) -> str:
    """Refuse an unknown option, listing the valid ones."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"unknown {name} {value!r}; choose from {', '.join(map(repr, choices))}")
    return value


def check_count(value: Any, name: str, low: int = 1, high: int | None = None) -> int:
    """Return `value` as an integer from `low` to `high`."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer, found {value!r}")
    count = operator.index(value)
    if count < low or (high is not None and count > high):
        allowed = f"at least {low}" if high is None else f"from {low} to {high}"
        raise ValueError(f"{name} must be {allowed}, found {count}")
    return count


def check_memory(n_bytes: float, purpose: str) -> None:
    """Refuse at once work arrays that the machine cannot hold."""
    # Windows has no sysconf, but refuses such allocations itself instead of overcommitting.
    if n_bytes < 2**26 or sys.platform == "win32":
        return
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if n_bytes > installed:
        raise MemoryError(
            f"{purpose} needs {n_bytes / 1e9:.1f} GB of work arrays and this machine has "
            f"{installed / 1e9:.1f} GB; reduce the size of the problem"
        )


def import_extra(module: str, extra: str) -> Any:
    """Import an optional package, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"this part of jointdiag needs {module}; install it with: pip install {extra}"
        ) from error
