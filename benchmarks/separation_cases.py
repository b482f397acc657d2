"""Simulated mixtures for the separation suites, by name."""

from functools import partial

import numpy as np
from scipy.signal import butter, fftconvolve, find_peaks, firwin, lfilter, sosfilt, sosfiltfilt

import jointdiag as jd


def _unit(rows):
    return rows / rows.std(axis=1, keepdims=True)


def _root_raised_cosine():
    """Return the pulse of roll-off 0.35, for four samples a symbol."""
    frequency = 4 * np.abs(np.fft.fftfreq(64))
    response = np.cos(np.pi / 2 * np.clip((frequency - 0.325) / 0.35, 0, 1))
    return np.fft.fftshift(np.fft.ifft(response).real)


def _shaped_qpsk(pulse, rng, n, length):
    """Four samples a symbol, each source with its own timing."""
    impulses = np.zeros((n, length + 64), complex)
    for row in impulses:
        slots = row[rng.integers(4) :: 4]
        slots[:] = jd.simulate.sources("qpsk", 1, len(slots), random_state=rng)[0]
    return _unit(fftconvolve(impulses, pulse[None], "valid", axes=1)[:, :length])


def _autoregressive(rng, n, length, radii=(0.7, 0.95)):
    """Gaussian noise through one resonance each, at random frequencies."""
    poles = zip(rng.uniform(*radii, n), rng.uniform(0.2, 2.9, n), strict=True)
    rows = [
        lfilter([1], [1, -2 * radius * np.cos(angle), radius**2], rng.standard_normal(length + 200))
        for radius, angle in poles
    ]
    return _unit(np.array(rows)[:, 200:])


