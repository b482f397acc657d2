"""Signals in memory, in a mapped file or in Dask chunks, behind one way of passing over them."""

from .blocks import Block
from .source import Signals, as_signals

__all__ = ["Block", "Signals", "as_signals"]
