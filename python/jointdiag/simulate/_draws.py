"""Random arrays, real or with independent real and imaginary parts."""

from collections.abc import Callable, Sequence

import numpy as np

from .._checks import Array

RandomState = int | np.random.Generator


def normal(rng: np.random.Generator, shape: Sequence[int], is_complex: bool) -> Array:
    """Draw standard normal parts."""
    return _draw(lambda: rng.standard_normal(shape), is_complex)


def uniform(rng: np.random.Generator, shape: Sequence[int], is_complex: bool) -> Array:
    """Draw parts uniform on [-1, 1]."""
    return _draw(lambda: rng.uniform(-1, 1, shape), is_complex)


def _draw(part: Callable[[], Array], is_complex: bool) -> Array:
    values = part()
    if is_complex:
        values = values.astype(complex)
        values.imag = part()
    return values
