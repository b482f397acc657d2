"""Tables 1 to 3 and Figure 1 of Degerine and Zaidi, beside the published values."""

import matplotlib.pyplot as plt
import numpy as np
from scipy.signal import lfilter

import jointdiag as jd

from . import harness

PARTIALS = {
    "M1": [[0.4, 0.25], [0.6, 0.8]],
    "M2": [[0.3, 0.2, 0.1], [0.4, 0.6, 0.8]],
    "M4": [[0.4, 0.25, 0, 0], [0.6, 0.8, -0.5, 0], [0.5, 0.7, -0.5, 0.4]],
}
MOVING_AVERAGES = [[1, -0.3, -0.25], [1, -0.12, -0.8]]  # M3.
MIXING = {
    2: np.array([[1, 0.2], [-0.4, 0.8]]),
    3: np.array([[1.2, 1, 0.6], [-0.45, 0.8, 1], [0.78, -1.54, 1.68]]),
}
ARBITRARY_FILTERS = {
    1: [[1, 1], [-1, 1], [-0.5, 1]],
    2: [[1, 1, 1], [1, -1, 1], [-0.5, 1, 0.5]],
    3: [[1, 1, 1, 1], [1, -1, -1, 1], [1, -0.5, 0.5, 1]],
    4: [[1, 1, 1, 1, 1], [1, -1, -1, -1, 1], [1, 0.5, -1, 0.5, 1]],
}
RECORDS = {1: (50, 500), 2: (50, 500), 3: (250, 200)}  # Samples and trials of each table.
PUBLISHED = {  # SYN_b and SYN_EQM on M1, M2 and M4.
    (1, "mvep"): [(0.0572, 0.1891), (0.0345, 0.1421), (0.0431, 0.1719)],
    (1, "qmv"): [(0.0728, 0.2041), (0.0482, 0.1686), (0.0702, 0.2313)],
    (2, "mve"): [(0.0650, 0.1921), (0.0290, 0.1485), (0.0446, 0.1729)],
    (2, "mvey"): [(0.0687, 0.2047), (0.0310, 0.1510), (0.0535, 0.1909)],
    (3, "mve"): [(0.0043, 0.0913), (0.0023, 0.0767), (0.0031, 0.0283)],
    (3, "mveo"): [(0.0050, 0.0947), (0.0031, 0.0783), (0.0058, 0.0512)],
}


def records(model, n_samples, n_trials):
    """Return mixtures of sources of unit variance, as (trials, channels, samples)."""
    if model == "M3":
        noise = np.random.default_rng(0).standard_normal((2, n_trials, n_samples + 2))
        pairs = zip(MOVING_AVERAGES, noise, strict=True)
        sources = np.stack([lfilter(b / np.linalg.norm(b), 1, x)[:, 2:] for b, x in pairs], axis=1)
    else:
        rows = jd.simulate.autoregressive_sources(PARTIALS[model] * n_trials, n_samples)
        sources = rows.reshape(n_trials, -1, n_samples)
    return MIXING[sources.shape[1]] @ sources


def normalized(mixing):
    """Apply section 4.2: unit columns, falling in their first entry, which is positive."""
    columns = mixing / np.linalg.norm(mixing, axis=0) * np.sign(mixing[0])
    return columns[:, np.argsort(-columns[0])]


def scores(signals, **options):
    """Return SYN_b and SYN_EQM of the fits with these options."""
    n = signals.shape[1]
    truth, errors = normalized(MIXING[n]), []
    for record in signals:
        found = normalized(
            jd.autoregressive.fit(record, n_sources=n, center=False, **options).mixing
        )
        if n == 3:  # Two columns are so close in their first entry that the sort swaps them.
            order, scale = jd.metrics.match(found.T, truth.T)
            found = found[:, order] * np.sign(scale)
        errors.append((found - truth)[~np.eye(n, dtype=bool)])
    return np.sqrt(np.mean(np.mean(errors, axis=0) ** 2)), np.sqrt(np.mean(np.square(errors)))


def whitening_filter(partials):
    taps = np.ones(1)
    for partial in partials:
        taps = np.append(taps, 0) - partial * np.append(0, taps[::-1])
    return taps


def options_of(variant, model):
    partials = PARTIALS[model]
    if variant in ("mvep", "qmv"):
        return {"filters": [*map(whitening_filter, partials)], "init": np.eye(len(partials))}
    if variant == "mveo":
        return {"orders": 8}
    # Starting at the truth attaches each order to its source.
    return {
        "orders": np.count_nonzero(partials, axis=1),
        "init": np.linalg.inv(MIXING[len(partials)]),
    }


def table_scores(table, variant, model, n_trials=None):
    n_samples, published_trials = RECORDS[table]
    signals = records(model, n_samples, n_trials or published_trials)
    return scores(signals, variant=variant, **options_of(variant, model))


def tables(options):
    ours = {
        key: [table_scores(*key, model, 5 if options.tiny else None) for model in PARTIALS]
        for key in PUBLISHED
    }
    names = [f"{table} {variant.upper()}" for table, variant in PUBLISHED]
    values = np.array([[*PUBLISHED.values()], [*ours.values()]]).transpose(1, 2, 0, 3)
    harness.print_table(
        "SYN_b / SYN_EQM",
        ["Table", *(f"{model} {source}" for model in PARTIALS for source in ("paper", "here"))],
        (
            [name, *(f"{bias:.3f} / {error:.3f}" for bias, error in row.reshape(-1, 2))]
            for name, row in zip(names, values, strict=True)
        ),
    )
    figure, panels = plt.subplots(1, 3, figsize=(10, 3), sharey=True, layout="constrained")
    for model, panel, errors in zip(
        PARTIALS, panels, values[..., 1].transpose(1, 2, 0), strict=True
    ):
        for shift, label, heights in zip((-0.2, 0.2), ("paper", "here"), errors, strict=True):
            panel.barh(np.arange(len(names)) + shift, heights, 0.4, label=label)
        panel.set(title=model, xlabel="SYN_EQM", ylim=(len(names) - 0.5, -0.5))
    panels[0].set_yticks(range(len(names)), [f"Table {name}" for name in names])
    panels[0].legend()
    harness.save_figure(figure, options, "autoregressive-tables")


def figure_1(options):
    figure, panels = plt.subplots(1, 4, figsize=(11, 3), sharey=True, layout="constrained")
    orders, rows = [*ARBITRARY_FILTERS], []
    for model, panel in zip(("M1", "M2", "M3", "M4"), panels, strict=True):
        signals = records(model, 250, 5 if options.tiny else 200)
        n = signals.shape[1]
        curves = {
            "MVE": [scores(signals, orders=order)[1] for order in orders],
            "QMV, arbitrary filters": [
                scores(signals, variant="qmv", filters=filters[:n], init=np.eye(n))[1]
                for filters in ARBITRARY_FILTERS.values()
            ],
        }
        for label, errors in curves.items():
            panel.plot(orders, errors, "o-", label=label)
            rows.append([f"{model} {label}", *(f"{error:.3f}" for error in errors)])
        panel.set(title=model, xlabel="order", xticks=orders)
    panels[0].set(ylabel="SYN_EQM", ylim=(0, None))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    harness.print_table("Figure 1: SYN_EQM by order", ["Curve", *map(str, orders)], rows)
    harness.save_figure(figure, options, "autoregressive-figure-1")


def main():
    options = harness.start(__doc__, tables="Tables 1 to 3", figure="Figure 1")
    if "tables" in options.sections:
        tables(options)
    if "figure" in options.sections:
        figure_1(options)


if __name__ == "__main__":
    main()
