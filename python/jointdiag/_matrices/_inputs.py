"""Checks of the arguments of the matrix solvers."""

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, as_double, check_array, check_choice, check_memory, check_shape

# In the order of the C++ enumerations.
METHODS = (
    "auto",
    "luj1d",
    "aluja",
    "a-cluja",
    "g-cluja",
    "c-cluja",
    "gevd",
    "uwedge",
    "cjdi",
    "jtjd",
    "pham",
    "orthogonal",
)
STRUCTURES = ("auto", "symmetric", "hermitian")
REFINEMENTS = ("auto", "none", "least-squares", "likelihood")
STEPS = ("quintic", "cubic")

Choices = tuple[int, int, int, int]


def check_choices(method: str, structure: str, refine: str, step: str) -> Choices:
    """Return the position of each option among its valid values."""
    choices = (
        METHODS.index(check_choice(method, "method", METHODS)),
        STRUCTURES.index(check_choice(structure, "structure", STRUCTURES)),
        REFINEMENTS.index(check_choice(refine, "refine", REFINEMENTS)),
        STEPS.index(check_choice(step, "step", STEPS)),
    )
    if method != "auto" and refine not in ("auto", "none"):
        raise ValueError(
            f"refine={refine!r} needs method='auto', since a named method runs alone; "
            "pass its diagonalizer as init to refine it"
        )
    return choices


def check_sets(array: Array, name: str, n_axes: int) -> Array:
    """Return square matrices in double precision. The core checks that they are finite."""
    expected = "(K, n, n)" if n_axes == 3 else "(batch, K, n, n)"
    check_shape(array, name, n_axes, expected)
    count, height, width = array.shape[-3:]
    if height != width:
        advice = (
            f"for an (n, n, K) layout pass np.moveaxis({name}, -1, {n_axes - 3})"
            if count == height
            else "for rectangular matrices use diagonalize_two_sided"
        )
        raise ValueError(f"{name} must have shape {expected}, found shape {array.shape}; {advice}")
    itemsize = 32 if array.dtype.kind == "c" else 8
    copy = 0 if array.dtype.char in "dD" and array.flags.c_contiguous else array.size
    check_memory(itemsize * (copy + (2 * count + 30) * width**2), f"diagonalizing {name}")
    sets = as_double(array)
    if count == width > 1:
        _check_layout(sets if n_axes == 3 else sets[0], name, n_axes - 3)
    return sets


def _check_layout(cube: Array, name: str, first_axis: int) -> None:
    """With K = n only the symmetry shows which axis runs over the matrices."""
    probes = {2: (cube[0, 1, -1], cube[1, 0, -1]), 1: (cube[0, -1, 1], cube[1, -1, 0])}
    for axis, (entry, mirrored) in probes.items():
        suspect = abs(abs(entry) - abs(mirrored)) <= 1e-3 * abs(entry)
        if suspect and not _is_symmetric(cube) and _is_symmetric(np.moveaxis(cube, axis, 0)):
            raise ValueError(
                f"{name} must have shape (K, n, n), but is symmetric only along other axes; "
                f"pass np.moveaxis({name}, {axis + first_axis}, {first_axis})"
            )


def _is_symmetric(stack: Array) -> bool:
    with np.errstate(invalid="ignore"):
        gap = min(np.abs(stack - mirror).max() for mirror in (stack.mT, stack.mT.conj()))
    return bool(gap <= 1e-6 * np.abs(stack).max())


def check_weights(weights: ArrayLike | None, sets: Array) -> Array | None:
    """Return shape (1, K, 1) for weights that all sets share, or (batch, K, 1)."""
    if weights is None:
        return None
    count = sets.shape[-3]
    values = check_array(weights, "weights", (1, sets.ndim - 2), f"({count},)")
    if values.shape not in ((count,), sets.shape[:-2]):
        raise ValueError(f"weights must have shape ({count},), found shape {values.shape}")
    if np.iscomplexobj(values) or values.min() < 0 or not values.any(axis=-1).all():
        raise ValueError(f"weights must be real, non-negative and not all zero, found {values}")
    return values.reshape(-1, count, 1)


def check_init(init: ArrayLike | None, sets: Array, n_components: int | None) -> Array | None:
    """Return shape (1, n_components, n) for a start that all sets share, or one per set."""
    if init is None:
        return None
    n = sets.shape[-1]
    expected = f"({n_components or 'n_components'}, {n})"
    rows = check_array(init, "init", (2, sets.ndim - 1), expected)
    height = n_components or min(rows.shape[-2], n)
    if rows.shape not in ((height, n), (*sets.shape[:-3], height, n)):
        raise ValueError(f"init must have shape {expected}, found shape {rows.shape}")
    if np.iscomplexobj(rows) and not np.iscomplexobj(sets):
        raise TypeError("init is complex but the matrices are real; pass a real start")
    return as_double(rows, is_complex=np.iscomplexobj(sets)).reshape(-1, height, n)
