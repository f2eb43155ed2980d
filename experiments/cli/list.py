"""`svmtune list`."""

import click

Rows = list[tuple[str, str]]


def _tuners() -> Rows:
    from svmtune.tuners import available_tuners

    rows = []
    for name, tuner in available_tuners().items():
        options = ", ".join(f"{key}={value!r}" for key, value in tuner.options.items())
        rows.append((name, tuner.summary + (f" Options: {options}." if options else "")))
    return rows


def _procedures() -> Rows:
    from svmtune.evaluation.resampling import NAMED_PROCEDURES, PROCEDURES_IN_TIME

    others = {"...": "any other of these forms, such as 3xkf7 or 70/30"}
    return list((NAMED_PROCEDURES | PROCEDURES_IN_TIME | others).items())


def _presets() -> Rows:
    from svmtune.experiments.study.presets import PRESETS

    return [(name, preset.summary) for name, preset in PRESETS.items()]


def _datasets() -> Rows:
    from svmtune.evaluation.data import BUILT_IN

    return [(name, f"{built_in.task}: {built_in.summary}") for name, built_in in BUILT_IN.items()]


_SECTIONS = {
    "tuners": ("Tuners", _tuners),
    "procedures": ("Resampling procedures", _procedures),
    "presets": ("Presets", _presets),
    "datasets": ("Data sets", _datasets),
}


@click.command("list")
@click.argument("kinds", nargs=-1, type=click.Choice(list(_SECTIONS)))
def command(kinds: tuple[str, ...]) -> None:
    """Show the tuners, procedures, presets and data sets."""
    formatter = click.get_current_context().make_formatter()
    for kind in kinds or _SECTIONS:
        title, rows = _SECTIONS[kind]
        with formatter.section(title):
            formatter.write_dl(rows())
    click.echo(formatter.getvalue(), nl=False)
