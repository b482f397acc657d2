import itertools

import dask.array as da
import numpy as np
import pytest

import jointdiag as jd
from reference import tensor_sweeps

CONJUGATED = {"c22": (2, 3), "c31": (1,), "c40": ()}
THESIS_METHODS = ["t-aluja", "t-aluja-a", "luj1d", "aluja", "a-cluja", "g-cluja", "c-cluja"]


def by_definition(signals, kind):
    centred = signals - signals.mean(axis=1, keepdims=True)
    rows = [centred.conj() if axis in CONJUGATED[kind] else centred for axis in range(4)]
    n_samples = signals.shape[1]
    result = np.einsum("at,bt,ct,dt->abcd", *rows) / n_samples
    for pairing in ("abcd", "acbd", "adbc"):
        a, b, c, d = (rows["abcd".index(letter)] for letter in pairing)
        result -= np.einsum(f"{pairing[:2]},{pairing[2:]}->abcd", a @ b.T, c @ d.T) / n_samples**2
    return result


def skewed_signals(n, is_complex, n_samples=2800):
    parts = np.random.default_rng(n).exponential(size=(2, n, n_samples)).cumsum(axis=1)
    return parts[0] + 0.5j * parts[1] if is_complex else parts[0]


def independent_mixture():
    """Every combination of three 4-ASK symbols once, so that the sample is exactly independent."""
    sources = np.array(list(itertools.product([-3, -1, 1, 3], repeat=3)), complex).T
    return jd.simulate.mixture(sources)


@pytest.mark.parametrize("kind", CONJUGATED)
@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("n", [1, 2, 7, 8])
def test_cumulant_matches_its_definition(n, is_complex, kind):
    signals = skewed_signals(n, is_complex)
    found = jd.targets.cumulant_tensor(signals, kind)
    np.testing.assert_allclose(found, by_definition(signals, kind), atol=1e-10)


@pytest.mark.parametrize(
    ("convert", "gain"),
    [
        (lambda x: da.from_array(x, chunks=(2, 333)), 1),
        (lambda x: x.astype(np.int16), 1),
        (lambda x: np.asfortranarray(x, ">f8"), 1),
        (lambda x: x + 1e8, 1),
        (lambda x: x * 1e70, 1e280),
        (lambda x: x.astype(np.float32), 1),
    ],
)
def test_awkward_signals_give_the_clean_cumulant(convert, gain):
    signals = np.rint(10 * skewed_signals(3, False))
    given = convert(signals)
    found = jd.targets.cumulant_tensor(given)
    assert (found.dtype == np.float32) == (given.dtype == np.float32)
    np.testing.assert_allclose(found / gain, by_definition(signals, "c22"), rtol=1e-6)


@pytest.mark.parametrize(
    ("signals", "message"),
    [
        (np.ones((129, 200)), "128 channels"),
        (np.ones((2, 8)), "no variance"),
        ([[1.0, np.nan, 2.0]], "not finite"),
        ([[1e100, -1e100]], "rescale"),
        ([[1e-100, -1e-100]], "rescale"),
    ],
)
def test_bad_signals_are_refused(signals, message):
    with pytest.raises(ValueError, match=message):
        jd.targets.cumulant_tensor(signals)


@pytest.mark.parametrize("kind", CONJUGATED)
def test_the_true_unmixing_matrix_diagonalizes_both_sets(kind):
    signals, mixing = independent_mixture()
    rows = np.linalg.inv(mixing)
    matrices = jd.targets.cumulant_matrix_set(signals, kind)
    columns = rows.conj().T if kind == "c31" else rows.T
    assert jd.metrics.off_diagonal_ratio(rows @ matrices @ columns) < 1e-12
    tensors = jd.targets.cumulant_tensor_set(signals, kind)
    third = rows if kind == "c40" else rows.conj()
    diagonal = tensor_sweeps.transform(tensors, (rows, rows, third))
    assert jd.metrics.off_diagonal_ratio(diagonal) < 1e-12
    assert np.linalg.norm(matrices) == pytest.approx(np.linalg.norm(tensors))


@pytest.mark.filterwarnings("ignore::jointdiag.IdentifiabilityWarning")  # Only 64 samples.
@pytest.mark.parametrize("reduction", ["whiten", "project"])
@pytest.mark.parametrize("kind", CONJUGATED)
@pytest.mark.parametrize("method", [*THESIS_METHODS, "jade"])
def test_routes_separate_an_independent_sample_exactly(method, kind, reduction):
    signals, mixing = independent_mixture()
    seen = []
    result = jd.separate(
        signals, 3, method=method, cumulant=kind, reduction=reduction, callback=seen.append
    )
    assert result.method == method
    assert jd.metrics.performance_index(result.unmixing @ mixing) < -90
    assert jd.metrics.performance_index(seen[-1].estimate @ mixing) < -90
    resumed = jd.separate(
        signals, method=method, cumulant=kind, reduction=reduction, init=np.linalg.inv(mixing)
    )
    assert resumed.n_iter <= 2


@pytest.mark.parametrize(
    ("method", "level"), [("t-aluja-a", -32), ("aluja", -32), ("cjdi", -32), ("jade", -39)]
)
def test_noisy_qpsk_reaches_the_expected_median(method, level):
    indices = []
    for seed in range(15):
        sources = jd.simulate.sources("qpsk", 5, 4096, random_state=seed)
        signals, mixing = jd.simulate.mixture(sources, 7, snr=20, random_state=seed)
        result = jd.separate(signals, 5, method=method)
        indices.append(jd.metrics.performance_index(result.unmixing @ mixing))
    assert np.median(indices) < level


@pytest.mark.parametrize("method", ["t-aluja-a", "c-cluja", "jade"])
def test_routes_take_real_chunked_signals_and_one_source(method):
    signals, mixing = jd.simulate.mixture(jd.simulate.sources("uniform", 4, 6000), 5)
    result = jd.separate(da.from_array(signals, chunks=(5, 2500)), method=method)
    assert jd.metrics.performance_index(result.unmixing @ mixing) < -28
    np.testing.assert_allclose(result.unmixing, jd.separate(signals, method=method).unmixing, 1e-5)
    assert jd.separate(signals[:1], method=method).unmixing.shape == (1, 1)


@pytest.mark.parametrize("method", ["t-aluja-a", "jade"])
def test_routes_refuse_too_many_sources(method):
    with pytest.raises(ValueError, match="128 channels"):
        jd.separate(jd.simulate.sources("uniform", 129, 400), method=method)


@pytest.mark.parametrize(("kind", "structure"), [("c40", "auto"), ("c22", "hermitian")])
def test_default_tensor_solver_does_not_take_sampling_error_for_white_noise(kind, structure):
    signals, mixing = jd.simulate.mixture(jd.simulate.sources("qpsk", 8, 4096), 9)
    tensors = jd.targets.cumulant_tensor_set(signals, kind)
    result = jd.diagonalize_tensors(tensors, structure=structure)
    assert result.method == "t-aluja-a"
    assert jd.metrics.performance_index(result.diagonalizers[0] @ mixing) < -28
