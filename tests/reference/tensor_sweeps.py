"""T-ALUJA and T-ALUJA-A one shear at a time, each found by minimizing its criterion numerically."""

import numpy as np

# The modes that share a diagonalizer.
GROUPS = {
    "general": [[0], [1], [2]],
    "indscal": [[0, 1], [2]],
    "hermitian": [[0, 1, 2]],
    "symmetric": [[0, 1, 2]],
}


def transform(tensors, diagonalizers):
    return np.einsum("kabc,ia,jb,lc->kijl", tensors, *diagonalizers, optimize=True)


def _step_in(mode, step, structure):
    return np.conj(step) if structure == "hermitian" and mode == 2 else step


def _sheared(tensors, mode, target, pivot, step):
    result = tensors.copy()
    slices = np.moveaxis(result, mode + 1, 0)
    slices[target] += step * slices[pivot]
    return result


def _off_diagonal_entries(tensors, group, structure, target, pivot, step):
    """T-ALUJA's criterion: all the off-diagonal entries after a shear of the group's first mode."""
    result = _sheared(tensors, group[0], target, pivot, step)
    everywhere = np.arange(tensors.shape[1])
    result[:, everywhere, everywhere, everywhere] = 0
    return result.ravel()


def _nearest_entries(tensors, group, structure, target, pivot, step):
    """T-ALUJA-A's criterion: the entries (i, j, j), (j, i, j) and (j, j, i) of the group."""
    entries = []
    for mode in group:
        result = _sheared(tensors, mode, target, pivot, _step_in(mode, step, structure))
        entries.append(np.moveaxis(result, mode + 1, 0)[target, :, pivot, pivot])
    return np.concatenate(entries)


def _minimize(criterion, is_complex, *arguments):
    """Both criteria are norms of affine functions of the step's real and imaginary parts."""
    units = np.array([1, 1j] if is_complex else [1])
    values = np.array([criterion(*arguments, step) for step in (0, *units)])
    values = np.hstack([values.real, values.imag])
    return units @ np.linalg.lstsq((values[1:] - values[0]).T, -values[0])[0]


def sweep(tensors, diagonalizers, structure, method):
    """Return the diagonalizers after one sweep in the thesis's order."""
    criterion = _off_diagonal_entries if method == "t-aluja" else _nearest_entries
    rows = [matrix.copy() for matrix in diagonalizers]
    current = transform(tensors, rows)
    above = list(zip(*np.triu_indices(len(rows[0]), 1), strict=True))
    for target, pivot in above + [pair[::-1] for pair in above]:
        for group in GROUPS[structure]:
            arguments = current, group, structure, target, pivot
            best = _minimize(criterion, np.iscomplexobj(current), *arguments)
            for mode in group:
                step = _step_in(mode, best, structure)
                current = _sheared(current, mode, target, pivot, step)
                rows[mode][target] += step * rows[mode][pivot]
    return rows
