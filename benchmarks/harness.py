"""What all suites share: options, fair timing, tables and the recordings."""

import argparse
import os
import platform
import time
import warnings
from pathlib import Path

import numpy as np
import threadpoolctl

import jointdiag as jd


def start(description, **sections):
    """Parse the command line, limit every library to `--threads`, and name the machine.

    Each keyword is a section of the suite with its help text; `options.sections` holds
    those asked for, by default all.
    """
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--tiny", action="store_true", help="small sizes, to check that it runs")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--figures", type=Path, default=Path("figures"), help="folder for pictures")
    if sections:
        text = "; ".join(f"{name}: {purpose}" for name, purpose in sections.items())
        parser.add_argument(
            "--sections", nargs="+", choices=sections, default=[*sections], help=text
        )
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = str(options.threads)  # Caps jointdiag too.
    threadpoolctl.threadpool_limits(options.threads)
    warnings.simplefilter("ignore")
    kernels = {pool.get("architecture") for pool in threadpoolctl.threadpool_info()} - {None}
    print(
        f"CPU: {_processor()}; BLAS kernel: {', '.join(sorted(kernels))}; "
        f"jointdiag module: {jd.instruction_set}; threads: {options.threads}"
    )
    return options


def _processor():
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.split(":")[1].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor())


def race(calls, rounds=5, budget=0.5):
    """Time the named calls in interleaved rounds; return each one's best seconds and its result.

    A call sits out the later rounds once it has used `budget` seconds. Each turn repeats a
    short call for 10 ms, so that every contender runs with warm caches.
    """
    seconds, spent, results = dict.fromkeys(calls, np.inf), dict.fromkeys(calls, 0.0), {}
    for _ in range(rounds):
        for name, call in calls.items():
            turn_ends = min(spent[name] + 0.01, budget)
            while spent[name] < turn_ends:
                begin = time.perf_counter()
                results[name] = call()
                elapsed = time.perf_counter() - begin
                # A first call may have imported something, so a second follows unless it was long.
                again = seconds[name] == np.inf and elapsed < 2
                spent[name] += min(elapsed, budget / 2) if again else elapsed
                seconds[name] = min(seconds[name], elapsed)
    return seconds, results


def gemm_rate(dtype=np.float64):
    """Return the floating-point operations per second of a large NumPy product."""
    square = np.ones((512, 512), dtype)
    return 2 * 512**3 / race({"gemm": lambda: square @ square})[0]["gemm"]


def print_table(title, header, rows):
    """Print a Markdown table; floats get three significant digits."""
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def _cell(value):
    if isinstance(value, float | np.floating):
        return f"{value:.0f}" if 100 <= abs(value) < 1e7 else f"{value:.3g}"
    return "" if value is None else str(value)


def print_ratios(ratios):
    """Print the geometric mean and the worst of the speed-ups."""
    print(
        f"\nSpeed-up: geometric mean {np.exp(np.log(ratios).mean()):.1f}, worst {min(ratios):.1f}"
    )


def save_figure(figure, options, name):
    """Write a picture into the `--figures` folder."""
    options.figures.mkdir(parents=True, exist_ok=True)
    figure.savefig(options.figures / f"{name}.png", dpi=110, bbox_inches="tight")
    print(f"\nSaved {options.figures / name}.png")
