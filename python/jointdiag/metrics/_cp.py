"""Measures of a CP model."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, check_array
from .._cp_checks import check_model
from ._assignment import best_assignment


def _standard_form(model: Any, name: str) -> tuple[Array, list[Array]]:
    """Return the same model with unit columns, but for those that are zero."""
    weights, factors = check_model(model, name)
    units = []
    for factor in factors:
        peaks = np.abs(factor).max(axis=0)
        scaled = factor / np.where(peaks > 0, peaks, 1)
        norms = np.maximum(np.linalg.norm(scaled, axis=0), 1)
        units.append(scaled / norms)
        weights = weights * peaks * norms
    return weights, units


def _lengths(factors: list[Array]) -> tuple[int, ...]:
    return tuple(map(len, factors))


def factor_match_score(estimate: Any, reference: Any, *, weight_penalty: bool = True) -> float:
    """Return how alike two CP models are, from 0 to 1, whatever their order and scaling.

    Components are paired so that the mean score is largest. A pair's score is the product over the
    modes of the absolute cosines between its columns.

    Parameters
    ----------
    estimate, reference : (weights, factors)
        Models of one shape; the weights may be None. Components of `reference` that are left
        without a partner score zero, and surplus ones of `estimate` are ignored.
    weight_penalty : bool
        Multiply each pair's score by the ratio of its smaller to its larger norm.

    Examples
    --------
    >>> factors = [np.eye(2)] * 3
    >>> factor_match_score(([2, 1], [-f[:, ::-1] for f in factors]), ([1, 4], factors))
    0.75
    """
    found_weights, found = _standard_form(estimate, "estimate")
    true_weights, true = _standard_form(reference, "reference")
    if _lengths(found) != _lengths(true):
        raise ValueError(
            f"estimate must model the shape {_lengths(true)}, found shape {_lengths(found)}"
        )
    scores = np.prod([np.abs(a.conj().T @ b) for a, b in zip(true, found, strict=True)], axis=0)
    if weight_penalty:
        norms = np.abs(true_weights)[:, None], np.abs(found_weights)
        larger = np.maximum(*norms)
        scores *= np.divide(np.minimum(*norms), larger, out=np.ones_like(larger), where=larger > 0)
    wide = scores.T if scores.shape[0] > scores.shape[1] else scores
    total = wide[np.arange(len(wide)), best_assignment(wide)].sum()
    return min(float(total) / len(true_weights), 1.0)


def core_consistency(tensor: ArrayLike, model: Any) -> float:
    """Return the core consistency diagnostic (CORCONDIA) of a CP model, in per cent.

    It compares the least-squares Tucker core of the model's factors with the identity that CP
    assumes. It is near 100 for a fitting rank, and drops, often below zero, for one too high. The
    weights are shared equally among the modes.

    Parameters
    ----------
    tensor : array_like
        The fitted tensor. Fill any missing entries from the model first.
    model : (weights, factors)
        Its rank must not exceed the length of any mode. Components of weight zero are left out.

    Examples
    --------
    >>> factors = [np.array([[1, 1], [0, 1]])] * 3
    >>> round(core_consistency(np.einsum("ir,jr,kr->ijk", *factors), (None, factors)), 6)
    100.0
    """
    weights, factors = _standard_form(model, "model")
    shape = _lengths(factors)
    core = check_array(tensor, "tensor", len(shape), str(shape))
    if core.shape != shape:
        raise ValueError(f"tensor must have the model's shape {shape}, found shape {core.shape}")
    present = weights != 0
    rank = np.count_nonzero(present)
    if not 1 <= rank <= min(shape):
        raise ValueError(
            f"the core is determined only for ranks from 1 to {min(shape)}, the length of the "
            f"shortest mode; model has {rank} components that are not zero"
        )
    shares = np.abs(weights[present]) ** (1 / len(shape))
    factors[0] = factors[0] * np.sign(weights)
    for factor in factors:
        projection = np.linalg.pinv(factor[:, present]) / shares[:, None]
        core = np.tensordot(core, projection, (0, 1))
    core[(np.arange(rank),) * len(shape)] -= 1
    return float(100 * (1 - np.vdot(core, core).real / rank))
