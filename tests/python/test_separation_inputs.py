"""The contract of `separate`: its result, its options, and awkward signals."""

import pickle

import numpy as np
import pytest

import jointdiag as jd
from benchmarks.separation_cases import draw

METHODS = ["auto", "cumulant", "time-frequency", "sobi"]


def mixture(is_complex=False, n_sensors=None, snr=None, length=3001):
    """Sources that every route can separate: sparse noise through filters that differ."""
    rng = np.random.default_rng(0)
    noise = rng.laplace(size=(4, length)) ** 3 * np.exp(
        7j * rng.random((4, length)) if is_complex else 0
    )
    sources = noise + np.array([[-0.9], [-0.3], [0.3], [0.9]]) * np.roll(noise, 1, axis=1)
    return jd.simulate.mixture(sources / sources.std(axis=1, keepdims=True), n_sensors, snr=snr)


def assert_same_sources(found, expected, limit=60):
    assert len(found) == len(expected)
    assert jd.metrics.sir(found, expected).min() > limit


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_result(method, is_complex):
    signals = mixture(is_complex)[0] + 3
    result = jd.separate(signals, method=method)
    np.testing.assert_allclose(result.sources.std(axis=1), 1)
    np.testing.assert_allclose(
        result.mixing @ result.sources + result.mean[:, None], signals, atol=1e-10
    )
    np.testing.assert_allclose(result.transform(signals[:, :2]), result.sources[:, :2], atol=1e-10)
    assert (np.diff(np.linalg.norm(result.mixing, axis=0)) <= 0).all()
    assert result.converged and result.n_iter == len(result.history) > 0
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(result)).sources, result.sources)


def test_remove_changes_nothing_else():
    signals, _ = mixture(n_sensors=7, snr=20)
    result = jd.separate(signals)
    removed = signals - result.remove(signals, [1, -1, 1])
    np.testing.assert_allclose(
        removed, result.mixing[:, [1, 3]] @ result.sources[[1, 3]], atol=1e-12
    )
    unchanged = result.remove(signals, [])
    assert np.array_equal(unchanged, signals) and not np.shares_memory(unchanged, signals)
    with pytest.raises(ValueError, match="indices"):
        result.remove(signals, [4])
    with pytest.raises(TypeError, match="indices"):
        result.remove(signals, [0.5])
    with pytest.raises(ValueError, match="shape"):
        result.transform(signals[:3])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "change",
    [
        np.asfortranarray,
        lambda x: x.astype(x.dtype.newbyteorder()),
        lambda x: np.repeat(x, 2, axis=1)[:, ::2],
        lambda x: x[::-1],
        lambda x: x.astype(np.float32),
        lambda x: (x * 1e30).astype(np.float32),
        lambda x: np.rint(x * 1e7).astype(np.int64),
        lambda x: x * 1e300,
        lambda x: x * 1e-300,
        lambda x: x + 1e6,
        lambda x: x * np.array([[1e-13], [1e-13], [1e-5], [1e-5]]),
        lambda x: np.vstack([x, x[:1], np.full_like(x[:1], 0.1), np.zeros_like(x[:1])]),
        list,
    ],
)
def test_the_form_of_the_signals_does_not_matter(method, change):
    signals, _ = mixture()
    changed = change(signals)
    before = np.array(changed)
    result = jd.separate(changed, method=method)
    assert_same_sources(result.sources, jd.separate(signals, method=method).sources, 40)
    assert result.sources.dtype == result.unmixing.dtype == ("f" if before.dtype == "f" else "d")
    np.testing.assert_array_equal(changed, before)


@pytest.mark.parametrize("n", [4, 19, 64])
@pytest.mark.parametrize("offsets", ["none", "common", "own"])
def test_an_average_reference_in_single_precision_loses_one_direction(n, offsets):
    signals = draw({"laplace": n}, 2000)[0]
    shift = {"none": 0, "common": 1000, "own": np.linspace(-1000, 1000, n)[:, None]}[offsets]
    single = (signals + shift).astype(np.float32)
    referenced = single - single.mean(axis=0)
    assert jd.targets.count_sources(referenced) == n - 1
    assert jd.targets.count_sources(referenced.astype(float)) == n - 1
    assert jd.targets.count_sources(signals + 1e6) == n


def test_counting_drops_only_a_floor_of_white_gaussian_noise():
    count = jd.targets.count_sources
    for seed in range(10):
        assert count(draw({"qpsk": 5}, n_sensors=7, snr=20, seed=seed)[0]) == 5
        assert count(draw({"laplace": 2}, n_sensors=30, snr=10, seed=seed)[0]) == 2
    assert count(draw({"qpsk": 5}, n_sensors=8, snr=20, coloured=True)[0]) == 8
    assert count(jd.targets.whiten(mixture()[0]).signals) == 4
    for seed in range(30):  # The two weakest mixtures often have equal power, and look Gaussian.
        assert count(draw({"uniform": 30}, 1000, seed=seed)[0]) == 30
    for kind in ("uniform", "ar"):  # Equal powers, but not noise.
        white = jd.targets.whiten(draw({kind: 4})[0]).signals
        assert count(white * [[3], [1], [1], [1]]) == 4


