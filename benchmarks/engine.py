"""Time the engine side by side with its rivals, and print the tables of docs/speed.md.

    python benchmarks/engine.py [DATA] [--suites search,regression,...] [--sets a,b] [--native]

DATA is a folder that holds uci121/ and regression/ (default: SVMTUNE_DATA). Without one, built-in
sets are used. The engine is compiled for AVX2 where the processor has more, unless --native.
"""

import argparse
import gc
import itertools
import os
import pickle
import resource
import subprocess
import sys
import sysconfig
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from engine_timing import (
    Case,
    cpu_time,
    print_row,
    print_table,
    time_ours,
    time_reference,
    time_search,
)
from llvmlite.binding import get_host_cpu_features
from sklearn.datasets import make_classification
from sklearn.metrics import r2_score
from threadpoolctl import threadpool_limits

from svmtune.evaluation import SVMObjective, compile_engine

TUNERS = ("ga", "pso", "eda", "random", "grid")
LIBSVM_COSTS, LIBSVM_GAMMAS = np.arange(-5.0, 16, 2), np.arange(-15.0, 4, 2)
LIBSVM_GRID = np.array(list(itertools.product(LIBSVM_COSTS, LIBSVM_GAMMAS)))
# liquidSVM's numbers for one SVM on all rows, and for separate ones on cells of up to 2000.
WHOLE, CELLS, CELL_ROWS = 0, 6, 2000
LOW, HIGH = np.array([-2, -15, -8]), np.array([15, 3, 0])


def equal_share(agreements: list[np.ndarray]) -> dict[str, str]:
    pooled = np.concatenate(agreements)
    return {"Equal": f"{pooled.mean():.2%}"} if len(pooled) else {}


def search_row(case: Case) -> dict[str, Any]:
    splits, row, agreements = case.few_splits(), {}, []
    sample = (60 if len(case.y) <= 500 else 30) // (3 if case.task == "regression" else 1)
    for tuner in TUNERS:
        ours, objective, batches = time_search(case, splits, tuner)
        theirs, agreed = time_reference(case, objective, np.concatenate(batches), sample)
        row[tuner] = theirs / ours
        agreements.append(agreed)
    return row | {"All five": np.exp(np.log(list(row.values())).mean())} | equal_share(agreements)


def agreement_row(case: Case) -> dict[str, Any]:
    """Over the box and at its corners: how far we are from SVR, and SVR from itself."""
    corners = list(itertools.product(*zip(LOW, HIGH, strict=True)))
    points = np.vstack([corners, np.random.default_rng(0).uniform(LOW, HIGH, (16, 3))])
    (split,) = splits = case.splits("kf5")[:1]
    objective, truth, gaps = time_ours(case, splits, [points])[1], case.y[split[1]], []
    for point in points:
        usual, tight = (
            case.reference(point, split, tol=tol, max_iter=-1)[1] for tol in (1e-3, 1e-4)
        )
        gaps.append(
            [
                (np.std(values - usual) + abs(np.mean(values - usual))) / case.y.std()
                for values in (objective.predict(point)[0], tight)
            ]
            + [
                abs(r2_score(truth, values) - r2_score(truth, usual))
                for values in (objective.predict(point)[0], tight)
            ]
        )
    names = "Largest gap", "`SVR`'s own", "In R²", "`SVR`'s own in R²"
    return {name: f"{gap:.4f}" for name, gap in zip(names, np.max(gaps, axis=0), strict=True)}


def masks_row(case: Case) -> dict[str, Any]:
    rng, splits = np.random.default_rng(0), case.splits("kf5")
    points = np.c_[rng.uniform(LOW[:2], HIGH[:2], (300, 2)), rng.random((300, case.X.shape[1]))]
    points = points[(points[:, 2:] >= 0.5).any(axis=1)]
    ours, objective = time_ours(case, splits, np.array_split(points, 3), features="mask")
    theirs, agreed = time_reference(case, objective, points, 60)
    return {"`SVC`": theirs / ours} | equal_share([agreed])


