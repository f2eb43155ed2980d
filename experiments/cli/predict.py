"""`svmtune predict`."""

from typing import Any

import click

from svmtune.experiments.cli.inspect import file_options


@click.command("predict")
@click.argument("model", metavar="DIR")
@click.argument("data")
@click.option("--out", metavar="FILE.csv", help="[default: standard output]")
@file_options
def command(model: str, data: str, out: str | None, reading: dict[str, Any]) -> None:
    """Predict new rows with a tuned model.

    DIR is the folder that `svmtune tune` wrote. The columns of DATA are matched by name. If DATA
    has labels, they are scored.
    """
    from svmtune.evaluation.data.wording import counted
    from svmtune.experiments.model.prediction import as_spelt, predict
    from svmtune.experiments.results.files import csv_text

    piped = out in (None, "-")
    table = predict(model, data, None if piped else out, **reading)
    for note in table.attrs["notes"]:
        click.echo(note, err=True)
    if piped:
        click.echo(csv_text(as_spelt(table)).encode(), nl=False)
    else:
        click.echo(f"Wrote {counted(len(table), 'prediction')} to {out}.")
    if scores := dict(table.attrs["scores"]):
        rows = counted(scores.pop("rows"), "labelled row")
        values = ", ".join(f"{name} {value:.3f}" for name, value in scores.items())
        click.echo(f"On {rows}: {values}.", err=piped)
