"""Compile a function, and all that it calls, into one piece of machine code.

`numba.njit` optimises each function and makes machine code for it, and does so again in each of
its callers. Here Numba only types and lowers the functions, and LLVM runs once over them all,
which takes a sixth of the time. Each variable keeps one type, and nothing may raise or allocate.
"""

import contextlib
import functools
import gc
import inspect
import pkgutil
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from typing import Any

from llvmlite import binding as llvm
from llvmlite import ir
from numba import types
from numba.core import callconv, compiler, errors, funcdesc, lowering, targetconfig, typed_passes
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from svmtune.evaluation.engine.native.pointers import numba_type
from svmtune.evaluation.engine.native.structs import CACHE_LINE
from svmtune.evaluation.engine.native.target import ENTRY, target_machine

cancelled = threading.Event()


class _Library:
    """Stands in for Numba's library of code, and only gathers what is lowered into it."""

    create_ir_module = staticmethod(ir.Module)

    def __init__(self) -> None:
        self.modules: list[str] = []

    def add_ir_module(self, module: Any) -> None:
        self.modules.append(str(module))

    def add_linking_library(self, library: Any) -> None:
        if library.name != "nrt":
            raise TypeError(f"Numba compiles {library.name} apart. Use its like in lanes.py.")


_library = _Library()


@functools.cache
def _context() -> Any:
    context = cpu_target.target_context
    return context.subtarget(
        enable_nrt=False, error_model=callconv.create_error_model("numpy", context)
    )


@functools.cache
def _lower(function: Any, arguments: tuple[Any, ...], attribute: str) -> Any:
    """Add the function, for arguments of these types, to the library. Returns its descriptor."""
    if cancelled.is_set():
        raise CancelledError
    context, body = _context(), compiler.run_frontend(function)
    typed = typed_passes.type_inference_stage(
        cpu_target.typing_context, context, body, arguments, None
    )
    descriptor = funcdesc.PythonFunctionDescriptor.from_specialized_function(
        body, typed.typemap, typed.return_type, typed.calltypes, context.mangler, False, False, ()
    )
    lower = lowering.Lower(context, _library, descriptor, body, {})
    with context.push_code_library(_library):
        lower.lower_normal_function(descriptor)
    lower.function.attributes.add(attribute)
    if attribute == "noinline":
        # Or half of all vectors that are spilled would straddle two cache lines.
        lower.function.attributes.alignstack = CACHE_LINE
    _library.add_ir_module(lower.module)
    return descriptor


def _make_callable(function: Any, attribute: str) -> Any:
    class Template(AbstractTemplate):
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            # Numba would compile a function again for each constant, and each width of integer.
            arguments = tuple(
                types.int64 if isinstance(kind, types.Integer) else types.unliteral(kind)
                for kind in arguments
            )
            try:
                return _lower(function, arguments, attribute).restype(*arguments)
            except errors.NumbaError as error:
                # Or Numba would try again in each caller, and bury the message.
                raise TypeError(f"In {function.__name__}: {error}") from None

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        descriptor = _lower(function, signature.args, attribute)
        return context.call_internal_no_propagate(builder, descriptor, signature, arguments)[1]

    infer_global(function, types.Function(Template))
    lower_builtin(function, types.VarArg(types.Any))(call)
    return function


def compiled(function: Any) -> Any:
    """Let compiled code call this function, with arguments of any types that suit its body."""
    return _make_callable(function, "noinline")


def inlined(function: Any) -> Any:
    return _make_callable(function, "alwaysinline")


def _entry(function: Any) -> Any:
    """A module with a C function that takes the function's arguments as an array."""
    kinds = inspect.get_annotations(function)
    arguments = tuple(numba_type(kinds[name]) for name in inspect.signature(function).parameters)
    descriptor, context = _lower(function, arguments, "alwaysinline"), _context()
    module, word = ir.Module(), ir.IntType(64)
    entry = ir.Function(module, ir.FunctionType(ir.VoidType(), [word.as_pointer()]), ENTRY)
    builder, values = ir.IRBuilder(entry.append_basic_block()), []
    for place, kind in enumerate(arguments):
        address = builder.gep(entry.args[0], [word(place)])
        pointer = context.get_value_type(kind).as_pointer()
        values.append(builder.load(builder.bitcast(address, pointer)))
    context.call_internal_no_propagate(builder, descriptor, descriptor.restype(*arguments), values)
    builder.ret_void()
    # The loader puts its table of libc's functions beside the writable data, and reserves no room.
    spare = ir.GlobalVariable(module, ir.ArrayType(word, 512), "room_for_the_loader")
    spare.initializer = ir.Constant(spare.value_type, None)
    return module


@contextlib.contextmanager
def _no_collections() -> Iterator[None]:
    """Numba makes millions of lasting objects, and each collection would walk them all."""
    with contextlib.ExitStack() as afterwards:
        if gc.isenabled():
            afterwards.callback(gc.enable)
        gc.disable()
        yield


def compile_function(name: str) -> bytes:
    function, machine = pkgutil.resolve_name(name), target_machine()
    with (
        global_compiler_lock,
        _no_collections(),
        targetconfig.ConfigStack().enter(compiler.Flags()),
    ):
        cpu_target.typing_context.refresh()
        cpu_target.target_context.refresh()
        program = llvm.parse_assembly(str(_entry(function)))
        for module in _library.modules:
            program.link_in(llvm.parse_assembly(module))
        program.triple, program.data_layout = machine.triple, str(machine.target_data)
        for part in program.functions:
            if not part.is_declaration and part.name != ENTRY:
                part.linkage = "internal"
        # The loops are written on vectors, and unrolled where that pays.
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_vectorization = tuning.slp_vectorization = tuning.loop_unrolling = False
        passes = llvm.create_pass_builder(machine, tuning)
        passes.getModulePassManager().run(program, passes)
        return machine.emit_object(program)
