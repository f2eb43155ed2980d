"""Tell tuners apart across processes: by name and options, and by the code behind a plug-in."""

import dis
import hashlib
import inspect
import re
import sys
import sysconfig
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import MISSING, fields, is_dataclass
from functools import cached_property, partial
from importlib import import_module, metadata
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from svmtune.tuners.plugins.source import definition_of
from svmtune.tuners.tuner import Tuner, default_options, tuner_name, tuner_options

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_DEEPEST = 12
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
_ATTRIBUTE_STEPS = ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM")


def tuner_identity(tuner: object) -> str:
    """The name, with the options that differ from their defaults. It seeds the tuner's `rng`.

    Like the next two functions, it takes any other plug-in too, such as an objective or a scorer.
    """
    return _describe(tuner, lambda _: None)


def tuner_fingerprint(tuner: object) -> str:
    """A hash of the user's code that the tuner reaches; empty if there is none.

    It covers the class, its bases, its options, and the functions and constants that they name.
    Comments, layout, the file's path and other tuners in the same file do not count. Code with no
    file, as in a notebook, counts in its compiled form, which changes with Python's version.
    """
    parts = _UserCode(tuner).parts
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16] if parts else ""


def ship_by_value(tuner: object) -> None:
    """Have cloudpickle send the tuner's modules that are not installed, which a worker may lack."""
    for name in _UserCode(tuner).modules:
        if name != "__main__" and name in sys.modules and not _is_installed(name):
            cloudpickle.register_pickle_by_value(sys.modules[name])


def used_libraries(tuner: object) -> dict[str, str]:
    """The installed packages that the code names, with their versions, for a report to credit."""
    packages = _UserCode(tuner, with_built_ins=True).libraries - sys.stdlib_module_names
    names = {name for package in packages - {"threadpoolctl"} for name in _distributions(package)}
    return {name: metadata.version(name) for name in sorted(names, key=str.lower)}


def _distributions(package: str) -> list[str]:
    try:
        return [metadata.distribution(package).name]
    except metadata.PackageNotFoundError:  # as with sklearn; the full search takes far longer
        return metadata.packages_distributions().get(package, [])


def _describe(value: Any, follow: Callable[[Any], None], depth: int = 0) -> str:
    """Text for a value that is the same in every process. Code met on the way goes to `follow`."""
    if depth > _DEEPEST:
        return "..."
    inner = partial(_describe, follow=follow, depth=depth + 1)
    match value:
        case np.ndarray() | np.generic():
            return inner(value.tolist())
        case float() if value.is_integer() and abs(value) < 1e15:
            return repr(int(value))
        case None | int() | float() | str() | bytes():
            return repr(value)
        case list() | tuple() | range():
            return f"[{', '.join(map(inner, value))}]"
        case set() | frozenset():
            return f"{{{', '.join(sorted(map(inner, value)))}}}"
        case Mapping():
            return f"{{{', '.join(sorted(f'{inner(k)}: {inner(v)}' for k, v in value.items()))}}}"
        case Tuner():
            follow(type(value))
            defaults = {key: inner(each) for key, each in default_options(type(value)).items()}
            given = {key: inner(each) for key, each in sorted(tuner_options(value).items())}
            changed = [f"{key}={text}" for key, text in given.items() if text != defaults.get(key)]
            return tuner_name(value) + (f"({', '.join(changed)})" if changed else "")
        case type() | FunctionType() | ModuleType():
            follow(value)
            return value.__name__
        case partial():
            return f"partial{inner([value.func, value.args, value.keywords])}"
        case MethodType():
            return inner([value.__self__, value.__func__])
        case property():
            return inner(value.fget)
        case cached_property():
            return inner(value.func)
    attributes = getattr(value, "__dict__", {})
    if isinstance(value, staticmethod | classmethod) or "__wrapped__" in attributes:
        return inner(value.__wrapped__)
    kind = inner(type(value))
    if type(value).__repr__ is not object.__repr__:
        return _ADDRESS.sub("", repr(value))
    return kind + inner(attributes)


