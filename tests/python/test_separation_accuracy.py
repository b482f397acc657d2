"""The routes of `separate` against known mixtures, and the status against the truth."""

import numpy as np
import pytest
from scipy.signal import sawtooth

import jointdiag as jd
from benchmarks.separation_cases import (
    HARDER,
    TARGETS,
    blink_correlation,
    draw,
    foetal_beats,
    outcome,
)

quietly = pytest.mark.filterwarnings("ignore::jointdiag.IdentifiabilityWarning")


def index(signals, mixing, **options):
    result = jd.separate(signals, mixing.shape[1], **options)
    return jd.metrics.performance_index(result.unmixing @ mixing)


def median_index(case, n_draws=15, **options):
    return np.median([index(*draw(**case, seed=seed), **options) for seed in range(n_draws)])


@quietly
@pytest.mark.parametrize("name", TARGETS)
def test_default_reaches_its_target(name):
    case, target = TARGETS[name]
    assert median_index(case, 75 if name in ("Laplace", "Gaussian AR") else 21) < target


@quietly
@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("Five alphabets, 20 dB", -50),
        ("Constant modulus, 20 dB", -47),
        ("QPSK, 64 samples", -30),
        ("QPSK, 1% spikes", -50),
        ("Laplace, 1% spikes", -35),
        ("Shaped QPSK, 10 dB", -31),
        ("Exponential", -43),
        ("Student, 1.5 degrees", -44),
        ("AR, 7 sensors, 20 dB", -31),
        ("3 barely coloured AR", -20),
        ("Changing power", -41),
    ],
)
def test_default_on_harder_sources(name, limit):
    assert median_index(HARDER[name]) < limit


@quietly
def test_default_in_coloured_noise():
    # The draws spread over 15 dB, so their median needs many.
    assert median_index(HARDER["QPSK, coloured noise, 10 dB"], 61) < -38


@quietly
@pytest.mark.parametrize(
    ("method", "kinds", "limit"),
    [
        ("cumulant", {"uniform": 5}, -48),
        ("cumulant", {"qpsk": 3, "16-qam": 2}, -100),
        ("time-frequency", {"ar": 4}, -35),
        ("time-frequency", {"modulated": 4}, -37),
        ("time-frequency", {"modulated": 3, "qpsk": 1}, -38),
        ("sobi", {"ar": 4}, -29),
        ("sobi", {"ar": 3, "qpsk": 1}, -29),
    ],
)
def test_named_routes(method, kinds, limit):
    assert median_index({"kinds": kinds}, 21, method=method) < limit


@quietly
def test_scores_stay_out_of_gaussian_sources():
    methods = {jd.separate(draw({"ar": 5}, seed=seed)[0]).method for seed in range(20)}
    assert methods == {"time-frequency"}


def test_symbols_that_share_a_clock_are_not_called_dependent():
    assert jd.separate(draw({"shaped qpsk": 5}, n_sensors=7, snr=20)[0]).status == "ok"


def test_no_start_stops_between_two_sources():
    case = {"kinds": {"qpsk": 4}, "length": 1000}
    assert max(index(*draw(**case, seed=seed)) for seed in range(150)) < -100


@pytest.mark.parametrize("duty", [0.01, 0.02, 0.05])
def test_scores_survive_outputs_that_repeat_one_value(duty):
    for seed in range(40):
        sources = (np.random.default_rng(seed).random((5, 5000)) < duty) / duty**0.5
        assert index(*jd.simulate.mixture(sources, random_state=seed)) < -70


@pytest.mark.parametrize("law", ["standard_normal", "standard_exponential"])
def test_sources_that_are_nearly_always_silent_are_found_exactly(law):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        sources = (rng.random((5, 5000)) < 0.01) * getattr(rng, law)((5, 5000))
        assert index(*jd.simulate.mixture(10 * sources, random_state=seed)) < -70


@pytest.mark.parametrize("shape", [(2, 2000), (12, 20_000)])
@pytest.mark.parametrize(
    "symbols",
    [[0, 0, 0, 0, 1.0], [0, 0, 0, 0, 1j], [0, 0, 0, 0, 1.0, -1], [0, 0, 0, 0, 1, 1j, -1, -1j]],
    ids=["on-off", "complex on-off", "ternary", "gated QPSK"],
)
def test_sources_of_about_zero_kurtosis(symbols, shape):
    for seed in range(12):
        sources = np.random.default_rng(seed).choice(symbols, shape) / np.std(symbols)
        assert index(*jd.simulate.mixture(sources, shape[0] + 2, snr=40, random_state=seed)) < -50


