"""`svmtune report`."""

from pathlib import Path
from typing import Any

import click

from svmtune.experiments.cli.inspect import file_options


def _read_names(context: Any, option: Any, texts: tuple[str, ...]) -> dict[str, str]:
    names = {}
    for text in texts:
        # Options stand in brackets, so the first = outside them parts the two names.
        places = (at for at, sign in enumerate(text) if sign == "=")
        at = next((at for at in places if text.count("(", 0, at) == text.count(")", 0, at)), 0)
        if not text[:at].strip() or text[:at].strip() in names:
            raise click.BadParameter(f"{text!r} must be NAME=METHOD, with a name of its own.")
        names[text[:at].strip()] = text[at + 1 :].strip()
    return names


@click.command("report", short_help="Analyse a study or a table of scores.")
@click.argument("source", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Where to write. [default: the study's folder, or NAME-report for a table]",
)
@click.option("--baseline", metavar="METHOD", help="[default: kf5, else default, else the first]")
@click.option(
    "--name",
    "names",
    multiple=True,
    callback=_read_names,
    metavar="NAME=METHOD",
    help="A display name for a method or a tuner. Repeat it for more.",
)
@click.option("--tie", type=float, help="The largest lead that is still a tie. [default: 0.005]")
@click.option(
    "--threshold",
    type=float,
    help="The largest difference that does not matter. [default: kf5bis's, else 0.0031]",
)
@click.option(
    "--relative/--absolute",
    default=None,
    help="Take differences as shares of the scores, with 0.01 as the tie and the threshold. "
    "[default: relative for scores with units]",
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
@click.option(
    "--higher-is-better/--lower-is-better", default=None, help="Table: which way is better."
)
@click.option("--dataset", metavar="COLUMN", help="Table: the column that names the data sets.")
@click.option("--method", metavar="COLUMN", help="Table: the column that names the methods.")
@click.option("--repeat", metavar="COLUMN", help="Table: the column that numbers the repeats.")
@click.option("--score", metavar="COLUMN", help="Long table: the column of scores.")
@click.option("--drop", multiple=True, metavar="COLUMN", help="Table: leave a column out.")
@click.option("--keep", multiple=True, metavar="COLUMN", help="Wide table: this is a method.")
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
