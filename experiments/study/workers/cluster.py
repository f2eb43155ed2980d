"""Run cells on Dask. Each task drives the same supervised process that a local study uses.

So a tuner that hangs or crashes harms no Dask worker, and `seconds` holds no other task's time.
"""

import pickle
import socket
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib.metadata import version
from itertools import groupby
from typing import TYPE_CHECKING, Any

from svmtune.experiments.memory import parse_memory
from svmtune.experiments.results.records import Cell, Outcome, Record
from svmtune.experiments.study.workers.memory import share_memory
from svmtune.experiments.study.workers.pool import TICK, chunk_size, run_on_workers
from svmtune.experiments.study.workers.process import Worker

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

# On a Dask worker: the process that each thread keeps for a study's next task.
_idle: dict[tuple[int, str], tuple[Worker, threading.Timer]] = {}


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
    for run_everywhere in (client.run_on_scheduler, client.run):
        run_everywhere(_where_installed(int))
    study = uuid.uuid4().hex
    waiting = deque(list(group) for _, group in groupby(cells, lambda cell: cell.dataset))
    running: dict[Any, tuple[list[Cell], Any]] = {}
    finished = distributed.as_completed(loop=client.loop)

    def submit(cells: list[Cell], inputs: Any, size: int) -> None:
        for chunk in (cells[at : at + size] for at in range(0, len(cells), size)):
            order = _where_installed(_run_chunk, study, chunk, memory)
            task = client.submit(order, inputs, pure=False)
            running[task] = chunk, inputs
            finished.add(task)

    try:
        while waiting or running:
            if client.status != "running":
                raise CancelledError
            threads = sum(client.nthreads().values()) or 1
            while waiting and len(running) < 4 * threads:  # no more data sets in memory than needed
                group = waiting.popleft()
                # A task, not scattered data: Dask can make a task's result again if a worker dies.
                packed = [plan.packed_job, plan.data(group[0].dataset)]
                inputs = client.submit(tuple, packed, pure=False)
                submit(group, inputs, chunk_size(len(group), threads))
            time.sleep(TICK)
            batch = []
            for task in finished.next_batch(block=False):
                chunk, inputs = running.pop(task)
                try:
                    records = pickle.loads(task.result())
                except distributed.KilledWorker as error:  # Dask has tried other workers already
                    records = [(chunk[0], Outcome("failed", f"The cluster lost this run: {error}"))]
                # A task stops after TASK_SECONDS. What it left goes out in chunks of that length.
                submit(chunk[len(records) :], inputs, len(records) or 1)
                batch += records
            yield batch
    except CancelledError:
        raise OSError("The Dask scheduler is gone. The same command resumes the study.") from None
    finally:
        if client.status == "running":
            with suppress(OSError):
                client.cancel(list(running))


def _where_installed(function: Callable[..., Any], *arguments: Any) -> Callable[..., bytes]:
    """A call that reports a missing svmtune. A Dask worker that cannot unpickle a task dies."""
    packed, wanted = pickle.dumps((function, arguments)), version("svmtune")

    def run(*more: Any) -> bytes:
        try:
            import svmtune  # noqa: F401

            found = version("svmtune")
        except ImportError:
            found = "none"
        if found != wanted:
            raise OSError(
                f"A Dask scheduler or worker on {socket.gethostname()} needs svmtune {wanted}, "
                f"and has {found}. Install it in the environment that runs each of them."
            )
        function, arguments = pickle.loads(packed)
        return pickle.dumps(function(*arguments, *more))

    return run


def _run_chunk(
    study: str, cells: list[Cell], memory: int | None, inputs: tuple[bytes, bytes]
) -> list[Record]:
    job, data = inputs
    host, owner = distributed.get_worker(), (threading.get_ident(), study)
    task = host.state.tasks[host.get_current_task()]
    if not (worker := _take_idle(owner)):
        total = memory or min(parse_memory(None), (host.memory_manager.memory_limit or 2**62) // 2)
        shares = share_memory(total // host.state.nthreads, 1, len(data), chosen=bool(memory))
        worker = Worker(job, 1, shares.objective)
    records: list[Record] = []
    try:
        for batch in run_on_workers([worker], cells, lambda _: data, TASK_SECONDS):
            records += batch
            # The study was interrupted, its client died, or this Dask worker is shutting down.
            if task.state == "cancelled" or host.status.name in ("closing", "closed"):
                raise distributed.Reschedule
    except BaseException:
        worker.close()
        raise
    expiry = threading.Timer(IDLE_SECONDS, _close_idle, [owner])
    expiry.daemon = True
    _idle[owner] = worker, expiry
    expiry.start()
    return records


def _close_idle(owner: tuple[int, str]) -> None:
    if worker := _take_idle(owner):
        worker.close()


def _take_idle(owner: tuple[int, str]) -> Worker | None:
    with suppress(KeyError):
        worker, expiry = _idle.pop(owner)
        expiry.cancel()
        return worker
    return None
