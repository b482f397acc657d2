"""Separate five QPSK transmitters that seven noisy antennas receive at once."""

import matplotlib.pyplot as plt

import jointdiag as jd

symbols = jd.simulate.sources("qpsk", 5, 4096)
signals, mixing = jd.simulate.mixture(symbols, 7, snr=20)

result = jd.separate(signals)

index = jd.metrics.performance_index(result.unmixing @ mixing)
print(f"Found {len(result.sources)} sources on {len(signals)} sensors; status: {result.status}")
print(f"Performance index: {index:.1f} dB")

figure, (before, after) = plt.subplots(2, 7, figsize=(14, 4.4), layout="constrained")
for number, (ax, sensor) in enumerate(zip(before, signals, strict=True), 1):
    jd.plot.constellation(sensor, ax=ax).set_title(f"Sensor {number}")
for number, (ax, source) in enumerate(zip(after, result.sources, strict=False), 1):
    jd.plot.constellation(source, ax=ax).set_title(f"Source {number}")
for ax in after[len(result.sources) :]:
    ax.remove()
figure.savefig("constellations.png", dpi=100)
print("Saved constellations.png")
