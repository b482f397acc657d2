"""The tensors of the CP suite."""

import numpy as np
from tensorly import cp_to_tensor, datasets

import jointdiag as jd

from . import recordings


def draw(shape, rank, snr, seed=0, *, congruence=0, spread=1, positive=False, inner_rank=None):
    """Return a noisy tensor and its factors, which are Gaussian or, if `positive`, uniform.

    `congruence` is the cosine between any two columns, `spread` the ratio of the extreme weights
    and `inner_rank` the rank of the second factor.
    """
    rng = np.random.default_rng(seed)
    factors = [(rng.random if positive else rng.standard_normal)((n, rank)) for n in shape]
    if congruence:
        mixing = np.linalg.cholesky(congruence + (1 - congruence) * np.eye(rank)).T
        factors = [np.linalg.qr(factor)[0] @ mixing for factor in factors]
    if inner_rank:
        factors[1] = factors[1][:, :inner_rank] @ rng.standard_normal((inner_rank, rank))
    factors[0] = factors[0] * np.geomspace(1, 1 / spread, rank)
    tensor, noise = cp_to_tensor((None, factors)), rng.standard_normal(shape)
    noise *= np.linalg.norm(tensor) / np.linalg.norm(noise) / 10 ** (snr / 20)
    return np.ascontiguousarray(tensor + noise), factors


def thesis(n_tensors, seed=0):
    """Return the thesis's complex 12 x 15 x 20 tensors of rank 10, stacked, and their factors."""
    tensors, factors = jd.simulate.tensor_set(
        10, n_tensors, shape=(12, 15, 20), noise=1e-2, random_state=seed
    )
    tensor = np.ascontiguousarray(np.moveaxis(tensors, 0, -1))
    design = np.einsum("ir,jr,kr->ijkr", *factors).reshape(-1, 10)
    diagonals = np.linalg.lstsq(design, tensor.reshape(-1, n_tensors))[0].T
    if n_tensors == 1:
        return tensor[..., 0], [*factors[:2], factors[2] * diagonals]
    return tensor, [*factors, diagonals]


def _family(*arguments, **options):
    return lambda seed: draw(*arguments, seed, **options)


CUBE = (30, 30, 30)
FAMILIES = {
    "thesis, K = 10": lambda seed: thesis(10, seed),
    "thesis, K = 1": lambda seed: thesis(1, seed),
    "30^3, rank 8, 10 dB": _family(CUBE, 8, 10),
    "30^3, rank 8, -3 dB": _family(CUBE, 8, -3),
    "30^3, rank 8, weights 100:1, 40 dB": _family(CUBE, 8, 40, spread=100),
    "30^3, rank 5, congruence 0.9, 30 dB": _family(CUBE, 5, 30, congruence=0.9),
    "30^3, rank 5, congruence 0.9, 15 dB": _family(CUBE, 5, 15, congruence=0.9),
    "30^3, rank 5, congruence 0.99, 60 dB": _family(CUBE, 5, 60, congruence=0.99),
    "30^3, rank 5, congruence 0.99, 45 dB": _family(CUBE, 5, 45, congruence=0.99),
    "7^5, rank 5, congruence 0.9, 30 dB": _family((7,) * 5, 5, 30, congruence=0.9),
    "30x30x4, rank 10, 30 dB": _family((30, 30, 4), 10, 30),
    "30^3, rank 8, a factor of rank 3, 30 dB": _family(CUBE, 8, 30, inner_rank=3),
    "5^5, rank 12, 30 dB": _family((5,) * 5, 12, 30),
    "40x6x6, rank 10, 40 dB": _family((40, 6, 6), 10, 40),
    "8^3, rank 14, 40 dB": _family((8, 8, 8), 14, 40),
    "6^4, rank 12, 30 dB": _family((6,) * 4, 12, 30),
}


def amino_acids():
    return np.ascontiguousarray(recordings.matlab("claus.mat")["X"])


def four_compounds():
    """Return the fluorescence of `dorrit.mat` with zeros in its gaps, and where it is observed."""
    tensor = np.ascontiguousarray(recordings.matlab("dorrit.mat")["EEM"]["data"])
    return np.nan_to_num(tensor), np.isfinite(tensor)


def headline(tiny):
    """Yield the name, tensor and rank of each row of the headline table."""
    yield "30^3, rank 8, 10 dB", draw(CUBE, 8, 10)[0], 8
    if tiny:
        return
    yield "12x15x20x10 complex, rank 10", thesis(10)[0], 10
    yield "100^3, rank 10, 20 dB", draw((100,) * 3, 10, 20)[0], 10
    yield "30^4, rank 8, 20 dB", draw((30,) * 4, 8, 20)[0], 8
    yield "50^3, rank 5, congruence 0.9, 30 dB", draw((50,) * 3, 5, 30, congruence=0.9)[0], 5
    yield "30x30x4, rank 10, 30 dB", draw((30, 30, 4), 10, 30)[0], 10
    if recordings.available():
        yield "amino acids, rank 3", amino_acids(), 3
        yield "four compounds, gaps as zeros, rank 4", four_compounds()[0], 4
        radar = np.load(recordings.path("doppler_example_1.npy"))
        yield "radar frame, rank 5", np.ascontiguousarray(radar), 5


def others(tiny):
    """Odd sizes, ranks above the lengths, and the real tensors that ship with TensorLy."""
    yield "47x13x61, rank 13, 20 dB", draw((47, 13, 61), 13, 20)[0], 13
    if tiny:
        return
    yield "10000x12x9, rank 4, 20 dB", draw((10000, 12, 9), 4, 20)[0], 4
    for name in list(FAMILIES)[-3:]:
        tensor, factors = FAMILIES[name](0)
        yield name, tensor, factors[0].shape[1]
    for name, load, rank in (
        ("COVID-19 serology", datasets.load_covid19_serology, 3),
        ("kinetic fluorescence", datasets.load_kinetic, 4),
        ("Indian Pines", datasets.load_indian_pines, 10),
    ):
        yield f"{name}, rank {rank}", np.ascontiguousarray(load().tensor, float), rank


def constrained(tiny):
    """Yield the name, tensor, rank, mask and non-negativity of each row."""

    def mask(shape):
        return np.random.default_rng(1).random(shape) > 0.3

    yield "30^3, rank 8, 30% missing", draw(CUBE, 8, 20)[0], 8, mask(CUBE), False
    positive = draw((20, 30, 40), 5, 20, positive=True)[0]
    yield "20x30x40, rank 5, non-negative", positive, 5, None, True
    if tiny:
        return
    yield "20x30x40, rank 5, both", positive, 5, mask(positive.shape), True
    yield "60^3, rank 10, 30% missing", draw((60,) * 3, 10, 20)[0], 10, mask((60,) * 3), False
    if recordings.available():
        yield "amino acids, rank 3, non-negative", amino_acids(), 3, None, True
        tensor, observed = four_compounds()
        yield "four compounds, rank 4, its own gaps", tensor, 4, observed, False
