"""Time the scikit-learn and MNE adapters beside FastICA and MNE's own ICA."""

import mne
import numpy as np
from sklearn.decomposition import FastICA

import jointdiag as jd
from jointdiag.compat.mne import fit_ica
from jointdiag.compat.sklearn import SourceSeparation

from . import harness, recordings

SIZES = [(8, 4096), (13, 10_000), (16, 20_000), (32, 50_000), (64, 100_000)]


def problems(tiny):
    """Yield a name, signals, and the true mixing matrix where it is known."""
    for n, length in [(4, 1000)] if tiny else SIZES:
        laplace = jd.simulate.sources("laplace", n // 2, length)
        uniform = jd.simulate.sources("uniform", n - n // 2, length, random_state=1)
        yield f"{n} x {length}", *jd.simulate.mixture(np.vstack([laplace, uniform]))
    if recordings.available() and not tiny:
        yield "speech", *jd.simulate.mixture(recordings.speech())
        yield "EEG", recordings.eeg()[0], None
        yield "foetal ECG", recordings.foetal_ecg(), None


def sklearn_calls(signals):
    samples = np.ascontiguousarray(signals.T)
    return {
        "ours": lambda: SourceSeparation().fit(samples).components_,
        "peer": lambda: FastICA(random_state=0).fit(samples).components_,
    }


def mne_calls(signals):
    raw = mne.io.RawArray(1e-6 * signals, mne.create_info(len(signals), 250.0, "eeg"))

    def unmixing(ica):
        return ica.unmixing_matrix_ @ ica.pca_components_[: ica.n_components_]

    return {
        "ours": lambda: unmixing(fit_ica(raw, len(signals))),
        "peer": lambda: unmixing(mne.preprocessing.ICA(len(signals), rng=0).fit(raw)),
    }


def rows(make_calls, tiny, ratios):
    for name, signals, mixing in problems(tiny):
        seconds, found = harness.race(make_calls(signals), budget=0.05 if tiny else 0.5)
        ratios.append(seconds["peer"] / seconds["ours"])
        indices = [
            None if mixing is None else jd.metrics.performance_index(unmixing @ mixing)
            for unmixing in found.values()
        ]
        yield name, 1e3 * seconds["ours"], 1e3 * seconds["peer"], ratios[-1], *indices


def main():
    options = harness.start(__doc__, sklearn="against FastICA", mne="against MNE's ICA")
    mne.set_log_level("ERROR")
    header = ["signals", "ours, ms", "peer, ms", "speed-up", "our index, dB", "peer's index, dB"]
    ratios = []
    for section in options.sections:
        make_calls = {"sklearn": sklearn_calls, "mne": mne_calls}[section]
        for call in make_calls(jd.simulate.sources("uniform", 2, 500)).values():
            call()  # First calls import modules.
        harness.print_table(section, header, rows(make_calls, options.tiny, ratios))
    harness.print_ratios(ratios)


if __name__ == "__main__":
    main()
