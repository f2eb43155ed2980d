"""How often the intervals of `svmtune tune` and `predict` hold the truth.

    python benchmarks/estimate_coverage.py --samples 100
    python benchmarks/estimate_coverage.py --folder regression

The first draws made-up samples, and measures each saved model's true score on fresh rows. The
second tunes on a part of each real set, and counts the other rows inside their intervals.
"""

import argparse
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from svmtune import load_dataset, predict, tune
from svmtune.evaluation.data import find_sources

COLUMNS = 10
FRESH_ROWS = 3000
Rng = np.random.Generator


def classes(shift: float, rows: int, rng: Rng, every: int = 2) -> pd.DataFrame:
    y = (np.arange(rows) % every == 0).astype(int)
    X = rng.normal(shift * y[:, None], 1, (rows, COLUMNS))
    return pd.DataFrame(X).add_prefix("x").assign(label=y)


def replicates(rows: int, rng: Rng) -> pd.DataFrame:
    case = np.arange(rows) // 3
    table = classes(0, rows // 3, rng).iloc[case]
    table.iloc[:, :COLUMNS] += rng.normal(0, 0.1, (rows, COLUMNS))
    return table.assign(subject=case)


def series(rows: int, rng: Rng) -> pd.DataFrame:
    slow = lfilter([0.44], [1, -0.9], rng.normal(size=(rows, COLUMNS + 1)), axis=0)
    y = slow[:, 0] + slow[:, 1] + slow[:, -1] > 0
    return pd.DataFrame(slow[:, :-1]).add_prefix("x").assign(label=y.astype(int))


def numbers(rows: int, rng: Rng) -> pd.DataFrame:
    X = rng.normal(size=(rows, COLUMNS))
    y = X[:, 0] + np.sin(2 * X[:, 1]) + 0.5 * rng.standard_t(5, rows)
    return pd.DataFrame(X).add_prefix("x").assign(label=y)


SCENARIOS: dict[str, tuple[Callable[[int, Rng], pd.DataFrame], int, dict[str, Any]]] = {
    "100 rows, random labels": (partial(classes, 0.0), 100, {}),
    "100 rows, weak signal": (partial(classes, 0.4), 100, {}),
    "100 rows, strong signal": (partial(classes, 1.0), 100, {}),
    "200 rows, a tenth positive": (partial(classes, 0.5, every=10), 200, {}),
    "20 cases × 3 replicates, random labels": (replicates, 60, {"groups": "subject"}),
    "a series of 300 rows": (series, 300, {"time": "rows"}),
    "100 rows, regression (R²)": (numbers, 100, {}),
}


def cover_estimates(samples: int, kernel: str, names: list[str]) -> None:
    print("| data | mean estimate | mean truth | coverage |\n| --- | --: | --: | --: |")
    for name, (draw, rows, options) in SCENARIOS.items():
        if names and not any(word in name for word in names):
            continue
        outcomes = []
        for sample in range(samples):
            rng = np.random.default_rng(sample)
            result = tune(draw(rows, rng), "label", kernel=kernel, seed=sample, **options)
            truth = predict(result.model, draw(FRESH_ROWS, rng)).attrs["scores"][
                result.model.metric
            ]
            value, low, high = result.assessment.estimate
            outcomes.append((value, truth, low <= truth <= high))
        estimate, truth, coverage = np.mean(outcomes, axis=0)
        print(f"| {name} | {estimate:.3f} | {truth:.3f} | {coverage:.0%} |", flush=True)


def cover_predictions(folder: Path, kernel: str) -> None:
    print("| set | training rows | new rows | 80% intervals hold | 95% intervals hold |")
    print("| --- | --: | --: | --: | --: |")
    shares = []
    for source in find_sources(str(folder)):
        dataset = load_dataset(source, task="regression")
        table = dataset.X.assign(target=dataset.y).sample(frac=1, random_state=0)
        old, new = table[: min(len(table) // 2, 500)], table[min(len(table) // 2, 500) :]
        model = tune(old, "target", task="regression", kernel=kernel).model
        shares.append(
            [predict(model, new, level=p).attrs["scores"]["coverage"] for p in (0.8, 0.95)]
        )
        cells = " | ".join(f"{share:.1%}" for share in shares[-1])
        print(f"| {dataset.name} | {len(old)} | {len(new)} | {cells} |", flush=True)
    print("| mean | | | {:.1%} | {:.1%} |".format(*np.mean(shares, axis=0)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--samples", type=int, default=100)
    parser.add_argument("--only", nargs="+", default=[], help="words in the scenarios to run")
    parser.add_argument("--kernel", default="rbf")
    parser.add_argument("--folder", type=Path, help="of regression sets, or one in SVMTUNE_DATA")
    options = parser.parse_args()
    if (folder := options.folder) is None:
        cover_estimates(options.samples, options.kernel, options.only)
    else:
        root = "." if folder.is_dir() else os.environ.get("SVMTUNE_DATA", ".")
        cover_predictions(root / folder, options.kernel)


if __name__ == "__main__":
    main()
