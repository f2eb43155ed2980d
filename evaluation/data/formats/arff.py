"""Weka's ARFF, dense and sparse, and KEEL's dialect of it."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

from svmtune.evaluation.data.formats.grid import Purpose
from svmtune.evaluation.data.limits import check_shape
from svmtune.evaluation.data.names import TARGET_NAMES, match_names, name_key
from svmtune.evaluation.data.table import Column, SparseBlock, Table, pack
from svmtune.evaluation.data.wording import quoted

Attribute = tuple[str, str | list[str]]  # a name, and NUMERIC, STRING or the levels

_FAULTS = {
    "BadDataFormat": "does not have one value for each attribute",
    "BadNominalValue": "has a value that its attribute does not declare",
    "BadNumericalValue": "has text where its attribute declares a number",
    "BadAttributeType": "declares a type that svmtune does not read",
    "BadAttributeName": "declares a name for the second time",
}
_ATTRIBUTE = re.compile(r"""@attribute\s+('(?:\\.|[^'\\])*'|"[^"]*"|[^\s{]+)\s*(.*)""", re.I)
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
# Weka lets a comment end a line, and blanks part its values.
_COMMENT = re.compile(rf"({_QUOTED})|(?:^|\s)%.*")
_BLANKS = re.compile(rf"({_QUOTED})|\s*,\s*|\s+")
_WEIGHT = re.compile(r"(?<=.)[,\s]\s*\{\s*([\d.]+(?:[eE][-+]?\d+)?)\s*\}$")


def read_arff(text: Iterable[str], purpose: Purpose) -> Table:
    import arff

    lines = [(_COMMENT.sub(r"\1", line) if "%" in line else line).strip() for line in text]
    start = next((n for n, line in enumerate(lines, 1) if line.lower().startswith("@data")), None)
    body = range(len(lines) if start is None else start, len(lines))
    places = np.array([n + 1 for n in body if lines[n]])
    if not len(places):
        raise ValueError("There are no rows of data: they belong under a line that says @data.")
    is_sparse = lines[places[0] - 1].startswith("{")
    header = [_plain_declaration(line) for line in lines[:start]]
    width = sum(line.startswith("@attr") for line in header)
    check_shape(len(places), width, dense=not is_sparse)
    reached, weights = 0, []

    def plain_lines() -> Iterator[str]:
        nonlocal reached
        yield "@relation data"
        for reached, line in enumerate(header, 1):  # noqa: B007
            yield line
        for reached in places:
            line, *weight = _WEIGHT.split(lines[reached - 1].replace("<null>", "?"))
            weights.append(float(weight[0]) if weight else 1.0)
            if not is_sparse and line.count(",") < width - 1:
                line = _BLANKS.sub(lambda found: found[1] or ",", line)
            yield line

    try:
        parsed = arff.load(plain_lines(), return_type=arff.LOD_GEN if is_sparse else arff.DENSE_GEN)
        attributes = parsed["attributes"]
        rows = list(parsed["data"])
    except (arff.ArffException, ValueError, IndexError) as why:
        fault = _FAULTS.get(type(why).__name__, "is not valid ARFF")
        raise ValueError(
            f"Line {reached}, {quoted(lines[reached - 1])}, {fault}. Correct it."
        ) from why

    table = Table([], [], places, "line")
    if is_sparse:
        _fill_sparse(table, attributes, rows, purpose)
    else:
        for attribute, values in zip(attributes, zip(*rows, strict=True), strict=True):
            _add_column(table, attribute, values)
    if set(weights) != {1}:
        table.weights = np.array(weights)
        table.notes.append("Rows count by the weights that the file gives them.")
    inputs, outputs = (_listed(word, lines[:start], table.names) for word in ("input", "output"))
    table.not_inputs = [name for name in table.names if name not in inputs] if inputs else outputs
    table.outputs = outputs or table.not_inputs
    return table


def _listed(word: str, header: list[str], names: list[str]) -> list[str]:
    """The attributes on KEEL's line @inputs or @outputs."""
    lists = [re.sub(r"^\S+", "", line) for line in header if line.lower().startswith(f"@{word}")]
    listed = [name.strip(" \t'\"") for name in ",".join(lists).split(",") if name]
    return [names[position] for position in sorted(match_names(listed, names).values())]


def _plain_declaration(line: str) -> str:
    """Restate what the parser lacks: dates, tabs, and KEEL's ranges, inputs and outputs."""
    if found := _ATTRIBUTE.match(line):
        name, kind = found.groups()
        if re.match(r"(?i)real|integer|numeric", kind):
            kind = "numeric"
        elif kind.lower().startswith("date"):
            kind = "string"
        return f"@attribute {name} {kind}"
    return "" if line.lower().startswith(("@relation", "@input", "@output")) else line


def _add_column(table: Table, attribute: Attribute, values: Iterable[Any]) -> None:
    name, kind = attribute
    column: Column = np.array(values, dtype=float) if kind == "NUMERIC" else pack(values)
    table.names.append(name)
    table.columns.append(column)
    if kind != "NUMERIC":
        table.declared_text.add(name)


def _fill_sparse(
    table: Table, attributes: list[Attribute], rows: list[dict[int, Any]], purpose: Purpose
) -> None:
    """Numbers stay sparse. Text, and whatever may be the target, become ordinary columns."""
    names = [name for name, _ in attributes]
    dense = {len(names) - 1, *match_names(purpose.singled_out, names).values()}
    for position, (name, kind) in enumerate(attributes):
        is_flag = kind == ["0", "1"] and name_key(name) not in TARGET_NAMES
        if kind != "NUMERIC" and not is_flag:
            dense.add(position)
    for position in sorted(dense):
        kind = attributes[position][1]
        omitted = kind[0] if isinstance(kind, list) else 0
        _add_column(table, attributes[position], [row.get(position, omitted) for row in rows])
    matrix = sparse.csr_matrix(
        (
            np.array([0 if j in dense else v for row in rows for j, v in row.items()], dtype=float),
            np.array([position for row in rows for position in row], dtype=int),
            np.cumsum([0, *map(len, rows)]),
        ),
        shape=(len(rows), len(names)),
    )
    kept = [position for position in range(len(names)) if position not in dense]
    table.block = SparseBlock([names[position] for position in kept], matrix[:, kept])
