"""Repeat chapter 5 of the thesis: separating QPSK and 4-ASK sources through their cumulants."""

from functools import partial
from typing import NamedTuple

import numpy as np

import jointdiag as jd

from . import convergence, harness

MAX_ITER = 1000
THESIS_METHODS = ("t-aluja-a", "t-aluja", "aluja", "a-cluja", "g-cluja", "c-cluja", "luj1d")
CUMULANTS = {"qpsk": "c40", "4-ask": "c31"}
COMPARATORS = {"qpsk": (), "4-ask": ("uwedge", "cjdi", "jtjd")}


class Setting(NamedTuple):
    kind: str
    n_sensors: int
    n_sources: int
    n_samples: int
    snr: float
    reduction: str = "project"


QPSK, ASK = Setting("qpsk", 7, 5, 2**12, 20), Setting("4-ask", 8, 7, 2**14, 30)
SNRS, COUNTS = (-10, 0, 10, 20, 30, 50), (2, 5, 8, 12, 15)
SERIES = {
    "qpsk": {
        "SNR, dB": {snr: QPSK._replace(snr=snr) for snr in SNRS},
        "sources": {n: Setting("qpsk", 18, n, 2**12, 20) for n in COUNTS},
        "log2 samples": {p: Setting("qpsk", 6, 5, 2**p, 20) for p in range(8, 19, 2)},
    },
    "4-ask": {
        "SNR, dB": {snr: ASK._replace(snr=snr) for snr in SNRS},
        "sources": {n: Setting("4-ask", 15, n, 2**14, 20) for n in COUNTS},
        "log2 samples": {p: Setting("4-ask", 6, 5, 2**p, 20) for p in range(6, 17, 2)},
    },
}


def draw_mixture(setting, seed):
    symbols = jd.simulate.sources(
        setting.kind, setting.n_sources, setting.n_samples, random_state=seed
    )
    return jd.simulate.mixture(symbols + 0j, setting.n_sensors, snr=setting.snr, random_state=seed)


def run_draw(setting, seed):
    """Every method gets the same reduction and the same cumulant."""
    signals, mixing = draw_mixture(setting, seed)
    n, cumulant = setting.n_sources, CUMULANTS[setting.kind]
    reduce = jd.targets.reduce if setting.reduction == "project" else jd.targets.whiten
    reduced = reduce(signals, n)
    mixing = reduced.matrix @ mixing
    matrices = jd.targets.cumulant_matrix_set(reduced.signals, cumulant)
    tensors = jd.targets.cumulant_tensor_set(reduced.signals, cumulant)
    shared = {"structure": "symmetric" if cumulant == "c40" else "hermitian", "max_iter": MAX_ITER}

    def index(unmixing):
        return jd.metrics.performance_index(unmixing @ mixing)

    runs = {}
    init = None, list(np.random.default_rng([seed, 1]).normal(size=(4, n, n, 2)) @ [1, 1j])
    for method in ("als", "lm"):
        solve = partial(jd.cpd, tensors, n, method=method, init=init, max_iter=MAX_ITER)
        runs[method] = convergence.follow(solve, lambda model: index(np.linalg.pinv(model[1][1])))
    for method in (*THESIS_METHODS, *COMPARATORS[setting.kind]):
        if method.startswith("t-"):
            start = [np.eye(n)] * 3
            solve = partial(jd.diagonalize_tensors, tensors, method=method, init=start, **shared)
            runs[method] = convergence.follow(solve, lambda triple: index(triple[0]))
        else:
            solve = partial(jd.diagonalize, matrices, method=method, init=np.eye(n), **shared)
            runs[method] = convergence.follow(solve, index)
    return runs


def run_setting(setting, n_draws, tiny):
    if tiny:
        setting, n_draws = setting._replace(n_sources=2, n_samples=256), 1
    return convergence.by_method([run_draw(setting, seed) for seed in range(n_draws)])


def summary(runs):
    index = np.median([run.final for run in runs])
    iterations = np.median([run.settled_after(0.5) for run in runs])
    return f"{index:.1f} ({iterations:g}; {np.mean([run.converged for run in runs]):.0%})"


def rankings(options):
    figure, axes = convergence.new_figure(2, 2)
    for row, setting in zip(axes, (ASK, QPSK), strict=True):
        columns = {}
        for ax, reduction in zip(row, ("project", "whiten"), strict=True):
            runs = run_setting(setting._replace(reduction=reduction), 50, options.tiny)
            convergence.draw_histories(ax, runs, f"{setting.kind}, {reduction}", 200)
            columns[reduction] = runs
        rows = [(method, *(summary(own[method]) for own in columns.values())) for method in runs]
        title = f"{setting.kind}: median index in dB (median iterations; share converged)"
        harness.print_table(title, ["method", *columns], rows)
    convergence.add_legend(figure)
    harness.save_figure(figure, options, "chapter5_convergence")


def series(kind, options):
    figure, axes = convergence.new_figure(2, 3)
    for (above, below), (name, settings) in zip(axes.T, SERIES[kind].items(), strict=True):
        results = {at: run_setting(setting, 10, options.tiny) for at, setting in settings.items()}
        methods = next(iter(results.values()))
        rows = [
            (method, *(summary(runs[method]) for runs in results.values())) for method in methods
        ]
        harness.print_table(f"{kind} against {name}", ["method", *map(str, results)], rows)
        draw = partial(convergence.draw_series, series=results, xlabel=name)
        draw(above, measure=lambda run: run.final, ylabel="median index, dB", title=kind)
        draw(below, measure=lambda run: run.settled_after(0.5), ylabel="iterations", yscale="log")
    convergence.add_legend(figure)
    harness.save_figure(figure, options, f"chapter5_{kind}")


def constellations(options):
    figure, axes = convergence.new_figure(3, 4)
    for row, snr in zip(axes, (20, 30, 40), strict=True):
        signals, _ = draw_mixture(Setting("qpsk", 10, 3, 256 if options.tiny else 2**12, snr), 0)
        shown = {"sensor": signals}
        for method in ("t-aluja-a", "aluja", "c-cluja"):
            result = jd.separate(signals, 3, method=method, cumulant="c40", reduction="project")
            shown[method] = result.sources
        for ax, (name, rows) in zip(row, shown.items(), strict=True):
            jd.plot.constellation(rows[:1], ax=ax)
            ax.set_title(f"{name}, {snr} dB")
    harness.save_figure(figure, options, "chapter5_constellations")


def main():
    options = harness.start(
        __doc__,
        rankings="Figures 5.2 and 5.13",
        qpsk="QPSK against noise, sources and samples",
        ask="4-ASK against the same",
        constellations="Figure 5.5",
    )
    sections = {
        "rankings": rankings,
        "qpsk": partial(series, "qpsk"),
        "ask": partial(series, "4-ask"),
        "constellations": constellations,
    }
    for section in options.sections:
        sections[section](options)


if __name__ == "__main__":
    main()
