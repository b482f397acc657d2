"""Source separation: `separate`, and a file for each of its routes."""

from ._separate import separate

__all__ = ["separate"]
