"""Measure the accuracy of the `auto` tuner under nested cross-validation.

    python benchmarks/auto_tuner.py DATA --out results/auto

DATA is the folder of the 70 sets for Mantovani et al. (2015), as NAME.csv.gz. `auto` was designed
on the sets at even positions in sorted order, so this uses the others. It needs the optuna extra.
The same command with the same --out resumes.

Targets: the best mean rank against random, pso and tpe at 25, 50 and 100 evaluations; and, after
50 evaluations, a mean test accuracy within 0.003 of random search at 2500.
"""

import argparse
import os
from pathlib import Path

import pandas as pd

import svmtune

TUNERS = ["auto", "random", "pso", "tpe"]
BUDGETS = [25, 50, 100]
SHORT_BUDGET, LONG_BUDGET = 50, 2500
MARGIN = 0.003


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", nargs="?", default=os.environ.get("SVMTUNE_DATA"))
    parser.add_argument("--out", type=Path, help="keep the two studies here, so that they resume")
    parser.add_argument("--outer", default="kf5")
    parser.add_argument("--inner", default="kf5")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    if arguments.data is None:
        parser.error("give the data folder, or set SVMTUNE_DATA")
    folder = Path(arguments.data)
    if (folder / "mantovani").is_dir():
        folder /= "mantovani"
    arguments.sets = sorted(folder.glob("*.csv.gz"))[1::2]
    if not arguments.sets:
        parser.error(f"{folder} needs at least two .csv.gz files")
    return arguments


def mean_accuracies(
    arguments: argparse.Namespace, name: str, tuners: list[str], budgets: list[int]
) -> pd.DataFrame:
    """Mean test accuracy: a row for each data set, a column for each budget and tuner."""
    runs = svmtune.compare(
        arguments.sets,
        tuners,
        budget=budgets,
        protocol="nested",
        outer=arguments.outer,
        resampling=arguments.inner,
        repeats=arguments.repeats,
        drop_duplicates=True,
        jobs=arguments.jobs,
        out=arguments.out and arguments.out / name,
        report=False,
    ).runs
    if len(unfinished := runs[runs["status"] != "ok"]):
        raise SystemExit(f"{len(unfinished)} runs did not finish: {unfinished['error'].iloc[0]}")
    return runs.pivot_table("test", index="dataset", columns=["budget", "tuner"]).round(12)


def main() -> None:
    arguments = read_arguments()
    short = mean_accuracies(arguments, "short", TUNERS, BUDGETS)
    long = mean_accuracies(arguments, "long", ["random"], [LONG_BUDGET])

    print(
        f"{len(short)} data sets, outer {arguments.outer}, inner {arguments.inner}, "
        f"{arguments.repeats} repeats. Mean rank (mean test accuracy):\n"
    )
    print(f"| evaluations | {' | '.join(TUNERS)} | auto ranks best |")
    print("| --: " * (len(TUNERS) + 1) + "| --- |")
    for budget in BUDGETS:
        ranks, means = short[budget].rank(axis=1, ascending=False).mean(), short[budget].mean()
        cells = " | ".join(f"{ranks[tuner]:.2f} ({means[tuner]:.4f})" for tuner in TUNERS)
        leads = ranks["auto"] < ranks.drop("auto").min()
        print(f"| {budget} | {cells} | {'yes' if leads else 'no'} |")

    gains = short[SHORT_BUDGET, "auto"] - long[LONG_BUDGET, "random"]
    print(
        f"\nauto at {SHORT_BUDGET} minus random at {LONG_BUDGET}: {gains.mean():+.4f} "
        f"(standard error {gains.sem():.4f}; worst {gains.min():+.4f}, on {gains.idxmin()}). "
        f"At most {MARGIN} behind: {'yes' if gains.mean() >= -MARGIN else 'no'}."
    )


if __name__ == "__main__":
    main()
