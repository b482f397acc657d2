"""The HTML form of a result. It sets no colours, so that it suits light and dark themes."""

from collections.abc import Mapping, Sequence
from html import escape

import numpy as np

from .._checks import Array

_CELL = 'style="text-align:left;padding:0 0.6em"'
_WIDTH, _HEIGHT = 120, 18


def as_html(title: str, summary: Mapping[str, str], history: Array, notes: Sequence[str]) -> str:
    """Return a table with a row per field, a sketch of the history, and the notes."""
    cells = {name: f"<code>{escape(text)}</code>" for name, text in summary.items()}
    if np.ndim(history) == 1 and len(history) > 1:
        cells["residual"] += f" {_sparkline(history)}"
    if notes:
        cells["notes"] = "<br>".join(map(escape, notes))
    rows = "".join(f"<tr><th {_CELL}>{k}</th><td {_CELL}>{v}</td></tr>" for k, v in cells.items())
    return f"<table><caption {_CELL}><b>{title}</b></caption>{rows}</table>"


def _sparkline(history: Array) -> str:
    """Draw the history on a logarithmic scale, with at most a point per pixel."""
    shown = history[np.linspace(0, len(history) - 1, min(len(history), _WIDTH)).astype(int)]
    levels = np.log(np.maximum(shown.astype(float), 1e-16 * float(shown.max()) + 1e-300))
    depths = 1 + (_HEIGHT - 2) * (levels.max() - levels) / (np.ptp(levels) or 1)
    pairs = zip(np.linspace(0, _WIDTH, len(depths)), depths, strict=True)
    points = " ".join(f"{x:.0f},{y:.1f}" for x, y in pairs)
    return (
        f'<svg width="{_WIDTH}" height="{_HEIGHT}" style="vertical-align:middle">'
        "<title>history</title>"
        f'<polyline points="{points}" fill="none" stroke="currentColor"/></svg>'
    )
