"""`svmtune tune`."""

import time
from pathlib import Path
from typing import Any

import click

from svmtune.experiments.cli.inspect import reading_options

_COUNT = click.IntRange(min=1)


@click.command("tune", context_settings={"show_default": True})
@click.argument("data")
@click.option("--out", required=True, metavar="DIR", help="The folder for the model and report.")
@click.option(
    "--kernel",
    default="auto",
    metavar="NAME",
    help="auto, rbf, linear, poly, laplacian, exponential, tanimoto or precomputed.",
)
@click.option("--blend", is_flag=True, help="Join the best few SVMs of --kernel auto.")
@click.option(
    "--metric",
    metavar="NAME",
    help="accuracy, balanced_accuracy, f1, mcc, roc_auc; r2, rmse, mae, mape; or a scikit-learn "
    "scorer's name. [default: accuracy, balanced where one of two classes is rare; r2; "
    "rmse for a forecast]",
)
@click.option(
    "--positive",
    metavar="CLASS",
    help="The positive class of two. [default: 1, true, yes or positive, else the rarer]",
)
@click.option(
    "--class-weight",
    metavar="WEIGHTS",
    help="balanced, none, or such as yes=5,no=1. [default: balanced where one of two is rare]",
)
@click.option("--probability", is_flag=True, help="Have `predict` give probabilities too.")
@click.option("--scaling", type=click.Choice(["auto", "standard", "ranks", "none"]), default="auto")
@click.option("--scale/--no-scale", default=None, help="The same as --scaling standard, or none.")
@click.option(
    "--select", type=_COUNT, metavar="K", help="Keep the K best columns, chosen inside each fold."
)
@click.option("--features", type=click.Choice(["mask", "weights"]), help="Search the columns too.")
@click.option(
    "--size-penalty",
    type=click.FloatRange(0, 1, max_open=True),
    default=0.0,
    metavar="A",
    help="With --features: the share of the fitness that goes to leaving columns out.",
)
@click.option("--tuner", default="auto", help="A name, name(option=value) or FILE.py:CLASS.")
@click.option("--budget", type=_COUNT, help="Evaluations in each search.")
@click.option(
    "--space",
    metavar="RANGES",
    help="Such as C=0.01:1000,gamma=2^-15:2^3. [default: follows the data's distances]",
)
@click.option(
    "--resampling",
    metavar="NAME",
    help="The procedure inside each search. [default: 5 folds, or fewer above 1000 rows]",
)
@click.option(
    "--folds",
    metavar="K|NAME",
    help="Outer folds: a number, or a procedure such as loo or forward5. "
    "[default: 5, or 3 above 100,000 rows]",
)
@click.option(
    "--time-limit",
    type=click.FloatRange(min=0, min_open=True),
    metavar="SECONDS",
    help="For the whole command.",
)
@click.option("--seed", type=int, default=0)
@click.option("--jobs", type=_COUNT, help="Threads. [default: one for each core]")
@click.option("--memory", metavar="SIZE", help="A cap for each search, such as 4GB.")
@reading_options
def command(data: str, out: str, jobs: int | None, reading: dict[str, Any], **options: Any) -> None:
    """Tune an SVM, and estimate its score on new data.

    DATA is a file, a built-in name or openml:ID. DIR gets summary.json, model.skops and
    report.html.
    """
    began = time.monotonic()  # a time limit covers the imports too
    from svmtune.tuning import tune

    tune(data, out=out, jobs=jobs or -1, verbose=True, _began=began, **options, **reading)
    click.echo(f"\nSaved the model in {out}. Report: {Path(out, 'report.html')}")
