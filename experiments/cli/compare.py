"""`svmtune compare`."""

from typing import Any

import click

from svmtune.experiments.cli.inspect import reading_options

DEFAULT_OUT = "svmtune-study"
SOME_RUNS_FAILED = 1
# These say how a study is run, not what it is, so the command in its report leaves them out.
_NOT_QUOTED = (
    "jobs",
    "memory",
    "cluster",
    "patience",
    "dry_run",
    "redo_changed",
    "quiet",
    "report",
)


@click.command("compare")
@click.argument("data", nargs=-1)
@click.option(
    "--tuners",
    metavar="LIST",
    help="Names or FILE.py:CLASS, with options as in ga(population=20), a sweep as in "
    "ga(population=each(10, 20)), and a display name as in MyGA=ga. "
    "[default: ga,pso,eda,random,grid,default]",
)
@click.option(
    "--budget", metavar="LIST", help="Evaluations in each search, or auto. [default: 2500]"
)
@click.option("--repeats", type=int, help="Repeats, each with new folds. [default: 30]")
@click.option("--seed", type=int, help="[default: 0]")
@click.option("--out", metavar="DIR", help=f"Where to write, or resume. [default: {DEFAULT_OUT}]")
@click.option("--preset", metavar="NAME", help="A paper's study: see `svmtune list`.")
@click.option("--study", metavar="FILE.toml", help="Settings from a file. Flags override it.")
@click.option("--protocol", metavar="NAME", help="single-cv or nested. [default: single-cv]")
@click.option("--folds", type=int, help="The folds of single CV. [default: 10]")
@click.option(
    "--check/--no-check", default=None, help="Single CV's nested check, which a verdict needs."
)
@click.option(
    "--outer",
    metavar="NAME",
    help="The outer folds of nested CV, such as kf5. A number follows the rows' time. [default: 2]",
)
@click.option("--resampling", metavar="LIST", help="Its inner procedures. [default: 5]")
@click.option(
    "--kernel",
    metavar="LIST",
    help="rbf, linear, poly, laplacian, exponential, tanimoto, precomputed, FILE.py:FUNCTION; or "
    "auto, which brings nested CV and the search of `tune` as defaults. [default: rbf]",
)
@click.option("--blend/--no-blend", default=None, help="Have kernel auto blend its best SVMs.")
@click.option(
    "--features",
    metavar="KIND",
    help="mask or weights: search the columns too. This brings other defaults: nested CV, "
    "a smaller budget, and the rivals filter and all-columns.",
)
@click.option(
    "--size-penalty", type=float, help="The fitness of leaving columns out. [default: 0.01]"
)
@click.option("--space", metavar="RANGES", help="Such as C=0.01:1000,gamma=2^-15:2^3; or a file.")
@click.option("--objective", metavar="FILE.py:FUNCTION", help="Your own, searched over --space.")
@click.option("--higher-is-better/--lower-is-better", default=None, help="For your own objective.")
@click.option(
    "--metric",
    metavar="NAME",
    help="accuracy, balanced_accuracy, f1, mcc, roc_auc; r2, rmse, mae, mape; or a scikit-learn "
    "scorer. [default: accuracy, or r2]",
)
@click.option("--also", metavar="LIST", help="Further metrics at each run's chosen point.")
@click.option("--positive", metavar="CLASS", help="The positive one of two classes.")
@click.option("--class-weight", metavar="WEIGHTS", help="balanced, or such as yes=5,no=1.")
@click.option("--scaling", metavar="NAME", help="standard, ranks or none. [default: standard]")
@click.option("--no-scale", is_flag=True, help="The same as --scaling none.")
@click.option("--binarise/--no-binarise", default=None, help="Merge alternate classes into two.")
@click.option("--min-rows", type=int, help="Skip data sets with fewer rows.")
@click.option("--min-class-rows", type=int, help="Skip data sets with a smaller class.")
@click.option("--engine", metavar="NAME", help="fast, or sklearn to use SVC. [default: fast]")
@click.option("--time-limit", type=float, metavar="SECONDS", help="For each search, not a refit.")
@click.option("--baseline", metavar="METHOD", help="The method that the others are tested against.")
@click.option("--tie", type=float, help="The margin of a tie. [default: 0.005, or 1% of an error]")
@click.option("--threshold", type=float, help="The excess loss that counts as equivalent.")
@click.option("--rank-by", metavar="SCORE", help="test or validation. [default: test]")
@click.option("--jobs", type=int, help="Cores to use. [default: all]")
@click.option(
    "--memory",
    metavar="SIZE",
    help="A cap such as 4GB. [default: half of what is free, and under 4GB for each worker]",
)
@click.option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler.")
@click.option(
    "--patience",
    type=float,
    metavar="SECONDS",
    help="A tuner that asks for no score for this long has hung. [default: 60]",
)
@click.option("--dry-run", is_flag=True, help="List the cells and estimate the time.")
@click.option("--redo-changed", is_flag=True, help="Replace runs whose data or code has changed.")
@click.option("--no-report", "report", flag_value=False, default=True, help="Write no report.")
@click.option("--quiet", is_flag=True, help="Print nothing but errors.")
@reading_options
def command(data: tuple[str, ...], reading: dict[str, Any], **flags: Any) -> None:
    """Compare tuners, budgets or resampling procedures.

    DATA is any number of files, folders, built-in names or openml:ID; without it, the built-in
    sets. The same command again resumes, and computes only what is new. The exit status is 1 if
    any run failed.
    """
    from pathlib import Path

    from svmtune import compare
    from svmtune.experiments.results.store import STORE_NAME

    context = click.get_current_context()
    given = {name: value for name, value in flags.items() if _is_given(context, name)}
    if given.pop("no_scale", False):
        given["scaling"] = "none"
    beside = Path(given.get("study", ".")).parent
    given.setdefault(
        "out", beside if "study" in given and (beside / STORE_NAME).is_file() else DEFAULT_OUT
    )
    results = compare(list(data) or None, command=_command_line(context, data), **given, **reading)
    if not flags["dry_run"] and (failed := results.failed).size:
        if flags["quiet"]:
            click.echo(f"{len(failed)} runs failed. The first: {failed['error'].iloc[0]}", err=True)
        context.exit(SOME_RUNS_FAILED)


def _is_given(context: click.Context, name: str) -> bool:
    return context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE


def _command_line(context: click.Context, data: tuple[str, ...]) -> str:
    import shlex

    words = ["svmtune", "compare", *data]
    for option in context.command.params:
        name = option.name or ""
        if (
            isinstance(option, click.Option)
            and _is_given(context, name)
            and name not in _NOT_QUOTED
        ):
            value = context.params[name]
            if option.is_flag:
                words.append(option.opts[0] if value else option.secondary_opts[0])
                continue
            for each in value if option.multiple else [value]:
                words += [option.opts[0], str(each)]
    return shlex.join(words)
