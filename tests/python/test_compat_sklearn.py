import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import FastICA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import jointdiag as jd
from jointdiag.compat.sklearn import SourceSeparation

UNIDENTIFIABLE = pytest.mark.filterwarnings(
    "ignore::jointdiag.IdentifiabilityWarning", "ignore::jointdiag.ConvergenceWarning"
)


def problem(n_sensors=4, snr=None):
    sources = jd.simulate.sources("laplace", 4, 4000)
    signals, mixing = jd.simulate.mixture(sources, n_sensors, snr=snr)
    return signals.T + 3, mixing, sources


@UNIDENTIFIABLE
def test_passes_the_estimator_checks():
    check_estimator(SourceSeparation(), on_skip=None)


def test_has_the_attributes_and_the_answer_of_fastica():
    samples, mixing, _ = problem(6, snr=40)
    ours, peer = SourceSeparation(4), FastICA(4, random_state=0).fit(samples)
    sources = ours.fit_transform(samples)
    assert jd.metrics.performance_index(ours.components_ @ mixing) < -30
    assert jd.metrics.performance_index(ours.components_ @ peer.mixing_) < -30
    np.testing.assert_allclose(sources, ours.transform(samples), atol=1e-10)
    np.testing.assert_allclose(sources.std(axis=0), 1, rtol=1e-5)
    np.testing.assert_allclose(ours.mean_, peer.mean_)
    np.testing.assert_allclose(np.abs(ours.whitening_), np.abs(peer.whitening_), atol=1e-6)
    np.testing.assert_allclose(ours.mixing_, np.linalg.pinv(ours.components_), atol=1e-5)


@UNIDENTIFIABLE
@pytest.mark.parametrize("n_samples", [4000, 5], ids=["tall", "wide"])
def test_keeps_every_direction_by_default(n_samples):
    samples = problem(7, snr=20)[0][:n_samples]
    model = SourceSeparation()
    np.testing.assert_allclose(model.inverse_transform(model.fit_transform(samples)), samples)
    assert len(model.components_) == min(7, n_samples - 1)


def test_lost_rank_is_not_separated():
    samples = problem(5)[0].astype(np.float32)
    assert SourceSeparation().fit_transform(samples).shape == (4000, 4)
    with pytest.warns(UserWarning, match="rank 4"):
        model = SourceSeparation(5).fit(samples)
    assert model.components_.shape == (4, 5)
    assert model.components_.dtype == model.whitening_.dtype == np.float32


@pytest.mark.parametrize("units", [1e-300, 1e300, np.array([1e-13, 1e-5, 1, 1e-13])])
def test_units_do_not_matter(units):
    samples, _, sources = problem()
    assert jd.metrics.sir(SourceSeparation().fit_transform(samples * units).T, sources).min() > 25


def test_starts_from_w_init():
    samples = problem()[0]
    first = SourceSeparation(method="jade").fit(samples)
    start = first.components_ @ np.linalg.pinv(first.whitening_)
    assert SourceSeparation(method="jade", w_init=start).fit(samples).n_iter_ <= 2 < first.n_iter_
    with pytest.raises(ValueError, match="w_init has invalid shape"):
        SourceSeparation(w_init=np.eye(3)).fit(samples)


def test_works_in_a_search_and_keeps_feature_names():
    samples, _, sources = problem()
    frame = pd.DataFrame(samples, columns=list("abcd"))
    pipeline = make_pipeline(SourceSeparation(), LogisticRegression()).set_output(
        transform="pandas"
    )
    search = GridSearchCV(pipeline, {"sourceseparation__method": ["auto", "jade"]}, cv=2)
    assert search.fit(frame, sources[0] > 0).best_score_ > 0.98
    model = search.best_estimator_[0]
    assert model.feature_names_in_.tolist() == list("abcd")
    assert model.transform(frame).columns[0] == "sourceseparation0"
