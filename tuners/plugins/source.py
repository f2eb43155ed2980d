"""A function's definition, in a form that is the same in every version of Python."""

import ast
import warnings
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from types import CodeType
from typing import Any

_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_WITHOUT_EFFECT = ("annotation", "returns", "kind")


def definition_of(code: CodeType) -> str | None:
    """The syntax of `code`, without comments, layout, docstrings and annotations.

    None if it has no file, as in a notebook, or if the file was edited after it was loaded.
    """
    try:
        tree, compiled = _parse(Path(code.co_filename).read_bytes())
    except (OSError, SyntaxError, ValueError):
        return None
    if code not in compiled:
        return None
    found = [
        node
        for node in ast.walk(tree)
        if isinstance(node, _Function) and _first_line(node) == code.co_firstlineno
    ]
    return repr(_syntax(found)) if found else None


@lru_cache(maxsize=32)
def _parse(source: bytes) -> tuple[ast.Module, list[CodeType]]:
    with warnings.catch_warnings(action="ignore"):  # loading the file has given them already
        return ast.parse(source), list(_nested(compile(source, "", "exec", dont_inherit=True)))


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _first_line(function: _Function) -> int:
    return min(node.lineno for node in [function, *getattr(function, "decorator_list", [])])


def _syntax(node: Any) -> Any:
    """`ast.dump` would list empty fields, and each version of Python adds some."""
    if isinstance(node, list):
        return [_syntax(each) for each in node if not _is_docstring(each)]
    if not isinstance(node, ast.AST):
        return node
    fields = {
        name: _syntax(value)
        for name, value in ast.iter_fields(node)
        if name not in _WITHOUT_EFFECT and value not in (None, [])
    }
    return type(node).__name__, fields


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
