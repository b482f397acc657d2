"""The fields and the display that all results share."""

from dataclasses import dataclass, fields

import numpy as np

from .._checks import Array


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)  # Arrays have no single truth value.
class Result:
    """How a solver's search ended.

    Attributes
    ----------
    converged : bool
        Whether the solver met its tolerance.
    n_iter : int
        Iterations done.
    residual : float
        The solver's measure of misfit at the result.
    history : ndarray, shape (n_iter,)
        The residual after each iteration.
    method : str
        What really ran.
    """

    converged: bool
    n_iter: int
    residual: float
    history: Array
    method: str

    def __repr__(self) -> str:
        shown = (f for f in fields(self) if f.repr and f.name != "history")
        body = ", ".join(f"{f.name}={_brief(getattr(self, f.name))}" for f in shown)
        return f"{type(self).__name__}({body})"


def _brief(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"<{'x'.join(map(str, value.shape))}>"
    if isinstance(value, tuple | list):
        return f"({', '.join(map(_brief, value))})" if len(value) <= 4 else f"<{len(value)} items>"
    return f"{value:.3g}" if isinstance(value, float) else repr(value)
