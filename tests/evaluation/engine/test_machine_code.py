"""The cache of machine code never serves what is stale or damaged, and mends itself."""

import os
import signal
import threading
from pathlib import Path

import numpy as np
import pytest

from svmtune.evaluation.engine.native import machine_code
from svmtune.evaluation.engine.solver.state import Dual

FUNCTION = "svmtune.evaluation.engine.solver.dual:start_from_zero"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    sources = tmp_path / "engine"
    sources.mkdir()
    (sources / "any.py").write_text("version = 1")
    monkeypatch.setattr(machine_code, "ENGINE", sources)
    monkeypatch.setattr(machine_code, "_loaded", {})
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr("numba.misc.appdirs.user_cache_dir", lambda *_, **__: tmp_path / "user")
    return tmp_path / "cache"


def use_and_forget():
    """As one process would."""
    dual = Dual(size=8, linear=np.arange(8), beta=np.ones(8), residual=np.zeros(8), noise=[0])
    machine_code.load_function(FUNCTION)(dual.address)
    assert dual.residual.tolist() == list(range(8))
    assert not dual.beta.any()
    machine_code._loaded.clear()


def test_the_second_use_does_not_compile(cache, monkeypatch):
    assert not machine_code.is_compiled(FUNCTION)
    use_and_forget()
    monkeypatch.delattr(machine_code, "_compile")
    assert machine_code.is_compiled(FUNCTION)
    use_and_forget()


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda code: code[:200], lambda code: code[:99] + b"?" + code[100:]]
)
def test_a_damaged_file_is_replaced(cache, damage):
    use_and_forget()
    (file,) = cache.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert not machine_code.is_compiled(FUNCTION)
    use_and_forget()
    assert machine_code.is_compiled(FUNCTION)


def test_a_failed_write_after_an_upgrade_leaves_no_old_code_in_use(cache, monkeypatch):
    def write_half(path, content):
        with path.open("wb") as file:
            file.write(content[: len(content) // 2])
        raise OSError("File too large")

    use_and_forget()
    (machine_code.ENGINE / "any.py").write_text("version = 2")
    monkeypatch.setattr(Path, "write_bytes", write_half)
    use_and_forget()
    assert not machine_code.is_compiled(FUNCTION)
    assert len(list(cache.iterdir())) == 1


def test_the_users_folder_serves_where_the_first_cannot_be_written(cache):
    cache.write_text("not a folder")
    use_and_forget()
    assert machine_code.is_compiled(FUNCTION)


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_ctrl_c_ends_a_compilation_and_the_next_one_works(cache, monkeypatch):
    from svmtune.evaluation.engine.native import compiler

    def interrupted(name, compile_function=compiler.compile_function):
        threading.Event().wait(0.05)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        assert compiler.cancelled.wait(60)
        return compile_function(name)

    threads, previous = (
        threading.active_count(),
        signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    try:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(compiler, "compile_function", interrupted)
            machine_code.load_function(FUNCTION)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert threading.active_count() == threads
    assert not machine_code.is_compiled(FUNCTION)
    use_and_forget()
