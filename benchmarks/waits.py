"""What users of `svmtune tune` wait for: CPU time and peak memory, with the report.

    python benchmarks/waits.py                 # the usual inputs
    python benchmarks/waits.py --large         # and 200,000 rows
    python benchmarks/waits.py --growth        # 1, 3 and 10 times the rows, columns and classes

Each command runs in a process of its own, on one thread, after a first use has compiled the engine.
The 19,000 rows are uci121/magic in the folder SVMTUNE_DATA, if it is there. The rest are made up.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

# An install has its bytecode, so a checkout may keep its own.
SETTINGS = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": ""}
BASE = {"rows": 1000, "columns": 30, "classes": 3}


def table(folder: Path, rows: int, columns: int, classes: int = 2) -> Path:
    X, y = make_classification(
        rows,
        columns,
        n_informative=min(columns, 10),
        n_redundant=0,
        n_classes=classes,
        n_clusters_per_class=2 if classes < 50 else 1,
        class_sep=1.5,
        flip_y=0.05 * (classes < 50),
        random_state=0,
    )
    file = folder / f"{rows}-{columns}-{classes}.csv"
    pd.DataFrame(X.round(3)).add_prefix("x").assign(label=y).to_csv(file, index=False)
    return file


def empty_columns(folder: Path) -> Path:
    rng, file = np.random.default_rng(0), folder / "empty.libsvm"
    lines = (f"{n % 2} 1:{rng.normal(n % 2):.3f} 1999999:{rng.normal():.3f}\n" for n in range(200))
    file.write_text("".join(lines))
    return file


def cost_of(*arguments: object) -> tuple[float, float] | None:
    """The CPU seconds and peak MB of Python with these arguments. None if it fails."""
    quiet, command = subprocess.DEVNULL, [sys.executable, *map(str, arguments)]
    child = subprocess.Popen(command, stdout=quiet, stderr=quiet, env=os.environ | SETTINGS)
    _, status, usage = os.wait4(child.pid, 0)
    return None if status else (usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def measure(file: Path, folder: Path, kernel: str) -> str:
    """The cells of one command: CPU seconds, peak memory and its estimate."""
    out = folder / "model"
    cost = cost_of("-m", "svmtune", "tune", file, "--kernel", kernel, "--jobs", 1, "--out", out)
    if cost is None:
        return "failed | | "
    estimate = json.loads((out / "summary.json").read_text())["estimate"]
    return f"{cost[0]:.1f} | {cost[1]:,.0f} | {estimate:.3f}"


def usual_inputs(folder: Path, large: bool) -> dict[str, Path]:
    magic = Path(os.environ.get("SVMTUNE_DATA", "."), "uci121", "magic.csv.gz")
    inputs = {
        "800 rows": table(folder, 800, 20),
        "200 rows of 10,000 columns": table(folder, 200, 10_000),
        "2 million columns, all but two empty": empty_columns(folder),
        "150 classes of 10 rows": table(folder, 1500, 20, 150),
        "19,000 rows": magic if magic.exists() else table(folder, 19_000, 10),
    }
    return inputs | ({"200,000 rows": table(folder, 200_000, 10)} if large else {})


def growing_inputs(folder: Path) -> dict[str, Path]:
    sizes = [BASE] + [BASE | {name: times * BASE[name]} for name in BASE for times in (3, 10)]
    return {
        ", ".join(f"{size:,} {name}" for name, size in each.items()): table(folder, **each)
        for each in sizes
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kernel", default="rbf")
    parser.add_argument("--large", action="store_true", help="add 200,000 rows")
    parser.add_argument("--growth", action="store_true", help="grow one size at a time instead")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        measure(table(folder, 60, 10), folder, options.kernel)
        inputs = growing_inputs(folder) if options.growth else usual_inputs(folder, options.large)
        print("| input | CPU seconds | peak MB | estimate |\n| --- | --: | --: | --: |")
        for title, file in inputs.items():
            print(f"| {title} | {measure(file, folder, options.kernel)} |", flush=True)


if __name__ == "__main__":
    main()
