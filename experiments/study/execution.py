"""Do the pending runs, here or on a cluster, and store each batch as it finishes."""

import signal
import sys
import threading
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Any

import joblib
import psutil
from tqdm import tqdm

import svmtune.evaluation as evaluation
from svmtune.experiments.memory import parse_memory
from svmtune.experiments.results.records import Cell, Outcome, Record
from svmtune.experiments.results.store import Store
from svmtune.experiments.study.costs import relative_cost
from svmtune.experiments.study.plan import Plan
from svmtune.experiments.study.workers.memory import share_memory
from svmtune.experiments.study.workers.pool import run_on_workers
from svmtune.experiments.study.workers.process import Worker
from svmtune.tuners.tuner import require_count


@dataclass(frozen=True)
class Resources:
    """Where a study runs. None of it can change a result."""

    jobs: int
    memory: int | None
    cluster: Any = None  # a connected Dask client


def choose_resources(jobs: int | None, memory: str | int | None, cluster: Any) -> Resources:
    jobs = joblib.cpu_count() if jobs in (None, -1) else jobs
    require_count("jobs", jobs, 1)
    return Resources(int(jobs), None if memory is None else parse_memory(memory), cluster)


def run_cells(
    plan: Plan, cells: list[Cell], resources: Resources
) -> Generator[list[Record], None, None]:
    """Batches of finished runs, a few times a second. Closing the generator ends the workers."""
    skips = [(cell, plan.folds(cell).skipped) for cell in cells]
    yield [(cell, Outcome("skipped", reason)) for cell, reason in skips if reason]
    cells = [cell for cell, reason in skips if not reason]
    if not cells:
        return
    if resources.cluster is not None:
        from svmtune.experiments.study.workers.cluster import run_on_cluster

        yield from run_on_cluster(resources.cluster, plan, cells, resources.memory)
        return
    spare, chosen = parse_memory(resources.memory), resources.memory is not None
    if chosen:
        spare -= psutil.Process().memory_info().rss
    largest = max(plan.datasets[name].entry.bytes for name in {cell.dataset for cell in cells})
    wanted = min(resources.jobs, len(cells))
    count, memory, excess = share_memory(spare, wanted, largest, chosen=chosen)
    if resources.memory is not None and excess:
        tqdm.write(
            f"--memory is less than this study needs, about {(resources.memory + excess) >> 20} "
            "MB with one worker. It runs in that much.",
            sys.stderr,
        )
    with ExitStack() as stack:
        workers = [
            stack.enter_context(closing(Worker(plan.packed_job, threads, memory)))
            for threads in ((resources.jobs + at) // count for at in range(count))
        ]
        yield from run_on_workers(workers, cells, plan.data)


def execute(plan: Plan, cells: list[Cell], resources: Resources, store: Store, show: bool) -> None:
    compile_once(plan, resources, show)
    with (
        closing(_Progress(plan, cells, show)) as progress,
        _deferred_interrupt() as interrupted,
        closing(run_cells(plan, cells, resources)) as batches,
    ):
        for batch in batches:
            if batch:
                store.add(batch)
            progress.update(batch)
            if interrupted.is_set():
                break
    if interrupted.is_set():
        interrupt = KeyboardInterrupt()
        interrupt.add_note("Every finished run is stored, and the same command resumes the study.")
        raise interrupt


def compile_once(plan: Plan, resources: Resources, show: bool) -> None:
    """Compile in this process, so that the workers only load the result."""
    is_needed = resources.cluster is None and plan.settings.engine == "fast"
    if is_needed and not evaluation.engine_is_compiled():
        if show:
            tqdm.write("Compiling the SVM engine for this processor, once.", sys.stderr)
        evaluation.compile_engine()


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Turn Ctrl-C into a flag, so that it cannot fall between a run's end and its commit."""
    interrupted = threading.Event()
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield interrupted
        return
    signal.signal(signal.SIGINT, lambda *_: interrupted.set())
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


class _Progress:
    """A bar that moves by the runs' expected cost, since one may take a thousand times another."""

    def __init__(self, plan: Plan, cells: list[Cell], show: bool) -> None:
        self._plan = plan
        self._done, self._total = 0, len(cells)
        self._failing: set[str] = set()
        self._bar = tqdm(
            total=sum(relative_cost(plan, cell) for cell in cells),
            desc=f"0/{len(cells)} runs",
            bar_format="{desc} {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left{postfix}",
            smoothing=0,
            miniters=0,
            mininterval=0.2 if sys.stderr.isatty() else 10,
            disable=not show,
        )

    def update(self, batch: list[Record]) -> None:
        for cell, outcome in batch:
            if outcome.status == "failed" and cell.method not in self._failing:
                self._failing.add(cell.method)
                if not self._bar.disable:
                    name = self._plan.job.methods[cell.method].name
                    tqdm.write(f"{name} failed on {cell.dataset}: {outcome.error}", sys.stderr)
        self._done += len(batch)
        if batch:
            last = batch[-1][0]
            in_check = self._plan.job.methods[last.method].in_check
            self._bar.set_postfix_str(last.dataset + " (nested check)" * in_check, refresh=False)
        self._bar.set_description_str(f"{self._done}/{self._total} runs", refresh=False)
        self._bar.update(sum(relative_cost(self._plan, cell) for cell, _ in batch))

    def close(self) -> None:
        self._bar.close()
