"""The public function: checks, the subspace, a route, and the result."""

from numpy.typing import ArrayLike

from .._checks import IdentifiabilityWarning, check_choice, warn
from .._control import Callback, Control, warn_unless_converged
from .._results.separation import Separation
from .._signals import as_signals
from .._subspace import find_subspace
from .._subspace.start import check_init, whitened_start
from . import _routes
from ._assemble import assemble
from ._problem import Problem


def separate(
    signals: ArrayLike,
    n_sources: int | None = None,
    *,
    method: str = "auto",
    output: str = "zero-forcing",
    cumulant: str = "c22",
    reduction: str = "whiten",
    lags: int | ArrayLike | None = None,
    order: int | ArrayLike | None = None,
    init: ArrayLike | None = None,
    tol: float | None = None,
    max_iter: int | None = None,
    callback: Callback | None = None,
    progress: bool = False,
    n_threads: int | None = None,
) -> Separation:
    """Recover independent sources from their linear mixtures.

    Parameters
    ----------
    signals : array_like or Dask array, shape (n_channels, n_samples)
        Real or complex. A Dask array or a large memory map is streamed.
    n_sources : int, optional
        By default the rank of the signals, less any directions that form a noise floor.
    method : str
        ``"auto"`` uses whatever tells the sources apart: non-Gaussianity, spectra or changing
        power. ``"cumulant"`` uses the first alone, and ``"time-frequency"`` the other two.
        ``"jade"`` and ``"sobi"`` are the classics, and ``"ar-ml"`` is the exact likelihood of
        Gaussian autoregressive sources. The thesis's ``"t-aluja"``, ``"t-aluja-a"``,
        ``"luj1d"``, ``"aluja"``, ``"a-cluja"``, ``"g-cluja"`` and ``"c-cluja"``, and its
        comparators ``"uwedge"``, ``"cjdi"`` and ``"jtjd"``, run on fourth-order cumulants.
    output : {"zero-forcing", "mmse"}
        Whether a source has the least interference, or the least interference and noise together.
    cumulant : {"c22", "c31", "c40"}
        The cumulant of a thesis method.
    reduction : {"whiten", "project"}
        How a thesis method reduces the signals.
    lags : int or array_like of int, optional
        The lags of ``"sobi"``. One number stands for all from 1 up to it; by default 12.
    order : int or array_like of int, optional
        The orders of ``"ar-ml"``; by default it selects each source's own.
    init : array_like, shape (n_sources, n_channels), optional
        An unmixing matrix to start from.
    tol : float, optional
        The error at which to stop. For ``"auto"`` and ``"cumulant"`` its unit is the sampling
        error of the estimate, and its default is 0.2, rising to 1 from the tenth iteration to
        the fiftieth. The other methods pass it to their solver.
    max_iter : int, optional
        The most iterations of the last stage; 500 for ``"auto"`` and ``"cumulant"``.
    callback : callable, optional
        Called with an `IterationState` after each of them; returning True stops.
    progress : bool
        Show a tqdm bar.
    n_threads : int, optional
        By default the available cores, or one for each chunk of a Dask array.

    Returns
    -------
    Separation

    Warns
    -----
    IdentifiabilityWarning
        If the status of the result is ``"unreliable"``.

    Examples
    --------
    >>> signals, mixing = jd.simulate.mixture(jd.simulate.sources("qpsk", 5, 4096), 7, snr=20)
    >>> result = jd.separate(signals)
    >>> result.sources.shape, result.status
    ((5, 4096), 'ok')
    >>> jd.metrics.performance_index(result.unmixing @ mixing) < -45
    True
    """
    check_choice(method, "method", _routes.ROUTES)
    check_choice(output, "output", ("zero-forcing", "mmse"))
    check_choice(cumulant, "cumulant", ("c22", "c31", "c40"))
    check_choice(reduction, "reduction", ("whiten", "project"))
    for name, value, owner in (("lags", lags, "sobi"), ("order", order, "ar-ml")):
        if value is not None and method != owner:
            raise ValueError(f"{name} is an option of method={owner!r}, and method is {method!r}")
    control = Control(tol, max_iter, callback, progress, n_threads)
    source = as_signals(signals, n_threads)
    if init is not None:
        init = check_init(init, source, n_sources)
        n_sources = len(init)
    subspace = find_subspace(source, n_sources)
    start = None if init is None else whitened_start(init, subspace)
    problem = Problem(
        source, subspace, method, n_sources, start, control, cumulant, reduction, lags, order
    )
    problem.show_through(subspace)
    with control:
        estimate = _routes.solve(problem)
    warn_unless_converged(estimate.status, estimate.method, len(estimate.history))
    result = assemble(problem, estimate, output)
    # A search that the caller cut short says nothing of what the data can determine.
    ran_its_course = result.converged or (max_iter is None and estimate.status != "stopped")
    if ran_its_course and result.status == "unreliable" and "unreliable" in result.source_status:
        warn(f"the separation is unreliable. {' '.join(result.notes)}", IdentifiabilityWarning)
    return result