def _modulated(rng, n, length):
    """White Gaussian noise whose power changes every 256 samples."""
    levels = np.exp(rng.standard_normal((n, length // 256 + 1))).repeat(256, axis=1)
    return _unit(levels[:, :length] * rng.standard_normal((n, length)))


def _gate(rng, n, length, duty, hold):
    """Ones for a share `duty` of the time, in slots of `hold` samples."""
    return (rng.random((n, length // hold + 1)) < duty).repeat(hold, axis=1)[:, :length]


def _bursts(rng, n, length):
    """QPSK in half of the time slots, which has no kurtosis."""
    return _unit(1j ** rng.integers(4, size=(n, length)) * _gate(rng, n, length, 0.5, 16))


def _msk(rng, n, length):
    steps = 2 * _gate(rng, n, length, 0.5, 4) - 1
    return np.exp(1j * np.pi / 8 * steps.cumsum(axis=1))


def _peaks(rng, n, length):
    """Chemical spectra: 25 Gaussian lines each."""
    heights, places, widths = rng.uniform([0, 0, 3], [1, length, 20], (n, 25, 3)).T[..., None]
    return _unit((heights * np.exp(-(((np.arange(length) - places) / widths) ** 2))).sum(axis=0))


def _impulses(rng, n, length):
    return _unit(_gate(rng, n, length, 0.01, 1) * rng.exponential(size=(n, length)))


def _bands(rng, n, length):
    """Gaussian noise in a band of its own each, a tenth of the spectrum wide."""
    filters = (
        butter(4, [low, low + 0.1], "band", output="sos") for low in rng.uniform(0.02, 0.85, n)
    )
    return _unit(
        np.array([sosfilt(sos, rng.standard_normal(length + 500))[500:] for sos in filters])
    )


def _filtered_laplace(rng, n, length):
    """One spectrum and little kurtosis, as a filter before the separation leaves them."""
    taps = firwin(101, [0.01, 0.3], pass_zero=False)
    return _unit(fftconvolve(rng.laplace(size=(n, length)), taps[None], "same", axes=1))


_OWN_KINDS = {
    "bands": _bands,
    "filtered laplace": _filtered_laplace,
    "on-off": lambda rng, n, length: _unit(_gate(rng, n, length, 0.2, 8) + 0j),
    "bursts": _bursts,
    "msk": _msk,
    "peaks": _peaks,
    "impulses": _impulses,
    "shaped qpsk": partial(_shaped_qpsk, np.hanning(9)),
    "band-limited qpsk": partial(_shaped_qpsk, _root_raised_cosine()),
    "ar": _autoregressive,
    "faint ar": lambda rng, n, length: _autoregressive(rng, n, length, (0.15, 0.3)),
    "modulated": _modulated,
    "logistic": lambda rng, n, length: _unit(rng.logistic(size=(n, length))),
    "exponential": lambda rng, n, length: rng.exponential(size=(n, length)) - 1,
    "student": lambda rng, n, length: _unit(rng.standard_t(1.5, (n, length))),
    "constant modulus": lambda rng, n, length: np.exp(2j * np.pi * rng.random((n, length))),
}


def draw(kinds, length=4096, n_sensors=None, snr=None, *, seed=0, coloured=False, spikes=0.0):
    """Return signals and their mixing matrix; `kinds` maps each kind of source to its count.

    `coloured` noise has a random covariance. `spikes` is the share of samples with a Gaussian
    spike 20 dB above one source on every sensor.
    """
    rng = np.random.default_rng(seed)
    sources = np.vstack(
        [
            _OWN_KINDS[kind](rng, count, length)
            if kind in _OWN_KINDS
            else jd.simulate.sources(kind, count, length, random_state=rng)
            for kind, count in kinds.items()
        ]
    )
    signals, mixing = jd.simulate.mixture(sources, n_sensors, random_state=rng)

    def normal(*shape):
        values = rng.standard_normal((2, *shape))
        return (values[0] + 1j * values[1]) / 2**0.5 if np.iscomplexobj(signals) else values[0]

    if snr is not None:
        n = len(signals)
        colour = normal(n, n) / n**0.5 if coloured else np.eye(n)
        signals += 10 ** (-snr / 20) * colour @ normal(n, length)
    hit = np.flatnonzero(rng.random(length) < spikes)
    signals[:, hit] += 10 * normal(len(signals), len(hit))
    return signals, mixing


# Each is the arguments of `draw`, and the median index in dB that the default must reach.
TARGETS = {
    "QPSK, 7 sensors, 20 dB": (dict(kinds={"qpsk": 5}, n_sensors=7, snr=20), -51),
    "16-QAM, 7 sensors, 20 dB": (dict(kinds={"16-qam": 5}, n_sensors=7, snr=20), -48),
    "Shaped QPSK, 7 sensors, 20 dB": (dict(kinds={"shaped qpsk": 5}, n_sensors=7, snr=20), -48),
    "Uniform": (dict(kinds={"uniform": 5}), -48),
    "Laplace": (dict(kinds={"laplace": 5}), -37),
    "Gaussian AR": (dict(kinds={"ar": 5}), -35),
    "3 AR, 3 white non-Gaussian": (dict(kinds={"ar": 3, "laplace": 1, "uniform": 2}), -37),
    "QPSK, no noise": (dict(kinds={"qpsk": 5}), -100),
    "16-QAM, no noise": (dict(kinds={"16-qam": 5}), -100),
    "4-ASK, no noise": (dict(kinds={"4-ask": 5}), -100),
}

HARDER = {
    "Five alphabets, 20 dB": dict(
        kinds={"bpsk": 1, "4-ask": 1, "qpsk": 1, "8-psk": 1, "16-qam": 1}, n_sensors=7, snr=20
    ),
    "Constant modulus, 20 dB": dict(kinds={"constant modulus": 5}, n_sensors=7, snr=20),
    "4 QPSK, 1 Gaussian, 20 dB": dict(kinds={"qpsk": 4, "gaussian": 1}, n_sensors=7, snr=20),
    "QPSK, 5 dB": dict(kinds={"qpsk": 5}, n_sensors=7, snr=5),
    "QPSK, 0 dB": dict(kinds={"qpsk": 5}, n_sensors=7, snr=0),
    "QPSK, 64 samples": dict(kinds={"qpsk": 5}, length=64, n_sensors=7, snr=20),
    "QPSK, coloured noise, 10 dB": dict(kinds={"qpsk": 5}, n_sensors=7, snr=10, coloured=True),
    "QPSK, 1% spikes": dict(kinds={"qpsk": 5}, n_sensors=7, snr=20, spikes=0.01),
    "Band-limited QPSK, 20 dB": dict(kinds={"band-limited qpsk": 5}, n_sensors=7, snr=20),
    "Shaped QPSK, 10 dB": dict(kinds={"shaped qpsk": 5}, n_sensors=7, snr=10),
    "Shaped QPSK, coloured noise": dict(
        kinds={"shaped qpsk": 5}, n_sensors=7, snr=15, coloured=True
    ),
    "Logistic": dict(kinds={"logistic": 5}),
    "Exponential": dict(kinds={"exponential": 5}),
    "Student, 1.5 degrees": dict(kinds={"student": 5}),
    "Laplace, 256 samples": dict(kinds={"laplace": 5}, length=256),
    "Laplace, 64 samples": dict(kinds={"laplace": 5}, length=64),
    "Laplace, 7 sensors, 10 dB": dict(kinds={"laplace": 5}, n_sensors=7, snr=10),
    "Laplace, 1% spikes": dict(kinds={"laplace": 5}, spikes=0.01),
    "3 Laplace, 2 Gaussian": dict(kinds={"laplace": 3, "gaussian": 2}),
    "AR, 7 sensors, 20 dB": dict(kinds={"ar": 5}, n_sensors=7, snr=20),
    "3 AR, 256 samples": dict(kinds={"ar": 3}, length=256),
    "3 barely coloured AR": dict(kinds={"faint ar": 3}),
    "Changing power": dict(kinds={"modulated": 5}),
    "Gaussian in sharp bands": dict(kinds={"bands": 5}),
    "Band-passed Laplace": dict(kinds={"filtered laplace": 5}, length=12_000),
    "Impulses": dict(kinds={"impulses": 5}),
    "On-off keying, 25 dB": dict(kinds={"on-off": 5}, n_sensors=7, snr=25),
    "QPSK bursts, 25 dB": dict(kinds={"bursts": 5}, n_sensors=7, snr=25),
    "10 MSK, 25 dB": dict(kinds={"msk": 10}, length=20_000, n_sensors=12, snr=25),
    "10 line spectra, 25 dB": dict(kinds={"peaks": 10}, length=20_000, n_sensors=12, snr=25),
}


def outcome(gains):
    """Say from ``unmixing @ mixing`` whether every output's interference is below -20 or -10 dB."""
    powers = np.abs(gains) ** 2
    worst = (powers.sum(axis=1) / powers.max(axis=1) - 1).max()
    if worst > 0.1 or len(set(powers.argmax(axis=1))) < len(powers):
        return "failed"
    return "good" if worst < 0.01 else "between"


def blink_correlation(sources, eeg):
    """Return the best correlation of a source with the first two channels, Fp1 and Fp2."""
    return np.abs(np.corrcoef(sources, eeg[0] + eeg[1])[-1, :-1]).max()


def foetal_beats(sources):
    """Return the beats of the clearest source with a foetal rhythm at 250 Hz, and its clarity.

    That is the power of its mean beat over that of the beats' differences from it, in dB.
    """
    best = np.zeros(0, int), -np.inf
    for source in sosfiltfilt(butter(4, 5, "highpass", fs=250, output="sos"), sources):
        upright = source * np.sign(np.sum(source**3))
        peaks = find_peaks(upright, height=0.45 * np.quantile(upright, 0.997), distance=70)[0]
        periods = np.diff(peaks)
        if len(peaks) > 2 and periods.min() > 100 and periods.max() < 125:
            inside = peaks[(peaks >= 50) & (peaks < len(source) - 50)]
            beats = upright[inside[:, None] + np.arange(-50, 50)]
            clarity = 10 * np.log10(np.mean(beats.mean(axis=0) ** 2) / beats.var(axis=0).mean())
            best = max(best, (peaks, clarity), key=lambda found: found[1])
    return best
