"""The TensorLy adapter beside the functions that it replaces, with the same arguments."""

import numpy as np
from tensorly import decomposition

from jointdiag.compat import tensorly as adapter

from . import harness
from .cp import error
from .cp_problems import draw, thesis


def cases(tiny):
    """Yield a name, the function's name, and its arguments."""
    small = draw((13, 17, 11), 3, 20, positive=True)[0]
    yield "13x17x11, rank 3", "parafac", small, 3, {}
    yield "13x17x11, rank 3", "non_negative_parafac", small, 3, {}
    if tiny:
        return
    cube, positive = draw((47,) * 3, 8, 20)[0], draw((30, 80, 40), 5, 20, positive=True)[0]
    mask = (np.random.default_rng(1).random(cube.shape) > 0.3) * 1.0
    yield "47^3, rank 8", "parafac", cube, 8, {}
    yield "47^3, rank 8, single precision", "parafac", cube.astype(np.float32), 8, {}
    yield "47^3, rank 8, random start", "parafac", cube, 8, {"init": "random"}
    yield "47^3, rank 8, 30% missing", "parafac", cube * mask, 8, {"mask": mask}
    yield "12x15x20x10 complex, rank 10", "parafac", thesis(10)[0], 10, {}
    yield "30x80x40, rank 5", "non_negative_parafac", positive, 5, {}


def compare(name, function, tensor, rank, options):
    seconds, models = harness.race(
        {
            module: lambda m=module: getattr(m, function)(tensor, rank, random_state=0, **options)
            for module in (adapter, decomposition)
        }
    )
    errors = [error(tensor, m.to_tensor(), options.get("mask", True)) for m in models.values()]
    ours, theirs = seconds.values()
    return [
        f"`{function}`",
        name,
        1e3 * ours,
        1e3 * theirs,
        theirs / ours,
        *(f"{e:.6f}" for e in errors),
    ]


def main():
    rows = [compare(*case) for case in cases(harness.start(__doc__).tiny)]
    header = [
        "function",
        "tensor",
        "ms",
        "TensorLy ms",
        "speed-up",
        "residual",
        "TensorLy residual",
    ]
    harness.print_table("TensorLy adapter", header, rows)
    harness.print_ratios([row[4] for row in rows])


if __name__ == "__main__":
    main()
