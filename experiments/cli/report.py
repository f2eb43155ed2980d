"""`svmtune report`."""

from pathlib import Path
from typing import Any

import click

from svmtune.experiments.cli.inspect import file_options


@click.command("report", short_help="Analyse a study or a table of scores.")
@click.argument("source", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Where to write. [default: the study's folder, or NAME-report for a table]",
)
@click.option("--baseline", metavar="METHOD", help="[default: kf5, else default, else the first]")
@click.option("--tie", type=float, help="The largest lead that is still a tie. [default: 0.005]")
@click.option(
    "--threshold",
    type=float,
    help="The largest excess loss that does not matter. [default: kf5bis's, else 0.0031]",
)
@click.option("--rank-by", type=click.Choice(["test", "validation"]), help="[default: test]")
@click.option("--seed", type=click.IntRange(0), help="For the intervals. [default: 0]")
@click.option(
    "--at-budget",
    type=click.IntRange(1),
    metavar="N",
    help="Study: cut every run after its first N evaluations.",
)
@click.option("--show", metavar="DATASET", help="Study: the data set whose searches are drawn.")
@click.option("--score", metavar="COLUMN", help="Long table: the column of scores.")
@click.option(
    "--higher-is-better/--lower-is-better", default=None, help="Table: which way is better."
)
@file_options
def command(source: Path, out: Path | None, reading: dict[str, Any], **options: Any) -> None:
    """Write statistics.json and report.html for SOURCE.

    SOURCE is a study's folder, finished or still running, or a table of scores from anywhere:
    wide, with a row per data set and a column per method, or long, with the columns dataset,
    method and score. A study's own settings take the place of the defaults below.
    """
    from svmtune.experiments.reporting import report

    if out is None and not source.is_dir():
        out = Path(f"{source.name.partition('.')[0]}-report")
    written = report(source, out, **options, **reading)
    click.echo(f"{written.summary}\n\nReport: {written.page}")
