"""Each feature through each interface: CPU seconds and peak MB, on small, wide and long tables.

    python benchmarks/interfaces.py [--features regression,mask] [--sizes 300x12,8000x30]

Each cell is a process of its own on one thread, imports included. The command is `tune`, with its
estimate and report. The study is `compare` of `pso` and `random` at 50 evaluations, with 1 repeat
and no check. The estimator is one `fit`. The objective scores 100 random points on 5 folds.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1
from waits import cost_of, table

INTERFACES = ("command", "study", "estimator", "objective")
# Each feature's task, its options, and the interfaces that lack it.
FEATURES: dict[str, tuple[str, dict[str, Any], str]] = {
    "rbf": ("classification", {"kernel": "rbf"}, ""),
    "probability": ("classification", {"kernel": "rbf", "probability": True}, "study objective"),
    "regression": ("regression", {"kernel": "rbf"}, ""),
    "forecast": ("regression", {"kernel": "rbf", "lags": 3, "time": "rows"}, "estimator objective"),
    "laplacian": ("classification", {"kernel": "laplacian"}, ""),
    "auto": ("classification", {"kernel": "auto"}, "objective"),
    "auto-regression": ("regression", {"kernel": "auto"}, "objective"),
    "blend": ("classification", {"kernel": "auto", "blend": True}, "objective"),
    "mask": ("classification", {"features": "mask"}, ""),
    "weights": ("classification", {"features": "weights"}, ""),
}
READ = "import numpy as np, svmtune; X, y = np.load('{arrays}').values()\n"
ESTIMATOR = READ + "svmtune.{estimator}(n_jobs=1, **{options}).fit(X, y)"
OBJECTIVE = (
    READ
    + """from svmtune.evaluation import SVMObjective
objective = SVMObjective(X, y, task='{task}', **{options})
low, high = np.array([(axis.low, axis.high) for axis in objective.axes]).T
objective(np.random.default_rng(0).uniform(low, high, (100, len(low))))"""
)


def write_table(folder: Path, task: str, rows: int, columns: int) -> Path:
    if task == "classification":
        return table(folder, rows, columns)
    X, y = make_friedman1(rows, columns, noise=1, random_state=0)
    file = folder / f"{rows}-{columns}.csv"
    pd.DataFrame(X.round(3)).add_prefix("x").assign(label=y).to_csv(file, index=False)
    return file


def arguments_for(interface: str, file: Path, task: str, options: dict[str, Any]) -> list[Any]:
    if interface in ("estimator", "objective"):
        cells, arrays = pd.read_csv(file), file.with_suffix(".npz")
        np.savez(arrays, cells.iloc[:, :-1], cells["label"])
        estimator = "TunedSVR" if task == "regression" else "TunedSVC"
        program = ESTIMATOR if interface == "estimator" else OBJECTIVE
        return [
            "-c",
            program.format(arrays=arrays, estimator=estimator, options=options, task=task),
        ]
    flags = [f"--{name}" + f"={value}" * (value is not True) for name, value in options.items()]
    flags += ["--jobs=1", "--out", tempfile.mkdtemp(dir=file.parent)]
    if interface == "command":
        return ["-m", "svmtune", "tune", file, *flags]
    tuners = "auto" if options.get("kernel") == "auto" else "pso,random"
    flags += [f"--tuners={tuners}", "--budget=50", "--repeats=1", "--no-check"]
    return ["-m", "svmtune", "compare", file, *flags]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--features", default=",".join(FEATURES), help="%(default)s")
    parser.add_argument("--sizes", default="300x12,150x3000,3000x30", help="%(default)s")
    parser.add_argument("--interfaces", default=",".join(INTERFACES), help="%(default)s")
    given = parser.parse_args()
    interfaces = given.interfaces.split(",")
    cost_of("-c", "from svmtune.evaluation import compile_engine as c; c()")
    print(
        f"| size | feature | {' | '.join(interfaces)} |\n| --- | --- |{' --: |' * len(interfaces)}"
    )
    for size in given.sizes.split(","):
        for feature in given.features.split(","):
            (task, options, lacking), cells = FEATURES[feature], []
            with tempfile.TemporaryDirectory() as folder:
                file = write_table(Path(folder), task, *map(int, size.split("x")))
                for interface in interfaces:
                    if interface in lacking:
                        cells.append("")
                        continue
                    cost = cost_of(*arguments_for(interface, file, task, options))
                    cells.append(f"{cost[0]:.1f} ({cost[1]:,.0f})" if cost else "failed")
            print(f"| {size} | {feature} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
