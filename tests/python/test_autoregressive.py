import warnings

import dask.array as da
import numpy as np
import pytest
from scipy import optimize, signal

import jointdiag as jd
from benchmarks import autoregressive_paper as paper
from benchmarks.autoregressive_problems import draw, excess_over_bound
from jointdiag import autoregressive as ar
from jointdiag._core import native
from reference import autoregressive as dense

M1 = [[0.4, 0.25], [0.6, 0.8]]
M4 = [[0.4, 0.25, 0, 0], [0.6, 0.8, -0.5, 0], [0.5, 0.7, -0.5, 0.4]]
both_fields = pytest.mark.parametrize("is_complex", [False, True], ids=["real", "complex"])
short_records = pytest.mark.filterwarnings("ignore::jointdiag.IdentifiabilityWarning")


def uniform(rng, shape, is_complex, size=1.0):
    real, imaginary = rng.uniform(-size, size, (2, *shape))
    return (real + 1j * imaginary) / np.sqrt(2) if is_complex else real


def mixed(partials, n_samples, seed=0, is_complex=False):
    sources = jd.simulate.autoregressive_sources(
        partials, n_samples, is_complex=is_complex, random_state=seed
    )
    return jd.simulate.mixture(sources, random_state=seed)


def index(result, mixing):
    return jd.metrics.performance_index(result.unmixing @ mixing)


@both_fields
@pytest.mark.parametrize(
    ("n", "n_samples", "lag"), [(1, 1, 0), (2, 5, 7), (3, 125, 2), (5, 4001, 30), (13, 30000, 9)]
)
def test_lagged_products_equal_plain_sums_and_add_over_blocks(n, n_samples, lag, is_complex):
    x = uniform(np.random.default_rng(0), (n, n_samples), is_complex)
    plain = np.array([x[:, k:] @ x[:, : max(n_samples - k, 0)].conj().T for k in range(lag + 1)])
    expected = (plain if is_complex else (plain + plain.mT) / 2).mT.reshape(lag + 1, -1)
    for width in (n_samples, n_samples // 3 + 1):
        blocks = ((x[:, t:].copy(), min(width, n_samples - t)) for t in range(0, n_samples, width))
        found = sum(native.autoregressive.lagged_products(b, lag, own, 2) for b, own in blocks)
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-14 * n_samples)


@both_fields
def test_likelihood_equals_the_dense_one(is_complex):
    rng = np.random.default_rng(1)
    for _ in range(25):
        n, order = rng.integers(1, 5), rng.integers(1, 5)
        signals = uniform(rng, (n, 2 * order + rng.integers(2, 60)), is_complex)
        model = uniform(rng, (n, n), is_complex), uniform(rng, (n, order), is_complex, 0.6)
        expected = dense.log_likelihood(signals, *model)
        assert ar.log_likelihood(signals, *model) == pytest.approx(expected, rel=1e-11)


def test_likelihood_of_a_known_record():
    value = ar.log_likelihood([[-4, -9, -4, -3, 1]], [[1]], [[0.5, 0.25]])
    assert value == pytest.approx(-34.036504557363465, rel=1e-14)


@both_fields
def test_bound_equals_the_inverse_of_the_dense_information(is_complex):
    partials = uniform(np.random.default_rng(2), (3, 3), is_complex, 0.7)
    expected = dense.cramer_rao_bound(partials, 40)
    np.testing.assert_allclose(ar.cramer_rao_bound(partials, 40), expected, rtol=1e-10)


def test_bound_is_infinite_for_like_spectra_and_pads_short_rows():
    bound = ar.cramer_rao_bound([[0.3], [0.3, 0], [0.1, 0.5]], 100)
    assert np.isinf(bound).nonzero()[0].tolist() == [0, 1]