def test_mixed_units_with_noise_keep_the_small_channels():
    signals, mixing = draw({"uniform": 4}, n_sensors=6, snr=30)
    units = np.array([1e-13] * 3 + [1e-5] * 3)[:, None]
    result = jd.separate(signals * units, 4)
    assert jd.metrics.performance_index(result.unmixing @ (mixing * units)) < -40


def test_an_explicit_count_reaches_below_single_precision():
    sources = jd.simulate.sources("uniform", 4, 4000)
    left, _, right = np.linalg.svd(np.random.default_rng(0).normal(size=(4, 4)))
    signals = left * np.logspace(0, -9, 4) @ right @ sources
    assert len(jd.separate(signals).sources) == 3
    assert_same_sources(jd.separate(signals, 4).sources, sources, 38)


@pytest.mark.filterwarnings(
    "ignore::jointdiag.IdentifiabilityWarning", "ignore::jointdiag.ConvergenceWarning"
)
@pytest.mark.parametrize("method", ["auto", "cumulant", "sobi"])
@pytest.mark.parametrize("is_complex", [False, True])
def test_any_length_gives_finite_unit_sources(method, is_complex):
    for n in (1, 2, 4):
        for length in (n + 1, 7, 16, 33, 70, 130, 515):
            signals = mixture(is_complex, length=length)[0][:n]
            result = jd.separate(signals, method=method)
            np.testing.assert_allclose(result.sources.std(axis=1), 1)
            assert np.isfinite(result.mixing).all() and np.isfinite(result.history).all()


@pytest.mark.parametrize("method", METHODS)
def test_a_solution_stays_a_solution(method):
    signals, _ = mixture(n_sensors=6, snr=40)
    first = jd.separate(signals, method=method)
    init = first.unmixing.copy()
    second = jd.separate(signals, method=method, init=init)
    assert_same_sources(second.sources, first.sources, 40)
    assert second.n_iter <= first.n_iter
    np.testing.assert_array_equal(init, first.unmixing)


@pytest.mark.parametrize("method", METHODS)
def test_callback_and_iteration_limit(method):
    signals, mixing = mixture(n_sensors=6, snr=40)
    seen = []
    result = jd.separate(signals, method=method, callback=seen.append)
    assert [state.n_iter for state in seen] == list(range(1, result.n_iter + 1))
    assert jd.metrics.performance_index(seen[-1].estimate @ mixing) < -20
    stopped = jd.separate(signals, method=method, tol=0, callback=lambda state: True)
    assert stopped.n_iter == 1 and not stopped.converged
    with pytest.warns(jd.ConvergenceWarning):
        assert not jd.separate(signals, method=method, tol=0, max_iter=1).converged


@pytest.mark.parametrize("kinds", [{"laplace": 12}, {"modulated": 12}])
def test_threads_change_nothing(kinds):
    signals, _ = draw(kinds, 60_000)
    one, three = (jd.separate(signals, n_threads=count) for count in (1, 3))
    np.testing.assert_array_equal(one.sources, three.sources)


def with_nan():
    signals = mixture()[0]
    signals[2, 17] = np.nan
    return signals


@pytest.mark.parametrize(
    ("signals", "options", "message"),
    [
        (with_nan(), {}, r"not finite.*\(2, 17\)"),
        (mixture()[0].T, {}, "transposed"),
        (np.ones(10), {}, "shape"),
        (np.ones((2, 0)), {}, "empty"),
        (np.full((2, 50), 0.1), {}, "no variance"),
        (mixture()[0], {"n_sources": 5}, "from 1 to 4"),
        (mixture(n_sensors=6)[0], {"n_sources": 5}, "rank 4"),
        (mixture()[0], {"method": "ica"}, "'auto'"),
        (mixture()[0], {"output": "best"}, "'mmse'"),
        (mixture()[0], {"init": np.eye(3)}, "init must have shape"),
        (mixture()[0], {"init": np.ones((4, 4))}, "singular"),
        (mixture()[0], {"method": "sobi", "lags": [-1]}, "lags"),
        (mixture()[0], {"lags": 3}, "lags.*'sobi'"),
        (mixture()[0][:, :20], {"method": "time-frequency"}, "at least 32 samples"),
    ],
)
def test_bad_input_names_its_cause(signals, options, message):
    with pytest.raises(ValueError, match=message):
        jd.separate(signals, **options)
