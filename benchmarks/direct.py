"""The helpers beside a few lines of NumPy that do the same job, without checks or scaling."""

from functools import partial
from itertools import product

import numpy as np

import jointdiag as jd

from . import harness


def centred(signals):
    return signals - signals.mean(axis=1, keepdims=True)


def whiten(signals):
    rows = centred(signals)
    values, vectors = np.linalg.eigh(rows @ rows.conj().T / rows.shape[1])
    return (vectors / np.sqrt(values)).conj().T @ rows


def lagged_covariances(signals):
    rows, length = centred(signals), signals.shape[1]
    conjugates = rows.conj()
    return np.array([rows[:, lag:] @ conjugates[:, : length - lag].T / length for lag in range(12)])


def block_covariances(signals):
    blocks = centred(signals).reshape(len(signals), -1, 200).swapaxes(0, 1)
    return blocks @ blocks.conj().mT / 200


def pairs(signals):
    """Each job's call and its NumPy version."""
    fit = jd.separate(signals)
    calls = {
        "targets.whiten": (jd.targets.whiten, whiten),
        "targets.lagged_covariances": (jd.targets.lagged_covariances, lagged_covariances),
        "targets.block_covariances": (
            partial(jd.targets.block_covariances, length=200),
            block_covariances,
        ),
        "Separation.transform": (fit.transform, lambda x: fit.unmixing @ (x - fit.mean[:, None])),
        "Separation.remove": (
            partial(fit.remove, indices=[0]),
            lambda x: x - fit.mixing[:, :1] @ (fit.unmixing[:1] @ (x - fit.mean[:, None])),
        ),
    }
    return {name: [partial(call, signals) for call in both] for name, both in calls.items()}


def main():
    sizes = [(3, 400)] if harness.start(__doc__).tiny else [(4, 3000), (8, 20_000), (32, 200_000)]
    rows = {}
    for kind, size in product(("laplace", "qpsk"), sizes):
        signals = jd.simulate.mixture(jd.simulate.sources(kind, *size))[0]
        for name, (ours, direct) in pairs(signals).items():
            seconds = harness.race({"ours": ours, "direct": direct}, budget=0.2)[0]
            rows.setdefault(name, [name]).append(seconds["direct"] / seconds["ours"])
    columns = [f"{field} {n} x {length}" for field in ("Real", "Complex") for n, length in sizes]
    harness.print_table("Speed-up over direct NumPy", ["Call", *columns], rows.values())


if __name__ == "__main__":
    main()
