"""CP models and plain alternating least squares, in NumPy."""

from string import ascii_lowercase

import numpy as np


def to_tensor(factors):
    modes = ascii_lowercase[: len(factors)]
    return np.einsum(",".join(f"{mode}z" for mode in modes) + "->" + modes, *factors)


def problem(shape, rank, *, snr=None, kind="real", congruence=0, spread=1, seed=0):
    """Return a tensor and its factors; `kind` is "real", "complex" or "positive"."""
    rng = np.random.default_rng(seed)

    def normal(*size):
        return rng.standard_normal(size) + (
            1j * rng.standard_normal(size) if kind == "complex" else 0
        )

    factors = [rng.random((n, rank)) if kind == "positive" else normal(n, rank) for n in shape]
    if congruence:
        mixing = np.linalg.cholesky(congruence + (1 - congruence) * np.eye(rank)).T
        factors = [np.linalg.qr(factor)[0] @ mixing for factor in factors]
    factors[0] = factors[0] * np.geomspace(1, 1 / spread, rank)
    tensor = to_tensor(factors)
    if snr is not None:
        noise = normal(*shape)
        tensor = tensor + noise * np.linalg.norm(tensor) / np.linalg.norm(noise) / 10 ** (snr / 20)
    return tensor, factors


def design_matrix(factors, mode):
    """Return the Khatri-Rao product of the other modes, which maps a factor's row to its slice."""
    others = [factor for other, factor in enumerate(factors) if other != mode]
    columns = [to_tensor([f[:, [r]] for f in others]).ravel() for r in range(others[0].shape[1])]
    return np.transpose(columns)


def unfold(tensor, mode):
    return np.moveaxis(tensor, mode, 0).reshape(tensor.shape[mode], -1)


def best_factor(tensor, factors, mode, mask=None, solve=None):
    """Solve for one factor row by row, by default with unconstrained least squares."""
    solve = solve or (lambda a, b: np.linalg.lstsq(a, b))
    design = design_matrix(factors, mode)
    seen = unfold(np.ones(tensor.shape, bool) if mask is None else mask, mode)
    rows = zip(unfold(tensor, mode), seen, strict=True)
    return np.array([solve(design[kept], row[kept])[0] for row, kept in rows])


def error(tensor, factors, mask=None):
    kept = np.ones(tensor.shape, bool) if mask is None else mask
    return np.linalg.norm((tensor - to_tensor(factors))[kept]) / np.linalg.norm(tensor[kept])
