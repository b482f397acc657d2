"""A recording on disk, larger than the workers' memory, separated on two worker processes."""

import resource
import sys
import tempfile
import time
from pathlib import Path

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

import jointdiag as jd

from . import harness

N_CHANNELS = 16


def write_chunk(path, mixing, length, seed):
    """Half of the sources are Laplace, and half Gaussian with a level that keeps changing."""
    rng = np.random.default_rng(seed)
    half = N_CHANNELS // 2
    levels = np.exp(0.5 * rng.standard_normal((half, length // 8192))).repeat(8192, axis=1)
    sources = np.vstack(
        [rng.laplace(size=levels.shape), levels * rng.standard_normal(levels.shape)]
    )
    np.save(path, mixing @ sources)


def peak_gigabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def main():
    options = harness.start(__doc__)
    n_chunks, length = (4, 2**16) if options.tiny else (120, 2**18)
    mixing = np.random.default_rng(0).standard_normal((N_CHANNELS, N_CHANNELS))
    cluster = LocalCluster(
        2, threads_per_worker=1, memory_limit="1GB", host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client, tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{number}.npy" for number in range(n_chunks)]
        client.gather(
            [client.submit(write_chunk, p, mixing, length, k) for k, p in enumerate(paths)]
        )
        recording = da.map_blocks(
            lambda block_id: np.load(paths[block_id[1]]),
            chunks=((N_CHANNELS,), (length,) * n_chunks),
            meta=np.empty((0, 0)),
        )
        begin = time.perf_counter()
        result = jd.separate(recording)
        seconds = time.perf_counter() - begin
        variances = result.sources.var(axis=1).compute()
        row = (
            recording.nbytes / 1e9,
            seconds,
            jd.metrics.performance_index(result.unmixing @ mixing),
            result.status,
            float(np.abs(variances - 1).max()),
            max(client.run(peak_gigabytes).values()),
            peak_gigabytes(),
        )
    header = (
        "GB",
        "Seconds",
        "Index, dB",
        "Status",
        "Variance error",
        "Worker peak, GB",
        "Client peak, GB",
    )
    harness.print_table(f"{N_CHANNELS} channels in {n_chunks} files", header, [row])


if __name__ == "__main__":
    main()
