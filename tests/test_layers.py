import subprocess
import sys


def test_help_loads_no_heavy_library(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "svmtune", "--help"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"numpy", "pandas", "sklearn", "numba", "matplotlib"}


def test_a_users_own_modules_do_not_shadow_the_layers(tmp_path):
    (tmp_path / "experiments").mkdir()
    for name in ("evaluation.py", "tuners.py", "experiments/__init__.py"):
        (tmp_path / name).write_text("raise SystemExit('the wrong module')")
    arguments = ["compare", "iris", "--budget", "5", "--repeats", "1", "--no-report", "--out", "o"]
    subprocess.run([sys.executable, "-m", "svmtune", *arguments], cwd=tmp_path, check=True)
    assert (tmp_path / "o" / "runs.csv").read_text().count(",ok,") == 6
