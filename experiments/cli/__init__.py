"""The `svmtune` command. Each subcommand is the object `command` of the module of its name."""

import atexit
import gc
import io
import sys
from importlib import import_module
from typing import Any

import click

COMMANDS = ("compare", "report", "tune", "predict", "inspect", "check", "list")
INTERRUPTED = 130


class BadInput(click.ClickException):
    exit_code = 2


def _explain(error: Exception) -> str:
    if not isinstance(error, OSError) or error.filename is None:
        return str(error)
    return (
        f"Cannot use {error.filename}: {error.strerror}. Check the path and its permissions, or "
        "give --out a place where you can write."
    )


class Commands(click.Group):
    """Loads subcommands on demand, and reports bad input without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return import_module(f"{__name__}.{cmd_name}").command

    def main(self, *args: Any, **options: Any) -> Any:
        # Redirected output on Windows is in a code page that lacks most letters.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        # Imports make many lasting objects, and each collection, the last too, would walk them all.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        return super().main(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has seen enough
        except (ValueError, OSError) as error:
            raise BadInput(_explain(error)) from error
        except KeyboardInterrupt as interrupt:
            advice = getattr(interrupt, "__notes__", [])
            click.echo(" ".join(["\nInterrupted.", *advice]), err=True)
            ctx.exit(INTERRUPTED)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="svmtune")
def main() -> None:
    """Tune SVMs fast, and compare ways of tuning them."""
