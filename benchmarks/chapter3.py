"""Repeat chapter 3 of the thesis: the LU-based algorithms against their comparators."""

from functools import partial

import numpy as np

import jointdiag as jd

from . import convergence, harness

THESIS = ["aluja", "a-cluja", "g-cluja", "c-cluja", "luj1d", "gevd"]
METHODS = {"symmetric": THESIS, "hermitian": [*THESIS, "jtjd", "uwedge", "cjdi"]}
# Each setting is the number of sensors, N, K and the noise t.
CURVES = {
    "Figs. 3.6, 3.17: N = K = 15, exact": (15, 15, 15, 0),
    "Figs. 3.8, 3.19: N = K = 15, t = 0.01": (15, 15, 15, 1e-2),
    "Figs. 3.13, 3.24: N = 10, K = 2": (15, 10, 2, 1e-3),
    "Figs. 3.14, 3.25: N = 50, K = 3, exact": (50, 50, 3, 0),
}
SERIES = {
    "noise t": {t: (15, 10, 15, t) for t in (1e-6, 1e-4, 1e-3, 1e-2, 1e-1)},
    "components N": {n: (30, n, 15, 1e-3) for n in (3, 10, 20, 30)},
    "matrices K": {count: (15, 10, count, 1e-3) for count in (2, 3, 5, 15, 50)},
}
MAX_SWEEPS = 100


def run_draw(symmetry, n_sensors, n, count, noise, seed):
    """As in the thesis, a random matrix reduces the set and is where the named methods start."""
    rng = np.random.default_rng(seed)
    mixing = rng.uniform(-1, 1, (n_sensors, n))
    matrices = jd.simulate.matrix_set(
        n, count, symmetry=symmetry, noise=noise, mixing=mixing, random_state=rng
    )[0]
    start = rng.standard_normal((n, n_sensors, 2)) @ [1, 1j]
    reduced = start @ matrices @ (start.conj() if symmetry == "hermitian" else start).T

    def index(rows, seen=start @ mixing):
        return max(jd.metrics.performance_index(rows @ seen), -200)  # Below, only rounding moves.

    solve = partial(jd.diagonalize, reduced, init=np.eye(n), max_iter=MAX_SWEEPS)
    runs = {
        method: convergence.follow(partial(solve, method=method), index)
        for method in METHODS[symmetry]
    }
    default = partial(jd.diagonalize, matrices, n)
    return runs | {"auto": convergence.follow(default, partial(index, seen=mixing))}


def run_setting(symmetry, setting, n_draws, tiny):
    setting, n_draws = ((4, 3, *setting[2:]), 1) if tiny else (setting, n_draws)
    return convergence.by_method([run_draw(symmetry, *setting, seed) for seed in range(n_draws)])


def summary(runs):
    for method, own in runs.items():
        finals = np.array([run.final for run in own])
        linear = 1e3 * 10 ** (finals / 10)
        sweeps = np.median([run.settled_after(1) for run in own])
        yield [
            method,
            np.median(finals),
            np.median(linear),
            linear.mean(),
            sweeps,
            f"{np.mean(finals < -120):.0%}",
        ]


def main():
    options = harness.start(__doc__)
    header = [
        "Method",
        "Median, dB",
        "Median x 1e3",
        "Mean x 1e3",
        "Sweeps to within 1 dB",
        "Exact",
    ]
    for symmetry in METHODS:
        figure, axes = convergence.new_figure(2, 4)
        for ax, (title, setting) in zip(axes[0], CURVES.items(), strict=True):
            runs = run_setting(symmetry, setting, 8 if setting[1] == 50 else 50, options.tiny)
            harness.print_table(f"{title}; {symmetry}", header, summary(runs))
            convergence.draw_histories(ax, runs, title, MAX_SWEEPS)
        for ax, (name, settings) in zip(axes[1], SERIES.items(), strict=False):
            series = {
                value: run_setting(symmetry, s, 15, options.tiny) for value, s in settings.items()
            }
            convergence.draw_series(
                ax,
                series,
                lambda run: run.final,
                xlabel=name,
                ylabel="median index, dB",
                xscale="log",
            )
        axes[1, -1].remove()
        convergence.add_legend(figure)
        harness.save_figure(figure, options, f"chapter3_{symmetry}")


if __name__ == "__main__":
    main()