def time_liquid(case: Case, partition: int) -> float | None:
    """Its `useCells` turns cells on whatever its value, so the partition is named."""
    # liquidSVM 1.0.1 asks for a variable that Python has renamed.
    sysconfig.get_config_vars()["SO"] = sysconfig.get_config_var("EXT_SUFFIX")
    try:
        from liquidSVM import mcSVM
    except ImportError:
        return None
    X, y = (
        (case.X - case.X.mean(axis=0)) / (case.X.std(axis=0) + 1e-12),
        np.unique(case.y, return_inverse=True)[1] * 1.0,
    )
    grid = {"c_values": list(2**LIBSVM_COSTS), "gammas": list(2 ** (-LIBSVM_GAMMAS / 2))}
    return cpu_time(
        lambda: mcSVM(
            X, y, mcType="AvA_hinge", partition_choice=partition, threads=1, folds=5, **grid
        )
    )[0]


def grid_row(case: Case) -> dict[str, Any]:
    ours, objective = time_ours(case, case.splits("kf5"), [LIBSVM_GRID])
    sizes, sample = (
        np.sort(np.unique(case.y, return_counts=True)[1]),
        37 if len(case.y) <= 2500 else 13,
    )
    whole = time_liquid(case, WHOLE) if len(sizes) <= 30 else None
    cells = time_liquid(case, CELLS) if whole and sizes[-2:].sum() > CELL_ROWS else None
    theirs, agreed = None, np.empty(0)
    if len(case.y) <= 6000:
        theirs, agreed = time_reference(case, objective, LIBSVM_GRID, sample)
    rivals = {"`SVC`": theirs, "liquidSVM": whole, "on cells": cells}
    ratios = {name: (seconds or np.nan) / ours for name, seconds in rivals.items()}
    return {"Seconds": f"{ours:.2f}", **ratios, "Equal": ""} | equal_share([agreed])


def cores_row(case: Case) -> dict[str, Any]:
    row, is_same = {}, True
    scattered = np.random.default_rng(0).uniform(LOW[:2], HIGH[:2], (400, 2))
    for name, points in (("400 random points", scattered), ("11 × 10 grid", LIBSVM_GRID)):
        seconds, scores = [], []
        for jobs in (1, 2):
            began = time.perf_counter()
            scores.append(case.objective(case.splits("kf5")[:1], jobs=jobs)(points))
            seconds.append(time.perf_counter() - began)
        row[name], is_same = seconds[0] / seconds[1], is_same and np.array_equal(*scores)
    return row | {"Same scores": "yes" if is_same else "no"}


def checkout_row(python: str, case: Case) -> dict[str, Any]:
    """Our speed over another checkout's, on the same points."""
    splits, row, equal = case.few_splits(), {}, []
    for tuner in ("pso", "random"):
        given = pickle.dumps(
            (case.X, case.y, [tuple(s) for s in splits], time_search(case, splits, tuner)[2])
        )
        script = Path(__file__).with_name("engine_replay.py")
        (ours, scores), (theirs, their_scores) = (
            pickle.loads(subprocess.check_output([interpreter, script], input=given))
            for interpreter in (sys.executable, python)
        )
        row[tuner] = theirs / ours
        equal.append(np.isclose(scores, their_scores, rtol=0, atol=1e-12))
    return row | equal_share(equal)