@short_records
@both_fields
@pytest.mark.parametrize("method", ["pairs", "rows"])
def test_likelihood_never_falls_during_mve(method, is_complex):
    for seed, n_samples in enumerate([14, 20, 50, 50, 200, 1000]):
        signals, _ = mixed(M4, n_samples, seed, is_complex)
        result = ar.fit(signals, 4, method=method, max_iter=10000)
        assert np.diff(result.likelihood_history).min() > -1e-10 * n_samples


@short_records
@both_fields
def test_a_general_optimizer_cannot_improve_the_fit(is_complex):
    signals, _ = mixed(M1, 40, 3, is_complex)
    result = ar.fit(signals, 2, center=False, tol=1e-12)

    def cost(values):
        return -ar.log_likelihood(signals, *values.view(signals.dtype).reshape(2, 2, 2))

    found = np.stack([result.unmixing, result.partial_autocorrelations]).ravel().view(float)
    assert cost(found) == pytest.approx(-result.log_likelihood, abs=1e-7)
    assert np.abs(optimize.approx_fprime(found, cost, 1e-8)).max() < 1e-3


@both_fields
def test_the_papers_relaxation_reaches_the_same_maximum(is_complex):
    signals, _ = mixed(M4, 1000, 1, is_complex)
    pairs, rows = (ar.fit(signals, 4, method=method) for method in ("pairs", "rows"))
    assert rows.log_likelihood == pytest.approx(pairs.log_likelihood, abs=1e-4)
    assert pairs.n_iter < rows.n_iter


@both_fields
@pytest.mark.parametrize("variant", ["MVE", "mveo", "mvey", "mvep", "qmv"])
def test_every_variant_recovers_the_sources_and_their_models(variant, is_complex):
    signals, mixing = mixed(M4, 20000, 2, is_complex)
    result = ar.fit(signals, 4, variant=variant)
    assert index(result, mixing) < -30
    order = jd.metrics.match(result.unmixing, np.linalg.inv(mixing))[0]
    coefficients = [-dense.whitening_filter(row)[1:] for row in M4]
    np.testing.assert_allclose(result.coefficients[order], coefficients, atol=0.03)
    model = result.unmixing, result.partial_autocorrelations
    exact = ar.log_likelihood(signals, *model, mean=result.mean)
    assert result.log_likelihood == pytest.approx(exact, rel=1e-9)
    assert (result.method, result.status) == (variant.lower(), "ok")


@both_fields
def test_the_result_follows_the_papers_conventions(is_complex):
    partials = np.multiply(M4, np.exp(0.7j) if is_complex else 1)
    signals, _ = mixed(partials, 5000, 4)
    result = ar.fit(signals + 3)
    np.testing.assert_allclose(result.unmixing[:, 0], np.sort(np.abs(result.unmixing[:, 0]))[::-1])
    np.testing.assert_allclose(result.mixing @ result.sources + result.mean[:, None], signals + 3)
    frequencies, measured = signal.welch(result.sources, nperseg=256, return_onesided=False)
    assert np.median(np.abs(np.log(result.spectrum(frequencies) / measured))) < 0.2
    for source, coefficients in zip(result.sources, result.coefficients, strict=True):
        innovations = signal.lfilter(np.append(1, -coefficients), 1, source)[30:]
        assert innovations.var() == pytest.approx(1, abs=0.01)


def test_orders_are_selected_per_source():
    selected = []
    for seed in range(9):
        signals, mixing = mixed(M4, 2000, seed)
        result = ar.fit(signals)
        selected.append(result.orders[jd.metrics.match(result.unmixing, np.linalg.inv(mixing))[0]])
    assert np.median(selected, axis=0).tolist() == [2, 3, 4]


@pytest.mark.parametrize("orders", [[2, 3, 4], [4, 2, 3]])
def test_unequal_orders_bind_to_the_right_sources(orders):
    for seed in range(10):
        signals, mixing = mixed(M4, 1000, seed)
        result = ar.fit(signals, orders)
        assert result.orders.tolist() == orders
        assert (np.abs(result.unmixing @ mixing).argmax(axis=1) + 2).tolist() == orders


