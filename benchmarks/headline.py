"""Draw the README's picture from the speed-ups that the benchmark pages record."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

from . import harness

PAGES = Path(__file__).parents[1] / "docs" / "benchmarks"
# The page, the title of its panel, and how many leading columns name a row.
PANELS = [
    ("matrices", "Matrix sets (n, K)\nover qndiag or pyRiemann", 3),
    ("cp", "CP decomposition\nover TensorLy or pyttb", 1),
    ("separation", "Separation\nover FastICA or Picard", 1),
]


def first_table(page):
    table = re.search(r"(^\|.*\n)+", (PAGES / f"{page}.md").read_text(encoding="utf-8"), re.M)[0]
    header, _, *rows = ([c.strip() for c in line.split("|")[1:-1]] for line in table.splitlines())
    return [name.lower() for name in header], rows


def main():
    options = harness.start(__doc__)
    figure, axes = plt.subplots(1, 3, figsize=(14, 3.8), layout="constrained")
    for ax, (page, title, n_names) in zip(axes, PANELS, strict=True):
        header, rows = first_table(page)
        ratios = [float(row[header.index("speed-up")]) for row in rows]
        names = [", ".join(row[:n_names]).split(":")[0] for row in rows]
        ax.bar_label(ax.barh(names, ratios), [f"{ratio:.3g}x" for ratio in ratios], padding=3)
        ax.set(title=title, xlim=(0, 1.25 * max(ratios)), xticks=[])
        ax.invert_yaxis()
        ax.spines[["top", "right", "bottom"]].set_visible(False)
    harness.save_figure(figure, options, "speed")


if __name__ == "__main__":
    main()
