"""The processor that is compiled for. Numba's variables can name another."""

import functools
import os
from typing import Any

from llvmlite import binding as llvm

# The name of the one function that a piece of machine code exports.
ENTRY = "svmtune_entry"


@functools.cache
def processor() -> tuple[str, str]:
    """The name and the features of the processor to compile for."""
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:
        features = ""
    if name := os.environ.get("NUMBA_CPU_NAME"):
        features = ""
    return name or llvm.get_host_cpu_name(), os.environ.get("NUMBA_CPU_FEATURES", features)


def target_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    name, features = processor()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    # In the usual model for a JIT, each constant's address takes a register and an instruction.
    return target.create_target_machine(name, features, reloc="pic", codemodel="small", jit=True)
