"""TunedSVC or TunedSVR, with kernel="rbf", beside GridSearchCV: CPU time and test score.

    python benchmarks/estimator.py uci121 pima statlog-vehicle --repeats 3
    python benchmarks/estimator.py regression --task regression --most-rows 500

Each method tunes and refits on the same 70% of a set's rows, on one thread, and is tested on the
other 30%. The grids have 5 folds. Their rows and targets are standardised once, outside the clock,
so they pay for nothing but libsvm; our time includes our own preprocessing.
"""

import argparse
import os
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, root_mean_squared_error
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold, train_test_split
from sklearn.svm import SVC, SVR
from threadpoolctl import threadpool_limits

from svmtune import TunedSVC, TunedSVR, load_dataset
from svmtune.evaluation import make_preprocessor
from svmtune.evaluation.data import Dataset, find_sources, source_name

Predictor = Callable[[Any], np.ndarray]


def class_grid(X: Any, y: np.ndarray, seed: int) -> Predictor:
    """The 11 × 10 grid of libsvm's guide."""
    grid = {"C": 2.0 ** np.arange(-5, 16, 2), "gamma": 2.0 ** np.arange(-15, 4, 2)}
    folds = StratifiedKFold(5, shuffle=True, random_state=seed)
    return GridSearchCV(SVC(), grid, cv=folds).fit(X, y).predict


def number_grid(X: Any, y: np.ndarray, seed: int) -> Predictor:
    """7 × 7 × 4 points. A larger C would take libsvm far longer still."""
    exponents = {"C": range(-2, 11, 2), "gamma": range(-11, 2, 2), "epsilon": range(-7, 0, 2)}
    grid = {name: 2.0 ** np.array(values) for name, values in exponents.items()}
    folds = KFold(5, shuffle=True, random_state=seed)
    model = GridSearchCV(SVR(), grid, cv=folds).fit(X, (y - y.mean()) / y.std())
    return lambda rows: model.predict(rows) * y.std() + y.mean()


BY_TASK = {
    "classification": (TunedSVC, class_grid, accuracy_score, "accuracy"),
    "regression": (TunedSVR, number_grid, root_mean_squared_error, "RMSE"),
}


def timed(fit: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    began = time.process_time()
    return fit(*arguments), time.process_time() - began


def measure(dataset: Dataset, most_rows: int, seed: int) -> dict[str, float]:
    estimator, grid, metric, _ = BY_TASK[dataset.task]
    rows = np.random.default_rng(seed).permutation(dataset.rows)[:most_rows]
    train, test = map(dataset.take, train_test_split(rows, test_size=0.3, random_state=seed))
    model, seconds = timed(estimator(kernel="rbf", random_state=seed).fit, train.X, train.y)
    preprocessor = make_preprocessor(train.X)
    rival, rival_seconds = timed(grid, preprocessor.fit_transform(train.X), train.y, seed)
    return {
        "rows": len(rows),
        "seconds": seconds,
        "score": metric(test.y, model.predict(test.X)),
        "their seconds": rival_seconds,
        "their score": metric(test.y, rival(preprocessor.transform(test.X))),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a folder of data sets, or one in SVMTUNE_DATA")
    parser.add_argument("sets", nargs="*", help="file names without their endings; by default all")
    parser.add_argument("--task", choices=BY_TASK, default="classification")
    parser.add_argument("--repeats", type=int, default=1, help="train and test splits of each set")
    parser.add_argument("--most-rows", type=int, default=10_000, help="a larger set is sampled")
    options = parser.parse_args()
    folder = options.folder
    if not folder.is_dir():
        folder = Path(os.environ.get("SVMTUNE_DATA", "."), folder)
    sources = {source_name(source): source for source in find_sources(str(folder))}
    if unknown := [name for name in options.sets if name not in sources]:
        parser.error(f"{folder} has no {', '.join(unknown)}")
    warnings.simplefilter("ignore", UserWarning)  # rare classes
    estimator, _, _, score = BY_TASK[options.task]
    estimator(kernel="rbf").fit(np.eye(12), np.arange(12) % 2)  # load the engine before any clock

    print(f"| Set | Rows | Seconds | {score} | `GridSearchCV`: time | {score} |")
    print("| --- |" + " --: |" * 5)
    means = []
    with threadpool_limits(1):
        for name in options.sets or sources:
            dataset = load_dataset(sources[name], task=options.task)
            runs = [measure(dataset, options.most_rows, seed) for seed in range(options.repeats)]
            means.append(mean := pd.DataFrame(runs).mean())
            rows, seconds, ours, their_seconds, theirs = mean
            print(
                f"| {name} | {rows:.0f} | {seconds:.3f} | {ours:.4g} "
                f"| {their_seconds / seconds:.0f}× | {theirs:.4g} |",
                flush=True,
            )
    table = pd.DataFrame(means)
    speed = np.log(table["their seconds"] / table["seconds"])
    ratios = np.log(table["score"] / table["their score"])
    print(
        f"\nGeometric means: {np.exp(speed.mean()):.0f}× less CPU time (least "
        f"{np.exp(speed.min()):.0f}×), and {np.exp(ratios.mean()):.3f} of the grid's {score} "
        f"(standard error {ratios.sem():.3f})."
    )


if __name__ == "__main__":
    main()