@pytest.mark.parametrize("name", ["On-off keying, 25 dB", "QPSK bursts, 25 dB", "10 MSK, 25 dB"])
def test_no_draw_ends_at_a_false_optimum(name):
    assert max(index(*draw(**HARDER[name], seed=seed)) for seed in range(20)) < -35


@quietly
@pytest.mark.parametrize(
    ("name", "limit"), [("Gaussian in sharp bands", -40), ("Band-passed Laplace", -22)]
)
def test_filtered_sources(name, limit):
    assert median_index(HARDER[name]) < limit


@pytest.mark.parametrize("seed", [4, 14])  # Mixtures that amplify the noise in one direction.
def test_sparse_sources_are_not_mixed_to_cancel_the_noise_that_they_share(seed):
    rng = np.random.default_rng(seed)
    sources = (rng.random((5, 5000)) < 0.01) * rng.standard_normal((5, 5000))
    assert index(*jd.simulate.mixture(10 * sources, snr=40, random_state=seed)) < -30


def test_real_sources_in_a_complex_mixture_without_noise():
    assert max(index(*draw({"on-off": 5}, 6000, 7, seed=seed)) for seed in range(8)) < -80


def burst(rng):
    sources = rng.laplace(size=(4, 60_000))
    sources[0, :59_500] *= 1e-3
    return sources


def waves(rng):
    time = np.linspace(0, 8, 2000)
    return np.array([np.sin(2 * time), np.sign(np.sin(3 * time)), sawtooth(2 * np.pi * time)])


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (waves, -28),
        (burst, -42),
        (lambda rng: np.sin(np.outer([0.05, 0.053, 0.057], np.arange(5000))), -50),
        (lambda rng: 1.0 * (rng.random((5, 5000)) < 0.02), -40),
        (lambda rng: (rng.random((5, 4096)) < 0.2113) + 0.2 * rng.normal(size=(5, 4096)), -38),
        (lambda rng: rng.laplace(size=(5, 1000)).repeat(16, axis=1), -24),
        (lambda rng: np.sign(rng.normal(size=(4, 4096))) + 0j, -100),
        (lambda rng: rng.laplace(size=(4, 4096)) + 0j, -30),
        (lambda rng: rng.standard_cauchy((4, 30_000)), -40),
    ],
    ids=[
        "waves",
        "burst",
        "sines",
        "sparse",
        "zero kurtosis",
        "held",
        "complex BPSK",
        "real in complex",
        "Cauchy",
    ],
)
def test_unusual_sources(make, limit):
    sources = make(np.random.default_rng(0))
    assert index(*jd.simulate.mixture(sources / sources.std(axis=1, keepdims=True))) < limit


@pytest.mark.parametrize("method", ["auto", "cumulant"])
@pytest.mark.parametrize("fault", ["zeros", "held", "spikes"])
def test_faulty_samples_are_left_out_of_the_fit_but_not_of_the_sources(method, fault):
    signals, mixing = draw({"laplace": 4}, 40_000)
    signals += 100
    if fault == "spikes":
        signals[:, [5, 20_011, 39_000]] += 1e4 * np.random.default_rng(0).normal(size=(4, 3))
    else:
        signals[:, 1000:9000] = 0 if fault == "zeros" else signals[:, [1000]]
    result = jd.separate(signals, method=method)
    assert jd.metrics.performance_index(result.unmixing @ mixing) < -42
    assert any("Left out" in note for note in result.notes)
    np.testing.assert_allclose(result.sources.std(axis=1), 1, rtol=1e-6)
    restored = result.mixing @ result.sources + result.mean[:, None]
    np.testing.assert_allclose(restored, signals, atol=1e-6)


def test_many_sources_in_few_samples():
    signals, mixing = draw({"uniform": 64}, 5000)
    assert index(signals, mixing, method="cumulant") < -45


