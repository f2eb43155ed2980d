"""`compare`: plan a study, run what its folder lacks, and report."""

import os
import shutil
import sys
import tempfile
import weakref
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from svmtune.experiments.results.files import csv_text, write_atomically
from svmtune.experiments.results.folders import check_folder, replacing
from svmtune.experiments.results.store import has_study, write_store
from svmtune.experiments.results.study import StudyResults
from svmtune.experiments.study.execution import choose_resources
from svmtune.experiments.study.plan import make_plan
from svmtune.experiments.study.session import Session, connected
from svmtune.experiments.study.settings import gather_settings

PATIENCE = 60.0
PathLike = str | os.PathLike[str]


def compare(
    data: Any = None,
    tuners: Any = None,
    *,
    out: PathLike | None = None,
    preset: str | None = None,
    study: PathLike | None = None,
    jobs: int | None = None,
    memory: str | int | None = None,
    cluster: Any = None,
    patience: float = PATIENCE,
    dry_run: bool = False,
    redo_changed: bool = False,
    report: bool = True,
    quiet: bool = False,
    command: str | None = None,
    **settings: Any,
) -> Any:
    """Compare tuners, budgets or resampling procedures, and return a `StudyResults`.

    `data` is a file, folder, built-in name, `Dataset` or (X, y), a list of those, or a mapping
    from names to them. `tuners` holds names, FILE.py:CLASS texts, classes or instances. `settings`
    takes every key of a study file, such as budget, repeats, seed, protocol, check, task, kernel,
    features, space, metric, objective and baseline; they override `study` and `preset`.

    `out` gets the store, runs.csv and the report, and the same call resumes there. Without it the
    results last as long as the returned object, and no report is written. With `dry_run` nothing
    is written, and the result is a DataFrame of the cells with their estimated CPU seconds.
    `command` is the command line that the report quotes.
    """
    resources = choose_resources(jobs, memory, cluster)
    chosen = gather_settings({"data": data, "tuners": tuners, **settings}, preset, study)
    temporary = _TemporaryFolder() if out is None else None
    folder = temporary.path if temporary else check_folder(out or "", has_study)
    say = partial(_note, quiet=quiet)
    plan = make_plan(chosen, patience, say)
    with connected(resources, say) as resources:
        session = Session(plan, folder, resources, redo_changed, say, quiet)
        if dry_run:
            return session.dry_run()
        with write_store(folder) as store:
            results = session.run(store, command)
            if temporary is None:
                _write_runs(results, folder)
            _refuse_if_all_skipped(results.runs)
            if temporary is None and report:
                from svmtune.experiments.reporting import write_report

                written = write_report(results, folder)
                if not quiet:
                    print(f"{written.summary}\n\nReport: {written.page}")
    check = results.check and replace(results.check, _temporary=temporary)
    return replace(results, check=check, _temporary=temporary)


class _TemporaryFolder:
    """A folder that lasts as long as this object. TemporaryDirectory would warn as it went."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="svmtune-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


def _note(text: str, quiet: bool) -> None:
    if not quiet:
        print(text, file=sys.stderr)


def _write_runs(results: StudyResults, folder: Path) -> None:
    """Write runs.csv and check.csv. A report of other runs goes in the same step."""
    parts = {"runs.csv": results, "check.csv": results.check}
    new = {name: csv_text(part.runs).encode() for name, part in parts.items() if part}
    if new == {name: (folder / name).read_bytes() for name in parts if (folder / name).exists()}:
        return
    stale = list(parts)
    if (folder / "report.html").exists():
        from svmtune.experiments.reporting import report_files

        stale += report_files(folder)
    try:
        with replacing(folder, stale) as staging:
            for name, content in new.items():
                write_atomically(staging / name, content)
    except PermissionError as error:
        raise PermissionError(
            f"Cannot replace {error.filename}. If it is open in a program such as Excel, close it "
            "and run the same command again. Every run is stored."
        ) from error


def _refuse_if_all_skipped(runs: pd.DataFrame) -> None:
    if (runs["status"] == "skipped").all():
        raise ValueError(f"Every run was skipped. {runs['dataset'][0]}: {runs['error'][0]}")
