"""Source separation beside scikit-learn's FastICA and Picard."""

import tracemalloc
from collections import Counter
from functools import partial

import numpy as np
from picard import picard
from sklearn.decomposition import FastICA

import jointdiag as jd

from . import harness, recordings, separation_ablation
from .separation_cases import HARDER, TARGETS, blink_correlation, draw, foetal_beats, outcome

NAMED = ("cumulant", "time-frequency", "jade", "sobi", "t-aluja-a", "ar-ml")


def ours(signals):
    result = jd.separate(signals)
    return result.unmixing, result.sources


def fastica(signals, **options):
    model = FastICA(random_state=0, **options)
    sources = model.fit_transform(signals.T).T
    return model.components_, sources


def run_picard(signals):
    whitener, rotation, sources = picard(signals, random_state=0)
    return rotation @ whitener, sources


def flat_and_peaked(n, length):
    return draw({"laplace": n // 2, "uniform": n - n // 2}, length)


def index_for(mixing):
    return lambda unmixing, _: jd.metrics.performance_index(unmixing @ mixing)


def speed_rows(tiny):
    """Yield each row's name, its signals, and its measure of accuracy."""
    for n, length in (
        [(4, 2000)] if tiny else [(8, 4096), (16, 20_000), (32, 50_000), (64, 100_000)]
    ):
        signals, mixing = flat_and_peaked(n, length)
        yield f"{n} x {length}: index, dB", signals, index_for(mixing)
    if recordings.available():
        speech, (eeg, _) = recordings.speech(), recordings.eeg()
        mixed = jd.simulate.mixture(speech)[0]
        yield "Speech: worst SIR, dB", mixed, lambda _, found: jd.metrics.sir(found, speech).min()
        yield "EEG: blink correlation", eeg, lambda _, found: blink_correlation(found, eeg)
        yield (
            "Foetal ECG: mean beat over residual, dB",
            recordings.foetal_ecg(),
            lambda _, found: foetal_beats(found)[1],
        )


def speed(options):
    rows, ratios = [], []
    for name, signals, accuracy in speed_rows(options.tiny):
        calls = {
            "ours": partial(ours, signals),
            "FastICA": partial(fastica, signals),
            "Picard": partial(run_picard, signals),
            "tuned": partial(fastica, signals.astype(np.float32), whiten_solver="eigh"),
        }
        seconds, results = harness.race(calls, budget=0.02 if options.tiny else 1)
        ratios.append(min(seconds["FastICA"], seconds["Picard"]) / seconds["ours"])
        scores = [f"{accuracy(*results[call]):.4g}" for call in ("ours", "FastICA", "Picard")]
        rows.append([name, *(1e3 * time for time in seconds.values()), ratios[-1], *scores])
    header = (
        "Row",
        "Ours, ms",
        "FastICA",
        "Picard",
        "FastICA, float32 and eigh",
        "Speed-up",
        "Ours",
        "FastICA",
        "Picard",
    )
    harness.print_table("Time, then accuracy", header, rows)
    harness.print_ratios(ratios)


def accuracy(options):
    n_draws = 1 if options.tiny else 31
    cases = {name: case for name, (case, _) in TARGETS.items()}
    rows = []
    for name, case in (cases if options.tiny else cases | HARDER).items():
        indices = {method: [] for method in ("auto", *NAMED, "FastICA")}
        for seed in range(n_draws):
            signals, mixing = draw(**case, seed=1000 + seed)
            n = mixing.shape[1]
            found = {
                method: jd.separate(signals, n, method=method).unmixing
                for method in ("auto", *NAMED)
            }
            if not np.iscomplexobj(signals):
                found["FastICA"] = fastica(signals, n_components=n)[0]
            for method, unmixing in found.items():
                indices[method].append(jd.metrics.performance_index(unmixing @ mixing))
        medians = [f"{np.median(values):.1f}" if values else None for values in indices.values()]
        rows.append([name, TARGETS.get(name, (None, None))[1], *medians])
    header = "Sources", "Target", "auto", *NAMED, "FastICA"
    harness.print_table(f"Median index in dB over {n_draws} draws", header, rows)


def status(options):
    counts = Counter()
    for case in [case for case, _ in TARGETS.values()] + list(HARDER.values()):
        for seed in range(1 if options.tiny else 50):
            signals, mixing = draw(**case, seed=2000 + seed)
            result = jd.separate(signals, mixing.shape[1])
            counts[outcome(result.unmixing @ mixing), result.status] += 1
    statuses = "ok", "caution", "unreliable"
    rows = [
        [kind, *(counts[kind, name] for name in statuses)] for kind in ("good", "between", "failed")
    ]
    harness.print_table(
        "Status against the truth, over all the cases", ("Outcome", *statuses), rows
    )


def evenness(options):
    """Time every kind of input; the memory is what NumPy allocates beyond the result."""
    rows = []
    sizes = [(3, 500)] if options.tiny else [(3, 500), (13, 20_000), (13, 200_000), (47, 60_000)]
    for n, length in sizes:
        real = flat_and_peaked(n, length)[0]
        inputs = {
            "real": real,
            "single": real.astype(np.float32),
            "sample-major": np.asfortranarray(real),
            "QPSK, 20 dB": draw({"qpsk": n}, length, snr=20)[0],
            "AR": draw({"ar": n}, length)[0],
        }
        calls = {kind: partial(ours, signals) for kind, signals in inputs.items()}
        for method in ("cumulant", "time-frequency", "sobi"):
            calls[method] = partial(
                jd.separate, inputs["real" if method == "cumulant" else "AR"], method=method
            )
        seconds, _ = harness.race(calls, rounds=3, budget=0.2)
        tracemalloc.start()
        ours(real)
        extra = tracemalloc.get_traced_memory()[1] / real.nbytes - 1
        tracemalloc.stop()
        rows.append([f"{n} x {length}", *(1e3 * time for time in seconds.values()), extra])
    harness.print_table("Milliseconds", ("Size", *calls, "Memory over input"), rows)


def main():
    options = harness.start(
        __doc__,
        speed="beside the peers",
        accuracy="every method on simulated sources",
        status="how often it flags a failure",
        ablation="what each stage buys",
        evenness="other sizes, types and layouts",
    )
    sections = speed, accuracy, status, separation_ablation.ablation, evenness
    for section in sections:
        if section.__name__ in options.sections:
            section(options)


if __name__ == "__main__":
    main()
