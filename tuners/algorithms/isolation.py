"""Use library functions that draw from a global generator, without touching that generator."""

from collections.abc import Callable
from types import FunctionType
from typing import Any


def with_globals(function: Callable[..., Any], **replacements: Any) -> Callable[..., Any]:
    """A private copy of `function` that sees `replacements` in place of its module's names.

    Seeding the global generator instead would disturb the caller, and fail under threads.
    """
    if missing := replacements.keys() - set(function.__code__.co_names):
        raise RuntimeError(
            f"{function.__module__}.{function.__name__} no longer uses {sorted(missing)}, so it "
            "cannot be seeded. Install a version of that library that svmtune supports."
        )
    names = function.__globals__ | replacements
    return FunctionType(function.__code__, names, argdefs=function.__defaults__)
