"""Find three compounds in simulated fluorescence spectra with gaps, and measure new samples."""

import numpy as np

import jointdiag as jd

rng = np.random.default_rng(0)
emission, excitation = np.arange(280, 480, 2.0)[:, None], np.arange(240, 340, 4.0)[:, None]
spectra = [
    np.exp(-(((emission - [310, 350, 400]) / [18, 30, 35]) ** 2)),
    np.exp(-(((excitation - [260, 280, 305]) / [15, 18, 20]) ** 2)),
]


def measure(concentrations):
    """Return samples x emission x excitation, with NaN where scattered light hides the signal."""
    landscapes = np.einsum("sr,mr,xr->smx", concentrations, *spectra)
    landscapes += 0.01 * rng.standard_normal(landscapes.shape)
    landscapes[:, emission < excitation.T + 12] = np.nan
    return landscapes


known = rng.random((12, 3))
calibration = measure(known)
model = jd.cpd(calibration, mask=np.isfinite(calibration), nonnegative=True)
score = jd.metrics.factor_match_score(model, (None, [known, *spectra]))
print(f"{np.isnan(calibration).mean():.0%} missing; rank {model.rank}; factor match {score:.4f}")
print("Emission peaks (nm):", np.sort(emission[model.factors[1].argmax(axis=0), 0]))

# The scores are proportional to the concentrations, and keep that scale for new samples.
to_concentrations = np.linalg.lstsq(model.factors[0], known)[0]
unknown = rng.random((4, 3))
samples = measure(unknown)
scored = jd.cpd(
    samples, mask=np.isfinite(samples), nonnegative=True, init=model, fixed_modes=(1, 2)
)
error = np.abs(scored.factors[0] @ to_concentrations - unknown).max()
print(f"Largest error in the new concentrations: {error:.4f}")
