import pytest

from svmtune.experiments import memory
from svmtune.experiments.memory import parse_memory

MB = 2**20


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Lays out the files through which Linux tells a process of its control groups."""
    monkeypatch.setattr(memory, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    for name in ("SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU", "SLURM_CPUS_ON_NODE"):
        monkeypatch.delenv(name, raising=False)

    def lay_out(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")

    return lay_out


def test_a_size_needs_a_unit():
    assert parse_memory("1.5GB") == parse_memory("1536m") == 3 * 2**29
    with pytest.raises(ValueError, match="500MB or 4GB"):
        parse_memory("4")


@pytest.mark.parametrize(
    "files",
    [
        {"own": "0::/", "memory.max": 8 * MB},
        {
            "own": "0::/slurm/job_7/step_0",
            "slurm/memory.max": 64 * MB,
            "slurm/job_7/memory.max": 8 * MB,
            "slurm/job_7/step_0/memory.max": "max",
            "slurm/job_8/memory.max": MB,
        },
        {
            "own": "5:cpu,cpuacct:/other\n4:memory:/slurm/job_7\n0::/",
            "memory/memory.limit_in_bytes": 2**63 - 4096,
            "memory/slurm/job_7/memory.limit_in_bytes": 8 * MB,
            "memory/other/memory.limit_in_bytes": MB,
        },
        {"own": "4:memory:/docker/abc", "memory/memory.limit_in_bytes": 8 * MB},
    ],
    ids=["v2 container", "v2 nested", "v1 job", "v1 container"],
)
def test_the_default_is_half_of_the_tightest_control_group(machine, files):
    machine(files)
    assert parse_memory(None) == 4 * MB


def test_the_default_is_half_of_a_slurm_job(machine, monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "0")
    assert parse_memory(None) > 6 * MB
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "3")
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "4")
    assert parse_memory(None) == 6 * MB
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "8")
    assert parse_memory(None) == 4 * MB
