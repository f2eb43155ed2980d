"""One command's work in a study's folder: find what the store lacks, and run or list it."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from svmtune.experiments.results.files import write_atomically
from svmtune.experiments.results.store import Store, has_study, read_store
from svmtune.experiments.results.study import StudyResults, load_study
from svmtune.experiments.study.changes import Comparison, compare_with_store
from svmtune.experiments.study.description import describe
from svmtune.experiments.study.dry_run import list_cells, summarise_cells
from svmtune.experiments.study.execution import Resources, compile_once, execute
from svmtune.experiments.study.facts import NO_FACTS
from svmtune.experiments.study.plan import Plan
from svmtune.experiments.study.study_file import STUDY_FILE_NAME, study_toml


@contextmanager
def connected(resources: Resources, say: Callable[[str], None]) -> Iterator[Resources]:
    if resources.cluster is None:
        yield resources
        return
    from svmtune.experiments.study.workers.cluster import connect

    with connect(resources.cluster) as client:
        if not client.nthreads():
            say("The cluster has no worker yet. The study waits for one.")
        yield replace(resources, cluster=client)


@dataclass(frozen=True)
class Session:
    plan: Plan
    folder: Path
    resources: Resources
    redo_changed: bool
    note: Callable[[str], None]
    quiet: bool

    def run(self, store: Store, command: str | None) -> StudyResults:
        comparison = self._compare(store)
        text, can_run = study_toml(self.plan.settings, self.folder)
        again = ["svmtune", "compare", "--study", str(self.folder / STUDY_FILE_NAME)]
        described = describe(self.plan, command or shlex.join(again), can_run)
        versions = described["definition"]["versions"]
        used = store.entry("versions", [])  # every set of versions that has computed runs here
        if comparison.pending and versions not in used:
            earlier = used[-1] if comparison.reused else {}
            if changed := [f"{n} {v}" for n, v in earlier.items() if versions.get(n, v) != v]:
                self.note(f"Stored runs were computed with other versions: {', '.join(changed)}.")
            used.append(versions)
        store.update(
            {"study": described, "facts": comparison.facts, "versions": used}, comparison.stale
        )
        write_atomically(self.folder / STUDY_FILE_NAME, text)
        if comparison.pending:
            execute(self.plan, comparison.pending, self.resources, store, show=not self.quiet)
        results = load_study(self.folder)
        for method, runs in results.failed.groupby("method", sort=False):
            self.note(f"{method}: {len(runs)} of its runs failed. The next command tries again.")
        return results

    def dry_run(self) -> pd.DataFrame:
        if has_study(self.folder):
            with read_store(self.folder) as store:
                comparison = self._compare(store)
        else:
            comparison = compare_with_store(self.plan, NO_FACTS, {}, self.redo_changed)
        if comparison.pending:
            compile_once(self.plan, self.resources, show=not self.quiet)
        cells = list_cells(self.plan, comparison.pending, self.resources)
        if not self.quiet:
            print(summarise_cells(cells, self.resources.jobs))
        return cells

    def _compare(self, store: Store) -> Comparison:
        statuses = store.statuses([metric.name for metric in self.plan.also])
        facts = store.entry("facts", NO_FACTS)
        comparison = compare_with_store(self.plan, facts, statuses, self.redo_changed)
        if comparison.reused:
            self.note(f"{comparison.reused} runs are stored; {len(comparison.pending)} to do.")
        if comparison.set_aside:
            self.note(
                f"{comparison.set_aside} stored runs are not part of this command. They stay in "
                "the store: list their data sets and tuners too, to have them in the results."
            )
        return comparison