@both_fields
@pytest.mark.parametrize("variant", ["mvep", "qmv"])
def test_fixed_filters_decorrelate_the_prewindowed_sources(variant, is_complex):
    signals, mixing = mixed(M4, 1000, 5, is_complex)
    filters = [dense.whitening_filter(np.trim_zeros(row)) for row in M4]
    start = np.linalg.inv(mixing)
    result = ar.fit(signals, variant=variant, filters=filters, init=start, tol=1e-12)
    for k, taps in enumerate(filters):
        correlations = np.corrcoef(np.hstack([s := signal.lfilter(taps, 1, result.sources), -s]))
        np.testing.assert_allclose(correlations[k], np.eye(3)[k], atol=1e-6)


def test_a_record_with_two_maxima_in_one_partial_gets_the_best_model():
    record = np.array([[-4.0, -9, -4, -3, 1]])
    result = ar.fit(record, 2, center=False, method="rows", max_iter=10000)
    rng = np.random.default_rng(0)
    for scale, partials in zip(
        rng.uniform(0.1, 1, 500), rng.uniform(-1, 1, (500, 1, 2)), strict=True
    ):
        assert ar.log_likelihood(record, [[scale]], partials) <= result.log_likelihood


@short_records
@pytest.mark.parametrize(
    ("family", "n", "n_samples", "trials", "limit"),
    [("AR(4)", 10, 2000, 10, 1), ("complex AR(4)", 6, 2000, 10, 1), ("low-pass", 5, 4000, 20, 1.5)],
)
def test_separate_reaches_the_bound(family, n, n_samples, trials, limit):
    problems = [draw(family, n, n_samples, seed) for seed in range(trials)]
    found = [jd.separate(problem.signals, n, method="ar-ml").unmixing for problem in problems]
    assert -1.5 < excess_over_bound(problems, found) < limit


@short_records
@pytest.mark.parametrize(("table", "variant"), [(1, "mvep"), (2, "mve"), (2, "mvey"), (3, "mveo")])
def test_the_papers_tables_on_its_second_model(table, variant):
    published = paper.PUBLISHED[table, variant][1][1]
    # The standard error of the difference is about 0.008.
    assert paper.table_scores(table, variant, "M2", 200)[1] == pytest.approx(published, abs=0.02)


def hard_sources(kind, is_complex, n_samples=4000):
    if kind == "sinusoids":
        phases = np.outer([0.05, 0.3, 0.31, 2], np.arange(n_samples)) + np.arange(4)[:, None]
        return np.exp(1j * phases) if is_complex else np.sin(phases)
    noise = uniform(np.random.default_rng(0), (4, n_samples + 2000), is_complex)
    stages = (signal.butter(8, cutoff, output="sos") for cutoff in (0.05, 0.1, 0.2, 0.4))
    sources = np.array(
        [signal.sosfilt(s, row)[2000:] for s, row in zip(stages, noise, strict=True)]
    )
    return sources / sources.std(axis=1, keepdims=True)


@both_fields
@pytest.mark.parametrize(("kind", "limit"), [("sinusoids", -80), ("butterworth", -30)])
@pytest.mark.parametrize("dtype", ["single", "double"])
def test_perfectly_predictable_sources(kind, limit, dtype, is_complex):
    signals, mixing = jd.simulate.mixture(hard_sources(kind, is_complex))
    signals = signals.astype("c" * is_complex + dtype)
    result = ar.fit(signals)
    assert index(result, mixing) < limit
    assert np.isfinite(result.spectrum(np.linspace(-0.5, 0.5, 101))).all()
    assert np.abs(result.partial_autocorrelations).max() < 1
    assert index(jd.separate(signals, method="ar-ml"), mixing) < limit


@both_fields
def test_close_sinusoids_do_not_hide_in_each_others_models(is_complex):
    phases = np.outer([0.45, 0.949, 2.847, 2.852], np.arange(5000))
    for seed in range(4):
        sources = np.exp(1j * (phases + seed)) if is_complex else np.sin(phases + seed)
        signals, mixing = jd.simulate.mixture(sources, random_state=seed)
        assert index(ar.fit(signals), mixing) < -100


