"""Load compiled functions, from a file of machine code where there is a sound one.

Numba's own cache watches only one source file, and after a failed write its index can name old
code. Here one file holds the code and a checksum of it and of all that it was made from, so a
stale or damaged file is compiled again. Loading one does not import Numba.
"""

import contextlib
import ctypes
import hashlib
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import llvmlite
from llvmlite import binding as llvm

from svmtune.evaluation.engine.native.target import ENTRY, processor, target_machine

ENGINE = Path(__file__).parents[1]

_lock = threading.Lock()
_loaded: dict[str, tuple[Any, Any]] = {}


def _files(function: str) -> Iterator[Path]:
    """Where the function's code may be kept, the first choice first."""
    key = hashlib.sha256(repr((function, processor(), ENGINE)).encode()).hexdigest()
    name = f"svmtune-{key[:16]}.bin"
    yield Path(os.environ.get("NUMBA_CACHE_DIR") or ENGINE / "__pycache__") / name
    from numba.misc.appdirs import user_cache_dir

    yield Path(user_cache_dir("svmtune", appauthor=False)) / name


def _checksum(code: bytes) -> bytes:
    sources = b"".join(path.read_bytes() for path in sorted(ENGINE.rglob("*.py")))
    return hashlib.sha256(sources + llvmlite.__version__.encode() + code).digest()


def _read(function: str) -> bytes | None:
    for path in _files(function):
        with contextlib.suppress(OSError):
            stored = path.read_bytes()
            if stored[:32] == _checksum(stored[32:]):
                return stored[32:]
    return None


def _write(function: str, code: bytes) -> None:
    for path in _files(function):
        draft = path.with_suffix(f".{os.getpid()}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(_checksum(code) + code)
            draft.replace(path)
            return
        except OSError:
            continue
        finally:
            with contextlib.suppress(OSError):
                draft.unlink()


def _compile(function: str) -> bytes:
    """On a thread of its own: Ctrl-C would be lost if it arrived in one of LLVM's callbacks."""
    from svmtune.evaluation.engine.native.compiler import cancelled, compile_function

    cancelled.clear()
    with ThreadPoolExecutor(1) as pool:
        try:
            return pool.submit(compile_function, function).result()
        finally:
            cancelled.set()


def is_compiled(function: str) -> bool:
    return function in _loaded or _read(function) is not None


def load_function(function: str) -> Callable[..., None]:
    """A compiled function, named as "module:function". It takes the addresses of structs."""
    with _lock:
        if function not in _loaded:
            if (code := _read(function)) is None:
                _write(function, code := _compile(function))
            # llvmlite's memory manager keeps code and constants near, as the code expects.
            owner = llvm.create_mcjit_compiler(
                llvm.parse_assembly(""), target_machine(), use_lmm=True
            )
            owner.add_object_file(llvm.ObjectFileRef.from_data(code))
            owner.finalize_object()
            call = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(owner.get_function_address(ENTRY))
            _loaded[function] = owner, call
    call = _loaded[function][1]
    return lambda *addresses: call((ctypes.c_int64 * len(addresses))(*addresses))
