"""The public recordings, read from the folder that ``JOINTDIAG_DATA`` names."""

import os
from pathlib import Path

import numpy as np
from scipy.io import loadmat, wavfile


def available():
    return bool(os.environ.get("JOINTDIAG_DATA"))


def path(name):
    return Path(os.environ["JOINTDIAG_DATA"]) / name


def foetal_ecg():
    """Eight skin leads at 250 Hz, as (channels, samples)."""
    return np.loadtxt(path("foetal_ecg.dat"))[:, 1:].T


def eeg():
    """Nineteen channels at 128 Hz as (channels, samples), and their names."""
    file = path("sample-blinks.txt.gz")
    signals = np.loadtxt(file, skiprows=1).T
    return signals, np.loadtxt(file, dtype=str, max_rows=1).tolist()[: len(signals)]


def speech():
    """Four sentences at 16 kHz, cut to one length and scaled to unit variance."""
    tracks = [wavfile.read(file)[1] for file in sorted(path("").glob("cmu_arctic_*.wav"))]
    rows = np.array([track[: min(map(len, tracks))] for track in tracks], float)
    return rows / rows.std(axis=1, keepdims=True)


def matlab(name):
    return loadmat(path(name), simplify_cells=True)
