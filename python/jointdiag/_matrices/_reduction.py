"""The dominant subspace of a set of matrices."""

from typing import Any

import numpy as np

from .._checks import Array
from .._core import native

_BLOCK_ENTRIES = 2**19


def dominant_subspace(
    matrices: Array, weights: Array | None, n_components: int | None, balance: bool
) -> tuple[Array, Array]:
    """Return the projection on the leading singular vectors of the set, and its right inverse.

    Without `n_components` the numerical rank decides. Channels in very different units are
    first balanced as the solver balances them.
    """
    n = matrices.shape[-1]
    roots = np.ones(len(matrices)) if weights is None else np.sqrt(weights[:, 0] / weights.max())
    if not roots.all():
        matrices, roots = matrices[roots > 0], roots[roots > 0]
    scales, tolerance = native.matrix.survey(matrices, balance)
    # A Gram matrix would square the condition number, and hide weak sources below rounding.
    triangle: Any = np.zeros((0, n), matrices.dtype)
    per_block = max(1, _BLOCK_ENTRIES // n**2)
    for first in range(0, len(matrices), per_block):
        part = slice(first, first + per_block)
        block = matrices[part] * scales * (scales[:, None] * roots[part, None, None])
        columns = block.mT if np.iscomplexobj(block) else block + block.mT
        triangle = np.linalg.qr(np.vstack([triangle, columns.reshape(-1, n)]), mode="r")
    vectors, values, _ = np.linalg.svd(triangle.T)
    rank = int((values > tolerance * np.sqrt(np.mean(values**2))).sum())
    if rank == 0:
        raise ValueError("matrices has no variance in its symmetric part: it is antisymmetric")
    if n_components is not None and n_components > rank:
        raise ValueError(
            f"the matrices have rank {rank}, fewer than the {n_components} components asked for "
            f"by n_components or init; pass n_components={rank}"
        )
    basis = vectors[:, : n_components or rank]
    return np.ascontiguousarray(basis.conj().T), np.ascontiguousarray(basis)
