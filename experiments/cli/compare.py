"""`svmtune compare`."""

from typing import Any

import click

from svmtune.experiments.cli.inspect import reading_options

DEFAULT_OUT = "svmtune-study"
SOME_RUNS_FAILED = 1
# These say how a study is run, not what it is, so the command in its report leaves them out.
_NOT_QUOTED = {
    "jobs",
    "memory",
    "cluster",
    "patience",
    "dry_run",
    "redo_changed",
    "quiet",
    "report",
}
# Each flag's type, the name of its text, or None for a switch; and its help.
_FLAGS: dict[str, tuple[Any, str]] = {
    "--tuners": (
        "LIST",
        "Names or FILE.py:CLASS, with options as in ga(population=20), a sweep as in "
        "ga(population=each(10, 20)), and a display name as in MyGA=ga. "
        "[default: ga,pso,eda,random,grid,default]",
    ),
    "--budget": ("LIST", "Evaluations in each search, or auto. [default: 2500]"),
    "--repeats": (int, "Repeats, each with new folds. [default: 30]"),
    "--seed": (int, "[default: 0]"),
    "--out": ("DIR", f"Where to write, or resume. [default: {DEFAULT_OUT}]"),
    "--preset": ("NAME", "A paper's study: see `svmtune list`."),
    "--study": ("FILE.toml", "Settings from a file. Flags override it."),
    "--protocol": ("NAME", "single-cv or nested. [default: single-cv]"),
    "--folds": (int, "The folds of single CV. [default: 10]"),
    "--check/--no-check": (None, "Single CV's nested check, which a verdict needs. [default: on]"),
    "--outer": (
        "NAME",
        "Nested CV's outer folds, such as kf5. A number follows time. [default: 2]",
    ),
    "--resampling": ("LIST", "Its inner procedures. [default: 5]"),
    "--kernel": (
        "LIST",
        "rbf, linear, poly, laplacian, exponential, tanimoto, precomputed, FILE.py:FUNCTION; or "
        "auto, which brings nested CV and the search of `tune` as defaults. [default: rbf]",
    ),
    "--blend/--no-blend": (None, "Have kernel auto blend its best SVMs."),
    "--features": (
        "KIND",
        "mask or weights: search the columns too. This brings other defaults: nested CV, "
        "a smaller budget, and the rivals filter and all-columns.",
    ),
    "--size-penalty": (float, "The fitness of leaving columns out. [default: 0.01]"),
    "--space": ("RANGES", "Such as C=0.01:1000,gamma=2^-15:2^3; or a file, or FILE.py:NAME."),
    "--objective": ("FILE.py:FUNCTION", "Your own, searched over --space."),
    "--higher-is-better/--lower-is-better": (None, "For your own objective."),
    "--metric": (
        "NAME",
        "accuracy, balanced_accuracy, f1, mcc, roc_auc; r2, rmse, mae, mape; or a scikit-learn "
        "scorer. [default: accuracy, r2, or with --lags rmse]",
    ),
    "--also": ("LIST", "Further metrics at each run's chosen point."),
    "--positive": ("CLASS", "The positive one of two classes."),
    "--class-weight": ("WEIGHTS", "balanced, or such as yes=5,no=1."),
    "--scaling": ("NAME", "standard, ranks or none. [default: standard]"),
    "--no-scale": (None, "The same as --scaling none."),
    "--binarise/--no-binarise": (None, "Merge alternate classes into two."),
    "--min-rows": (int, "Skip data sets with fewer rows."),
    "--min-class-rows": (int, "Skip data sets with a smaller class."),
    "--engine": ("NAME", "fast, or sklearn to use SVC or SVR. [default: fast]"),
    "--time-limit": (float, "Seconds for each search, not a refit."),
    "--baseline": ("METHOD", "The method that the others are tested against."),
    "--tie": (float, "The margin of a tie. [default: 0.005, or 1% of an error]"),
    "--threshold": (float, "The excess loss that counts as equivalent."),
    "--rank-by": ("SCORE", "test or validation. [default: test]"),
    "--jobs": (int, "Cores to use. [default: all]"),
    "--memory": ("SIZE", "Such as 4GB. [default: half of what is free; under 4GB for each worker]"),
    "--cluster": ("ADDRESS", "Run on this Dask scheduler."),
    "--patience": (float, "Seconds without a score after which a tuner has hung. [default: 60]"),
    "--dry-run": (None, "List the runs and estimate the time."),
    "--redo-changed": (None, "Replace runs whose data or code has changed."),
    "--report/--no-report": (None, "Write the report. [default: on]"),
    "--quiet": (None, "Print nothing but errors."),
}


def _option(flag: str, kind: Any, text: str) -> click.Option:
    form: Any = {"metavar": kind} if isinstance(kind, str) else {"type": kind, "is_flag": not kind}
    return click.Option([flag], default=None, help=text, **form)


@click.command("compare", params=[_option(flag, *rest) for flag, rest in _FLAGS.items()])
@click.argument("data", nargs=-1)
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
