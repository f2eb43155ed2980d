"""`svmtune tune`."""

import os
from typing import Any

import click

from svmtune.experiments.cli import INTERRUPTED
from svmtune.experiments.cli.inspect import reading_options

_COUNT = click.IntRange(min=1)


@click.command("tune", context_settings={"show_default": True})
@click.argument("data")
@click.option("--out", required=True, metavar="DIR", help="The folder for the model and report.")
@click.option("--tuner", default="auto", help="A name, name(option=value) or FILE.py:CLASS.")
@click.option("--budget", type=_COUNT, help="Evaluations in each search. [default: 50]")
@click.option("--kernel", type=click.Choice(["rbf", "linear", "poly"]), default="rbf")
@click.option(
    "--space",
    metavar="RANGES",
    help="Such as C=0.01:1000,gamma=2^-15:2^3. [default: follows the data's distances]",
)
@click.option(
    "--metric",
    default="accuracy",
    help="Or balanced_accuracy, f1, mcc, roc_auc, or a scikit-learn scorer's name.",
)
@click.option(
    "--resampling",
    metavar="NAME",
    help="The procedure inside each search. [default: kf3, or kf2 above 1000 rows]",
)
@click.option("--folds", type=click.IntRange(min=2), help="Outer folds. [default: 5]")
@click.option("--positive", metavar="CLASS", help="The positive class of two. [default: the last]")
@click.option("--class-weight", metavar="WEIGHTS", help="balanced, or such as yes=5,no=1.")
@click.option(
    "--select", type=_COUNT, metavar="K", help="Keep the K best columns, chosen inside each fold."
)
@click.option("--scale/--no-scale", default=True, help="Standardise numeric columns.")
@click.option("--probability", is_flag=True, help="Have `predict` give probabilities too.")
@click.option(
    "--time-limit",
    type=click.FloatRange(min=0, min_open=True),
    metavar="SECONDS",
    help="For all searches together; the fits that follow them take their own time.",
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
    from pathlib import Path

    from svmtune.experiments.model.interruptible import is_still_running
    from svmtune.experiments.model.result import check_folder
    from svmtune.experiments.model.workflow import tune

    check_folder(out)
    try:
        result = tune(data, jobs=jobs or -1, verbose=True, **options, **reading)
    except KeyboardInterrupt:
        if is_still_running():  # nothing has been written, and only this ends libsvm
            click.echo("\nInterrupted.", err=True)
            os._exit(INTERRUPTED)
        raise
    click.echo(f"\n{result.describe()}")
    result.save(out)
    click.echo(f"\nSaved the model in {out}. Report: {Path(out, 'report.html')}")
