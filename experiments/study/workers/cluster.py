"""Run cells on Dask. Each task drives the same supervised process that a local study uses.

So a tuner that hangs or crashes harms no Dask worker, and `seconds` holds no other task's time.
"""

import threading
import uuid
from collections import Counter
from collections.abc import Generator, Iterator
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from svmtune.experiments.memory import parse_memory
from svmtune.experiments.results.records import Cell, Outcome, Record
from svmtune.experiments.study.workers.memory import share_memory
from svmtune.experiments.study.workers.pool import TICK, Backlog, Worker, supervise

try:
    import distributed
except ModuleNotFoundError as error:
    raise ValueError(
        'A cluster needs Dask: run pip install ".[cluster]" in your clone of svmtune.'
    ) from error

if TYPE_CHECKING:
    from svmtune.experiments.study.plan import Plan

TASK_SECONDS = 2.0  # long enough to make Dask's few milliseconds a task negligible
IDLE_SECONDS = 20
CONNECT_SECONDS = 10
MOST_LOSSES = 2

# On a Dask worker: the processes that wait for their study's next task.
_idle: dict[Worker, tuple[str, threading.Timer]] = {}
_idle_lock = threading.Lock()


class _Assignment(NamedTuple):
    address: str
    cells: list[Cell]


@contextmanager
def connect(cluster: Any) -> Iterator[Any]:
    """A client for an address, or the caller's own, which stays open."""
    if not isinstance(cluster, str):
        if not isinstance(cluster, distributed.Client):
            raise ValueError(f"cluster is an address or a Dask client, not {cluster!r}.")
        yield cluster
        return
    try:
        client = distributed.Client(cluster, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OSError(
            f"Cannot reach a Dask scheduler at {cluster} ({error}). "
            "Give the address that `dask scheduler` prints, as in tcp://HOST:8786."
        ) from error
    with client:
        yield client


def run_on_cluster(
    client: Any, plan: "Plan", cells: list[Cell], memory: int | None
) -> Generator[list[Record], None, None]:
    study, backlog, left = uuid.uuid4().hex, Backlog(cells), len(cells)
    running: dict[Any, _Assignment] = {}
    losses: Counter[Cell] = Counter()
    news = threading.Event()
    # Tasks, not scattered data: the scheduler can make a task's result again when a worker dies.
    job = client.submit(bytes, plan.packed_job, pure=False)
    data: dict[str, Any] = {}
    try:
        while left:
            if client.status != "running":
                raise OSError("The Dask scheduler is gone. The same command resumes the study.")
            # Each free thread is given its task by name. Left to choose, Dask queues them all on
            # the worker that holds the data, since it cannot know that they are long.
            threads = Counter(client.nthreads())
            free = threads - Counter(each.address for each in running.values())
            for address in free.elements():
                if not (chunk := backlog.take(threads.total(), block=False)):
                    break
                name = chunk[0].dataset
                if name not in data:
                    data[name] = client.submit(bytes, plan.data(name), pure=False)
                order = (_run_chunk, study, job, data[name], chunk, memory)
                task = client.submit(*order, workers=address, allow_other_workers=True, pure=False)
                running[task] = _Assignment(address, chunk)
                task.add_done_callback(lambda _: news.set())
            news.wait(TICK)
            news.clear()
            in_use = {each.cells[0].dataset for each in running.values()}
            data = {name: future for name, future in data.items() if name in in_use}
            batch = []
            for task in [task for task in running if task.done()]:
                chunk = running.pop(task).cells
                records = _collect(task, chunk[0], losses)
                backlog.finish(chunk[len(records) :])
                batch += records
            left -= len(batch)
            yield batch
    finally:
        if client.status == "running":
            with suppress(OSError):
                client.cancel(list(running))


def _collect(task: Any, first: Cell, losses: Counter[Cell]) -> list[Record]:
    """The task's runs. Dask has already tried again elsewhere if the task's worker died."""
    try:
        return task.result()
    except (distributed.KilledWorker, CancelledError) as error:
        losses[first] += 1
        if losses[first] < MOST_LOSSES:
            return []
        return [(first, Outcome("failed", f"The cluster kept losing this run: {error}"))]
    except ImportError as error:
        raise OSError(f"Install svmtune on every Dask worker: {error}") from error


def _run_chunk(
    study: str, job: bytes, data: bytes, cells: list[Cell], memory: int | None
) -> list[Record]:
    host = distributed.get_worker()
    task = host.state.tasks[host.get_current_task()]
    worker = _take_idle(study)
    if worker is None:
        limit = host.memory_manager.memory_limit
        total = memory or min(parse_memory(None), (limit or 2**62) // 2)
        shares = share_memory(total // host.state.nthreads, 1, len(data), chosen=bool(memory))
        worker = Worker(job, 1, shares.objective)
    records: list[Record] = []
    try:
        stream = worker.run(cells, lambda _: data, TASK_SECONDS)
        with closing(supervise([worker], [stream])) as batches:
            for batch in batches:
                records += batch
                # The study was interrupted, its client died, or this Dask worker is shutting down.
                if task.state == "cancelled" or host.status.name in ("closing", "closed"):
                    raise CancelledError
    except BaseException:
        worker.close()
        raise
    _park(worker, study)
    return records


def _park(worker: Worker, study: str) -> None:
    """Keep a process for the study's next task, and end it if none comes."""

    def expire() -> None:
        with _idle_lock:
            if _idle.get(worker) != (study, timer):
                return
            del _idle[worker]
        worker.close()

    timer = threading.Timer(IDLE_SECONDS, expire)
    timer.daemon = True
    with _idle_lock:
        _idle[worker] = study, timer
    timer.start()


def _take_idle(study: str) -> Worker | None:
    with _idle_lock:
        for worker, (owner, timer) in _idle.items():
            if owner == study:
                timer.cancel()
                del _idle[worker]
                return worker
    return None
