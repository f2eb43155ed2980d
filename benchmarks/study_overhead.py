"""What a study costs beyond its searches: orchestration and storage, memory, and a second core.

    python benchmarks/study_overhead.py [--runs 10000] [--repeats 3]

It uses built-in data sets, and needs an idle machine with two cores.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from svmtune import load_study
from svmtune.experiments.study.plan import make_plan
from svmtune.experiments.study.protocols import Runner
from svmtune.experiments.study.settings import gather_settings
from svmtune.experiments.study.workers.watch import Pulse, Watch

# Runs of a few milliseconds, as in Wainer and Cawley's study: the hardest case for overhead.
SHORT_RUNS = {"tuners": "grid", "budget": 110, "resampling": "kf5", "outer": "kf2"}
SAMPLE_EVERY = 0.25


class Measured(NamedTuple):
    wall: float
    cpu: float  # of the command and its workers
    parent_cpu: float
    megabytes: list[float]  # of all its processes, over time


def run_study(out: Path, *data: str, **settings: Any) -> Measured:
    flags = [f"--{key}={value}" for key, value in settings.items()]
    line = [sys.executable, "-m", "svmtune", "compare", *data, *flags, f"--out={out}"]
    cpu, start, megabytes = children_cpu(), time.perf_counter(), []
    process = psutil.Popen([*line, "--quiet", "--no-report"], stdin=subprocess.DEVNULL)
    next_sample = start
    while process.status() != psutil.STATUS_ZOMBIE:
        if time.perf_counter() > next_sample:
            next_sample += SAMPLE_EVERY
            try:
                if workers := process.children():
                    family = [process, *workers]
                    megabytes.append(sum(each.memory_info().rss for each in family) / 2**20)
            except psutil.NoSuchProcess:
                pass
        time.sleep(0.02)
    wall, own = time.perf_counter() - start, process.cpu_times()
    if process.wait():
        sys.exit(f"The study in {out} failed.")
    return Measured(wall, children_cpu() - cpu, own.user + own.system, megabytes)


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def bare_loop(folder: Path, repeats: int) -> float:
    """CPU seconds of the same runs in one plain loop, with no worker, pipe or store."""
    settings = gather_settings({"data": "wine", "repeats": repeats, **SHORT_RUNS}, None, None)
    plan = make_plan(settings, patience=60, say=lambda _: None)
    (folder / "pulse").touch()
    runner = Runner(plan.packed_job, 1, 2**30, Watch(Pulse(folder / "pulse")))
    runner.load(plan.data("wine"))
    with threadpool_limits(1):
        start = time.process_time()
        for cell in plan.cells:
            runner.run(cell)
        return time.process_time() - start


def measure_overhead(folder: Path, runs: int) -> None:
    start_up = run_study(folder / "one", "wine", repeats=1, jobs=1, **SHORT_RUNS)
    # At the same time, and in a fresh process as a worker is: a machine's speed drifts by more
    # than the overhead.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        loop = pool.submit(bare_loop, folder, runs // 2)
        study = run_study(folder / "many", "wine", repeats=runs // 2, jobs=1, **SHORT_RUNS)
        bare = loop.result()
    cpu, parent = study.cpu - start_up.cpu, study.parent_cpu - start_up.parent_cpu
    size = (folder / "many" / "study.sqlite").stat().st_size
    print(f"{runs} runs of {1000 * bare / runs:.1f} ms, one worker")
    print(f"  start-up, as a study of two runs   {start_up.wall:6.1f} s")
    print(f"  CPU beyond start-up                {cpu:6.1f} s, and {bare:.1f} s in a plain loop")
    print(f"  overhead, from that difference     {1 - bare / cpu:6.1%}")
    print(f"  CPU of the parent process alone    {parent / cpu:6.1%}")
    print(f"  store                              {size / runs:6.0f} bytes a run")
    fifths = [np.median(part) for part in np.array_split(study.megabytes, 5) if len(part)]
    print(f"  memory in each fifth of the study  {' '.join(f'{mb:.0f}' for mb in fifths)} MB")


def measure_speed_up(folder: Path, repeats: int, budget: int) -> None:
    one, two = (
        run_study(folder / f"jobs-{jobs}", repeats=repeats, budget=budget, jobs=jobs).wall
        for jobs in (1, 2)
    )
    first, second = (load_study(folder / f"jobs-{n}").runs.drop(columns="seconds") for n in (1, 2))
    print(f"Six tuners on the built-in sets, {len(first)} runs of {budget} evaluations")
    print(f"  one core {one:.1f} s, two cores {two:.1f} s: {one / two:.2f}×, start-up included")
    print(f"  equal results: {first.equals(second)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--runs", type=int, default=10_000, help="short runs, for the overhead")
    parser.add_argument("--repeats", type=int, default=3, help="of the study for the speed-up")
    parser.add_argument("--budget", type=int, default=2500, help="of the study for the speed-up")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure_overhead(Path(folder), options.runs)
        measure_speed_up(Path(folder), options.repeats, options.budget)


if __name__ == "__main__":
    main()
