"""The default matrix solver beside qndiag and pyRiemann."""

import warnings
from functools import partial
from itertools import product

import numpy as np
import qndiag
from pyriemann.geometry import ajd

import jointdiag as jd

from . import harness

SIZES = [(8, 16), (16, 50), (32, 100), (64, 100), (128, 50)]
ODD_SIZES = [(5, 7), (13, 30), (47, 200), (20, 2000), (90, 20), (128, 10)]


def problem(kind, n, count, symmetry="real", seed=0):
    """Sample covariances, or an exact set plus noise; the mixing matrix is Gaussian."""
    if kind == "covariances":
        return jd.simulate.covariance_set(
            n, count, is_complex=symmetry != "real", random_state=seed
        )
    rng = np.random.default_rng(seed)
    mixing = rng.standard_normal((n, n))
    mixing = mixing if symmetry == "real" else mixing + 1j * rng.standard_normal((n, n))
    noise = 1e-3 if kind == "additive" else 0
    return jd.simulate.matrix_set(
        n, count, symmetry=symmetry, noise=noise, mixing=mixing, random_state=rng
    )


def noisy_covariances(n, count, snr, is_complex=False, seed=0):
    """Draw sources that are active a third of the time, `snr` dB above each sensor's noise."""
    rng = np.random.default_rng(seed)

    def normal(*shape):
        return rng.standard_normal((*shape, 2)) @ [1, 1j if is_complex else 0]

    mixing = normal(n, n) / np.sqrt(n)
    sources = (rng.random((count, n, 1)) < 1 / 3) * normal(count, n, 20 * n)
    signals = mixing @ sources + 10 ** (-snr / 20) * normal(count, n, 20 * n)
    return signals @ signals.conj().mT, mixing


def index(rows, mixing):
    return jd.metrics.performance_index(rows @ mixing) if np.isfinite(rows).all() else 0.0


def real_sets(sizes, title):
    rows, ratios, rate = [], [], harness.gemm_rate()
    for kind, (n, count) in product(("covariances", "additive"), sizes):
        matrices, mixing = problem(kind, n, count)
        peers = {"uwedge": ajd.uwedge}
        if kind == "covariances":
            peers |= {"qndiag": qndiag.qndiag, "ajd_pham": ajd.ajd_pham}
        calls = {name: partial(solver, matrices) for name, solver in peers.items()}
        seconds, results = harness.race({"ours": partial(jd.diagonalize, matrices), **calls})
        ratios.append(min(seconds[name] for name in peers) / seconds["ours"])
        times = [
            1e3 * seconds[name] if name in seconds else None
            for name in ("ours", "qndiag", "uwedge", "ajd_pham")
        ]
        best_peer = min(index(results[name][0], mixing) for name in peers)
        products = seconds["ours"] * rate / (2 * count * n**3)
        rows.append(
            [
                kind,
                n,
                count,
                *times,
                ratios[-1],
                index(results["ours"].diagonalizer, mixing),
                best_peer,
                products,
            ]
        )
    header = [
        "Set",
        "n",
        "K",
        "Ours, ms",
        "qndiag",
        "uwedge",
        "ajd_pham",
        "Speed-up",
        "Our index, dB",
        "Best peer's",
        "Our time in products",
    ]
    harness.print_table(title, header, rows)
    harness.print_ratios(ratios)


def complex_sets(sizes):
    rows = []
    kinds = [("covariances", "hermitian"), ("additive", "hermitian"), ("additive", "symmetric")]
    for (kind, symmetry), (n, count) in product(kinds, sizes):
        matrices, mixing = problem(kind, n, count, symmetry)
        calls = {
            "complex": partial(jd.diagonalize, matrices),
            "real": partial(jd.diagonalize, problem(kind, n, count)[0]),
        }
        if kind == "covariances" and n <= 32:
            calls["peer"] = partial(ajd.ajd_pham, matrices)
        seconds, results = harness.race(calls)
        exact, exact_mixing = problem("exact", n, count, symmetry)
        peer = (
            [1e3 * seconds["peer"], index(results["peer"][0], mixing)]
            if "peer" in calls
            else [None] * 2
        )
        rows.append(
            [
                kind,
                symmetry,
                n,
                count,
                1e3 * seconds["complex"],
                seconds["complex"] / seconds["real"],
                index(results["complex"].diagonalizer, mixing),
                index(jd.diagonalize(exact).diagonalizer, exact_mixing),
                *peer,
            ]
        )
    header = [
        "Set",
        "Symmetry",
        "n",
        "K",
        "Ours, ms",
        "Over real",
        "Index, dB",
        "Exact set's",
        "ajd_pham, ms",
        "Its index",
    ]
    harness.print_table("Complex sets", header, rows)


