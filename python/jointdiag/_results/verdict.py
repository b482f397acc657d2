"""How far to trust separated sources."""

from typing import NamedTuple

from .._checks import Array


class Verdict(NamedTuple):
    """The status of a separation and of its outputs, with the outputs that each reason concerns."""

    status: str
    source_status: list[str]
    reasons: dict[str, Array]

    def notes(self, order: Array) -> tuple[str, ...]:
        """Spell the reasons out for the outputs in their final order."""
        concerned = ((text, flags[order]) for text, flags in self.reasons.items() if flags.any())
        return tuple(f"Sources {flags.nonzero()[0].tolist()}: {text}." for text, flags in concerned)
