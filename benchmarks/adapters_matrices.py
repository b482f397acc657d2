"""The pyRiemann and qndiag adapters beside the functions that they replace."""

from functools import partial
from itertools import product

import numpy as np
import qndiag
from pyriemann.geometry import ajd

from jointdiag.compat import pyriemann
from jointdiag.compat.qndiag import qndiag as our_qndiag

from . import harness
from .matrices import SIZES, index, problem

PAIRS = {
    "qndiag": (our_qndiag, qndiag.qndiag),
    "ajd_pham": (pyriemann.ajd_pham, ajd.ajd_pham),
    "uwedge": (pyriemann.uwedge, ajd.uwedge),
    "rjd": (pyriemann.rjd, ajd.rjd),
}


def main():
    sizes = [(4, 6)] if harness.start(__doc__).tiny else SIZES[:4]
    rows = []
    for (name, solvers), (n, count) in product(PAIRS.items(), sizes):
        matrices, mixing = problem("covariances", n, count)
        if name == "rjd":
            whitener = np.linalg.inv(np.linalg.cholesky(matrices.mean(axis=0)))
            matrices, mixing = whitener @ matrices @ whitener.T, whitener @ mixing
        seconds, results = harness.race({solver: partial(solver, matrices) for solver in solvers})
        ours, theirs = (seconds[solver] for solver in solvers)
        found = (
            results[solver][0].T if name == "rjd" else results[solver][0] for solver in solvers
        )
        rows.append(
            [
                name,
                n,
                count,
                1e3 * ours,
                1e3 * theirs,
                theirs / ours,
                *(index(f, mixing) for f in found),
            ]
        )
    header = ["Function", "n", "K", "Ours, ms", "Peer", "Speed-up", "Our index, dB", "Peer's"]
    harness.print_table("Adapters on sample covariances", header, rows)
    harness.print_ratios([row[5] for row in rows])


if __name__ == "__main__":
    main()