def batch(n_sets):
    sets, mixings = map(
        np.array, zip(*(problem("covariances", 8, 16, seed=s) for s in range(n_sets)), strict=True)
    )
    share = sets[: max(n_sets // 20, 1)]  # The loop is timed on a share of the sets.
    calls = {count: partial(jd.diagonalize_batch, sets, n_threads=count) for count in (1, 2)}
    seconds, results = harness.race(
        {**calls, "loop": lambda: [qndiag.qndiag(s)[0] for s in share]}, budget=2
    )
    ours, theirs = (
        np.mean(list(map(index, rows[: len(share)], mixings)))
        for rows in (results[1].diagonalizer, results["loop"])
    )
    loop = seconds["loop"] * n_sets / len(share)
    header = [
        "Ours, s",
        "qndiag loop",
        "Speed-up",
        "Gain of two threads",
        "Our mean index, dB",
        "qndiag's",
    ]
    harness.print_table(
        f"{n_sets} sets of (8, 16)",
        header,
        [[seconds[1], loop, loop / seconds[1], seconds[1] / seconds[2], ours, theirs]],
    )


def threads(sizes):
    rows = []
    for kind, (n, count) in product(("covariances", "additive"), sizes):
        matrices = problem(kind, n, count)[0]
        seconds = harness.race({c: partial(jd.diagonalize, matrices, n_threads=c) for c in (1, 2)})[
            0
        ]
        rows.append([kind, n, count, 1e3 * seconds[1], 1e3 * seconds[2]])
    harness.print_table("Threads on one set", ["Set", "n", "K", "One, ms", "Two"], rows)


def noisy_sensors(sizes, n_seeds):
    rows = []
    for (n, count), snr in product(sizes, (60, 40, 20)):
        draws = []
        for seed in range(n_seeds):
            matrices, mixing = noisy_covariances(n, count, snr, seed=seed)
            solvers = jd.diagonalize, qndiag.qndiag, ajd.uwedge
            seconds, results = harness.race({f: partial(f, matrices) for f in solvers}, budget=0.02)
            ours, *theirs = results.values()
            indices = [
                index(found, mixing) for found in (ours.diagonalizer, *(b for b, _ in theirs))
            ]
            own, *others = seconds.values()
            draws.append([1e3 * own, min(others) / own, *indices])
        rows.append([n, count, snr, *np.median(draws, axis=0)])
    header = ["n", "K", "SNR, dB", "Ours, ms", "Speed-up", "Our index, dB", "qndiag's", "uwedge's"]
    harness.print_table(f"Covariances of noisy sensors; medians of {n_seeds} draws", header, rows)


def hard_sets(sizes, n_seeds):
    """Count a draw if least squares from the truth ends below -20 dB, as a solver then could."""
    rows = []
    for condition, counts in product((10, 1e3), ([3, 5], [20, 200])):
        tally = np.zeros(4, int)
        for n, count, noise, seed in product(
            sizes, counts, np.geomspace(1e-6, 1e-1, 6), range(n_seeds)
        ):
            rng = np.random.default_rng([n, count, seed])
            left, right = np.linalg.qr(rng.standard_normal((2, n, n)))[0]
            mixing = left * np.geomspace(1, 1 / condition, n) @ right
            mixing /= np.linalg.norm(mixing, axis=0)
            matrices = jd.simulate.matrix_set(
                n, count, noise=noise, mixing=mixing, random_state=rng
            )[0]
            oracle = jd.diagonalize(matrices, init=np.linalg.inv(mixing), refine="least-squares")
            if (reachable := index(oracle.diagonalizer, mixing)) >= -20:
                continue
            with warnings.catch_warnings(record=True) as flags:
                warnings.simplefilter("always")
                ours = index(jd.diagonalize(matrices).diagonalizer, mixing)
            limit = max(-20, reachable + 6)
            tally += [
                1,
                ours > limit,
                ours > limit and not flags,
                index(ajd.uwedge(matrices)[0], mixing) > limit,
            ]
        rows.append([f"{condition:.0f}", ", ".join(map(str, counts)), *tally])
    header = ["cond(A)", "K", "Sets", "Our failures", "Without a warning", "uwedge's failures"]
    harness.print_table("Badly conditioned mixtures with additive noise", header, rows)


def main():
    options = harness.start(
        __doc__,
        real="the headline rows",
        odd="other sizes",
        complex="Hermitian and complex symmetric sets",
        batch="many small sets",
        threads="two threads on one set",
        noisy="covariances of noisy sensors",
        hard="failures on badly conditioned mixtures",
    )
    tiny = [(4, 6)] if options.tiny else None
    sections = {
        "real": lambda: real_sets(tiny or SIZES, "Real sets"),
        "odd": lambda: real_sets(tiny or ODD_SIZES, "Real sets of other sizes"),
        "complex": lambda: complex_sets(tiny or SIZES),
        "batch": lambda: batch(20 if tiny else 10_000),
        "threads": lambda: threads(tiny or SIZES[3:]),
        "noisy": lambda: noisy_sensors(tiny, 1) if tiny else noisy_sensors(SIZES[1:4], 5),
        "hard": lambda: hard_sets([3], 1) if tiny else hard_sets([4, 8, 16], 3),
    }
    for name in options.sections:
        sections[name]()


if __name__ == "__main__":
    main()
