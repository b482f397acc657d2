"""Every public function and method: time, growth, memory, response to Ctrl-C, and start-up."""

import ctypes
import gc
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from . import catalog, harness
from .catalog_problems import BATCH, MATRICES, SIGNALS, SYMMETRIC, TENSOR, TENSORS, TWO_SIDED
from .surface_extras import EXTRAS

TYPES = {"d": "float64", "f": "float32", "D": "complex128", "F": "complex64"}
GROWTH_LIMIT = 12
GROUPS = {
    "matrices": ("diagonalize:", "diagonalize_batch"),
    "tensors": ("diagonalize_t", "cpd"),
    "separation": ("separate", "autoregressive"),
    "adapters": ("pyriemann", "qndiag", "tensorly", "sklearn", "mne"),
    "helpers": ("targets", "metrics", "simulate", "result", "model"),
}
ENTRIES = [*catalog.SOLVERS, *catalog.ADAPTERS, catalog.MNE, *catalog.HELPERS, *EXTRAS]
HEAVY = {  # A size of about 100 MB, and the multiple of it that work arrays may take.
    MATRICES: ((64, 3000), 3),
    SYMMETRIC: ((64, 3000), 3),
    BATCH: ((16, 6000), 3),
    TWO_SIDED: ((64, 3000), 3),
    TENSORS: ((24, 900), 3),
    TENSOR: ((20, 8000), 1.5),
    SIGNALS: ((16, 800_000), 2),
}


@lru_cache(maxsize=3)
def _drawn(family, mixing, field, size):
    return catalog.Entry("", family, None, mixing=mixing).problem(field, size=size)[0]


def prepared(entry, dtype, size):
    """Return the entry's call on data of this type and size, and that data."""
    field = "D" if dtype.isupper() else "d"
    data = _drawn(entry.family, entry.mixing, field, size).astype(dtype, copy=False)
    return (entry.prepare(data) if hasattr(entry, "prepare") else partial(entry.call, data)), data


def _status_bytes(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def peak_bytes(call):
    """Return the most memory that a call holds beyond its result; it needs Linux and glibc."""
    if sys.platform != "linux":
        return np.nan
    trim = ctypes.CDLL(None).malloc_trim
    gc.collect(1)
    trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    result = call()
    peak = _status_bytes("VmHWM")
    trim(0)
    extra = max(peak - _status_bytes("VmRSS"), 0)
    del result
    return extra


@contextmanager
def listening():
    """Collect the processor times at which Python could have noticed Ctrl-C."""
    heard = [time.process_time()]
    previous = signal.signal(signal.SIGALRM, lambda *_: heard.append(time.process_time()))
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    try:
        yield heard
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
        heard.append(time.process_time())


def measure(entry, dtype, tiny):
    """Return the ms on a small, a usual and a ten-times-larger input, and the last one's MB."""
    small, (n, length) = entry.family.sizes
    sizes = [small] if tiny else [small, (n, length), (n, 10 * length)]
    calls = {size: prepared(entry, dtype, size)[0] for size in sizes}
    calls[small]()  # Loads what the call imports.
    best = np.full(3, np.inf)
    for _ in range(4):  # A long call runs once per race, so steep growth gets further races.
        seconds = harness.race(calls, rounds=3, budget=1e-9 if tiny else 0.025)[0]
        best = np.minimum(best, np.resize([*seconds.values()], 3))
        if best[2] <= GROWTH_LIMIT * best[1]:
            break
    return [*1e3 * best, peak_bytes(calls[sizes[-1]]) / 1e6]


def print_group(name, tiny):
    entries = [entry for entry in ENTRIES if entry.name.startswith(GROUPS[name])]
    figures = {
        (entry, dtype): measure(entry, dtype, tiny)
        for dtype in TYPES
        for entry in entries
        if dtype.replace("f", "d").replace("F", "D") in entry.dtypes
    }
    rows, steep = [], []
    for entry in entries:
        own = {dtype: figures[entry, dtype] for dtype in TYPES if (entry, dtype) in figures}
        cells = [" / ".join(_short(ms) for ms in own[t][:3]) if t in own else None for t in TYPES]
        growth = max(large / usual for _, usual, large, _ in own.values())
        peak = max(figure[3] for figure in own.values())
        rows.append([entry.name, *cells, f"{growth:.1f}", f"{peak:.0f}"])
        steep += [entry.name] * bool(growth > GROWTH_LIMIT)
    title = f"{name.capitalize()}: ms on a small / usual / large input"
    harness.print_table(title, ["Call", *TYPES.values(), "Worst growth", "Peak MB"], rows)
    print(f"\nGrowth above {GROWTH_LIMIT}: {', '.join(steep) or 'none'}")


def _short(value):
    return np.format_float_positional(value, 2, fractional=False, trim="-")


def heavy_row(entry, tiny):
    size, factor = HEAVY[entry.family]
    call, data = prepared(entry, "d", entry.family.sizes[0] if tiny else size)
    with listening() as heard:
        peak = peak_bytes(partial(call, max_iter=2))
    allowed, wait = factor * data.nbytes + 50e6, np.diff(heard).max()
    verdict = "OVER" if peak > allowed or wait > 1 else "within"
    return (
        entry.name,
        *(f"{x / 1e6:.0f}" for x in (data.nbytes, peak, allowed)),
        f"{wait:.2f}",
        verdict,
    )


def start_up_rows(tiny):
    script = "import numpy, timeit; print(timeit.timeit('import jointdiag', number=1))"
    cached = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}  # As in an installed package.
    run = partial(subprocess.check_output, [sys.executable, "-c", script], env=cached)
    imports = [float(run()) for _ in range(1 if tiny else 7)]
    yield "`import jointdiag`, after NumPy", f"{1e3 * min(imports):.1f} ms", "30 ms"
    for entry in catalog.SOLVERS:
        if entry.family is not SIGNALS and entry.name.endswith((":auto", "two_sided")):
            data = entry.problem(size=(3, 3), noise=0)[0]
            cube = data[(0,) * (data.ndim - 3)][:, :3]
            seconds = harness.race({entry: partial(entry.call, cube)})[0][entry]
            yield f"{entry.name}, 3 x 3 x 3", f"{1e6 * seconds:.0f} us", "100 us"


def main():
    options = harness.start(
        __doc__,
        **dict.fromkeys(GROUPS, "time, growth and memory"),
        limits="memory and response to Ctrl-C on 100 MB",
        startup="the import and the smallest calls",
    )
    for name in GROUPS:
        if name in options.sections:
            print_group(name, options.tiny)
    if "limits" in options.sections:
        harness.print_table(
            "Two iterations on a large input",
            ["Call", "Input MB", "Work MB", "Allowed MB", "Longest wait for Ctrl-C, s", "Limits"],
            (heavy_row(entry, options.tiny) for entry in catalog.SOLVERS),
        )
    if "startup" in options.sections:
        harness.print_table("Start-up", ["What", "Time", "Limit"], start_up_rows(options.tiny))


if __name__ == "__main__":
    main()
