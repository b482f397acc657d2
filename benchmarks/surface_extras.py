"""The public functions that need more than one array, or none, set up for `benchmarks.surface`."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

import jointdiag as jd
from jointdiag import autoregressive, metrics, simulate

from .catalog_problems import MATRICES, SIGNALS, TENSOR, TENSORS, Family


class Extra(NamedTuple):
    name: str
    family: Family
    prepare: Callable  # From the family's data to the call that is timed.
    dtypes: str = "dD"
    mixing: str = "general"


def _partials(signals):
    return np.random.default_rng(0).uniform(-0.7, 0.7, (len(signals), 4))


def _model(tensor):
    return jd.cpd(tensor, len(tensor), max_iter=3)


def _likelihood(signals):
    return partial(autoregressive.log_likelihood, signals, np.eye(len(signals)), _partials(signals))


def _simulation(function):
    return lambda stack: partial(function, stack.shape[1], len(stack))


EXTRAS = [
    Extra(
        "result:Diagonalization.transform",
        MATRICES,
        lambda x: partial(jd.diagonalize(x).transform, x),
    ),
    Extra("result:Separation.transform", SIGNALS, lambda x: partial(jd.separate(x).transform, x)),
    Extra("result:Separation.remove", SIGNALS, lambda x: partial(jd.separate(x).remove, x, [0])),
    Extra("result:CPDecomposition.to_tensor", TENSOR, lambda x: _model(x).to_tensor),
    Extra("model:log_likelihood", SIGNALS, _likelihood),
    Extra(
        "model:cramer_rao_bound",
        SIGNALS,
        lambda x: partial(autoregressive.cramer_rao_bound, _partials(x), x.shape[1]),
        "d",
    ),
    Extra(
        "metrics:performance_index", MATRICES, lambda x: partial(metrics.performance_index, x[0])
    ),
    Extra("metrics:amari_distance", MATRICES, lambda x: partial(metrics.amari_distance, x[0])),
    Extra(
        "metrics:best_assignment", MATRICES, lambda x: partial(metrics.best_assignment, x[0]), "d"
    ),
    Extra("metrics:match", SIGNALS, lambda x: partial(metrics.match, x, x)),
    Extra("metrics:sir", SIGNALS, lambda x: partial(metrics.sir, x, x)),
    Extra(
        "metrics:factor_match_score",
        TENSOR,
        lambda x: partial(metrics.factor_match_score, *[_model(x)] * 2),
    ),
    Extra(
        "metrics:core_consistency",
        TENSOR,
        lambda x: partial(metrics.core_consistency, x, _model(x)),
    ),
    Extra("simulate:matrix_set", MATRICES, _simulation(simulate.matrix_set), "d"),
    Extra("simulate:covariance_set", TENSORS, _simulation(simulate.covariance_set), "d"),
    Extra("simulate:tensor_set", TENSORS, _simulation(simulate.tensor_set), "d"),
    Extra("simulate:sources", SIGNALS, lambda x: partial(simulate.sources, "qpsk", *x.shape), "d"),
    Extra(
        "simulate:autoregressive_sources",
        SIGNALS,
        lambda x: partial(simulate.autoregressive_sources, _partials(x), x.shape[1]),
        "d",
    ),
    Extra("simulate:mixture", SIGNALS, lambda x: partial(simulate.mixture, x, snr=20)),
]
