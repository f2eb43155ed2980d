"""Read tuners as they are typed: `ga`, `ga(population=20)`, `my_file.py:Uniform(step=0.5)`."""

import ast
import re
from typing import Any, NamedTuple

_SPEC = re.compile(r"(?:(?P<home>.+?):)??(?P<name>[\w.-]+)\s*(?:\((?P<options>.*)\))?", re.DOTALL)
# A quote opens text only where a value can start, so that a path may hold an apostrophe.
_TOKEN = re.compile(r"""(?<=[=,(\[:])\s*(?:"[^"]*"|'[^']*')|.""", re.DOTALL)
_WORDS = {"true": True, "false": False, "none": None}
_LONGEST_RANGE = 100_000


class Spec(NamedTuple):
    home: str | None  # a file or a module
    name: str
    options: dict[str, Any]


def split_specs(text: str) -> list[str]:
    """Split a list of tuners at the commas that stand outside brackets and quotes."""
    specs, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        if depth < 0:
            break
        if token == "," and depth == 0:
            specs.append("")
        else:
            specs[-1] += token
    if depth:
        raise ValueError(f"The brackets in {text!r} do not match. Write ga(population=20),pso.")
    specs = [spec.strip() for spec in specs if spec.strip()]
    if not specs:
        raise ValueError("No tuner is named. Give one or more, such as ga,pso.")
    return specs


def parse_spec(text: str) -> Spec:
    match = _SPEC.fullmatch(text.strip())
    if match is None:
        raise ValueError(
            f"Cannot read the tuner {text!r}. Write NAME, NAME(option=value), FILE.py:CLASS "
            "or MODULE:CLASS."
        )
    try:
        options = _parse_options(match["options"] or "")
    except (SyntaxError, ValueError, TypeError, ArithmeticError):
        raise ValueError(
            f"Cannot read the options in {text!r}. Write each once, as option=value, where a "
            "value is a number, a power (2**-5), a word, quoted text, a [list] or a range(...)."
        ) from None
    return Spec(match["home"], match["name"], options)


def _parse_options(text: str) -> dict[str, Any]:
    match ast.parse(f"options({text})", mode="eval").body:
        case ast.Call(func=ast.Name(), args=[], keywords=keywords):
            options = {each.arg: _value(each.value) for each in keywords if each.arg}
            if len(options) == len(keywords):
                return options
    raise ValueError(text)


def _value(node: ast.expr) -> Any:
    """The value that was written. Nothing is run, so a study file cannot hide code in an option."""
    match node:
        case ast.Name(id=word):
            return _WORDS.get(word.lower(), word)
        case ast.List(elts=items):
            return [_value(item) for item in items]
        case ast.Tuple(elts=items):
            return tuple(_value(item) for item in items)
        case ast.BinOp(left=base, op=ast.Pow() | ast.BitXor(), right=exponent):
            return float(_value(base)) ** float(_value(exponent))
        case ast.Call(func=ast.Name(id="range"), args=limits, keywords=[]):
            values = range(*map(_value, limits))
            if len(values) <= _LONGEST_RANGE:
                return list(values)
    return ast.literal_eval(node)
