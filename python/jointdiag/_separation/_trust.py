"""Says which sources to trust, and why not."""

import math

import numpy as np

from .._checks import Array
from .._results.verdict import Verdict
from ._evidence import GAUSSIAN_LIMIT, Assessment, Evidence

_DOUBTFUL = 0.01  # Interference, relative to the source.
_MIXED = 0.1
_STRONG_NOISE = 0.1  # A covariance between two outputs.
# What spoils the whole result. Recordings with many channels always have sources too alike to part.
_WHITE_GAUSSIAN_SHARE = 0.1  # Of the variance.
_UNRELIABLE_SHARE = 0.85  # Of both the sources and the variance.


def judge(evidence: Evidence, rows: Array, patterns: Array, converged: bool) -> Verdict:
    """Judge the outputs of `rows` from the evidence's last assessment."""
    if len(rows) == 1:
        return Verdict("ok", ["ok"], {})
    seen = evidence.assessment()
    has_scores = seen.non_gaussianity.any()
    non_gaussianity = seen.non_gaussianity if has_scores else evidence.non_gaussianity(rows)
    real = _real_share_of_information(evidence, seen, non_gaussianity)
    variances = seen.variances / np.maximum(real, 1e-6)
    leaks = np.abs(seen.leaks) ** 2
    unidentified = real.min(axis=1) <= 0
    unreliable = unidentified | ~((variances + leaks).sum(axis=1) < _MIXED)
    doubtful = (variances / np.maximum(real, 1e-6) + leaks).sum(axis=1) > _DOUBTFUL
    dependent = _dependent(evidence, seen, rows)
    gaussian = non_gaussianity < GAUSSIAN_LIMIT
    white = seen.memory <= 1.001 + evidence.cells.chance
    in_noise = np.abs(seen.noise - np.eye(len(rows))).max() > _STRONG_NOISE
    noise_like = gaussian & (white | in_noise)

    flagged = unreliable | doubtful | dependent | noise_like
    shares = np.square(np.abs(patterns * evidence.subspace.units[:, None])).sum(axis=0)
    shares /= shares.sum()
    is_spoilt = (
        not converged
        or min(unreliable.mean(), shares @ unreliable) > _UNRELIABLE_SHARE
        or shares @ (unidentified & white) > _WHITE_GAUSSIAN_SHARE
    )
    reasons = {
        "not identifiable, since the samples show them as Gaussian with like spectra": unidentified,
        "over -10 dB of interference may remain": unreliable & ~unidentified,
        "over -20 dB of interference may remain": doubtful & ~unreliable,
        "not independent, so sources may be coupled or more than those found": dependent,
        "Gaussian, and perhaps noise": noise_like & ~unidentified,
        "the search ended before it converged": np.full(len(rows), not converged),
    }
    names = np.where(unreliable, "unreliable", np.where(flagged, "caution", "ok"))
    status = "unreliable" if is_spoilt else "caution" if flagged.any() else "ok"
    return Verdict(status, names.tolist(), reasons)


def _real_share_of_information(
    evidence: Evidence, seen: Assessment, non_gaussianity: Array
) -> Array:
    """Return how much of each pair's apparent information is more than a fit finds by chance."""
    in_scores = seen.score_weights * (seen.information[:, None] * seen.information - 1)
    strength = seen.score_weights * (non_gaussianity[:, None] + non_gaussianity)
    real = in_scores * (1 - GAUSSIAN_LIMIT / np.maximum(strength, GAUSSIAN_LIMIT))
    apparent = np.maximum(seen.power_ratios * seen.power_ratios.T - 1, 0)
    in_cells = seen.cell_weights * apparent
    if evidence.has_cells:
        chance = evidence.cells.chance * (1 + 2 / math.sqrt(len(evidence.cells.covariances)))
        real += seen.cell_weights * np.maximum(apparent - chance, 0)
    share = real / np.maximum(in_scores + in_cells, 1e-30)
    np.fill_diagonal(share, 1)
    return np.asarray(share)


def _dependent(evidence: Evidence, seen: Assessment, rows: Array) -> Array:
    if evidence.has_cells:
        # Powers that rise and fall together do no harm here, but coherence within the cells does.
        parts = 1 + evidence.whitened.is_complex
        return np.full(len(rows), seen.misfit > 0.005 + 0.3 * evidence.cells.chance * parts)
    # The largest of many chance coincidences of heavy tails is large too.
    limit = 0.02 + max(5, 1.5 * math.log2(len(rows))) / math.sqrt(evidence.sample.shape[1])
    if evidence.least_dependence < limit:
        return np.zeros(len(rows), bool)
    return np.asarray(evidence.dependence(rows).max(axis=1) > limit)
