"""The tuners on made-up surfaces: their own cost, and their convergence beside published code.

python benchmarks/optimisers.py overhead
python benchmarks/optimisers.py convergence    # needs: pip install --no-deps evolopy
"""

import argparse
import contextlib
import io
import random
import time
from importlib import import_module

import numpy as np

from svmtune.tuners import Space, available_tuners, make_tuner, run_search

PAPER_BOX = Space(("log2_C", "log2_gamma"), (-2, -15), (15, 3))
SEEDS = 30


def cube(axes: int, low: float, high: float) -> Space:
    return Space([f"x{axis}" for axis in range(axes)], [low] * axes, [high] * axes)


# The box, the lowest point, the population and the generations.
BOWLS = {
    "2 axes, 100 × 25": (PAPER_BOX, np.array([5, -6]), 100, 25),
    "10 axes, 30 × 100": (cube(10, -100, 100), np.linspace(-40, 60, 10), 30, 100),
    "the same, at the origin": (cube(10, -100, 100), np.zeros(10), 30, 100),
}


def microseconds(name: str, space: Space, budget: int, tries: int) -> str:
    """CPU time for each evaluation of a surface that costs almost nothing."""
    tuner, times = make_tuner(name), []
    try:
        tuner.settle_space(space)
    except ValueError:
        return "refuses"
    for seed in range(tries):
        start = time.process_time()
        rng = np.random.default_rng(seed)
        result = run_search(tuner, lambda p: np.cos(p.sum(axis=1) / 9).round(2), space, budget, rng)
        times.append((time.process_time() - start) / result.evaluations)
    return f"{min(times) * 1e6:.1f}" if min(times) < 1e-5 else f"{min(times) * 1e6:,.0f}"


def overhead() -> None:
    print("| tuner | µs an evaluation, 2 axes | 2000 axes |\n| --- | --: | --: |")
    for name, info in available_tuners().items():
        if info.available and name not in ("default", "optuna"):
            budget = 250 if name == "tpe" else 2500
            few = microseconds(name, PAPER_BOX, budget, 3)
            print(f"| `{name}` | {few} | {microseconds(name, cube(2000, 0, 1), budget, 1)} |")


def evolopy_run(name: str, bowl: tuple, seed: int) -> tuple[float, int]:
    """The lowest value that it found, and the points that it scored, repeated ones left out."""
    space, centre, size, generations = bowl
    seen = {}

    def cost(point: np.ndarray) -> float:
        return seen.setdefault(point.tobytes(), ((point - centre) ** 2).sum())

    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    optimise = getattr(import_module(f"EvoloPy.optimizers.{name.upper()}"), name.upper())
    with contextlib.redirect_stdout(io.StringIO()):
        optimise(cost, space.low.tolist(), space.high.tolist(), len(centre), size, generations)
    # Its hawks score every dive twice, and their generations have no fixed cost.
    return min(seen.values()), len(seen) if name == "hho" else size * generations


def own_run(name: str, bowl: tuple, budget: int, seed: int) -> float:
    space, centre, size, _ = bowl

    def height(points: np.ndarray) -> np.ndarray:
        return -1e6 * ((points - centre) ** 2).sum(axis=1)  # large scores keep all their digits

    tuner = make_tuner(name, population=size)
    return -run_search(tuner, height, space, budget, np.random.default_rng(seed)).best_score / 1e6


def convergence() -> None:
    print(f"| | {' | '.join(BOWLS)} |\n| --- |{' --: |' * len(BOWLS)}")
    for name in ("gwo", "woa", "hho"):
        cells = []
        for bowl in BOWLS.values():
            theirs, budgets = zip(*(evolopy_run(name, bowl, s) for s in range(SEEDS)), strict=True)
            ours = [own_run(name, bowl, budget, seed) for seed, budget in enumerate(budgets)]
            cells.append(f"{np.log10(np.median(ours)):.1f} ({np.log10(np.median(theirs)):.1f})")
        print(f"| `{name}` | {' | '.join(cells)} |".replace("-", "−"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["overhead", "convergence"])
    {"overhead": overhead, "convergence": convergence}[parser.parse_args().table]()
