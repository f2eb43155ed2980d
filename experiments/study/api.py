"""`compare`: plan a study, run what its folder lacks, and report."""

import os
import shlex
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from svmtune.experiments.reporting.files import write_atomically
from svmtune.experiments.reporting.spreadsheet import write_csv
from svmtune.experiments.study.changes import NO_FACTS, Comparison, compare_with_store
from svmtune.experiments.study.dry_run import list_cells, summarise_cells
from svmtune.experiments.study.execution import Resources, choose_resources, execute
from svmtune.experiments.study.plan import Plan, make_plan
from svmtune.experiments.study.results import StudyResults, load_study
from svmtune.experiments.study.settings import gather_settings
from svmtune.experiments.study.store import Store, check_folder, has_study, read_store, write_store
from svmtune.experiments.study.study_file import STUDY_FILE_NAME, study_toml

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
    takes every key of a study file, such as budget, repeats, seed, protocol, resampling, outer,
    kernel, space, metric, objective and baseline; they override `study` and `preset`.

    `out` gets the store, runs.csv and the report, and the same call resumes there. Without it the
    results last as long as the returned object, and no report is written. With `dry_run` nothing
    is written, and the result is a DataFrame of the cells with their estimated CPU seconds.
    `command` is the command line that the report quotes.
    """
    resources = choose_resources(jobs, memory, cluster)
    chosen = gather_settings({"data": data, "tuners": tuners, **settings}, preset, study)
    temporary = _TemporaryFolder() if out is None else None
    folder = temporary.path if temporary else Path(out or "").expanduser()
    check_folder(folder)
    plan = make_plan(chosen, patience, partial(_note, quiet=quiet))
    session = _Session(plan, folder, redo_changed, quiet)
    with _connected(resources) as connected:
        if connected.cluster is not None and not connected.cluster.nthreads():
            session.note("The cluster has no worker yet. The study waits for one.")
        if dry_run:
            return session.dry_run(connected)
        command = command or f"svmtune compare --study {shlex.quote(str(folder / STUDY_FILE_NAME))}"
        with write_store(folder) as store:
            results = session.run(store, connected, command)
            if temporary is None:
                write_csv(results.runs, folder / "runs.csv")
            _refuse_if_all_skipped(results.runs)
            if temporary is None and report:
                session.report(results)
    return replace(results, _temporary=temporary)


class _TemporaryFolder:
    """A folder that lasts as long as this object. TemporaryDirectory would warn as it went."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="svmtune-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


def _note(text: str, quiet: bool) -> None:
    if not quiet:
        print(text, file=sys.stderr)


@contextmanager
def _connected(resources: Resources) -> Iterator[Resources]:
    if resources.cluster is None:
        yield resources
        return
    from svmtune.experiments.study.workers.cluster import connect

    with connect(resources.cluster) as client:
        yield replace(resources, cluster=client)


def _refuse_if_all_skipped(runs: pd.DataFrame) -> None:
    if (runs["status"] == "skipped").all():
        raise ValueError(f"Every run was skipped. {runs['dataset'][0]}: {runs['error'][0]}")


@dataclass(frozen=True)
class _Session:
    plan: Plan
    folder: Path
    redo_changed: bool
    quiet: bool

    def note(self, text: str) -> None:
        _note(text, self.quiet)

    def run(self, store: Store, resources: Resources, command: str) -> StudyResults:
        comparison = self._compare(store)
        described = self.plan.describe(command)
        versions = described["definition"]["versions"]
        used = store.entry("versions", [])  # every set of versions that has computed runs here
        if comparison.pending and versions not in used:
            if comparison.reused:
                changed = [f"{n} {v}" for n, v in used[-1].items() if versions.get(n) != v]
                self.note(f"Stored runs were computed with other versions: {', '.join(changed)}.")
            used.append(versions)
        store.update(
            {"study": described, "facts": comparison.facts, "versions": used}, comparison.stale
        )
        write_atomically(self.folder / STUDY_FILE_NAME, study_toml(self.plan.settings, self.folder))
        if comparison.pending:
            execute(self.plan, comparison.pending, resources, store, show=not self.quiet)
        results = load_study(self.folder)
        failed = results.runs[results.runs["status"] == "failed"]
        for method, runs in failed.groupby("method", sort=False):
            self.note(f"{method}: {len(runs)} of its runs failed. The next command tries again.")
        return results

    def report(self, results: StudyResults) -> None:
        from svmtune.experiments.reporting import write_report

        written = write_report(results, self.folder)
        if not self.quiet:
            print(f"{written.summary}\n\nReport: {written.page}")

    def dry_run(self, resources: Resources) -> pd.DataFrame:
        if has_study(self.folder):
            with read_store(self.folder) as store:
                comparison = self._compare(store)
        else:
            comparison = compare_with_store(self.plan, NO_FACTS, {}, self.redo_changed)
        cells = list_cells(self.plan, comparison.pending, resources)
        if not self.quiet:
            print(summarise_cells(cells, resources.jobs))
        return cells

    def _compare(self, store: Store) -> Comparison:
        facts, statuses = store.entry("facts", NO_FACTS), store.statuses()
        comparison = compare_with_store(self.plan, facts, statuses, self.redo_changed)
        if comparison.reused:
            self.note(f"{comparison.reused} runs are stored; {len(comparison.pending)} to do.")
        if comparison.set_aside:
            self.note(
                f"{comparison.set_aside} stored runs are not part of this command. They stay in "
                "the store: list their data sets and tuners too, to have them in the results."
            )
        return comparison
