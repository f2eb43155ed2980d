"""Studies in real worker processes, with real kills."""

import errno
import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import psutil
import pytest

import svmtune
from svmtune import Tuner, load_study
from svmtune.experiments.results.records import Cell
from svmtune.experiments.study import execution
from svmtune.experiments.study.workers.memory import INTERPRETER_BYTES, share_memory
from svmtune.experiments.study.workers.pool import run_on_workers

# Scores its points, then waits for as long as a file tells it to.
GATED = """
    import os, time
    from pathlib import Path
    from svmtune import Tuner

    class Gated(Tuner):
        def search(self, score, space, budget, rng):
            score(rng.uniform(space.low, space.high, (budget, 2)))
            if Path("gate").exists():
                Path(f"waiting-{os.getpid()}").touch()
            while Path("gate").exists():
                time.sleep(0.01)
"""
STUDY = {"data": "iris", "tuners": "ga,gated.py:Gated", "budget": 20, "repeats": 6, "report": False}
compare = partial(svmtune.compare, check=False)
COMMAND = (
    "compare iris --tuners ga,gated.py:Gated --budget 20 --repeats 6 --no-check --no-report "
    "--out out"
)


def eventually(condition):
    """Wait for a condition. The bound only keeps a broken test from hanging."""
    end = time.monotonic() + 90
    while not (value := condition()):
        assert time.monotonic() < end
        time.sleep(0.02)
    return value


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


def waiting_workers(count):
    eventually(lambda: len(list(Path().glob("waiting-*"))) == count)
    marks = list(Path().glob("waiting-*"))
    for mark in marks:
        mark.unlink()
    return [psutil.Process(int(mark.name.removeprefix("waiting-"))) for mark in marks]


@contextmanager
def running(arguments):
    process = subprocess.Popen(
        [sys.executable, "-m", "svmtune", *arguments.split()],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell starts background jobs with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")
def test_a_study_survives_kills_and_ctrl_c(here, request, results_of):
    here("gated.py", GATED)
    here("gate", "")
    with running(f"{COMMAND} --jobs 2") as study:
        workers = waiting_workers(2)
        eventually(lambda: len(load_study("out").runs))
        with pytest.raises(OSError, match="Another svmtune process"):
            compare(**STUDY, out="out")
        study.kill()
        eventually(lambda: all(map(has_ended, workers)))
    stored = load_study("out").runs

    with running(f"{COMMAND} --jobs 1") as study:
        (worker,) = waiting_workers(1)
        os.killpg(study.pid, signal.SIGINT)
        errors = study.communicate()[1]
        assert (study.returncode, "Traceback" in errors, "resumes" in errors) == (130, False, True)
        assert has_ended(worker)

    with running(f"{COMMAND} --jobs 1 --memory 100MB") as study:
        waiting_workers(1)[0].kill()
        Path("gate").unlink()
        study.communicate()
        assert study.returncode == 0

    resumed = load_study("out")
    assert len(stored.merge(resumed.runs[["method", "repeat", "seconds"]])) == len(stored)
    request.getfixturevalue("ran")
    pd.testing.assert_frame_equal(results_of(resumed), results_of(compare(**STUDY)))


def test_a_bad_tuner_fails_only_its_own_runs(blobs):
    class Hangs(Tuner):
        def search(self, score, space, budget, rng):
            score(space.default)
            sum(range(10**15))  # never lets another thread run

    class Exits(Tuner):
        def search(self, score, space, budget, rng):
            os._exit(3)

    class Quits(Tuner):
        def search(self, score, space, budget, rng):
            sys.exit("enough")

    class Chatters(Tuner):
        def search(self, score, space, budget, rng):
            print("best so far")
            os.write(1, b"from a C library\n")
            score(space.default)

    tuners = [Hangs, Exits, Quits, Chatters, "default"]
    runs = compare(blobs(), tuners, repeats=1, patience=1, jobs=2).runs
    assert runs["status"].tolist() == ["failed", "failed", "failed", "ok", "ok"]
    for error, words in zip(runs["error"], ["hung", "status 3", "enough"], strict=False):
        assert words in error


def test_a_script_with_no_main_guard_and_a_long_fit(here):
    here(
        "script.py",
        """
        import time
        import svmtune

        class Once(svmtune.Tuner):
            def search(self, score, space, budget, rng):
                score(space.default)

        def slow(X, y, splits):
            return lambda point: time.sleep(1.5 * (len(splits) > 1)) or 0.5

        print("started")
        svmtune.compare("iris", [Once], objective=slow, space="x=0:1", repeats=1, patience=1,
                        check=False,
                        protocol="nested", jobs=2, out="out", report=False)
        """,
    )
    script = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert script.stdout == "started\n", script.stderr
    runs = load_study("out").runs
    assert runs["status"].tolist() == ["ok", "ok"]


@pytest.mark.parametrize(("repeats", "threads"), [(1, [5]), (2, [2, 3]), (9, [1] * 5)])
def test_spare_cores_go_to_the_objective(ran, monkeypatch, blobs, repeats, threads):
    given, start = [], execution.Worker
    monkeypatch.setattr(execution, "Worker", lambda *how: given.append(how[1]) or start(*how))
    compare(blobs(), "default", repeats=repeats, jobs=5, memory="64GB")
    assert given == threads


def test_little_memory_means_fewer_workers():
    workers, each, _ = share_memory(2**30, 16, 2**20, chosen=True)
    assert workers == 3
    assert workers * (each + INTERPRETER_BYTES) <= 2**30


def test_a_worker_stays_under_4_gb_unless_more_is_asked_for():
    data = 8 * 60_000 * 784
    usual = share_memory(2**36, 2, data, chosen=False)
    assert 2**30 < usual.objective < 4e9 - INTERPRETER_BYTES - 3 * data
    assert share_memory(2**36, 2, data, chosen=True).objective > 2**34


def test_a_cap_that_cannot_be_kept_is_reported(ran, blobs, capsys):
    compare(blobs(), "default", repeats=1, memory="50MB", quiet=True)
    assert "--memory is less than this study needs" in capsys.readouterr().err
    compare(blobs(), "default", repeats=1, memory="64GB", quiet=True)
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    ("compiled", "engine", "said"), [(False, "fast", 1), (True, "fast", 0), (False, "sklearn", 0)]
)
def test_compiling_is_announced_only_when_it_happens(
    ran, blobs, monkeypatch, capsys, compiled, engine, said
):
    monkeypatch.setattr("svmtune.evaluation.engine_is_compiled", lambda: compiled)
    for dry_run in (True, False):
        compare(blobs(), "default", repeats=1, engine=engine, dry_run=dry_run)
        assert capsys.readouterr().err.count("Compiling") == said


