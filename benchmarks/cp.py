"""CP decomposition beside TensorLy's ``parafac`` and, if it is installed, pyttb's ``cp_als``."""

import time
from importlib import import_module
from importlib.util import find_spec

import numpy as np
from tensorly.decomposition import non_negative_parafac, parafac

import jointdiag as jd

from . import cp_problems, harness

pyttb = import_module("pyttb") if find_spec("pyttb") else None
SUCCESS = 1 + 1e-4  # A residual within this factor of the optimum has reached it.
PATIENCE = 1.0  # Seconds that a peer gets to reach our residual.


def error(tensor, model, mask=True):
    return np.linalg.norm(mask * (tensor - model)) / np.linalg.norm(mask * tensor)


def run_pyttb(tensor, rank, **options):
    np.random.seed(0)  # noqa: NPY002 - pyttb draws its start from the global state.
    return pyttb.cp_als(tensor, rank, printitn=0, **options)[0]


def tensorly_time_to(goal, tensor, rank):
    """Return the milliseconds until TensorLy, with line search and no stop, reaches `goal`."""
    begin, reached = time.perf_counter(), []

    def watch(_, residual):
        reached.append(residual <= goal)
        return bool(reached[-1] or time.perf_counter() - begin > PATIENCE)

    parafac(tensor, rank, 10**6, tol=1e-300, linesearch=True, random_state=0, callback=watch)
    return 1e3 * (time.perf_counter() - begin) if reached[-1] else f"> {1e3 * PATIENCE:.0f}"


def pyttb_time_to(goal, tensor, rank):
    """Return the milliseconds until pyttb, resumed every ten iterations, reaches `goal`."""
    own, model, spent = pyttb.tensor(tensor), "random", 0.0
    while spent < PATIENCE:
        begin = time.perf_counter()
        model = run_pyttb(own, rank, init=model, maxiters=10, stoptol=0)
        spent += time.perf_counter() - begin
        if error(tensor, model.double()) <= goal:
            return 1e3 * spent
    return f"> {1e3 * PATIENCE:.0f}"


def speed_row(name, tensor, rank):
    calls = {
        "ours": lambda: jd.cpd(tensor, rank),
        "tensorly": lambda: parafac(tensor, rank, random_state=0),
    }
    if pyttb and not np.iscomplexobj(tensor):
        own = pyttb.tensor(tensor)
        calls["pyttb"] = lambda: run_pyttb(own, rank)
    seconds, models = harness.race(calls, budget=0.3)
    ours = error(tensor, models["ours"].to_tensor())
    row = [name, 1e3 * seconds.pop("ours"), f"{ours:.6f}"]
    for peer, time_to in (("tensorly", tensorly_time_to), ("pyttb", pyttb_time_to)):
        if peer not in models:
            row += [None] * 3
            continue
        theirs = error(
            tensor, models[peer].double() if peer == "pyttb" else models[peer].to_tensor()
        )
        to_ours = time_to(ours * SUCCESS, tensor, rank) if theirs > ours * SUCCESS else None
        row += [1e3 * seconds[peer], f"{theirs:.6f}", to_ours]
    return [*row, 1e3 * min(seconds.values()) / row[1]]


def speed(title, cases):
    rows = [speed_row(*case) for case in cases]
    peers = (
        f"{peer}{part}"
        for peer in ("TensorLy", "pyttb")
        for part in (" ms", " residual", " ms to ours")
    )
    harness.print_table(title, ["tensor", "ms", "residual", *peers, "speed-up"], rows)
    harness.print_ratios([row[-1] for row in rows])


def constrained_row(name, tensor, rank, mask, nonnegative):
    seen = True if mask is None else mask
    peer, holed = non_negative_parafac if nonnegative else parafac, tensor * seen
    weights = None if mask is None else mask.astype(float)
    seconds, models = harness.race(
        {
            "ours": lambda: jd.cpd(holed, rank, mask=mask, nonnegative=nonnegative),
            "peer": lambda: peer(holed, rank, mask=weights, random_state=0),
        },
        budget=0.3,
    )
    row = [name]
    for key, model in models.items():
        row += [1e3 * seconds[key], f"{error(tensor, model.to_tensor(), seen):.6f}"]
    return [*row, seconds["peer"] / seconds["ours"]]


