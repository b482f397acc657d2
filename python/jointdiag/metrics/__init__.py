"""Measures of how good a diagonalization, a separation or a CP model is."""

from ._assignment import best_assignment
from ._cp import core_consistency, factor_match_score
from ._indices import amari_distance, off_diagonal_ratio, performance_index
from ._matching import match, sir

__all__ = [
    "amari_distance",
    "best_assignment",
    "core_consistency",
    "factor_match_score",
    "match",
    "off_diagonal_ratio",
    "performance_index",
    "sir",
]
