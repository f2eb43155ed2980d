"""Time the engine against scikit-learn's SVC, side by side, and print the tables.

    python benchmarks/engine.py [DATA] [--suites search,grid,kernels,cores,large,scaling]

DATA is a folder that holds uci121/ (default: SVMTUNE_DATA). Without one, the built-in sets are
used. Times are CPU times on one core. Ours include the objective's set-up; SVC's are `fit` and
`predict` alone, on a sample of the distinct points, spread evenly over the box.
"""

import argparse
import gc
import os
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from svmtune.evaluation import SVMObjective, compile_engine, make_preprocessor, make_svc
from svmtune.evaluation.data import BUILT_IN, load_dataset
from svmtune.evaluation.resampling import make_splits, single_cv
from svmtune.experiments.spaces import make_space
from svmtune.tuners import make_tuner, run_search

TUNED_ON = (
    "wine conn-bench-sonar-mines-rocks libras ilpd-indian-liver pima statlog-vehicle "
    "statlog-german-credit yeast statlog-image spambase"
)
HELD_OUT = (
    "glass ionosphere arrhythmia soybean oocytes_merluccius_states_2f contrac steel-plates "
    "cardiotocography-10clases ozone waveform"
)
LARGE = "pendigits nursery magic"
TUNERS = ("ga", "pso", "eda", "random", "grid")
LIBSVM_GRID = np.array([(c, g) for c in range(-5, 16, 2) for g in range(-15, 4, 2)], dtype=float)


@dataclass
class Case:
    name: str
    is_held_out: bool
    X: Any
    y: np.ndarray

    def describe(self) -> dict[str, Any]:
        shape = f"{len(self.y)} × {self.X.shape[1]}, {len(set(self.y))}"
        return {"set": self.name, "rows × columns, classes": shape}

    def single_cv(self) -> list[Any]:
        """All ten splits of a small set. A ratio needs no more than one of a large one."""
        return [split[:2] for split in single_cv(self.y)][: 10 if len(self.y) <= 1000 else 1]

    def sample_size(self) -> int:
        return 60 if len(self.y) <= 500 else 30 if len(self.y) <= 2000 else 14


def cpu_time(work: Callable[[], Any]) -> tuple[float, Any]:
    began = time.process_time()
    result = work()
    return time.process_time() - began, result


def spread_sample(points: np.ndarray, size: int) -> np.ndarray:
    """Every so many points along a path that snakes through bands of gamma."""
    band = np.argsort(np.argsort(points[:, -1], kind="stable")) * round(size**0.5) // len(points)
    order = np.lexsort((points[:, 0] * (-1) ** band, band))
    size = min(size, len(points))
    return points[order[((np.arange(size) + 0.5) * len(points) / size).astype(int)]]


def time_svc(
    case: Case, objective: SVMObjective, points: np.ndarray, size: int, model_class: Any = SVC
) -> tuple[float, np.ndarray]:
    """SVC's time for all points and splits, and whether each sampled prediction equals ours."""
    points, seconds, agreements = np.unique(points, axis=0), [], []
    for number, point in enumerate(spread_sample(points, size)):
        split = number % len(objective.splits)
        train, validation = objective.splits[split]
        scaler = make_preprocessor(case.X).fit(case.X[train])
        rows, held_out = scaler.transform(case.X[train]), scaler.transform(case.X[validation])
        model = model_class(**make_svc(objective.kernel.name, point).get_params())
        began = time.process_time()
        labels = model.fit(rows, case.y[train]).predict(held_out)
        seconds.append(time.process_time() - began)
        agreements.append(labels == objective.predict(point)[split])
    return np.mean(seconds) * len(points) * len(objective.splits), np.concatenate(agreements)


def time_ours(case: Case, splits: Any, calls: Any, **options: Any) -> tuple[float, SVMObjective]:
    def work() -> SVMObjective:
        objective = SVMObjective(case.X, case.y, splits, **options)
        for points in calls:
            objective(points)
        return objective

    return cpu_time(work)


def time_search(case: Case, splits: Any, tuner: str) -> tuple[float, SVMObjective, np.ndarray]:
    """The time inside the objective during a real search, and the distinct points in order."""
    setting_up, objective = time_ours(case, splits, [])
    seconds, batches = [setting_up], []

    def record(points: np.ndarray) -> np.ndarray:
        spent, scores = cpu_time(lambda: objective(points))
        seconds.append(spent)
        batches.append(points)
        return scores

    run_search(make_tuner(tuner), record, make_space("rbf"), 2500, np.random.default_rng(0))
    return sum(seconds), objective, np.concatenate(batches)


def equal_share(agreements: list[np.ndarray]) -> str:
    return f"{np.concatenate(agreements).mean():.3%}"


def search_row(case: Case) -> dict[str, Any]:
    splits, row, agreements, shares = case.single_cv(), {}, [], []
    for tuner in TUNERS:
        ours, objective, points = time_search(case, splits, tuner)
        theirs, agreed = time_svc(case, objective, points, case.sample_size())
        row[tuner] = theirs / ours
        agreements.append(agreed)
        shares.append(ours / time_ours(case, splits, points)[0])
    return row | {"one call each": f"{min(shares):.2f}", "equal": equal_share(agreements)}


