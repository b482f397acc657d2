"""Covariance targets and reduction against NumPy, in memory, in mapped files and in Dask chunks."""

import tracemalloc

import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster
from scipy.signal.windows import tukey

import jointdiag as jd
from benchmarks.separation_cases import draw
from jointdiag._signals import cells, source

UNEVEN = (1, 700, 3, 0, 1500, 2, 1795)


@pytest.fixture
def small_blocks(monkeypatch):
    """Blocks of 512 samples, so that short signals have many borders."""
    monkeypatch.setattr(source, "_BLOCK_VALUES", 1)


@pytest.fixture(params=["array", "dask"])
def store(request, small_blocks):
    return np.asarray if request.param == "array" else lambda x: da.from_array(x, (2, UNEVEN))


@pytest.fixture(params=["ar", "shaped qpsk"])
def signals(request):
    return draw({request.param: 3}, sum(UNEVEN))[0] * [[1], [1e-6], [1e3]] + 0.01


def centred(signals):
    return signals - signals.mean(axis=1, keepdims=True)


def assert_close(found, expected, signals, tolerance=1e-9):
    scale = np.outer(signals.std(axis=1), signals.std(axis=1))
    np.testing.assert_allclose(found / scale, np.array(expected) / scale, atol=tolerance)


def test_lagged_covariances(signals, store):
    x, lags, length = centred(signals), [0, 1, 7, 900, 4000, 3, 67, 68], signals.shape[1]
    expected = [x[:, lag:] @ x[:, : length - lag].conj().T / (length - lag) for lag in lags]
    assert_close(jd.targets.lagged_covariances(store(signals), lags), expected, signals)
    assert_close(jd.targets.lagged_covariances(store(signals), 7)[::6], expected[1:3], signals)


@pytest.mark.parametrize("length", [1, 100, 1300, 4001])
def test_block_covariances(signals, store, length):
    x = centred(signals)
    blocks = [x[:, t : t + length] for t in range(0, x.shape[1] - length + 1, length)]
    expected = [block @ block.conj().T / length for block in blocks]
    assert_close(jd.targets.block_covariances(store(signals), length), expected, signals)


@pytest.mark.parametrize(("n_bands", "length"), [(4, 600), (3, 201)])
def test_time_frequency_covariances(signals, store, n_bands, length):
    found = jd.targets.time_frequency_covariances(store(signals), n_bands, length)
    x, n_frames = centred(signals), len(found) // n_bands
    hop = (x.shape[1] - length) // (n_frames - 1)
    window = tukey(2 * length + 1, 0.25)[1::2]
    expected = []
    for start in range(0, n_frames * hop, hop):
        spectrum = np.fft.fft(x[:, start : start + length] * window) / np.linalg.norm(window)
        if not np.iscomplexobj(x):
            spectrum = np.ascontiguousarray(spectrum).view(float)[:, :length] * 2**0.5
        expected += [band @ band.conj().T / band.shape[1] for band in np.hsplit(spectrum, n_bands)]
    assert 0.75 * length < hop < length
    assert_close(found, expected, signals)


def test_a_long_recording_pools_its_frames(signals, store, monkeypatch):
    whole = jd.targets.time_frequency_covariances(signals, 2).reshape(-1, 2, 3, 3)
    monkeypatch.setattr(cells, "_MAX_ENTRIES", 1)
    pooled = jd.targets.time_frequency_covariances(store(signals), 2).reshape(-1, 2, 3, 3)
    size = -(-len(whole) // 4)
    expected = [whole[first : first + size].mean(axis=0) for first in range(0, len(whole), size)]
    assert_close(pooled, expected, signals)


@pytest.mark.parametrize("scale", [1e300, 1e-300])
def test_covariances_that_cannot_be_held_are_refused(scale):
    with pytest.raises(ValueError, match="rescale"):
        jd.targets.lagged_covariances(draw({"ar": 2}, 100)[0] * scale)


def test_reduction_is_principal_component_analysis(store):
    signals = draw({"qpsk": 3}, sum(UNEVEN), 6, 20)[0]
    powers, vectors = np.linalg.eigh(np.cov(signals, bias=True))
    reduced, white = jd.targets.reduce(store(signals)), jd.targets.whiten(store(signals))
    np.testing.assert_allclose(np.abs(reduced.matrix @ vectors[:, :2:-1]), np.eye(3), atol=1e-9)
    np.testing.assert_allclose(np.var(reduced.signals, axis=1), powers[:2:-1])
    np.testing.assert_allclose(np.cov(np.asarray(white.signals), bias=True), np.eye(3), atol=1e-9)
    np.testing.assert_allclose(white.matrix @ white.inverse, np.eye(3), atol=1e-9)
    np.testing.assert_allclose(white.matrix @ centred(signals), white.signals, atol=1e-9)


@pytest.mark.parametrize(
    ("method", "case"),
    [
        ("auto", {"kinds": {"qpsk": 3}, "n_sensors": 5, "snr": 20}),
        ("auto", {"kinds": {"ar": 2, "uniform": 2}}),
        ("auto", {"kinds": {"laplace": 3}, "spikes": 0.01}),
        ("cumulant", {"kinds": {"laplace": 3}}),
        ("time-frequency", {"kinds": {"modulated": 3}}),
        ("sobi", {"kinds": {"ar": 3}}),
    ],
)
def test_chunking_does_not_change_the_separation(method, case, small_blocks):
    signals, _ = draw(**case, length=20_000)
    expected = jd.separate(signals, method=method)
    result = jd.separate(da.from_array(signals, (2, (9000, 1, 5, 7000, 3994))), method=method)
    assert isinstance(result.sources, da.Array)
    assert jd.metrics.sir(result.sources.compute(), expected.sources).min() > 50


def test_chunks_of_unknown_size_and_bad_values():
    signals, mixing = draw({"uniform": 3})
    signals[1, 3000] = np.inf
    lazy = da.from_array(signals, (3, 1000))
    with pytest.raises(ValueError, match=r"not finite.*\(1, 3000\)"):
        jd.separate(lazy)
    result = jd.separate(lazy[:, da.isfinite(lazy).all(axis=0)])
    assert jd.metrics.performance_index(result.unmixing @ mixing) < -45


def test_two_worker_processes():
    signals, _ = draw({"ar": 2, "modulated": 1, "uniform": 1}, 400_000)
    expected = jd.separate(signals)
    cluster = LocalCluster(2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        recording = da.concatenate([da.from_array(signals, -1)] * 4, axis=1).persist()
        result = jd.separate(recording)
        head = result.sources[:, : signals.shape[1]].compute()
        cleaned = result.remove(recording, [0])[:, -100:].compute()
        assert len(client.nthreads()) == 2
    assert jd.metrics.sir(head, expected.sources).min() > 45
    np.testing.assert_allclose(cleaned, result.remove(signals[:, -100:], [0]))


def test_a_mapped_file_is_streamed(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "_SMALL_FILE_BYTES", 0)
    monkeypatch.setattr(source, "_BLOCK_VALUES", 2**16)
    signals, mixing = draw({"laplace": 4}, 1_000_000)
    stored = np.memmap(tmp_path / "recording", ">i4", "w+", shape=signals.T.shape)
    stored[:] = signals.T * 1e6
    tracemalloc.start()
    result = jd.separate(stored.T)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < signals.nbytes / 4
    assert jd.metrics.performance_index(result.unmixing @ mixing) < -55
    np.testing.assert_allclose(result.sources, result.transform(np.array(stored.T)), atol=1e-9)
