"""What each stage of the default buys: the index with it, and with a stand-in that does nothing."""

from contextlib import nullcontext
from unittest.mock import patch

import numpy as np

import jointdiag as jd
from jointdiag._separation import _auto, _cells, _evidence, _starts

from . import harness
from .separation_cases import HARDER, TARGETS, draw, outcome

CASES = {name: case for name, (case, _) in TARGETS.items()} | HARDER


def unrefined(evidence, start, control):
    evidence.assess_at(start, with_scores=True)
    return start, "converged", np.zeros(1)


# Each stage: the patch that takes it out, and the cases that it is for.
STAGES = {
    "Refinement": (
        patch.object(_auto, "refine", unrefined),
        ["QPSK, 7 sensors, 20 dB", "Uniform", "Laplace"],
    ),
    "Noise covariances": (
        patch.object(_evidence, "_noise_powers", lambda subspace: np.zeros(subspace.n_sources)),
        ["QPSK, 7 sensors, 20 dB", "AR, 7 sensors, 20 dB"],
    ),
    "Alphabets": (
        patch.object(_evidence, "_WITH_ALPHABETS", False),
        ["QPSK, 7 sensors, 20 dB", "16-QAM, 7 sensors, 20 dB", "16-QAM, no noise"],
    ),
    "Cells": (
        patch.multiple(_cells, differ=lambda *_, **__: False, _narrow_grid=lambda _: None),
        ["Gaussian AR", "Changing power", "Shaped QPSK, 7 sensors, 20 dB"],
    ),
    "Narrow bands": (
        patch.object(_cells, "_is_steady", lambda *_: False),
        ["Gaussian AR", "AR, 7 sensors, 20 dB"],
    ),
    "Joined bands": (
        patch.object(_cells, "_merged", lambda cells: cells),
        ["Gaussian AR", "3 barely coloured AR"],
    ),
    "Non-Gaussian start beside cells": (
        patch.object(_starts, "_better_start", lambda evidence, rows, is_resolved: rows),
        ["3 AR, 3 white non-Gaussian", "Band-passed Laplace"],
    ),
    "Floor under the bands": (patch.object(_cells, "_LEAKAGE", 0), ["Gaussian in sharp bands"]),
    "Untangling": (
        patch.object(_auto, "untangled", lambda evidence, start: start),
        ["On-off keying, 25 dB", "QPSK bursts, 25 dB", "10 MSK, 25 dB", "10 line spectra, 25 dB"],
    ),
    "Median ratios": (
        patch.object(_auto, "sharpened", lambda evidence, start: start),
        ["Impulses"],
    ),
    "Subspace in coloured noise": (
        patch.object(_auto, "clear_of_noise", lambda signals, subspace: subspace),
        ["QPSK, coloured noise, 10 dB"],
    ),
    "Spike screening": (
        patch.object(_auto, "without_spikes", lambda *_: None),
        ["QPSK, 1% spikes", "Laplace, 1% spikes"],
    ),
    "T-ALUJA-A sweeps, if added": (
        patch.object(_auto, "PERSISTENT", _starts.SWEEPS),
        ["QPSK, 7 sensors, 20 dB", "Uniform"],
    ),
}


def measure(case, n_draws, change):
    indices, n_failed = [], 0
    with change:
        for seed in range(n_draws):
            signals, mixing = draw(**case, seed=3000 + seed)
            gains = jd.separate(signals, mixing.shape[1]).unmixing @ mixing
            indices.append(jd.metrics.performance_index(gains))
            n_failed += outcome(gains) == "failed"
    return f"{np.median(indices):.1f} ({n_failed})"


def ablation(options):
    n_draws = 1 if options.tiny else 31
    rows = [
        [stage, name, *(measure(CASES[name], n_draws, each) for each in (nullcontext(), change))]
        for stage, (change, names) in STAGES.items()
        for name in names
    ]
    title = f"Median index in dB, and failures in {n_draws} draws"
    harness.print_table(title, ("Stage", "Sources", "Default", "Changed"), rows)
