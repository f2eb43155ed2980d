"""Users' own code in a study: finding it, telling it apart, and packing it for workers."""

from pathlib import Path
from typing import Any

import cloudpickle

from svmtune.tuners import load_object, ship_by_value, tuner_identity
from svmtune.tuners.plugins.specs import parse_spec


def describe(value: Any) -> str:
    """Text for a setting that stays the same from one process to the next."""
    return value if isinstance(value, str) else tuner_identity(value)


def pack(value: Any, name: str) -> bytes:
    """`value`, with the code of it that a worker could not import."""
    ship_by_value(value)
    try:
        return cloudpickle.dumps(value)
    except Exception as error:
        raise ValueError(
            f"{name} cannot be sent to a worker ({error}). "
            "Create files, locks and connections inside the function that uses them."
        ) from error


def locate(spec: Any, directory: Path) -> Any:
    """FILE.py:NAME with its path starting from `directory`. Anything else stays as it is."""
    home = parse_spec(spec).home if isinstance(spec, str) else None
    if home is None or not home.endswith(".py"):
        return spec
    return spec.replace(home, str(directory / Path(home).expanduser()), 1)


def load_objective(objective: Any, directory: Path) -> Any:
    if isinstance(objective, str):
        home, name, options = parse_spec(locate(objective, directory))
        if home is None or options:
            raise ValueError(f"Name an objective as FILE.py:FUNCTION, not as {objective!r}.")
        objective = load_object(home, name)
    if not callable(objective):
        raise ValueError("An objective is a function of (X, y, splits) that returns a scorer.")
    return objective
