"""Sets of matrices and tensors with a known mixture."""

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, check_array, check_choice, check_count
from ._draws import RandomState, normal, uniform


def matrix_set(
    n_components: int,
    n_matrices: int,
    *,
    symmetry: str = "real",
    noise: float = 0.0,
    mixing: ArrayLike | None = None,
    random_state: RandomState = 0,
) -> tuple[Array, Array]:
    """Draw the thesis's set (3.117): ``A D[k] A^T`` or ``A D[k] A^H``, plus noise.

    Parameters
    ----------
    n_components, n_matrices : int
        The size of each ``D[k]``, whose entries are standard normal, and their number.
    symmetry : {"real", "symmetric", "hermitian"}
        Real symmetric, complex symmetric or Hermitian.
    noise : float
        The deviation of each part of the Gaussian noise, before the set is symmetrized.
    mixing : array_like, shape (n_channels, n_components), optional
        ``A``. By default square, real and uniform on [-1, 1], as in the thesis.
    random_state : int or numpy.random.Generator
        The seed.

    Returns
    -------
    matrices : ndarray, shape (n_matrices, n_channels, n_channels)
    mixing : ndarray, shape (n_channels, n_components)

    Examples
    --------
    >>> matrix_set(3, 5, symmetry="hermitian", noise=0.01)[0].shape
    (5, 3, 3)
    """
    check_choice(symmetry, "symmetry", ("real", "symmetric", "hermitian"))
    shape = check_count(n_matrices, "n_matrices"), 1, check_count(n_components, "n_components")
    rng = np.random.default_rng(random_state)
    factor = rng.uniform(-1, 1, (n_components, n_components)) if mixing is None else mixing
    factor = check_array(factor, "mixing", 2, "(n_channels, n_components)")
    if factor.shape[1] != n_components:
        raise ValueError(f"mixing must have shape (n, {n_components}), found {factor.shape}")
    mirror = np.conj if symmetry == "hermitian" else np.positive
    matrices = (factor * normal(rng, shape, symmetry == "symmetric")) @ mirror(factor.T)
    matrices = matrices + noise * normal(rng, matrices.shape, symmetry != "real")
    return (matrices + mirror(matrices.mT)) / 2, factor


def covariance_set(
    n_channels: int,
    n_matrices: int,
    *,
    n_samples: int | None = None,
    is_complex: bool = False,
    random_state: RandomState = 0,
) -> tuple[Array, Array]:
    """Draw sample covariances of mixed Gaussian sources whose power changes between matrices.

    The mixing matrix is standard normal and the sources' deviations are uniform on [0.3, 3].

    Parameters
    ----------
    n_channels, n_matrices : int
        The size of the set.
    n_samples : int, optional
        Samples per matrix; by default ``20 * n_channels``.
    is_complex : bool
        Draw circular complex data, which gives Hermitian matrices.
    random_state : int or numpy.random.Generator
        The seed.

    Returns
    -------
    matrices : ndarray, shape (n_matrices, n_channels, n_channels)
    mixing : ndarray, shape (n_channels, n_channels)

    Examples
    --------
    >>> covariance_set(3, 5)[0].shape
    (5, 3, 3)
    """
    n = check_count(n_channels, "n_channels")
    length = 20 * n if n_samples is None else check_count(n_samples, "n_samples")
    rng = np.random.default_rng(random_state)
    mixing = normal(rng, (n, n), is_complex)
    blocks = (
        (mixing * deviations) @ normal(rng, (n, length), is_complex)
        for deviations in rng.uniform(0.3, 3, (check_count(n_matrices, "n_matrices"), n))
    )
    return np.array([block @ block.conj().T / length for block in blocks]), mixing


def tensor_set(
    n_components: int,
    n_tensors: int,
    *,
    shape: tuple[int, int, int] | None = None,
    structure: str = "general",
    noise: float = 0.0,
    is_complex: bool = True,
    random_state: RandomState = 0,
) -> tuple[Array, tuple[Array, Array, Array]]:
    """Draw the thesis's set (4.52): diagonal tensors times a factor per mode, plus noise.

    Parameters
    ----------
    n_components, n_tensors : int
        The size of each diagonal tensor, and their number.
    shape : tuple of three int, optional
        The size of each mode; by default `n_components`. Tied modes take the first one's.
    structure : {"general", "indscal", "hermitian", "symmetric"}
        The ties between the factors, whose parts are uniform on [-1, 1].
    noise : float
        The deviation of each part of the Gaussian noise, which has no symmetry.
    is_complex : bool
        Draw complex numbers.
    random_state : int or numpy.random.Generator
        The seed.

    Returns
    -------
    tensors : ndarray, shape (n_tensors, n1, n2, n3)
    factors : tuple of three ndarray

    Examples
    --------
    >>> tensor_set(2, 4, shape=(3, 5, 6))[0].shape
    (4, 3, 5, 6)
    """
    check_choice(structure, "structure", ("general", "indscal", "hermitian", "symmetric"))
    rank = check_count(n_components, "n_components")
    rng = np.random.default_rng(random_state)
    first, second, third, diagonals = (
        uniform(rng, (check_count(size, "shape and n_tensors"), rank), is_complex)
        for size in (*(shape or (rank,) * 3), n_tensors)
    )
    second = second if structure == "general" else first
    third = {"hermitian": first.conj(), "symmetric": first}.get(structure, third)
    tensors = (diagonals[:, None, None] * first[:, None] * second) @ third.T
    return tensors + noise * normal(rng, tensors.shape, is_complex), (first, second, third)
