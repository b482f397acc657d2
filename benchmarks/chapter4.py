"""Repeat chapter 4 of the thesis: T-ALUJA and T-ALUJA-A against CP decomposition."""

from functools import partial

import numpy as np

import jointdiag as jd

from . import convergence, harness
from .tensors import mean_index

SMALL, LARGE = (12, 15, 20), (32, 35, 40)
MAX_ITER = 500
# Each setting is the shape, N, K and the noise t.
CONTEXTS = {
    "context 1": (SMALL, 10, 10, 1e-4),
    "context 2": (SMALL, 10, 2, 1e-4),
    "context 3": (LARGE, 30, 10, 1e-4),
    "Fig. 4.5, no noise": (SMALL, 10, 10, 0),
    "Fig. 4.9, t = 0.01": (SMALL, 10, 10, 1e-2),
    "Fig. 4.15, K = 1": (SMALL, 10, 1, 1e-4),
}
SERIES = {
    "noise t": {t: (SMALL, 10, 10, t) for t in (1e-7, 1e-5, 1e-3, 1e-2, 1e-1)},
    "tensors K": {count: (SMALL, 10, count, 1e-4) for count in (1, 2, 5, 10, 30)},
    "components N": {n: (LARGE, n, 10, 1e-4) for n in (3, 10, 20, 30)},
}


def run_draw(shape, n, count, noise, seed):
    """All solvers but the default start from the same standard normal matrices."""
    tensors, factors = jd.simulate.tensor_set(n, count, shape=shape, noise=noise, random_state=seed)
    rng = np.random.default_rng([seed, 1])
    starts = [rng.normal(size=(n, length, 2)) @ [1, 1j] for length in tensors.shape]

    def index(diagonalizers):
        return max(mean_index(diagonalizers, factors), -200)  # Below that, only rounding moves.

    def cp_index(model):
        return index([np.linalg.pinv(factor) for factor in model[1][1:]])

    diagonalize = partial(
        jd.diagonalize_tensors, tensors, n, structure="general", max_iter=MAX_ITER
    )
    runs = {
        method: convergence.follow(partial(diagonalize, method=method, init=starts[1:]), index)
        for method in ("t-aluja", "t-aluja-a")
    }
    init = None, [start.T for start in starts]
    for method in ("als", "ncg", "lm"):
        solve = partial(jd.cpd, tensors, n, method=method, init=init, max_iter=MAX_ITER)
        runs[method] = convergence.follow(solve, cp_index)
    runs["auto"] = convergence.follow(diagonalize, index)
    return runs


def run_setting(setting, n_draws, tiny):
    shape, n, count, noise = setting
    if tiny:
        shape, n, n_draws = (4, 5, 6), 3, 1
    elif shape == LARGE:
        n_draws = 5
    return convergence.by_method(
        [run_draw(shape, n, count, noise, seed) for seed in range(n_draws)]
    )


def statistics(runs):
    for method, own in runs.items():
        good = [run for run in own if run.converged and run.final < -20]
        counts = [run.settled_after(1) for run in good]
        spread = f"{np.mean(counts):.1f} [{min(counts)}-{max(counts)}]" if good else None
        yield (
            method,
            f"{len(good)}/{len(own)}",
            spread,
            np.median([run.final for run in own]),
            1e3 * np.median([run.seconds for run in own]),
        )


def contexts(options):
    header = ["method", "solved", "iterations, mean [range]", "median index, dB", "CPU ms"]
    figure, axes = convergence.new_figure(2, 3)
    for ax, (name, setting) in zip(axes.flat, CONTEXTS.items(), strict=True):
        runs = run_setting(setting, 50, options.tiny)
        harness.print_table(name, header, statistics(runs))
        convergence.draw_histories(ax, runs, name, MAX_ITER)
    convergence.add_legend(figure)
    harness.save_figure(figure, options, "chapter4_convergence")


def series(options):
    figure, axes = convergence.new_figure(1, 3)
    for ax, (name, settings) in zip(axes.flat, SERIES.items(), strict=True):
        results = {at: run_setting(setting, 10, options.tiny) for at, setting in settings.items()}
        indices = convergence.medians(results, lambda run: run.final)
        rows = [(method, *values) for method, values in indices.items()]
        harness.print_table(
            f"Median index, dB, against {name}", ["method", *map(str, results)], rows
        )
        labels = {"xlabel": name, "ylabel": "median index, dB", "xscale": "log"}
        convergence.draw_series(ax, results, lambda run: run.final, **labels)
    convergence.add_legend(figure)
    harness.save_figure(figure, options, "chapter4_series")


def main():
    options = harness.start(
        __doc__,
        contexts="Table 4.4 and the convergence figures",
        series="Figures 4.10, 4.12 and 4.16",
    )
    for section in options.sections:
        {"contexts": contexts, "series": series}[section](options)


if __name__ == "__main__":
    main()