def test_mmse_output_matches_the_filter_that_knows_the_truth():
    sources = jd.simulate.sources("qpsk", 5, 8192)
    signals, mixing = jd.simulate.mixture(sources, 6, snr=10)
    oracle = np.linalg.solve(mixing @ mixing.conj().T + 0.1 * np.eye(6), mixing).conj().T

    def quality(filters):
        powers = np.abs(filters @ mixing) ** 2
        rest = powers.sum(axis=1) - powers.max(axis=1) + 0.1 * (np.abs(filters) ** 2).sum(axis=1)
        return np.mean(10 * np.log10(powers.max(axis=1) / rest))

    mmse = jd.separate(signals, 5, output="mmse")
    assert quality(oracle) - quality(mmse.unmixing) < 0.05
    assert quality(oracle) - quality(jd.separate(signals, 5).unmixing) > 0.3
    np.testing.assert_allclose(mmse.sources.std(axis=1), 1)


@quietly
def test_status_flags_failures_and_spares_successes():
    cases = [case for case, _ in TARGETS.values()] + list(HARDER.values())
    cases.remove(HARDER["3 Laplace, 2 Gaussian"])  # Unreliable even where it succeeds by luck.
    statuses = {"good": [], "between": [], "failed": []}
    for case in cases:
        for seed in range(12):
            signals, mixing = draw(**case, seed=500 + seed)
            result = jd.separate(signals, mixing.shape[1])
            statuses[outcome(result.unmixing @ mixing)].append(result.status)
    assert len(statuses["failed"]) > 25
    assert statuses["failed"].count("ok") <= 0.05 * len(statuses["failed"])
    assert statuses["good"].count("unreliable") < 0.01 * len(statuses["good"])


def test_two_gaussian_sources_are_marked_and_the_others_are_not():
    signals, mixing = draw({"uniform": 3, "gaussian": 2})
    with pytest.warns(jd.IdentifiabilityWarning, match="not identifiable"):
        result = jd.separate(signals)
    is_gaussian = np.abs(result.unmixing @ mixing).argmax(axis=1) >= 3
    assert result.source_status == tuple(np.where(is_gaussian, "unreliable", "ok"))


@pytest.mark.parametrize(
    ("method", "kind"),
    [("auto", "gaussian"), ("cumulant", "ar"), ("sobi", "bpsk"), ("time-frequency", "uniform")],
)
def test_a_route_that_cannot_tell_the_sources_apart_says_so(method, kind):
    signals, _ = draw({kind: 4})
    if kind == "ar":
        signals = np.random.default_rng(0).permutation(signals, axis=1)
    with pytest.warns(jd.IdentifiabilityWarning):
        assert jd.separate(signals, method=method).status == "unreliable"


@quietly
@pytest.mark.parametrize("kind", ["qpsk", "modulated", "ar"])
def test_more_sources_than_sensors_is_flagged(kind):
    assert jd.separate(draw({kind: 7}, n_sensors=4)[0]).status != "ok"


@quietly
def test_random_walks_are_flagged():
    walks = np.random.default_rng(0).normal(size=(4, 20_000)).cumsum(axis=1)
    assert jd.separate(jd.simulate.mixture(walks)[0]).status != "ok"


@pytest.mark.parametrize("seed", range(3))
def test_speech(recordings, seed):
    speech = recordings.speech()
    result = jd.separate(jd.simulate.mixture(speech, random_state=seed)[0])
    assert jd.metrics.sir(result.sources, speech).min() > 55
    assert result.status == "ok"


@pytest.mark.parametrize("reference", ["as recorded", "average"])
def test_blinks(recordings, reference):
    eeg, _ = recordings.eeg()
    eeg = eeg - eeg.mean(axis=0) if reference == "average" else eeg
    result = jd.separate(eeg)
    assert result.converged
    assert blink_correlation(result.sources, eeg) > 0.99


@pytest.mark.parametrize("part", [slice(None), slice(0, 2000), slice(300, None)])
def test_foetal_heartbeat(recordings, part):
    leads = recordings.foetal_ecg()[:, part]
    result = jd.separate(leads)
    beats, clarity = foetal_beats(result.sources)
    assert result.converged
    assert abs(len(beats) - 22 * leads.shape[1] / 2500) < 1
    assert clarity > 5.5