def test_chunks_keep_to_one_data_set_and_what_comes_back_is_run():
    cells = [Cell(name, "ga", repeat, 0) for name in "ab" for repeat in range(150)]
    chunks = []

    def run_seven(chunk, data, seconds):
        chunks.append(chunk)
        return [(cell, None) for cell in chunk[:7]]

    with ThreadPoolExecutor(2) as threads:
        worker = SimpleNamespace(thread=threads, run=run_seven, kill_if_hung=lambda _: None)
        done = [cell for batch in run_on_workers([worker] * 2, cells, None) for cell, _ in batch]
    assert sorted(done) == cells
    assert max(map(len, chunks)) > 7
    assert all(len({cell.dataset for cell in chunk}) == 1 for chunk in chunks)


def test_a_dead_workers_pipe_may_give_windows_error(blobs, monkeypatch):
    dump, killed, others = pickle.dump, [], set(psutil.Process().children())

    def dump_as_on_windows(message, pipe):
        if not killed:
            killed.extend(set(psutil.Process().children()) - others)
            killed[0].kill()
            raise OSError(errno.EINVAL, "Invalid argument")
        dump(message, pipe)

    monkeypatch.setattr(pickle, "dump", dump_as_on_windows)
    assert compare(blobs(), "default", repeats=1, jobs=1).runs["status"].tolist() == ["ok"]
    assert killed


@pytest.fixture
def dask(here):
    """The address of a scheduler on this machine, and a function that adds a worker to it."""
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    here("elsewhere/.keep", "")
    hosts = []

    def add_worker(first=""):
        code = f"{first}\nfrom distributed.cli.dask_worker import main; main()"
        flags = "--host 127.0.0.1 --nthreads 1 --no-nanny --no-dashboard"
        flags += f" --dashboard-address 127.0.0.1:0 {scheduler.scheduler_address}"
        hosts.append(
            subprocess.Popen([sys.executable, "-c", code, *flags.split()], cwd="elsewhere")
        )
        return hosts[-1]

    with distributed.LocalCluster(
        n_workers=0,
        processes=False,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        **local,
    ) as scheduler:
        yield scheduler.scheduler_address, add_worker
        for host in hosts:
            host.kill()
            host.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_results(here, dask, request, results_of):
    address, add_worker = dask
    gate = Path("gate").resolve()
    here(
        "gated.py",
        GATED.replace('Path("gate")', f"Path({str(gate)!r})").replace(
            'f"waiting-', f'f"{gate.parent}/waiting-'
        ),
    )
    here("gate", "")
    hosts = [add_worker(), add_worker()]
    with running(f"{COMMAND} --cluster {address}") as study:
        workers = waiting_workers(2)
        assert {worker.ppid() for worker in workers} == {host.pid for host in hosts}
        hosts[0].kill()
        gate.unlink()
        errors = study.communicate()[1]
        assert study.returncode == 0, errors
    hosts[1].kill()
    eventually(lambda: all(map(has_ended, workers)))
    request.getfixturevalue("ran")
    pd.testing.assert_frame_equal(results_of(load_study("out")), results_of(compare(**STUDY)))


def test_a_dask_worker_without_svmtune_is_named_whenever_it_joins(dask, blobs):
    address, add_worker = dask
    host = add_worker("import sys; sys.modules['svmtune'] = None")
    for _ in ("it joins during the study", "it is there before"):
        with pytest.raises(OSError, match=r"needs svmtune .* and has none"):
            compare(blobs(), "default", repeats=1, cluster=address)
    assert host.poll() is None
