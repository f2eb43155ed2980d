"""How often the interval of `svmtune tune` holds the saved model's true accuracy.

    python benchmarks/estimate_coverage.py --samples 200

Each sample is drawn from two normal classes, and the truth is measured on 5000 fresh rows.
"""

import argparse

import numpy as np
import pandas as pd

from svmtune import tune

COLUMNS = 10
# name: (independent cases, replicates of each, shift between the classes in every column)
SCENARIOS = {
    "100 rows, random labels": (100, 1, 0.0),
    "100 rows, weak signal": (100, 1, 0.4),
    "100 rows, strong signal": (100, 1, 1.0),
    "20 cases × 3 replicates, random labels": (20, 3, 0.0),
}


def draw(
    cases: int, replicates: int, shift: float, rng: np.random.Generator
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    case = np.repeat(np.arange(cases), replicates)
    y = case % 2
    X = rng.normal(size=(cases, COLUMNS))[case] + rng.normal(0, 0.1, (len(case), COLUMNS))
    return pd.DataFrame(X + shift * y[:, None]).add_prefix("x"), y, case


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--samples", type=int, default=200)
    samples = parser.parse_args().samples
    print("| data | mean estimate | mean truth | coverage |\n| --- | --: | --: | --: |")
    for name, (cases, replicates, shift) in SCENARIOS.items():
        outcomes = []
        for sample in range(samples):
            rng = np.random.default_rng(sample)
            X, y, case = draw(cases, replicates, shift, rng)
            result = tune((X, y), groups=case if replicates > 1 else None, seed=sample)
            truth = result.model.pipeline.score(*draw(5000, 1, shift, rng)[:2])
            value, low, high = result.assessment.estimate
            outcomes.append((value, truth, low <= truth <= high))
        estimate, truth, coverage = np.mean(outcomes, axis=0)
        print(f"| {name} | {estimate:.3f} | {truth:.3f} | {coverage:.0%} |", flush=True)


if __name__ == "__main__":
    main()
