"""Find a tuner by its name, its file, its module or its entry point."""

import inspect
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from importlib import import_module, invalidate_caches, metadata
from pathlib import Path
from types import ModuleType
from typing import Any

from svmtune.tuners.plugins.identity import ship_by_value
from svmtune.tuners.plugins.specs import parse_spec
from svmtune.tuners.tuner import BUILT_IN, Tuner, default_options, tuner_options

ENTRY_POINT_GROUP = "svmtune.tuners"
_EXTRAS = {"cmaes": "cmaes", "optuna": "optuna", "tpe": "optuna"}


@dataclass(frozen=True)
class TunerInfo:
    summary: str  # for a tuner that cannot be loaded, the reason
    options: dict[str, Any]  # with their defaults
    available: bool = True


def make_tuner(spec: str | Tuner | type[Tuner], /, **options: Any) -> Tuner:
    """A tuner from its text, its class or itself, ready to be sent to a worker by cloudpickle."""
    found, name = spec, getattr(spec, "__name__", type(spec).__name__)
    if isinstance(spec, str):
        home, name, written = parse_spec(spec)
        found, options = _find(name) if home is None else load_object(home, name), written | options
    tuner = _construct(found, name, options)
    ship_by_value(tuner)
    return tuner


def available_tuners() -> dict[str, TunerInfo]:
    """The built-in tuners, then those that installed packages offer."""
    found = {}
    for name in dict.fromkeys([*BUILT_IN, *_entry_points()]):
        try:
            kind = _require_tuner_class(_find(name), name)
        except ValueError as error:
            found[name] = TunerInfo(str(error), {}, available=False)
        else:
            summary = inspect.cleandoc(kind.__doc__ or "").partition("\n")[0]
            found[name] = TunerInfo(summary, default_options(kind))
    return found


def _entry_points() -> dict[str, metadata.EntryPoint]:
    return {entry.name: entry for entry in metadata.entry_points(group=ENTRY_POINT_GROUP)}


def _find(name: str) -> Any:
    if name in BUILT_IN:
        module, _, attribute = BUILT_IN[name].partition(":")
        try:
            return getattr(import_module(module), attribute)
        except ModuleNotFoundError as error:
            target = f'".[{_EXTRAS[name]}]"' if name in _EXTRAS else "."
            raise ValueError(
                f"Tuner {name} needs the package {error.name}: run pip install {target} in your "
                "clone of svmtune."
            ) from error
    if name.endswith(".py"):
        raise ValueError(f"Name the tuner's class after its file, as in {name}:MyTuner.")
    entries = _entry_points()
    if name in entries:
        with _explaining_failure(f"the entry point {name}"):
            return entries[name].load()
    names = [*BUILT_IN, *entries]
    guess = "".join(f" Did you mean {near}?" for near in get_close_matches(name.lower(), names, 1))
    raise ValueError(
        f"Unknown tuner {name!r}.{guess} Choose from {', '.join(names)}, or give your own as "
        "FILE.py:CLASS."
    )


def load_object(home: str, name: str) -> Any:
    """What a user's file or module calls `name`."""
    if home.endswith(".py"):
        module = _load_file(Path(home).expanduser())
    else:
        # `python -m` looks in the working directory, and the installed command should agree.
        with _explaining_failure(f"the module {home}"), _importing_from(Path.cwd()):
            module = import_module(home)
    if not hasattr(module, name):
        tuners = [key for key, value in vars(module).items() if _is_tuner_class(value)]
        listed = ", ".join(key for key in tuners if key != "Tuner") or "none"
        raise ValueError(f"{home} defines no {name}. Its tuners: {listed}.")
    return getattr(module, name)


def _load_file(path: Path) -> ModuleType:
    """Run the file as it is now, and leave it out of `sys.modules`.

    So an edit is never hidden by a cache, and cloudpickle sends the code itself to a worker.
    """
    if not path.is_file():
        raise ValueError(f"There is no tuner file {path}. Check the path.")
    path = path.resolve()
    module = ModuleType(f"_svmtune_plugin_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses look their module up while it runs
    try:
        with _explaining_failure(str(path)), _importing_from(path.parent):
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
    finally:
        sys.modules.pop(module.__name__, None)
    return module


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    sys.path.insert(0, str(folder))
    invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(folder))


@contextmanager
def _explaining_failure(source: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == source]
        raise ValueError(
            f"Cannot load {source}{''.join(lines[-1:])}: {type(error).__name__}: {error}"
        ) from error


def _is_tuner_class(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, Tuner)


def _require_tuner_class(kind: Any, name: str) -> type[Tuner]:
    if not _is_tuner_class(kind):
        raise ValueError(f"{name} is not a tuner. A tuner is a subclass of svmtune.Tuner.")
    if inspect.isabstract(kind):
        raise ValueError(f"Tuner {name} needs a method search(self, score, space, budget, rng).")
    return kind


def _construct(found: Any, name: str, options: dict[str, Any]) -> Tuner:
    if isinstance(found, Tuner):
        if not options:
            return found
        found, options = type(found), tuner_options(found) | options
    kind = _require_tuner_class(found, name)
    signature = inspect.signature(kind.__init__)
    try:
        signature.bind(None, **options)
    except TypeError as error:
        known = ", ".join(list(signature.parameters)[1:]) or "none"
        problem = str(error).replace("got an unexpected keyword argument", "there is no option")
        raise ValueError(f"Tuner {name}: {problem}. Its options: {known}.") from None
    try:
        return kind(**options)
    except Exception as error:
        raise ValueError(f"Tuner {name}: {error}") from error