class _UserCode:
    """Walks from a tuner through the code that is its author's, and stops at libraries."""

    def __init__(self, tuner: object, with_built_ins: bool = False) -> None:
        self._with_built_ins = with_built_ins
        self.libraries: set[str] = set()  # every installed package at which the walk looked
        # A tuner's own package counts as its author's even if installed, as with an entry point.
        self.package = isinstance(tuner, Tuner) and type(tuner).__module__.partition(".")[0]
        self.parts: list[str] = []
        self.modules: set[str] = set()
        self._seen: set[Any] = set()
        self._text(tuner)
        if isinstance(tuner, Tuner):  # an option may have been set again after construction
            for name, given in sorted(tuner_options(tuner).items()):
                if (now := self._text(vars(tuner).get(name, given))) != self._text(given):
                    self.parts.append(f"{name}={now}")

    def _text(self, value: Any) -> str:
        return _describe(value, self._follow)

    def _is_users(self, module: str) -> bool:
        package = module.partition(".")[0]
        if package == "svmtune":
            return self._with_built_ins and module.startswith("svmtune.tuners.algorithms.")
        if installed := _is_installed(module):
            self.libraries.add(package)
        return package == self.package or not installed

    def _follow(self, code: Any) -> None:
        module = code.__name__ if isinstance(code, ModuleType) else code.__module__ or ""
        if code in self._seen:
            return
        self._seen.add(code)
        if not self._is_users(module):
            self._text(getattr(code, "__wrapped__", None) if callable(code) else None)
            return
        self.modules.add(module)
        if isinstance(code, type):
            self.parts.append(self._text([code.__bases__, _members(code)]))
        elif isinstance(code, FunctionType):
            self.parts.append(self._text(self._function(code)))

    def _function(self, function: FunctionType) -> list[Any]:
        steps = list(_instructions(function.__code__))
        named = {argument for step, argument in steps if step in ("LOAD_GLOBAL", "LOAD_NAME")}
        used = {key: value for key, value in function.__globals__.items() if key in named}
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            with suppress(ValueError):  # a variable that is not bound yet
                used[name] = cell.cell_contents
        # A ufunc has no module of its own, and those that are not NumPy's are as a rule SciPy's.
        ufuncs = [value for value in used.values() if isinstance(value, np.ufunc)]
        self.libraries |= {"numpy" if hasattr(np, f.__name__) else "scipy" for f in ufuncs}
        attributes = sorted({name for step, name in steps if step in _ATTRIBUTE_STEPS})
        modules = [used[key] for key in sorted(used) if isinstance(used[key], ModuleType)]
        modules += self._imported_inside(function, steps)
        reached = []
        for module in modules:  # grows, so that package.module.function is reached too
            if self._is_users(module.__name__):
                public = [name for name in sorted(vars(module)) if not name.startswith("__")]
                wanted = public if "getattr" in named else attributes
                found = [vars(module)[name] for name in wanted if name in vars(module)]
                modules += [m for m in found if isinstance(m, ModuleType) and m not in modules]
                reached += found
        body = definition_of(function.__code__) or steps
        return [body, function.__defaults__, function.__kwdefaults__, _by_name(used), reached]

    def _imported_inside(
        self, function: FunctionType, steps: list[tuple[str, Any]]
    ) -> list[ModuleType]:
        """The user's modules that the function imports as it runs. Libraries stay unloaded."""
        modules = []
        steps = [step for step in steps if step[0] != "EXTENDED_ARG"]
        for (_, level), (_, members), (step, name) in zip(
            steps, steps[1:], steps[2:], strict=False
        ):
            if step != "IMPORT_NAME":
                continue
            with suppress(Exception):  # the run that meets a broken import reports it
                name = resolve_name("." * level + name, function.__globals__.get("__package__"))
                package = name.partition(".")[0]
                if self._is_users(package):
                    __import__(name, fromlist=members or ())
                    modules += [import_module(package), import_module(name)]
        return modules


def _members(kind: type) -> list[tuple[str, Any]]:
    """A class's methods and constants, without what Python and dataclasses add for themselves."""
    return [
        (name, value)
        for name, value in _by_name(vars(kind))
        if name != "_abc_impl" and (not name.startswith("__") or _is_written(value))
    ] + [
        (field.name, default)
        for field in (fields(kind) if is_dataclass(kind) else ())
        for default in (field.default, field.default_factory)
        if not isinstance(default, type(MISSING))
    ]


def _is_written(method: Any) -> bool:
    function = inspect.unwrap(method) if callable(method) else None
    return isinstance(function, FunctionType) and not (
        function.__module__ == "dataclasses"
        or function.__code__.co_qualname.startswith("__create_fn__")
        or function.__name__ == "__annotate__"
    )


def _by_name(values: Mapping[str, Any]) -> list[tuple[str, Any]]:
    return [(name, values[name]) for name in sorted(values)]


def _instructions(code: CodeType) -> Iterator[tuple[str, Any]]:
    for step in dis.get_instructions(code):
        if isinstance(step.argval, CodeType):
            yield from _instructions(step.argval)
        else:
            yield step.opname, step.argval


def _is_installed(module: str) -> bool:
    if module.partition(".")[0] in sys.builtin_module_names:
        return True
    file = getattr(sys.modules.get(module), "__file__", None)
    if module not in sys.modules and module.isidentifier() and (spec := find_spec(module)):
        file = spec.origin or next(iter(spec.submodule_search_locations or ()), None)
        if file == "frozen":
            return True
    if module == "__main__" or file is None:
        return False
    # By name, since libraries may lie in several environments, as with a cluster's modules.
    path = Path(file).resolve()
    return path.is_relative_to(_STANDARD_LIBRARY) or not _LIBRARY_FOLDERS.isdisjoint(path.parts)
