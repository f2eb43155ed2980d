"""Test scores and CPU times of TunedSVC and TunedSVR beside a grid search and tree ensembles.

    python benchmarks/accuracy.py                  print the tables and draw the figure
    python benchmarks/accuracy.py DATA --time      first time every method again, in 4 minutes
    python benchmarks/accuracy.py DATA --score     first score ours again, or the methods named

Scores and times are kept in docs/results/accuracy.csv. DATA holds uci121/, regression/, fields/
and formats/. CatBoost must be installed to be scored or timed. Everything runs on one thread.
"""

import argparse
import os
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy_methods import (
    BLENDED,
    GRID,
    METHODS,
    OURS,
    RBF,
    UNSAMPLED,
    Case,
    cases,
    time_grid_search,
)
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

RESULTS = Path(__file__).parents[1] / "docs" / "results" / "accuracy.csv"
KEYS = ["collection", "set", "method"]
TIMED_EVERY = {"uci121": 5, "regression": 5, "large": 1}  # sets


def score(case: Case, method: str) -> float:
    make = METHODS[case.collection][method]
    return float(np.mean([case.score(case.fit(make, train), test) for train, test in case.splits]))


def seconds(case: Case, method: str) -> float:
    """Of one tuning and its final fit."""
    train, began = case.splits[0][0], time.process_time()
    if method == GRID:
        return time_grid_search(case, train)
    case.fit(METHODS[case.collection][method], train)
    return time.process_time() - began


def measure(
    results: pd.DataFrame, data: Path, collection: str, scored: list[str], timed: bool
) -> None:
    for number, case in enumerate(cases(data, collection)):
        for method in METHODS[collection]:
            key = collection, case.name, method
            if method in scored:
                results.loc[key, "score"] = score(case, method)
            if timed and method != UNSAMPLED and number % TIMED_EVERY[collection] == 0:
                if not number and method != GRID and collection != "large":
                    seconds(case, method)  # imports and compilation
                results.loc[key, "seconds"] = seconds(case, method)
        results.sort_index().to_csv(RESULTS, float_format="%.5g")


def geometric_mean(table: pd.DataFrame) -> pd.Series:
    return np.exp(np.log(table).mean())


def print_table(columns: dict[str, pd.Series], rows: list[str], corner: str = "") -> None:
    print(f"| {corner} | {' | '.join(columns)} |\n| --- {'| --: ' * len(columns)}|")
    for row in rows:
        print(f"| {row} | {' | '.join(column[row] for column in columns.values())} |")
    print()


def print_classification(scores: pd.DataFrame, times: pd.DataFrame) -> None:
    gains = scores.sub(scores[GRID], axis=0)
    rivals = scores.drop(columns=[BLENDED, RBF]).rank(axis=1, ascending=False).mean()

    def with_error(part: pd.DataFrame) -> pd.Series:
        return part.mean().map("{:+.4f}".format) + part.sem().map("±{:.4f}".format)

    columns = {
        "accuracy": scores.mean().map("{:.4f}".format),
        "gain": with_error(gains),
        "gain, held-out half": with_error(gains.iloc[1::2]),
        "rank": rivals.map("{:.2f}".format).reindex(scores.columns, fill_value=""),
        "seconds": geometric_mean(times).map("{:.2f}".format),
    }
    print_table(columns, list(METHODS["uci121"]))


def print_regression(errors: pd.DataFrame, times: pd.DataFrame) -> None:
    shares = errors.div(errors[RBF], axis=0)
    columns = {
        "RMSE": geometric_mean(shares).map("{:.3f}".format),
        "held-out half": geometric_mean(shares.iloc[1::2]).map("{:.3f}".format),
        "R² on puma32h": (1 - errors.loc["puma32h"] ** 2).map("{:.2f}".format),
        "seconds": geometric_mean(times).map("{:.2f}".format),
    }
    print_table(columns, list(METHODS["regression"]))


def print_large(scores: pd.DataFrame, times: pd.DataFrame) -> None:
    columns = {
        "accuracy": scores.mean().map("{:.4f}".format),
        "seconds": geometric_mean(times).map("{:.1f}".format).replace("nan", ""),
    }
    print_table(columns, list(METHODS["large"]))


def draw(scores: pd.DataFrame, times: pd.DataFrame) -> None:
    figure = Figure(figsize=(6.4, 3.4), layout="constrained")
    axes = figure.subplots()
    for method, cost in geometric_mean(times).items():
        colour, point = (
            "#0072B2" if "svmtune" in method else "#555555",
            (cost, scores[method].mean()),
        )
        axes.plot(*point, "o", color=colour)
        axes.annotate(method, point, (6, -3), textcoords="offset points", color=colour)
    axes.set(xscale="log", xlabel="CPU seconds to tune and fit")
    axes.set(ylabel=f"mean test accuracy, {len(scores)} sets")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlim(right=6 * axes.get_xlim()[1])
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(RESULTS.with_suffix(".png"), dpi=130)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", nargs="?", type=Path, default=os.environ.get("SVMTUNE_DATA"))
    names = sorted({name for methods in METHODS.values() for name in methods})
    parser.add_argument("--score", nargs="*", choices=names, metavar="METHOD")
    parser.add_argument("--time", action="store_true")
    parser.add_argument("--only", nargs="+", choices=list(METHODS), default=list(METHODS))
    arguments = parser.parse_args()
    results = pd.read_csv(RESULTS, index_col=KEYS)
    if arguments.time or arguments.score is not None:
        if arguments.data is None:
            parser.error("give the data folder, or set SVMTUNE_DATA")
        scored = [OURS, BLENDED, RBF] if arguments.score == [] else arguments.score or []
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            for name in arguments.only:
                measure(
                    results, arguments.data, name, scored, arguments.time and name in TIMED_EVERY
                )

    scores, times = (
        {name: results.loc[name, column].unstack() for name in METHODS} for column in results
    )
    print_classification(scores["uci121"], times["uci121"])
    print_regression(scores["regression"], times["regression"])
    fields = {name: scores["fields"][name].map("{:.3f}".format) for name in METHODS["fields"]}
    print_table(fields, list(scores["fields"].index))
    print_large(scores["large"], times["large"])
    draw(scores["uci121"], times["uci121"])


if __name__ == "__main__":
    main()
