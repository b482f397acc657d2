import matplotlib.pyplot as plt
import mne
import numpy as np
import pytest

import jointdiag as jd
from jointdiag.compat.mne import fit_ica

mne.set_log_level("ERROR")
NAMES = ["Fp1", "Fp2", "F3", "F4", "C3", "C4", "O1", "O2"]


def recording(types=("eeg",) * 8, n_sources=8):
    """Return raw data with an EOG channel that copies the first source, and the truth."""
    sources = jd.simulate.sources("laplace", n_sources, 6000)
    signals, mixing = jd.simulate.mixture(sources, 8)
    units = np.array([{"eeg": 1e-5, "mag": 1e-13}[kind] for kind in types])[:, None]
    info = mne.create_info([*NAMES, "EOG"], 100.0, [*types, "eog"])
    raw = mne.io.RawArray(np.vstack([units * (signals + 2), 1e-4 * sources[:1]]), info)
    return raw.set_montage("standard_1020", on_missing="ignore"), sources, units * mixing


def worst_sir(ica, raw, sources):
    return jd.metrics.sir(ica.get_sources(raw).get_data(), sources).min()


@pytest.mark.parametrize("types", [("eeg",) * 8, ("eeg", "mag") * 4], ids=["eeg", "mixed"])
@pytest.mark.parametrize("n_sources", [8, 5])
def test_finds_and_removes_the_eye_source(types, n_sources):
    raw, sources, mixing = recording(types, n_sources)
    before = raw.get_data()
    ica = fit_ica(raw)
    assert (ica.n_components_, ica.ch_names) == (n_sources, NAMES)
    assert worst_sir(ica, raw, sources) > 22
    scales = before.std(axis=1, keepdims=True)
    np.testing.assert_allclose(
        ica.apply(raw.copy()).get_data() / scales, before / scales, atol=1e-9
    )
    blinks, _ = ica.find_bads_eog(raw, measure="correlation", threshold=0.9)
    removed = (before - ica.apply(raw.copy(), exclude=blinks).get_data())[:8] / scales[:8]
    wanted = np.outer(mixing[:, 0], sources[0]) / scales[:8]
    assert np.linalg.norm(removed - wanted) < 0.15 * np.linalg.norm(wanted)
    np.testing.assert_array_equal(raw.get_data(), before)


def test_fewer_components_keep_the_rest_and_survive_saving(tmp_path):
    raw, _, _ = recording(n_sources=4)
    raw.apply_function(lambda x: x + 1e-7 * np.roll(x[::-1], 7) / x.std() * np.sign(x - x.mean()))
    ica = fit_ica(raw, 4)
    np.testing.assert_allclose(ica.apply(raw.copy()).get_data(), raw.get_data(), atol=1e-14)
    ica.save(tmp_path / "test-ica.fif")
    loaded = mne.preprocessing.read_ica(tmp_path / "test-ica.fif")
    expected = ica.get_sources(raw).get_data()
    np.testing.assert_allclose(loaded.get_sources(raw).get_data(), expected, atol=1e-9)
    np.testing.assert_allclose(expected.std(axis=1), 1, rtol=1e-5)
    assert len(ica.plot_components(show=False, res=8).axes) == 4
    plt.close("all")


@pytest.mark.parametrize("projection", [False, True])
def test_average_reference_and_bad_channel_lower_the_rank(projection):
    raw, sources, _ = recording(n_sources=6)
    raw.info["bads"] = ["C3"]
    raw.set_eeg_reference(projection=projection).apply_proj()
    raw.apply_function(lambda x: x.astype(np.float32).astype(float))
    ica = fit_ica(raw)
    assert (ica.n_components_, len(ica.ch_names)) == (6, 7)
    assert worst_sir(ica, raw, sources) > 22
    with pytest.warns(UserWarning, match="rank 6"):
        assert fit_ica(raw, 7).n_components_ == 6


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"start": 20.0, "stop": 5500, "decim": 2},
        {"reject": {"eeg": 1e-3}, "reject_by_annotation": False},
    ],
)
def test_uses_the_samples_that_mne_uses(options):
    raw, sources, _ = recording()
    spoiled = raw.copy().set_annotations(mne.Annotations(10, 2, "BAD_movement"))
    spoiled[:8, 1000:1200] = 1e-2 * jd.simulate.sources("gaussian", 8, 200)
    ica = fit_ica(spoiled, **options)
    peer = mne.preprocessing.ICA(method="infomax", max_iter=1).fit(spoiled, **options)
    assert ica.n_samples_ == peer.n_samples_
    assert worst_sir(ica, raw, sources) > 15


def test_epochs_and_a_share_of_the_variance():
    raw, sources, _ = recording()
    epochs = mne.make_fixed_length_epochs(raw, 2.0)
    ica = fit_ica(epochs)
    assert ica.current_fit == "epochs"
    assert jd.metrics.sir(np.hstack(ica.get_sources(epochs).get_data()), sources).min() > 22
    peer = mne.preprocessing.ICA(0.9, method="infomax", max_iter=1).fit(raw)
    assert fit_ica(raw, 0.9, method="jade").n_components_ == peer.n_components_


def test_bad_input_is_refused():
    raw, _, _ = recording()
    with pytest.raises(TypeError, match="Raw or Epochs"):
        fit_ica(raw.get_data())
    with pytest.raises(ValueError, match="too short"):
        fit_ica(raw, reject={"eeg": 1e-9})
    raw[2, 5] = np.nan
    with pytest.raises(ValueError, match=r"not finite.*\(2, 5\)"):
        fit_ica(raw)


@pytest.mark.filterwarnings("ignore::jointdiag.IdentifiabilityWarning")  # Eleven seconds of EEG.
def test_extracts_the_blinks_of_a_recording(recordings):
    signals, names = recordings.eeg()
    raw = mne.io.RawArray(1e-6 * signals, mne.create_info(names, 128.0, "eeg"))
    frontal = signals[[name.lower() in ("fp1", "fp2") for name in names]].mean(axis=0)
    found = fit_ica(raw).get_sources(raw).get_data()
    assert np.abs(np.corrcoef(frontal, found)[0, 1:]).max() > 0.99
