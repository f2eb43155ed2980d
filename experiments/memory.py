"""Sizes of memory as users write them, and the memory that this process may take."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

_UNITS = {"k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}
_OWN_CGROUPS = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")


def parse_memory(memory: str | int | None) -> int:
    """Bytes from a size such as "4GB" or "500M". The default is half of the free memory."""
    if memory is None:
        # psutil sees the whole machine, even from inside a container or a batch job.
        return min([psutil.virtual_memory().available, *_cgroup_limits(), *_slurm_limits()]) // 2
    if isinstance(memory, int) and memory > 0:
        return memory
    size = re.fullmatch(r"(\d+\.?\d*|\.\d+) *([kmgt])(i?b)?", str(memory).strip().lower())
    if not size or not float(size[1]):
        raise ValueError(f"Memory is a size with a unit, such as 500MB or 4GB, not {memory!r}.")
    return int(float(size[1]) * _UNITS[size[2]])


def _cgroup_limits() -> Iterator[int]:
    """The limits on this process's Linux control group and on those that contain it."""
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else ():
        _, controllers, path = line.split(":", 2)
        if not controllers:  # version 2
            root, name = _CGROUPS, "memory.max"
        elif "memory" in controllers.split(","):
            root, name = _CGROUPS / "memory", "memory.limit_in_bytes"
        else:
            continue
        group = PurePosixPath(path.lstrip("/"))
        for folder in (group, *group.parents):
            with suppress(OSError, ValueError):  # no such file, or "max"
                yield int((root / folder / name).read_text())


def _slurm_limits() -> Iterator[int]:
    """SLURM may enforce a job's memory without control groups. It takes 0 as no limit."""
    cores = os.environ.get("SLURM_CPUS_ON_NODE", "1")
    for variable, count in (("SLURM_MEM_PER_NODE", "1"), ("SLURM_MEM_PER_CPU", cores)):
        with suppress(KeyError, ValueError):
            if megabytes := int(os.environ[variable]) * int(count):
                yield megabytes * _UNITS["m"]
