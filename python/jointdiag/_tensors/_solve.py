"""From a checked set to the fields of its result, for sets of matrices and of tensors alike."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._checks import (
    Array,
    ConvergenceWarning,
    IdentifiabilityWarning,
    as_double,
    check_array,
    check_count,
    check_finite,
    check_memory,
    result_dtype,
    warn,
)
from .._control import Control, warn_unless_converged
from .._core import native

_WORK_COPIES = 4
_TOLERABLE_LEAKAGE = 0.25


def solve(
    array: Array,
    name: str,
    n_modes: int,
    n_components: int | None,
    method: str,
    structure: str,
    init: Sequence[ArrayLike] | None,
    control: Control,
) -> dict[str, Any]:
    """Run the core on one array of `n_modes` axes or a stack of them, and warn if it failed."""
    stack = array[None] if array.ndim == n_modes else array
    if n_components is not None:
        n_components = check_count(n_components, "n_components", high=min(stack.shape[1:]))
    start = () if init is None else _check_init(init, stack, name, n_components)
    itemsize = 16 if stack.dtype.kind == "c" else 8
    check_memory(_WORK_COPIES * itemsize * stack.size, f"diagonalizing {name}")
    check_finite(array, name)
    with control:
        fit = native.tensor.diagonalize(
            as_double(stack), n_components, method, structure, start, control
        )
    if fit["status"] == "rank_deficient":
        raise ValueError(_rank_message(name, fit["n_components"]))
    _warn_about(fit, name, method)
    dtype = result_dtype(stack.dtype)
    return {
        "converged": fit["status"] == "converged",
        "n_iter": len(fit["history"]),
        "residual": fit["residual"],
        "history": fit["history"],
        "method": _what_ran(fit, method),
        "diagonalizers": tuple(part.astype(dtype, copy=False) for part in fit["diagonalizers"]),
        "factors": tuple(part.astype(dtype, copy=False) for part in fit["factors"]),
        "diagonals": fit["diagonals"].astype(dtype, copy=False),
        "structure": fit["structure"],
    }


def _what_ran(fit: dict[str, Any], method: str) -> str:
    if method != "auto":
        return method
    return "least-squares" if fit["is_least_squares"] else "t-aluja-a"


def _warn_about(fit: dict[str, Any], name: str, method: str) -> None:
    status, n_iter = fit["status"], len(fit["history"])
    advice = "ask for fewer components, or use jointdiag.cpd if the factors may lack full rank"
    if fit["collapsed"] and status == "stalled":
        warn(
            f"{method!r} did not converge in {n_iter} iterations: several components collapsed "
            f"onto one; {advice}",
            ConvergenceWarning,
        )
    elif status == "converged" and fit["leakage"] > _TOLERABLE_LEAKAGE:
        warn(
            f"the diagonalizers are not determined: the noise in {name} is as large as the "
            f"weakest component, or as the difference between components; {advice}",
            IdentifiabilityWarning,
        )
    elif status == "converged" and not fit["unique"]:
        warn(
            "the diagonalizers are not unique: two components have proportional diagonals, "
            "so any mix of them fits as well; add matrices that tell them apart",
            IdentifiabilityWarning,
        )
    else:
        warn_unless_converged(status, method, n_iter)


def _rank_message(name: str, rank: int) -> str:
    if rank == 0:
        return f"{name} has no variance: every entry is zero"
    return (
        f"n_components is too large: {name} has rank {rank} along one of its axes; ask for at "
        f"most {rank} components, or use jointdiag.cpd, whose factors need no full rank"
    )


def _check_init(
    init: Sequence[ArrayLike], stack: Array, name: str, n_components: int | None
) -> tuple[Array, ...]:
    lengths = stack.shape[1:]
    rows = "n_components" if n_components is None else n_components
    expected = ", ".join(f"({rows}, {length})" for length in lengths)
    if not hasattr(init, "__len__") or len(init) != len(lengths):
        raise ValueError(f"init must hold {len(lengths)} diagonalizers, of shapes {expected}")
    parts = [check_array(part, "init", 2, expected) for part in init]
    n_rows = n_components or min(len(parts[0]), *lengths)
    shapes = [part.shape for part in parts]
    if shapes != [(n_rows, length) for length in lengths]:
        raise ValueError(f"init must have shapes {expected}, found shapes {shapes}")
    is_complex = stack.dtype.kind == "c"
    if not is_complex and any(map(np.iscomplexobj, parts)):
        raise ValueError(f"init is complex but {name} is real; pass real diagonalizers")
    peaks = [np.abs(part).max(axis=1, keepdims=True) for part in parts]
    return tuple(
        as_double(part / np.where(peak > 0, peak, 1), is_complex=is_complex)
        for part, peak in zip(parts, peaks, strict=True)
    )