def size_row(rows: int) -> dict[str, Any]:
    X, y = make_classification(
        rows, 12, n_informative=6, class_sep=1.5, flip_y=0.04, random_state=0
    )
    split = np.arange(rows // 5, rows), np.arange(rows // 5)
    compile_engine()
    seconds, _ = cpu_time(lambda: SVMObjective(X, y, [split])([3, -3]))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return {"Rows": rows, "Seconds": f"{seconds:.1f}", "Peak GiB": f"{peak:.2f}"}


def print_sizes() -> None:
    for number, rows in enumerate((20_000, 60_000, 200_000)):
        # A process of its own for each size, since a peak of memory cannot be reset.
        with ProcessPoolExecutor(1, get_context("spawn"), threadpool_limits, (1,)) as pool:
            print_row(pool.submit(size_row, rows).result(), with_header=not number)


def print_first_use() -> None:
    command, seconds = (
        [sys.executable, "-c", "from svmtune.evaluation import compile_engine as c; c()"],
        [],
    )
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(2):
            before = sum(os.times()[2:4])
            subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": folder}, check=True)
            seconds.append(sum(os.times()[2:4]) - before)
    print(f"\nThe first use takes {seconds[0] - seconds[1]:.1f} s more than the second.")


SEARCHED = (
    "ionosphere ecoli dermatology balance-scale credit-approval oocytes_merluccius_states_2f car "
    "steel-plates cardiotocography-10clases ozone",
    "wine conn-bench-sonar-mines-rocks glass libras soybean pima statlog-vehicle "
    "statlog-german-credit yeast statlog-image",
)
# Each suite's measurement, its task, the sets that are held out, and those it was developed on.
SUITES: dict[str, tuple[Any, str, str, str]] = {
    "search": (search_row, "classification", *SEARCHED),
    "regression": (
        search_row,
        "regression",
        "slump cpu tecator-fat forest-fires fish-toxicity laser bike-days",
        "servo yacht auto-mpg real-estate concrete",
    ),
    "agreement": (agreement_row, "regression", "slump cpu tecator-fat", "servo yacht"),
    "masks": (
        masks_row,
        "classification",
        "parkinsons ionosphere musk-1 credit-approval statlog-vehicle",
        "wine conn-bench-sonar-mines-rocks libras arrhythmia statlog-german-credit 1000x300",
    ),
    "wide": (masks_row, "classification", "", "60x5000"),
    "grid": (
        grid_row,
        "classification",
        "car steel-plates plant-texture wall-following statlog-landsat ringnorm pendigits letter",
        "pima statlog-image plant-margin chess-krvkp abalone spambase waveform page-blocks "
        "magic@6000 musk-2 twonorm mushroom",
    ),
    "cores": (cores_row, "classification", "ozone waveform", "statlog-german-credit statlog-image"),
    "checkout": (checkout_row, "classification", "ionosphere car", "wine libras pima"),
}
BUILT_IN = {"classification": "iris wine breast-cancer", "regression": "diabetes"}
OTHERS = {"sizes": print_sizes, "first-use": print_first_use}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", nargs="?", type=Path, default=os.environ.get("SVMTUNE_DATA"))
    parser.add_argument("--suites", default=",".join([*SUITES, *OTHERS]), help="%(default)s")
    parser.add_argument("--sets", help="names of sets, separated by commas")
    parser.add_argument("--native", action="store_true", help="use all of this processor")
    parser.add_argument("--against", metavar="PYTHON", help="another checkout's, for 'checkout'")
    arguments = parser.parse_args()
    if not arguments.native and get_host_cpu_features().get("avx512f"):
        os.environ.update(NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES="+avx2,+fma")
    compile_engine()
    gc.freeze()  # one full collection of the libraries' objects outlasts a small set's whole search
    for suite in arguments.suites.split(","):
        if suite == "checkout" and not arguments.against:
            continue
        print(f"\n## {suite}")
        if suite in OTHERS:
            OTHERS[suite]()
            continue
        measure, task, held_out, developed_on = SUITES[suite]
        names = {"held out": held_out, "developed on": developed_on}
        if arguments.sets or not arguments.data:
            names = {"all": (arguments.sets or BUILT_IN[task]).replace(",", " ")}
        groups = {
            title: [Case.load(arguments.data, name, task) for name in sets.split()]
            for title, sets in names.items()
            if sets
        }
        print_table(groups, partial(measure, arguments.against) if suite == "checkout" else measure)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
