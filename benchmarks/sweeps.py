"""The cost of one sweep of each Jacobi-like method, and of whole solves beside pyRiemann."""

from functools import partial

from pyriemann.geometry import ajd

import jointdiag as jd

from . import harness
from .matrices import index, problem

# Operations per sweep over K n^3. Shears move one row per ordered pair and transforms two per
# unordered pair, which is 2 for both; the Gram matrix of two rows costs 3 more.
RULES = [
    ("aluja", "quintic", 2),
    ("luj1d", "quintic", 6),
    ("a-cluja", "quintic", 3),
    ("g-cluja", "quintic", 6),
    ("g-cluja", "cubic", 6),
    ("c-cluja", "quintic", 6),
    ("c-cluja", "cubic", 6),
]


def label(method, step):
    return f"{method}, {step}" if method in ("g-cluja", "c-cluja") else method


def sweep_rates(sizes, count):
    rows, rate = [], harness.gemm_rate()
    for method, step, operations in RULES:
        rows.append([label(method, step)])
        for n in sizes:
            # The difference of two runs leaves out the set-up and the last pass.
            solve = partial(
                jd.diagonalize, problem("covariances", n, count)[0], method=method, step=step, tol=0
            )
            seconds = harness.race({sweeps: partial(solve, max_iter=sweeps) for sweeps in (1, 6)})[
                0
            ]
            sweep = (seconds[6] - seconds[1]) / 5
            rows[-1] += [1e3 * sweep, f"{operations * count * n**3 / sweep / rate:.0%}"]
    header = ["Method", *(text for n in sizes for text in (f"n = {n}, ms", "Share of dgemm"))]
    harness.print_table(
        f"One sweep, K = {count}; dgemm runs at {rate / 1e9:.0f} GFLOP/s", header, rows
    )


def whole_solves(sizes, count):
    solvers = {label(m, s): partial(jd.diagonalize, method=m, step=s) for m, s, _ in RULES}
    solvers |= {"pyRiemann uwedge": ajd.uwedge, "pyRiemann ajd_pham": ajd.ajd_pham}
    rows = {name: [name] for name in solvers}
    for n in sizes:
        matrices, mixing = problem("covariances", n, count)
        seconds, results = harness.race(
            {name: partial(solver, matrices) for name, solver in solvers.items()}
        )
        for name, result in results.items():
            found = result[0] if isinstance(result, tuple) else result.diagonalizer
            rows[name] += [1e3 * seconds[name], index(found, mixing)]
    header = ["Method", *(text for n in sizes for text in (f"n = {n}, ms", "Index, dB"))]
    harness.print_table(f"Whole solves on covariances, K = {count}", header, rows.values())


if __name__ == "__main__":
    problems = ([4], 6) if harness.start(__doc__).tiny else ([16, 64], 100)
    sweep_rates(*problems)
    whole_solves(*problems)
