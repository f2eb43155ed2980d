"""TunedSVC beside GridSearchCV and Optuna's TPE: CPU time and test accuracy.

    python benchmarks/estimator.py DATA_FOLDER pima statlog-vehicle --repeats 3

Each method tunes and refits on the same 70% of a set's rows, on one thread, and is tested on the
other 30%. The rivals search libsvm's box with 5 folds. Their rows are preprocessed once, outside
the clock, so they pay for nothing but `SVC`; TunedSVC's time includes its own preprocessing.
"""

import argparse
import os
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import optuna
import pandas as pd
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from svmtune import TunedSVC, load_dataset
from svmtune.evaluation import make_preprocessor
from svmtune.evaluation.data import Dataset, find_sources, source_name
from svmtune.evaluation.problem import Problem
from svmtune.evaluation.resampling import make_splits

GRID = {"C": 2.0 ** np.arange(-5, 16, 2), "gamma": 2.0 ** np.arange(-15, 4, 2)}
TRIALS = 100
OURS = "TunedSVC"


def grid_search(X: Any, y: np.ndarray, seed: int) -> Any:
    return GridSearchCV(SVC(), GRID, cv=five_folds(seed)).fit(X, y)


def tpe_search(X: Any, y: np.ndarray, seed: int) -> Any:
    def score(trial: optuna.Trial) -> float:
        point = {name: trial.suggest_float(name, v[0], v[-1], log=True) for name, v in GRID.items()}
        return cross_val_score(SVC(**point), X, y, cv=five_folds(seed)).mean()

    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(score, n_trials=TRIALS)
    return SVC(**study.best_params).fit(X, y)


def five_folds(seed: int) -> StratifiedKFold:
    return StratifiedKFold(5, shuffle=True, random_state=seed)


RIVALS = {"GridSearchCV": grid_search, "TPE": tpe_search}


def timed(fit: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    began = time.process_time()
    return fit(*arguments), time.process_time() - began


def measure(dataset: Dataset, rivals: list[str], seed: int) -> dict[str, float]:
    ((train_rows, test_rows),) = make_splits("70/30", dataset.y, seed=seed)
    train, test = (Problem(dataset.X, dataset.y).take(rows) for rows in (train_rows, test_rows))
    model, seconds = timed(TunedSVC(random_state=seed).fit, train.X, train.y)
    row = {f"{OURS} s": seconds, f"{OURS} accuracy": model.score(test.X, test.y)}
    preprocessor = make_preprocessor(train.X)
    prepared = preprocessor.fit_transform(train.X)
    for name in rivals:
        model, seconds = timed(RIVALS[name], prepared, train.y, seed)
        row[f"{name} s"] = seconds
        row[f"{name} accuracy"] = model.score(preprocessor.transform(test.X), test.y)
    return row


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a folder of data sets, or one in SVMTUNE_DATA")
    parser.add_argument("sets", nargs="+", help="file names without their endings")
    parser.add_argument("--repeats", type=int, default=1, help="train and test splits of each set")
    parser.add_argument("--against", nargs="+", choices=RIVALS, default=list(RIVALS))
    options = parser.parse_args()
    folder = options.folder
    if not folder.is_dir():
        folder = Path(os.environ.get("SVMTUNE_DATA", "."), folder)
    sources = {source_name(source): source for source in find_sources(str(folder))}
    if unknown := [name for name in options.sets if name not in sources]:
        parser.error(f"{folder} has no {', '.join(unknown)}")
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    warnings.simplefilter("ignore", UserWarning)  # rare classes, and edges of the space
    TunedSVC().fit(np.eye(12), np.arange(12) % 2)  # load the compiled engine before any clock

    titles = [f"{name} {what}" for name in options.against for what in ("s", "ratio", "accuracy")]
    print_row("data", "rows", f"{OURS} s", f"{OURS} accuracy", *titles)
    print_row("---", *["--:"] * (3 + len(titles)))
    means = []
    with threadpool_limits(1):
        for name in options.sets:
            dataset = load_dataset(sources[name])
            runs = [measure(dataset, options.against, seed) for seed in range(options.repeats)]
            means.append(mean := pd.DataFrame(runs).mean())
            cells = [f"{mean[f'{OURS} s']:.3f}", f"{mean[f'{OURS} accuracy']:.4f}"]
            for rival in options.against:
                seconds, accuracy = mean[f"{rival} s"], mean[f"{rival} accuracy"]
                cells += [
                    f"{seconds:.1f}",
                    f"{seconds / mean[f'{OURS} s']:.0f}×",
                    f"{accuracy:.4f}",
                ]
            print_row(name, dataset.rows, *cells)
    table = pd.DataFrame(means)
    for rival in options.against:
        ratios = table[f"{rival} s"] / table[f"{OURS} s"]
        gains = table[f"{OURS} accuracy"] - table[f"{rival} accuracy"]
        error = f" (standard error {gains.sem():.4f})" if len(gains) > 1 else ""
        print(
            f"\nAgainst {rival}: {np.exp(np.log(ratios).mean()):.0f}× less CPU time (geometric "
            f"mean; least {ratios.min():.0f}×), mean test accuracy {gains.mean():+.4f}{error}."
        )


if __name__ == "__main__":
    main()
