"""Which folds choose the better setting on a drifting series, and which estimate it truly.

    python benchmarks/folds_in_time.py [--occupancy datatest.txt]

An RBF grid is searched on the first 60% of each series, and its choice predicts the rest.
"""

import argparse
from itertools import product

import numpy as np
from scipy.signal import lfilter

from svmtune import load_dataset
from svmtune.evaluation import SVMObjective
from svmtune.evaluation.resampling import make_splits

ROWS = 700
GRID = np.array(list(product(range(-2, 13, 2), range(-13, 3, 2))), dtype=float)
INNER = ("kf3", "blocked3", "forward3")
OUTER = {"kf5": "kf3", "blocked5": "blocked3", "forward5": "blocked3"}

Series = tuple[np.ndarray, np.ndarray]


def wander(rng: np.random.Generator, columns: int, memory: float) -> np.ndarray:
    noise = rng.normal(size=(ROWS + 500, columns))
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], noise, axis=0)[500:]


def spells(rng: np.random.Generator, classes: int, length: int) -> np.ndarray:
    return rng.integers(0, classes, ROWS // length + 1)[np.arange(ROWS) // length]


def slow_nuisance(rng: np.random.Generator) -> Series:
    y = spells(rng, 2, 35)
    return np.column_stack([3 * y[:, None] + 0.8 * wander(rng, 1, 0.7), wander(rng, 4, 0.995)]), y


def trend(rng: np.random.Generator) -> Series:
    causes = wander(rng, 2, 0.9)
    rising = np.linspace(0, 4, ROWS)[:, None] + 0.3 * wander(rng, 3, 0.95)
    y = causes[:, 0] + causes[:, 1] ** 2 + rng.normal(0, 0.3, ROWS) > 0.8
    return np.column_stack([causes, rising]), y


def turning_boundary(rng: np.random.Generator) -> Series:
    X, angle = wander(rng, 5, 0.9), np.linspace(0, 1.2, ROWS)
    return X, X[:, 0] * np.cos(angle) + X[:, 1] * np.sin(angle) + rng.normal(0, 0.3, ROWS) > 0


def ageing_sensors(rng: np.random.Generator) -> Series:
    y = spells(rng, 3, 10)
    drift = np.linspace(0, 2.5, ROWS)[:, None] * rng.normal(size=5)
    return rng.normal(size=(3, 5))[y] + drift + 0.6 * wander(rng, 5, 0.8), y


def no_signal(rng: np.random.Generator) -> Series:
    return wander(rng, 5, 0.98), spells(rng, 2, 20)


def tuned_score(series: Series, inner: str, train: np.ndarray, test: np.ndarray) -> float:
    X, y = series
    best = GRID[SVMObjective(X[train], y[train], inner)(GRID).argmax()]
    return SVMObjective(X, y, [(train, test)])(best)


def measure(series: Series) -> list[float]:
    y = series[1]
    past, future = np.split(np.arange(len(y)), [int(0.6 * len(y))])
    reached = [tuned_score(series, inner, past, future) for inner in INNER]
    estimates = [
        np.mean([tuned_score(series, inner, *split) for split in make_splits(outer, y[past])])
        for outer, inner in OUTER.items()
    ]
    return reached + estimates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--occupancy", help="datatest.txt of Candanedo and Feldheim (2016)")
    parser.add_argument("--samples", type=int, default=16, help="of each of five kinds of drift")
    arguments = parser.parse_args()
    kinds = (slow_nuisance, trend, turning_boundary, ageing_sensors, no_signal)
    seeds = range(arguments.samples)
    made = [measure(kind(np.random.default_rng(seed))) for kind in kinds for seed in seeds]
    rows = {f"{len(made)} simulated": np.mean(made, axis=0)}
    if arguments.occupancy:
        dataset = load_dataset(arguments.occupancy)
        rows["Occupancy"] = measure((dataset.X.to_numpy(), dataset.y))
    headings = [*(f"Tuned on `{name}`" for name in INNER), *(f"Estimate by `{n}`" for n in OUTER)]
    print("| Series |", " | ".join(headings), "|\n| --- |" + " --: |" * len(headings))
    for name, figures in rows.items():
        print(f"| {name} |", " | ".join(f"{figure:.3f}" for figure in figures), "|")


if __name__ == "__main__":
    main()
