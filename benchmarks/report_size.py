"""The time and size of the report of a large study. The aim: under 30 s and 15 MB.

    python benchmarks/report_size.py [--datasets 120] [--methods 20] [--repeats 30] [--out DIR]

The study is made up, in the format of a real one, since only its size matters here.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np

from svmtune.experiments.results.records import Cell, Outcome, pack_floats, pack_history
from svmtune.experiments.results.store import write_store

BUDGET = 2500
POPULATION = 100
LOW, HIGH = [-2.0, -15.0], [15.0, 3.0]


def made_up_run(rng: np.random.Generator, level: float, rows: int, with_history: bool) -> Outcome:
    points = rng.uniform(LOW, HIGH, (BUDGET, 2))
    validation = level - 0.2 * ((points - [6, -6]) ** 2).sum(axis=1) / 160
    validation += rng.normal(0, 0.004, BUDGET)
    test = np.round((validation - 0.02 + rng.normal(0, 0.01, BUDGET)) * rows) / rows
    at = np.flatnonzero(validation == np.maximum.accumulate(validation))
    seconds, best = rows / 1000 * rng.uniform(0.8, 1.2), at[-1]
    leaders = [at + 1, at // POPULATION + 1, seconds * (at + 1) / BUDGET, validation[at], test[at]]
    correct = round(test[best] * rows)
    return Outcome(
        status="ok",
        validation=validation[best],
        test=test[best],
        evaluations=BUDGET,
        seconds=seconds,
        correct=correct,
        wrong=rows - correct,
        best_evaluation=int(best) + 1,
        best_batch=int(best) // POPULATION + 1,
        point=pack_floats(points[best]),
        leaders=pack_floats(np.column_stack([*leaders, points[at]])),
        # The report reads the histories of the first repeat only.
        history=pack_history(points, validation, test) if with_history else None,
    )


def make_study(folder: Path, datasets: int, methods: int, repeats: int) -> None:
    rng = np.random.default_rng(0)
    sets = [
        {"dataset": f"data-set-{n}", "rows": int(rows), "features": int(features), "classes": 2}
        for n, (rows, features) in enumerate(10 ** rng.uniform([2, 0.5], [4, 2], (datasets, 2)))
    ]
    names = ["default", *(f"tuner-{n}" for n in range(1, methods))]
    shared = {"budget": BUDGET, "resampling": None, "kernel": "rbf", "options": {}}
    shared |= {"axes": ["log2_C", "log2_gamma"], "low": LOW, "high": HIGH, "stops_early": False}
    definition = {
        "protocol": "single-cv",
        "folds": 10,
        "repeats": repeats,
        "seed": 0,
        "metric": "accuracy",
        "command": "svmtune compare",
        "planned": datasets * methods * repeats,
    }
    listed = [{"key": name, "method": name, "tuner": name, **shared} for name in names]
    with write_store(folder) as store:
        store.update({"study": {"definition": definition, "datasets": sets, "methods": listed}})
        for each in sets:
            levels = rng.uniform(0.6, 0.9) + np.linspace(0, 0.01, methods)
            levels += rng.normal(0, 0.004, methods)
            store.add(
                (
                    Cell(each["dataset"], name, repeat, 0),
                    made_up_run(rng, level, each["rows"], repeat == 0),
                )
                for (name, level), repeat in product(
                    zip(names, levels, strict=True), range(repeats)
                )
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--datasets", type=int, default=120)
    parser.add_argument("--methods", type=int, default=20)
    parser.add_argument("--repeats", type=int, default=30)
    parser.add_argument("--out", type=Path, help="keep the study and its report in this new folder")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.out or Path(scratch)
        make_study(folder, given.datasets, given.methods, given.repeats)
        start = time.perf_counter()
        command = [sys.executable, "-m", "svmtune", "report", str(folder)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - start
        cpu = os.times().children_user + os.times().children_system
        page = (folder / "report.html").stat().st_size
        beside = sum(path.stat().st_size for path in folder.glob("*/*"))
    print(
        f"{given.datasets} data sets × {given.methods} methods × {given.repeats} repeats: "
        f"{seconds:.1f} s ({cpu:.1f} s of CPU); "
        f"report.html {page / 1e6:.1f} MB; its other files {beside / 1e6:.1f} MB"
    )


if __name__ == "__main__":
    main()
