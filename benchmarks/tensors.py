"""Time the tensor and two-sided solvers and the cumulants."""

import itertools
import time

import numpy as np
from tensorly.decomposition import parafac

import jointdiag as jd

from . import harness

# Multiply-adds per sweep, in units of K N^4: the thesis's Table 4.2, and three to rebuild the set.
SWEEP_COSTS = {"t-aluja": 9 + 3, "t-aluja-a": 3 + 3}


def mean_index(diagonalizers, factors, scale_rows=True):
    """Return the thesis's (4.51), in dB: the mean of the modes' indices."""
    indices = [
        jd.metrics.performance_index(rows @ factor, scale_rows=scale_rows, decibels=False)
        for rows, factor in zip(diagonalizers, factors, strict=True)
    ]
    return 10 * np.log10(np.mean(indices))


def seconds_per_sweep(tensors, method, n_sweeps):
    stamps = []
    jd.diagonalize_tensors(
        tensors,
        method=method,
        structure="general",
        tol=0,
        max_iter=n_sweeps + 1,
        callback=lambda _: stamps.append(time.perf_counter()),
    )
    return np.diff(stamps).min()


def sweep_rows(tiny):
    rate = harness.gemm_rate()
    sizes = [(4, 3)] if tiny else [(10, 10), (16, 100), (30, 10), (64, 8)]
    for (n, count), is_complex in itertools.product(sizes, (False, True)):
        tensors, _ = jd.simulate.tensor_set(n, count, noise=1e-4, is_complex=is_complex)
        cells = []
        for method, cost in SWEEP_COSTS.items():
            seconds = seconds_per_sweep(tensors, method, 8 if n < 20 else 2)
            operations = cost * count * n**4 * (8 if is_complex else 2)
            cells += [1e3 * seconds, f"{operations / seconds / rate:.0%}"]
        yield f"{n}, {count}", "complex" if is_complex else "real", *cells


def against_tensorly(solve, stack, factors):
    rank = factors[0].shape[1]
    seconds, fits = harness.race(
        {"ours": lambda: solve(stack, rank), "peer": lambda: parafac(stack, rank, random_state=0)}
    )
    peer = [np.linalg.pinv(factor) for factor in fits["peer"].factors[1:]]
    indices = (mean_index(rows, factors) for rows in (fits["ours"].diagonalizers, peer))
    return 1e3 * seconds["ours"], 1e3 * seconds["peer"], seconds["peer"] / seconds["ours"], *indices


def solve_rows(tiny):
    cases = [
        (3, 4, (3, 3, 3), "general", False),
        (10, 10, (12, 15, 20), "general", True),
        (10, 2, (12, 15, 20), "general", False),
        (13, 13, (13, 13, 13), "hermitian", True),
        (7, 200, (11, 11, 11), "symmetric", False),
        (5, 4, (60, 60, 47), "indscal", False),
        (30, 10, (32, 35, 40), "general", True),
    ]
    for n, count, shape, structure, is_complex in cases[: 1 if tiny else None]:
        tensors, factors = jd.simulate.tensor_set(
            n, count, shape=shape, structure=structure, noise=1e-3, is_complex=is_complex
        )
        name = f"{'x'.join(map(str, tensors.shape))} {'complex ' * is_complex}{structure}"
        yield name, n, *against_tensorly(jd.diagonalize_tensors, tensors, factors)
    rng = np.random.default_rng(0)
    for n, *shape in [(3, 4, 3, 3), (8, 16, 8, 8), (13, 50, 20, 47), (47, 100, 47, 47)][
        : 4 - 3 * tiny
    ]:
        diagonals, left, right = (rng.normal(size=(length, n)) for length in shape)
        matrices = left * diagonals[:, None] @ right.T + 1e-3 * rng.normal(size=shape)
        name = f"{'x'.join(map(str, shape))} two-sided"
        yield name, n, *against_tensorly(jd.diagonalize_two_sided, matrices, (left, right))


def direct_cumulant(signals):
    """Compute the cumulant "c22" directly, from one product of all pairs of channels."""
    centred = signals - signals.mean(axis=1, keepdims=True)
    n, length = centred.shape
    pairs = (centred[:, None] * centred).reshape(n * n, length)
    plain, mixed = centred @ centred.T / length, centred @ centred.conj().T / length
    crossed = np.einsum("ac,bd->abcd", mixed, mixed)
    moments = (pairs @ pairs.conj().T).reshape(n, n, n, n) / length
    return moments - np.multiply.outer(plain, plain.conj()) - crossed - crossed.mT


def cumulant_rows(tiny):
    sizes = [(3, 500)] if tiny else [(5, 4096), (15, 4096), (32, 10_000)]
    for (n, length), kind in itertools.product(sizes, ("uniform", "qpsk")):
        x, _ = jd.simulate.mixture(jd.simulate.sources(kind, n, length))
        calls = {
            "ours": lambda x=x: jd.targets.cumulant_tensor(x),
            "direct": lambda x=x: direct_cumulant(x),
            "t-aluja-a": lambda x=x: jd.separate(x, method="t-aluja-a"),
            "c-cluja": lambda x=x: jd.separate(x, method="c-cluja"),
            "jade": lambda x=x: jd.separate(x, method="jade"),
        }
        seconds = harness.race(calls, budget=0.2)[0]
        yield f"{n} x {length} {kind}", *(1e3 * value for value in seconds.values())


def main():
    options = harness.start(
        __doc__,
        sweeps="one sweep as a share of the dgemm rate",
        solves="the defaults beside TensorLy",
        cumulants="the cumulant and the routes that use it",
    )
    tables = {
        "sweeps": (["N, K", "field", "T-ALUJA, ms", "share", "T-ALUJA-A, ms", "share"], sweep_rows),
        "solves": (
            ["set", "N", "ours, ms", "TensorLy, ms", "speed-up", "our index", "its index"],
            solve_rows,
        ),
        "cumulants": (
            ["signals", "cumulant, ms", "direct NumPy, ms", "t-aluja-a", "c-cluja", "jade"],
            cumulant_rows,
        ),
    }
    for section in options.sections:
        header, rows = tables[section]
        harness.print_table(section, header, rows(options.tiny))


if __name__ == "__main__":
    main()
