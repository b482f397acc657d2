"""Separate a recording that is never in memory at once, on two worker processes."""

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

import jointdiag as jd


def main():
    # In place of da.from_zarr or the like: eight sources, made chunk by chunk where they are used.
    mixing = np.random.default_rng(0).standard_normal((8, 8))
    sources = da.random.default_rng(1).laplace(size=(8, 1_000_000), chunks=(8, 250_000))
    recording = sources.map_blocks(lambda chunk: mixing @ chunk, dtype=float)

    result = jd.separate(recording)

    index = jd.metrics.performance_index(result.unmixing @ mixing)
    print(f"Performance index: {index:.1f} dB; status: {result.status}")
    print("Still lazy:", result.sources)
    cleaned = result.remove(recording, [0])
    share = (cleaned.var() / recording.var()).compute()
    print(f"Without source 0, {share:.0%} of the variance is left")


if __name__ == "__main__":
    cluster = LocalCluster(2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster):
        main()
