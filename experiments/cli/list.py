"""`svmtune list`."""

from collections.abc import Iterator

import click

KINDS = ("tuners", "procedures", "presets", "datasets")


def _sections(kind: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Titles, each with its names and what they are."""
    if kind == "tuners":
        from svmtune.tuners import available_tuners

        rows = {}
        for name, tuner in available_tuners().items():
            options = ", ".join(f"{key}={value!r}" for key, value in tuner.options.items())
            rows[name] = tuner.summary + (f" Options: {options}." if options else "")
        yield "Tuners", rows
    elif kind == "procedures":
        from svmtune.evaluation.resampling import NAMED_PROCEDURES, PROCEDURES_IN_TIME

        others = {"...": "any other of these forms, such as 3xkf7 or 70/30"}
        yield "Resampling procedures", NAMED_PROCEDURES | PROCEDURES_IN_TIME | others
    elif kind == "presets":
        from svmtune.experiments.study.presets import PRESETS

        yield "Presets", {name: preset.summary for name, preset in PRESETS.items()}
    else:
        from svmtune.evaluation.data.built_in import BY_TASK

        for task, sets in BY_TASK.items():
            yield f"Data sets for {task}", {name: summary for name, (summary, _) in sets.items()}


@click.command("list")
@click.argument("kinds", nargs=-1, type=click.Choice(KINDS))
def command(kinds: tuple[str, ...]) -> None:
    """Show the tuners, procedures, presets and data sets."""
    formatter = click.get_current_context().make_formatter()
    for kind in kinds or KINDS:
        for title, rows in _sections(kind):
            with formatter.section(title):
                formatter.write_dl(list(rows.items()))
    click.echo(formatter.getvalue(), nl=False)
