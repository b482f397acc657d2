"""Loads the extension module for the widest vector instructions that the processor has."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from . import _cpu

__all__ = ["available", "instruction_set", "native"]

available = [name for name in _cpu.built.split() if _cpu.can_run(name)]
instruction_set = os.environ.get("JOINTDIAG_INSTRUCTION_SET") or "".join(available[-1:])
if instruction_set not in available:
    raise ImportError(
        f"this processor can run the jointdiag modules {available} of those built "
        f"({_cpu.built}), not {instruction_set!r}; check JOINTDIAG_INSTRUCTION_SET"
    )

if TYPE_CHECKING:
    from . import _native as native
else:
    native = import_module(f"{__package__}._core_{instruction_set}")
