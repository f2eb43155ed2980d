"""Read tuners as they are typed: `ga`, `ga(population=20)`, `my_file.py:Uniform(step=0.5)`."""

import ast
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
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
    specs = [spec.strip() for spec in _split(text, ",") if spec.strip()]
    if not specs:
        raise ValueError("No tuner is named. Give one or more, such as ga,pso.")
    return specs


def split_name(text: str, directory: Path) -> tuple[str | None, str]:
    """The display name of `NAME=TUNER`, or None, and the tuner."""
    name, *rest = _split(text, "=")
    file, is_file, _ = text.partition(".py:")
    if not rest or (is_file and (directory / Path(f"{file}.py").expanduser()).is_file()):
        return None, text  # a path may hold "=" too
    return name, "=".join(rest).strip()


def split_sweep(text: str) -> tuple[str, str, list[tuple[Any, str]]] | None:
    """For a tuner with `each(...)`: its text without that option, the option, and each variant."""
    with _reading(text) as (match, nodes):
        swept = {
            key: node.args
            for key, node in nodes.items()
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "each" and not node.keywords
        }
        if not swept:
            return None
        key, given = next(iter(swept.items()))
        values = [_value(node) for node in given]
        written = [ast.unparse(node) for node in given]
        if len(given) == 1 and isinstance(given[0], ast.Call):  # each(range(10, 50, 10))
            values, written = values[0], list(map(str, values[0]))
    if len(swept) > 1 or not values:
        raise ValueError(
            f"In {text!r}, give each(...) for one option, with at least one value. To vary a "
            "second option, list the tuner again."
        )

    def spec(**replaced: str) -> str:
        texts = {name: ast.unparse(node) for name, node in nodes.items()} | replaced
        options = ", ".join(f"{name}={value}" for name, value in texts.items() if value)
        return match.string[: match.end("name")] + (f"({options})" if options else "")

    return (
        spec(**{key: ""}),
        key,
        [(v, spec(**{key: w})) for v, w in zip(values, written, strict=True)],
    )


def parse_spec(text: str) -> Spec:
    with _reading(text) as (match, nodes):
        return Spec(match["home"], match["name"], {key: _value(nodes[key]) for key in nodes})


def _split(text: str, separator: str) -> list[str]:
    parts, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        if depth < 0:
            break
        if token == separator and depth == 0:
            parts.append("")
        else:
            parts[-1] += token
    if depth:
        raise ValueError(f"The brackets in {text!r} do not match. Write ga(population=20),pso.")
    return parts


@contextmanager
def _reading(text: str) -> Iterator[tuple[re.Match[str], dict[str, ast.expr]]]:
    """A tuner's text in parts, and its options as syntax. An error in reading them is explained."""
    match = _SPEC.fullmatch(text.strip())
    if match is None:
        raise ValueError(
            f"Cannot read the tuner {text!r}. Write NAME, NAME(option=value), FILE.py:CLASS "
            "or MODULE:CLASS."
        )
    try:
        yield match, _option_nodes(match["options"] or "")
    except (SyntaxError, ValueError, TypeError, ArithmeticError):
        raise ValueError(
            f"Cannot read the options in {text!r}. Write each once, as option=value, where a "
            "value is a number, a power (2**-5), a word, quoted text, a [list], a range(...) or, "
            "in a study, each(...)."
        ) from None


def _option_nodes(text: str) -> dict[str, ast.expr]:
    match ast.parse(f"options({text})", mode="eval").body:
        case ast.Call(func=ast.Name(), args=[], keywords=keywords):
            nodes = {each.arg: each.value for each in keywords if each.arg}
            if len(nodes) == len(keywords):
                return nodes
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
        case ast.Dict(keys=keys, values=items) if None not in keys:
            return {_value(key): _value(item) for key, item in zip(keys, items, strict=True) if key}
        case ast.BinOp(left=base, op=ast.Pow() | ast.BitXor(), right=exponent):
            return float(_value(base)) ** float(_value(exponent))
        case ast.Call(func=ast.Name(id="range"), args=limits, keywords=[]):
            values = range(*map(_value, limits))
            if len(values) <= _LONGEST_RANGE:
                return list(values)
    return ast.literal_eval(node)