def grid_row(case: Case) -> dict[str, Any]:
    ours, objective = time_ours(case, "kf5", [LIBSVM_GRID])
    theirs, agreed = time_svc(case, objective, LIBSVM_GRID, 110 if len(case.y) <= 2500 else 37)
    return {"11 × 10 grid": theirs / ours, "equal": equal_share([agreed])}


def kernels_row(case: Case) -> dict[str, Any]:
    splits, row, agreements = make_splits("kf5", case.y)[:1], {}, []
    for kernel, count in (("linear", 100), ("poly", 500)):
        space = make_space(kernel)
        points = space.from_unit(np.random.default_rng(0).random((count, space.dimensions)))
        ours, objective = time_ours(case, splits, [points], kernel=kernel)
        theirs, agreed = time_svc(case, objective, points, case.sample_size())
        row[kernel] = theirs / ours
        agreements.append(agreed)
    return row | {"equal": equal_share(agreements)}


def cores_row(case: Case) -> dict[str, Any]:
    points = np.random.default_rng(0).uniform([-2, -15], [15, 3], (500, 2))
    seconds, scores = [], []
    for jobs in (1, 2):
        began = time.perf_counter()
        scores.append(SVMObjective(case.X, case.y, "kf5", jobs=jobs)(points))
        seconds.append(time.perf_counter() - began)
    return {"two cores": seconds[0] / seconds[1], "same scores": np.array_equal(*scores)}


def large_row(case: Case) -> dict[str, Any]:
    ours, objective = time_ours(case, make_splits("kf5", case.y)[:1], [LIBSVM_GRID])
    theirs, agreed = time_svc(case, objective, LIBSVM_GRID, 9)
    row = {"seconds a fold": f"{ours:.1f}", "SVC": theirs / ours}
    try:
        import daal4py
        from sklearnex.svm import SVC as IntelSVC
    except ImportError:
        return row | {"equal": equal_share([agreed])}
    daal4py.daalinit(1)
    row["intelex"] = time_svc(case, objective, LIBSVM_GRID, 9, IntelSVC)[0] / ours
    return row | {"equal": equal_share([agreed])}


def scaling_row(rows: int) -> dict[str, Any]:
    X, y = make_classification(
        rows, 12, n_informative=6, class_sep=1.5, flip_y=0.02, random_state=0
    )
    compile_engine()
    objective = SVMObjective(X, y, "kf2")
    space, rng = make_space("rbf"), np.random.default_rng(0)
    seconds, _ = cpu_time(lambda: run_search(make_tuner("auto"), objective, space, 25, rng))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return {"rows": rows, "seconds": f"{seconds:.1f}", "peak GiB": f"{peak:.2f}"}


def print_row(row: dict[str, Any], with_header: bool = False) -> None:
    if with_header:
        print("", "| " + " | ".join(row) + " |", "|" + " --- |" * len(row), sep="\n")
    cells = [
        f"{cell:.{2 if cell < 3 else 0}f}×" if isinstance(cell, float) else str(cell)
        for cell in row.values()
    ]
    print("| " + " | ".join(cells) + " |", flush=True)


def print_table(cases: list[Case], measure: Callable[[Case], dict[str, Any]]) -> None:
    for is_held_out in sorted({case.is_held_out for case in cases}):
        rows: list[dict[str, Any]] = []
        for case in (case for case in cases if case.is_held_out == is_held_out):
            rows.append(case.describe() | measure(case))
            print_row(rows[-1], with_header=len(rows) == 1)
        means = np.exp(np.log(pd.DataFrame(rows).select_dtypes(float)).mean()).to_dict()
        title = f"geometric mean, {'held out' if is_held_out else 'tuned on'}"
        print_row(dict.fromkeys(rows[0], "") | {"set": title} | means)


def load_cases(folder: Path | None, names: list[str]) -> list[Case]:
    cases = []
    for name in names:
        data = load_dataset(folder / "uci121" / f"{name}.csv.gz" if folder else name)
        X = pd.get_dummies(data.X).to_numpy(float)
        cases.append(Case(name, name not in TUNED_ON.split(), X, np.asarray(data.y)))
    return cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=os.environ.get("SVMTUNE_DATA"))
    parser.add_argument("--suites", default="search,grid,kernels,cores,large,scaling")
    parser.add_argument("--sets", help="names of sets in uci121/, separated by commas")
    arguments = parser.parse_args()
    usual = f"{TUNED_ON} {HELD_OUT}".split() if arguments.data else list(BUILT_IN)
    chosen = arguments.sets.split(",") if arguments.sets else None
    measures = {"search": search_row, "grid": grid_row, "kernels": kernels_row, "cores": cores_row}
    compile_engine()
    gc.freeze()  # one full collection of the libraries' objects outlasts a small set's whole search
    for suite in arguments.suites.split(","):
        if suite == "scaling":
            for number, rows in enumerate((6_000, 18_000, 60_000)):
                # A process of its own for each size, since a peak of memory cannot be reset.
                with ProcessPoolExecutor(1, get_context("spawn"), threadpool_limits, (1,)) as pool:
                    print_row(pool.submit(scaling_row, rows).result(), with_header=not number)
        elif suite != "large":
            print_table(load_cases(arguments.data, chosen or usual), measures[suite])
        elif arguments.data:
            print_table(load_cases(arguments.data, chosen or LARGE.split()), large_row)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