def optimum_row(name, n_draws):
    """Count the draws that end no higher than a descent from the true factors."""
    reached = 0
    for seed in range(n_draws):
        tensor, factors = cp_problems.FAMILIES[name](seed)
        from_truth = jd.cpd(tensor, method="lm", init=(None, factors)).residual
        reached += jd.cpd(tensor, factors[0].shape[1]).residual <= from_truth * SUCCESS
    return [name, reached]


def rank_row(shape, rank, n_draws, **options):
    draws = (cp_problems.draw(shape, rank, 20, seed, **options)[0] for seed in range(n_draws))
    name = ", ".join(["x".join(map(str, shape)), *(f"{k} {v}" for k, v in options.items())])
    return [name, rank, sum(jd.cpd(tensor).rank == rank for tensor in draws)]


def method_row(name):
    tensor, factors = cp_problems.FAMILIES[name](0)
    rank = factors[0].shape[1]
    methods = ("auto", "als", "ncg", "lm")
    seconds, fits = harness.race({m: lambda m=m: jd.cpd(tensor, rank, method=m) for m in methods})
    return [name, *(f"{1e3 * seconds[m]:.2f} ({fits[m].n_iter})" for m in methods)]


def growth_row(shape):
    tensor = cp_problems.draw(shape, 10, 20)[0]
    calls = {n: lambda n=n: jd.cpd(tensor, 10, n_threads=n) for n in (1, 2)}
    return ["x".join(map(str, shape)), *(1e3 * s for s in harness.race(calls)[0].values())]


def main():
    options = harness.start(
        __doc__,
        speed="the headline table",
        others="odd sizes and more real tensors",
        constrained="masks and non-negativity",
        optimum="how often the optimum is reached",
        rank="how often the estimated rank is right",
        methods="the named methods",
        growth="larger tensors, on one and two threads",
    )
    tiny, sections, table = options.tiny, options.sections, harness.print_table
    if "speed" in sections:
        speed("Default settings", cp_problems.headline(tiny))
    if "others" in sections:
        speed("Other tensors", cp_problems.others(tiny))
    if "constrained" in sections:
        rows = [constrained_row(*case) for case in cp_problems.constrained(tiny)]
        header = ["tensor", "ms", "residual", "TensorLy ms", "TensorLy residual", "speed-up"]
        table("Masks and non-negativity", header, rows)
    if "optimum" in sections:
        count = 2 if tiny else 200
        rows = (optimum_row(name, count) for name in cp_problems.FAMILIES)
        table(f"Draws that reach the optimum, of {count}", ["family", "reached"], rows)
    if "rank" in sections:
        count = 1 if tiny else 50
        cases = [
            ((30, 30, 30), 8),
            ((30, 30, 4), 10),
            ((10, 10, 10), 10),
            ((40, 6, 6), 10),
            ((6,) * 4, 12),
        ]
        rows = [rank_row(*case, count) for case in cases]
        variants = {"congruence": 0.9}, {"positive": True}, {"spread": 10}
        rows += [rank_row((20, 25, 30), 5, count, **variant) for variant in variants]
        table(f"Right estimates at 20 dB, of {count}", ["tensor", "rank", "right"], rows)
    if "methods" in sections:
        names = [list(cp_problems.FAMILIES)[i] for i in ((2,) if tiny else (0, 2, 5, 8, 14))]
        header = ["tensor", "auto", "als", "ncg", "lm"]
        table("Milliseconds (iterations on the whole tensor)", header, map(method_row, names))
    if "growth" in sections:
        shapes = [(20,) * 3] if tiny else [(46,) * 3, (100,) * 3, (215,) * 3, (1000, 100, 100)]
        table("Rank 10", ["tensor", "ms", "ms on two threads"], map(growth_row, shapes))


if __name__ == "__main__":
    main()
