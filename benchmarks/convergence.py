"""Follows an index through a solver's iterations, and draws the thesis's kinds of figures."""

import time
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np


class Run(NamedTuple):
    """One solver on one draw."""

    indices: np.ndarray  # In dB, after each iteration.
    converged: bool
    seconds: float  # Of processor time.

    @property
    def final(self):
        return self.indices[-1]

    def settled_after(self, decibels):
        """Return the iteration from which the index stays this close to its final value."""
        far = np.flatnonzero(np.abs(self.indices - self.final) > decibels)
        return far[-1] + 2 if len(far) else 1


def follow(solve, index_of):
    """Run ``solve(callback=...)``, and apply `index_of` to each estimate off the clock."""
    estimates = []
    begin = time.process_time()
    result = solve(callback=lambda state: estimates.append(state.estimate))
    seconds = time.process_time() - begin
    return Run(np.array([index_of(estimate) for estimate in estimates]), result.converged, seconds)


def by_method(draws):
    """Turn a list of {method: run} into {method: list of runs}."""
    return {method: [draw[method] for draw in draws] for method in draws[0]}


def new_figure(n_rows, n_columns):
    size = 5.2 * n_columns, 3.8 * n_rows
    return plt.subplots(n_rows, n_columns, figsize=size, layout="constrained", squeeze=False)


def _line(ax, number, method, x, y):
    ax.plot(x, y, "-" if number < 10 else "--", color=f"C{number % 10}", label=method)
    ax.grid(alpha=0.3)


def draw_histories(ax, runs, title, length):
    """Draw the median index against the iteration; a run that has ended keeps its last value."""
    steps = np.arange(length)
    for number, (method, own) in enumerate(runs.items()):
        padded = [run.indices[np.minimum(steps, len(run.indices) - 1)] for run in own]
        _line(ax, number, method, steps + 1, np.median(padded, axis=0))
    ax.set(xlabel="iteration", ylabel="median index, dB", title=title, xscale="log")


def medians(series, measure):
    """From {value: {method: runs}}, each method's median of `measure` at each value."""
    methods = next(iter(series.values()))
    return {
        method: [np.median([measure(run) for run in runs[method]]) for runs in series.values()]
        for method in methods
    }


def draw_series(ax, series, measure, **settings):
    for number, (method, values) in enumerate(medians(series, measure).items()):
        _line(ax, number, method, list(series), values)
    ax.set(**settings)
    ax.set_xticks(list(series), [f"{value:g}" for value in series])
    ax.minorticks_off()


def add_legend(figure):
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right upper")
