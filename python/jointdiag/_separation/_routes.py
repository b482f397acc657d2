"""The table of routes. Each is a module of this package with ``solve(problem) -> Estimate``."""

from importlib import import_module

from ._problem import Estimate, Problem

ROUTES = {
    "auto": "_auto",
    "cumulant": "_auto",
    "time-frequency": "_time_frequency",
    "sobi": "_sobi",
    "jade": "_jade",
    **dict.fromkeys(("t-aluja", "t-aluja-a", "luj1d", "aluja"), "_thesis"),
    **dict.fromkeys(("a-cluja", "g-cluja", "c-cluja", "uwedge", "cjdi", "jtjd"), "_thesis"),
    "ar-ml": "_ar_ml",
}


def solve(problem: Problem) -> Estimate:
    """Run the route of the problem's method, which is imported on first use."""
    estimate: Estimate = import_module(f"{__package__}.{ROUTES[problem.method]}").solve(problem)
    return estimate
