"""`svmtune predict`."""

from typing import Any

import click

from svmtune.experiments.cli.inspect import file_options


@click.command("predict")
@click.argument("model", metavar="DIR")
@click.argument("data", required=False)
@click.option("--out", metavar="FILE.csv", help="[default: standard output]")
@click.option(
    "--level",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.95,
    show_default=True,
    help="The share of true values that the intervals of a regression should hold.",
)
@click.option(
    "--steps",
    type=click.IntRange(min=1),
    metavar="N",
    help="How far to continue a series. [default: the model's horizon]",
)
@file_options
def command(
    model: str, data: str | None, out: str | None, reading: dict[str, Any], **options: Any
) -> None:
    """Predict new rows with a tuned model.

    DIR is the folder that `svmtune tune` wrote. The columns of DATA are matched by name. If DATA
    has the target, it is scored. A forecast goes on from the end of DATA or, without it, of the
    training series.
    """
    from svmtune.evaluation.data.wording import counted
    from svmtune.experiments.reporting.tune.scores import amount_text
    from svmtune.experiments.results.files import csv_text
    from svmtune.predicting import as_spelt, predict

    piped = out in (None, "-")
    table = predict(model, data, None if piped else out, **options, **reading)
    for note in table.attrs["notes"]:
        click.echo(note, err=True)
    if piped:
        click.echo(csv_text(as_spelt(table)).encode(), nl=False)
    else:
        click.echo(f"Wrote {counted(len(table), 'prediction')} to {out}.")
    if scores := dict(table.attrs["scores"]):
        rows = counted(scores.pop("rows"), "labelled row")
        values = (
            f"{name} {f'{value:.3f}' if 0.01 <= abs(value) <= 1 else amount_text(value)}"
            for name, value in scores.items()
        )
        click.echo(f"On {rows}: {', '.join(values)}.", err=piped)