def test_a_condition_number_of_1e8_changes_nothing():
    sources = jd.simulate.autoregressive_sources(M4, 2000)
    left, _, right = np.linalg.svd(np.random.default_rng(0).standard_normal((3, 3)))
    mixing = left * [1, 1e-4, 1e-8] @ right
    expected = ar.fit(sources).sources
    for result in (
        ar.fit(mixing @ sources, n_sources=3),
        jd.separate(mixing @ sources, 3, method="ar-ml"),
    ):
        assert jd.metrics.sir(result.sources, expected).min() > 80


@both_fields
@pytest.mark.parametrize("shared", [[0, 0], [0.7, -0.3]])
def test_proportional_spectra_are_reported(shared, is_complex):
    for seed in range(5):
        signals, mixing = mixed([shared, shared, [-0.6, 0.2]], 3000, seed, is_complex)
        with pytest.warns(jd.IdentifiabilityWarning, match="not identifiable"):
            result = jd.separate(signals, method="ar-ml")
        distinct = np.abs(result.unmixing @ mixing)[:, 2].argmax()
        assert [status != "unreliable" for status in result.source_status] == [
            k == distinct for k in range(3)
        ]


def test_a_short_record_is_told_how_many_samples_it_needs():
    signals, _ = mixed(M1, 20)
    with pytest.raises(ValueError, match="order 10 needs at least 21 samples, found 20"):
        ar.fit(signals, 10)
    with pytest.raises(ValueError, match="needs at least 25 samples"):
        jd.separate(signals, method="ar-ml", order=12)


@pytest.mark.parametrize("chunk", [7, 333])
def test_dask_chunks_give_the_same_fit(chunk):
    signals, _ = mixed(M4, 700)
    lazy = ar.fit(da.from_array(signals, chunks=(2, chunk)))
    assert isinstance(lazy.sources, da.Array)
    np.testing.assert_allclose(lazy.unmixing, ar.fit(signals).unmixing, rtol=1e-7)


def test_more_channels_than_sources_keep_the_likelihood_consistent():
    signals, mixing = jd.simulate.mixture(jd.simulate.autoregressive_sources(M4, 3000), 5)
    units = np.array([[1e-9], [1], [1e3], [1], [1e-4]])
    result = ar.fit(units * signals)
    assert index(result, units * mixing) < -22
    model = result.unmixing, result.partial_autocorrelations
    exact = ar.log_likelihood(units * signals, *model, mean=result.mean)
    assert result.log_likelihood == pytest.approx(exact, rel=1e-9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variant": "ml"}, "choose from 'auto', 'mve'"),
        ({"orders": 0}, "orders must be at least 1"),
        ({"orders": [1, 2, 3], "n_sources": 2}, r"shape \(2,\)"),
        ({"filters": [[1], [0], [1]]}, "only zeros in row 1"),
        ({"filters": np.eye(3), "variant": "mvey"}, "estimates the filters"),
        ({"init": np.ones((3, 3))}, "singular"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        ar.fit(mixed(M4, 100)[0], **options)


def test_qmv_states_its_limit():
    with pytest.raises(ValueError, match="at most 32 sources"):
        ar.fit(uniform(np.random.default_rng(0), (33, 500), False), variant="qmv", n_sources=33)


def test_recordings(recordings):
    speech = recordings.speech()
    result = jd.separate(jd.simulate.mixture(speech)[0], method="ar-ml")
    assert jd.metrics.sir(result.sources, speech).mean() > 35
    eeg, names = recordings.eeg()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", jd.IdentifiabilityWarning)
        result = jd.separate(eeg, method="ar-ml")
    frontal = eeg[[name.lower() in ("fp1", "fp2") for name in names]].mean(axis=0)
    assert np.abs(np.corrcoef(frontal, result.sources)[0, 1:]).max() > 0.99
