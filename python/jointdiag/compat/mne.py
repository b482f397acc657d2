"""Fits an ``mne.preprocessing.ICA`` with `jointdiag.separate`."""

from typing import Any

import numpy as np

from .. import separate, targets
from .._checks import Array, check_count, check_finite, import_extra, warn

__all__ = ["fit_ica"]

_mne = import_extra("mne", "mne")


def fit_ica(
    raw_or_epochs: Any,
    n_components: int | float | None = None,
    *,
    picks: Any = None,
    start: int | float | None = None,
    stop: int | float | None = None,
    decim: int | None = None,
    reject: dict[str, float] | None = None,
    flat: dict[str, float] | None = None,
    tstep: float = 2.0,
    reject_by_annotation: bool = True,
    **options: Any,
) -> Any:
    """Return a fitted ``ICA``, as ``ICA(n_components).fit(raw_or_epochs, ...)`` would.

    Parameters
    ----------
    raw_or_epochs : mne.io.BaseRaw or mne.BaseEpochs
        The recording, best high-pass filtered. It is not changed.
    n_components : int or float, optional
        A number, or the share of the variance to explain; by default the numerical rank.
        A larger number is cut to the rank, with a warning.
    picks : optional
        As in MNE; by default the data channels that are not marked as bad.
    start, stop : int or float, optional
        The span of raw data to use, in samples or in seconds.
    decim : int, optional
        Use every `decim`-th sample.
    reject, flat : dict, optional
        Leave out the stretches of `tstep` seconds of raw data whose peak-to-peak amplitude is
        above or below these limits, given per channel type.
    tstep : float
        See `reject`.
    reject_by_annotation : bool
        Leave out the spans of raw data that are annotated as bad.
    **options
        For `jointdiag.separate`, such as `method` and `max_iter`. `random_state` and `rng`
        steer only MNE's own search, and have no effect.

    Examples
    --------
    >>> import mne
    >>> signals, _ = jd.simulate.mixture(jd.simulate.sources("laplace", 4, 2000))
    >>> raw = mne.io.RawArray(1e-6 * signals, mne.create_info(4, 100.0, "eeg"), verbose=False)
    >>> fit_ica(raw).n_components_
    4
    """
    is_raw = isinstance(raw_or_epochs, _mne.io.BaseRaw)
    if not is_raw and not isinstance(raw_or_epochs, _mne.BaseEpochs):
        raise TypeError(
            f"raw_or_epochs must be MNE's Raw or Epochs, found {type(raw_or_epochs).__name__}; "
            "for an array use jointdiag.separate"
        )
    step = 1 if decim is None else check_count(decim, "decim")
    ica = _mne.preprocessing.ICA(n_components, method="infomax", verbose=False)
    ica.info = _picked_info(raw_or_epochs.info, picks)
    ica.ch_names = ica.info["ch_names"]
    if is_raw:
        signals = _read_raw(raw_or_epochs, ica.ch_names, start, stop, reject_by_annotation)
        signals = signals[:, ::step]
        if reject or flat:
            signals = _calm_stretches(signals, ica.info, reject or {}, flat or {}, tstep / step)
    else:
        signals = _read_epochs(raw_or_epochs, ica.ch_names, step)
    _check_signals(signals)

    with _mne.use_log_level(False):
        signals = ica._do_proj(signals)  # MNE applies the same projectors before it unmixes.
    count = _fit_principal_components(ica, signals, n_components)
    leading = ica.pca_components_[:count] / ica.pre_whitener_.T
    for name in ("random_state", "rng"):
        options.pop(name, None)
    if options.get("init") is not None:
        raise TypeError("fit_ica takes no init; use jointdiag.separate to resume a search")
    result = separate(leading @ signals, count, **options)

    ica.unmixing_matrix_ = result.unmixing
    ica.mixing_matrix_ = np.linalg.inv(result.unmixing)
    ica.n_components_, ica.n_samples_, ica.n_iter_ = count, signals.shape[1], result.n_iter
    ica.current_fit = "raw" if is_raw else "epochs"
    ica.reject_ = reject if is_raw else raw_or_epochs.reject
    ica.method, ica.fit_params = f"jointdiag ({result.method})", {}
    ica._ica_names = [f"ICA{index:03d}" for index in range(count)]
    return ica


