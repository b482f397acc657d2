"""Remove blinks from simulated EEG with MNE, fitting the ICA with jointdiag."""

import mne
import numpy as np

import jointdiag as jd
from jointdiag.compat.mne import fit_ica

mne.set_log_level("ERROR")
rng = np.random.default_rng(0)
rate, n_samples = 128, 60 * 128
names = ["Fp1", "Fp2", "F3", "F4", "C3", "C4", "P3", "P4", "O1", "O2"]

# Nine rhythms from 4 to 28 Hz, and a blink every few seconds that fades away from the eyes.
resonances = np.cos(2 * np.pi * np.linspace(4, 28, 9) / rate)
rhythms = jd.simulate.autoregressive_sources([[r, -0.9] for r in resonances], n_samples)
brain = 5e-6 * rng.normal(size=(len(names), 9)) @ rhythms
blinks = 150e-6 * np.convolve(rng.random(n_samples) < 0.3 / rate, np.hanning(40), "same")
eeg = brain + np.outer(np.repeat([1, 0.5, 0.2, 0.1, 0.05], 2), blinks)
eog = blinks + 5e-6 * rng.normal(size=n_samples)
info = mne.create_info([*names, "EOG"], rate, ["eeg"] * len(names) + ["eog"])
raw = mne.io.RawArray(np.vstack([eeg, eog]), info)

ica = fit_ica(raw)  # In place of mne.preprocessing.ICA().fit(raw).
ica.exclude, _ = ica.find_bads_eog(raw, measure="correlation", threshold=0.9)
cleaned = ica.apply(raw.copy()).get_data("eeg")

print(f"Removed component {ica.exclude[0]} of {ica.n_components_}")
before, after = (1e6 * np.std(signals[0] - brain[0]) for signals in (eeg, cleaned))
print(f"Artefact at Fp1: {before:.1f} microvolts before, {after:.1f} after")
