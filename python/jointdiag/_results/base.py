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

    def _summary(self) -> dict[str, str]:
        names = (f.name for f in fields(self) if f.repr and f.name != "history")
        return {name: _brief(getattr(self, name)) for name in names}

    def __repr__(self) -> str:
        body = ", ".join(f"{name}={text}" for name, text in self._summary().items())
        return f"{type(self).__name__}({body})"

    def _repr_html_(self) -> str:
        from .notebook import as_html  # Kept out of the package's import time.

        notes = getattr(self, "notes", ())
        return as_html(type(self).__name__, self._summary(), self.history, notes)


def _brief(value: object) -> str:
    if shape := getattr(value, "shape", ()):  # NumPy's arrays, or Dask's.
        return f"<{'x'.join(map(str, shape))}>"
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, tuple | list):
        return f"({', '.join(map(_brief, value))})" if len(value) <= 4 else f"<{len(value)} items>"
    return f"{value:.3g}" if isinstance(value, float) else repr(value)