def _picked_info(info: Any, picks: Any) -> Any:
    """Apply MNE's rules for `picks` to a stand-in of one sample, to spare a copy of the data."""
    stand_in = _mne.EvokedArray(np.zeros((info["nchan"], 1)), info, verbose=False)
    picked = stand_in.pick("data" if picks is None else picks, exclude="bads", verbose=False).info
    if picks is None and "ref_meg" in picked.get_channel_types():
        picked = _mne.pick_info(picked, np.flatnonzero(_types(picked) != "ref_meg"), verbose=False)
    return picked


def _types(info: Any) -> Array:
    return np.array(info.get_channel_types())


def _read_raw(raw: Any, names: list[str], start: Any, stop: Any, skip_bad: bool) -> Array:
    first, last = (
        raw.time_as_index(at)[0] if isinstance(at, float) else at for at in (start, stop)
    )
    omit = "omit" if skip_bad else None
    return np.asarray(raw.get_data(names, first or 0, last, omit, verbose=False))


def _read_epochs(epochs: Any, names: list[str], step: int) -> Array:
    trials = epochs.get_data(names, copy=False, verbose=False)[:, :, ::step]
    return np.asarray(trials.transpose(1, 0, 2).reshape(len(names), -1))


def _calm_stretches(
    signals: Array, info: Any, reject: dict[str, float], flat: dict[str, float], seconds: float
) -> Array:
    length = int(np.ceil(seconds * info["sfreq"]))
    count = signals.shape[1] // length
    stretches = signals[:, : count * length].reshape(len(signals), count, length)
    swings = np.ptp(stretches, axis=2).T
    types = _types(info)
    wild = swings > [reject.get(kind, np.inf) for kind in types]
    still = swings < [flat.get(kind, 0) for kind in types]
    return stretches[:, ~(wild | still).any(axis=1)].reshape(len(signals), -1)


def _check_signals(signals: Array) -> None:
    if np.iscomplexobj(signals):
        raise TypeError("MNE's ICA holds real matrices; use jointdiag.separate for complex data")
    if signals.shape[1] < len(signals):
        raise ValueError(
            f"raw_or_epochs is empty or too short: {signals.shape[1]} samples are left for "
            f"{len(signals)} channels; check the annotations and the limits of rejection"
        )
    check_finite(signals, "raw_or_epochs", "annotate that span as bad, or drop the channel")


def _fit_principal_components(ica: Any, signals: Array, n_components: int | float | None) -> int:
    """Set the PCA that MNE keeps, with one unit per channel type; return how many to separate."""
    rank = targets.numerical_rank(signals)
    peak = max(signals.max(), -signals.min())
    centred = signals * (1 / peak)
    mean = centred.mean(axis=1)
    centred -= mean[:, None]
    covariance = centred @ centred.T / (signals.shape[1] - 1)
    types, variances = _types(ica.info), covariance.diagonal()
    units = np.sqrt([variances[types == kind].mean() or 1.0 for kind in types])
    powers, vectors = np.linalg.eigh(covariance / units / units[:, None])
    ica.pre_whitener_ = peak * units[:, None]
    ica.pca_mean_ = mean / units
    ica.pca_components_ = vectors.T[::-1].copy()
    ica.pca_explained_variance_ = np.maximum(powers[::-1], 0)
    if n_components is None:
        return rank
    if isinstance(n_components, float):
        shares = ica.pca_explained_variance_.cumsum() / ica.pca_explained_variance_.sum()
        return min(int((shares <= n_components).sum()) + 1, rank)
    count = check_count(n_components, "n_components", high=len(signals))
    if count > rank:
        warn(f"n_components is too large for data of rank {rank}: it will be set to that")
    return min(count, rank)
