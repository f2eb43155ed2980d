"""`svmtune inspect`, and the reader's flags, which every command shares."""

import functools
import json
from collections.abc import Callable
from typing import Any

import click

Command = Callable[..., Any]

_COLUMNS: dict[str, Any] = {"metavar": "COLUMN", "multiple": True}
_DATASET_FLAGS: dict[str, dict[str, Any]] = {
    "--target": {
        "metavar": "COLUMN",
        "help": "The column to predict: a name, a number from 1, first or last. "
        "[default: one named like a target, else the last]",
    },
    "--task": {
        "type": click.Choice(["classification", "regression"]),
        "help": "Whether the target is classes or a quantity. [default: recognised]",
    },
    "--groups": {
        "metavar": "COLUMN",
        "help": "Keep rows that share this column's value in one fold; or none. "
        "[default: a subject's or replicate's id]",
    },
    "--time": {
        "metavar": "COLUMN",
        "help": "Make folds follow this column in time; or rows, for their order; or none. "
        "[default: recognised]",
    },
    "--lags": {"type": int, "metavar": "N", "help": "Forecast the target from its last N values."},
    "--horizon": {"type": int, "metavar": "H", "help": "Forecast H rows ahead. [default: 1]"},
    "--drop": {**_COLUMNS, "help": "Leave a column out. May be repeated."},
    "--keep": {**_COLUMNS, "help": "Use a column though it looks like an id. May be repeated."},
    "--text": {**_COLUMNS, "help": "Read a column as levels, not numbers. May be repeated."},
    "--drop-duplicates/--keep-duplicates": {"help": "Drop rows that repeat an earlier one."},
    "--letter-case": {
        "type": click.Choice(["merge", "keep"]),
        "help": "Whether values such as 'a' and 'A' are one, or are kept apart.",
    },
}
_FILE_FLAGS: dict[str, dict[str, Any]] = {
    "--sheet": {"metavar": "NAME", "help": "A workbook's sheet, or a MATLAB file's matrix."},
    "--transpose": {"is_flag": True, "help": "The file has a column for each sample."},
    "--header/--no-header": {"help": "Whether the first row holds names."},
    "--encoding": {"metavar": "NAME", "help": "Any but UTF-8, UTF-16 and Windows-1252."},
    "--separator": {"metavar": "CHARACTER", "help": "What parts the cells; or tab, or space."},
    "--decimal": {"type": click.Choice([".", ","]), "help": "The decimal mark."},
    "--date-order": {
        "type": click.Choice(["day-first", "month-first"]),
        "help": "How to read 01/02/2024.",
    },
    "--missing": {
        "metavar": "TEXT",
        "multiple": True,
        "help": "One more spelling of a missing value. May be repeated.",
    },
}


def _gathering(flags: dict[str, dict[str, Any]]) -> Callable[[Command], Command]:
    """A decorator that adds these flags, and hands those given to the command as `reading`."""
    keys = [flag.split("/")[0].lstrip("-").replace("-", "_") for flag in flags]

    def decorate(function: Command) -> Command:
        @functools.wraps(function)
        def gather(*arguments: Any, **options: Any) -> Any:
            values = {key: options.pop(key) for key in keys}
            reading = {
                key: list(value) if isinstance(value, tuple) else value
                for key, value in values.items()
                if value not in (None, ())
            }
            return function(*arguments, reading=reading, **options)

        decorated: Command = gather
        for flag, settings in reversed(flags.items()):
            unset = () if settings.get("multiple") else None
            decorated = click.option(flag, default=unset, **settings)(decorated)
        return decorated

    return decorate


reading_options = _gathering(_DATASET_FLAGS | _FILE_FLAGS)  # for load_dataset
file_options = _gathering(_FILE_FLAGS)  # for read_new_rows and read_table


@click.command("inspect")
@click.argument("data")
@click.option("--json", "as_json", is_flag=True, help="Print JSON: a list of objects for a folder.")
@reading_options
def command(data: str, as_json: bool, reading: dict[str, Any]) -> None:
    """Show how a data set is read.

    DATA is a file, a folder, a built-in name or openml:ID.
    """
    from pathlib import Path

    from svmtune.evaluation.data import find_sources, load_dataset

    sources = find_sources(data)
    is_folder = sources != [data] and Path(data).expanduser().is_dir()
    summaries, faults = [], []
    for source in sources:
        try:
            dataset = load_dataset(source, **{"time": "series", **reading})
        except ValueError as fault:
            faults.append(str(fault))
            continue
        summaries.append(dataset.summary())
        if not as_json:
            click.echo(_account(dataset.describe(), summaries[-1]) + "\n" * is_folder)
    if as_json and summaries:
        click.echo(json.dumps(summaries if is_folder else summaries[0], indent=2))
    if faults:
        raise ValueError("\n".join(faults))


def _account(description: str, summary: dict[str, Any]) -> str:
    from svmtune.evaluation.data.wording import counted, names_of

    lines = [description]
    if text := summary["text_features"]:
        lines.append(f"Text features: {names_of(text, 20)}. Any others are numbers.")
    if duplicates := summary["duplicates"]:
        lines.append(f"{counted(duplicates, 'duplicate row')}, which --drop-duplicates would drop.")
    return "\n".join(lines)
