"""Autoregressive sources: speed, distance from the Cramer-Rao bound, and the recordings."""

from functools import partial

import numpy as np
from sklearn.decomposition import FastICA

import jointdiag as jd
from jointdiag._core import native

from . import harness, recordings
from .autoregressive_problems import draw, excess_over_bound, mean_bound

SIZES = [(4, 1000), (10, 20_000), (16, 100_000), (13, 47_001), (47, 30_000), (16, 1_000_000)]
SETTINGS = [  # Family, sources, samples, trials.
    ("AR(4)", 3, 1000, 400),
    ("AR(4)", 5, 1000, 150),
    ("AR(4)", 10, 1000, 60),
    ("AR(4)", 20, 1000, 20),
    ("AR(4)", 10, 10_000, 20),
    ("AR(4)", 20, 10_000, 8),
    ("complex AR(4)", 10, 1000, 20),
    ("low-pass", 5, 1000, 100),
    ("low-pass", 10, 10_000, 15),
    ("resonant", 5, 1000, 50),
]


def plain_products(signals, order):
    return [signals[:, lag:] @ signals[:, : signals.shape[1] - lag].T for lag in range(order + 1)]


def speed_row(n, n_samples, n_draws, n_threads):
    order = native.autoregressive.default_order(n, n_samples)
    times = []
    for seed in range(n_draws):
        short = draw("AR(4)", n, min(n_samples, 100_000), seed).signals
        signals = np.tile(short, n_samples // short.shape[1])
        products = native.autoregressive.lagged_products
        calls = {
            "ours": partial(jd.separate, signals, method="ar-ml"),
            "products": partial(products, signals, order, n_samples, n_threads),
            "numpy": partial(plain_products, signals, order),
        }
        times.append([*harness.race(calls, rounds=3, budget=0.1)[0].values()])
    return f"{n} x {n_samples:,}", *1e3 * np.median(times, axis=0)


def accuracy_row(family, n, n_samples, n_trials):
    problems = [draw(family, n, n_samples, seed) for seed in range(n_trials)]

    def excess(**options):
        found = [jd.separate(problem.signals, n, **options).unmixing for problem in problems]
        return excess_over_bound(problems, found)

    order = problems[0].partials.shape[1]
    bound = 10 * np.log10(np.median([*map(mean_bound, problems)]))
    sobi = min(excess(method="sobi", lags=lags) for lags in (order, 10, None))
    cells = bound, excess(method="ar-ml"), excess(method="ar-ml", order=order), sobi
    return f"{family}, {n} x {n_samples:,} ({n_trials})", *(f"{cell:.1f}" for cell in cells)


def recording_rows():
    speech = recordings.speech()
    eeg, names = recordings.eeg()
    frontal = eeg[[name.lower() in ("fp1", "fp2") for name in names]].mean(axis=0)
    mixed = jd.simulate.mixture(speech)[0]
    methods = {
        name: lambda x, name=name: jd.separate(x, method=name).sources
        for name in ("ar-ml", "auto", "sobi")
    }
    methods["FastICA"] = lambda x: FastICA(random_state=0).fit_transform(x.T).T
    speech_time, voices = harness.race({name: partial(f, mixed) for name, f in methods.items()})
    eeg_time, waves = harness.race({name: partial(f, eeg) for name, f in methods.items()})
    for name in methods:
        blink = np.abs(np.corrcoef(frontal, waves[name])[0, 1:]).max()
        sir = jd.metrics.sir(voices[name], speech).mean()
        yield name, 1e3 * speech_time[name], sir, 1e3 * eeg_time[name], blink


def main():
    options = harness.start(
        __doc__,
        speed="time, beside NumPy's lagged products",
        accuracy="interference over its bound, beside SOBI",
        recordings="speech and EEG, beside the other methods",
    )
    if "speed" in options.sections:
        sizes, n_draws = (SIZES[:1], 1) if options.tiny else (SIZES, 3)
        harness.print_table(
            "Median time over draws, in ms",
            ["Size", "`separate`", "Its lagged products", "NumPy's lagged products alone"],
            (speed_row(*size, n_draws, options.threads) for size in sizes),
        )
    if "accuracy" in options.sections:
        settings = [("AR(4)", 3, 500, 3)] if options.tiny else SETTINGS
        harness.print_table(
            "Mean interference over the Cramer-Rao bound, in dB",
            ["Sources (trials)", "Median bound", "ar-ml", "ar-ml, true order", "SOBI"],
            (accuracy_row(*setting) for setting in settings),
        )
    if "recordings" in options.sections and recordings.available() and not options.tiny:
        header = ["Method", "Speech, ms", "Speech SIR, dB", "EEG, ms", "Blink correlation"]
        harness.print_table("Recordings", header, recording_rows())


if __name__ == "__main__":
    main()
