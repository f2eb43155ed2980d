"""Sections of text, tables and figures, written as one offline HTML page.

    write_page(out, "Iris", [Section("Scores", [
        "A paragraph.",
        PageTable("scores", "Scores by class.", frame),
        Chart("surface", "The search.", lambda figure: figure.subplots().plot(x, y)),
    ])])

Beside `report.html` go `tables/NAME.csv`, `tables/NAME.tex`, `figures/NAME.pdf` and
`figures/NAME.png`. Every string is plain text, and is escaped for the place where it lands.
"""

import base64
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from svmtune.experiments.reporting.fonts import missing_font_note
from svmtune.experiments.reporting.latex import latex_table
from svmtune.experiments.reporting.style import COLUMN, render
from svmtune.experiments.reporting.text import Format, cell_text
from svmtune.experiments.results.files import write_atomically, write_csv

PAGE_NAME = "report.html"
_SIGNATURE = '<meta name="generator" content="svmtune">'
_LINKED_FILE = re.compile(r'<a href="((?:tables|figures)/[\w-]+\.(?:csv|tex|pdf|png))"')


@dataclass(frozen=True)
class PageTable:
    """A table. Its index is not shown, and `name` is the stem of its files."""

    name: str
    caption: str
    frame: pd.DataFrame
    formats: Mapping[str, Format] = field(default_factory=dict)  # by column; floats get ".4f"
    bold: np.ndarray | None = None  # a mask of the frame's shape
    data: pd.DataFrame | None = None  # for the CSV file, where `frame` joins numbers into text
    folded: bool = False  # closed until the reader opens it


@dataclass(frozen=True)
class Chart:
    """A figure. `draw` gets an empty one of `size` inches, with constrained layout."""

    name: str
    caption: str
    draw: Callable[[Figure], Any]
    size: tuple[float, float] = (COLUMN, 2.4)
    folded: bool = False


@dataclass(frozen=True)
class Lead:
    """The finding that a reader must not miss."""

    text: str


@dataclass(frozen=True)
class Note:
    """A caution."""

    text: str


@dataclass(frozen=True)
class Code:
    """A command to copy."""

    text: str


Block = str | PageTable | Chart | Lead | Note | Code


@dataclass(frozen=True)
class Section:
    """A heading and its blocks. A string is a paragraph; a section with no blocks is left out."""

    title: str
    blocks: Sequence[Block]


def write_page(
    out: str | os.PathLike[str], title: str, sections: Sequence[Section], subtitle: str = ""
) -> Path:
    """Write the page and its files into the empty folder `out`, and return the page's path."""
    out = Path(out)
    shown: list[dict[str, Any]] = [
        {"title": section.title, "blocks": [_write_block(block, out) for block in section.blocks]}
        for section in sections
        if section.blocks
    ]
    blocks = [block for section in shown for block in section["blocks"]]
    if missing := {code for block in blocks for code in block.get("missing", ())}:
        shown[0]["blocks"].append(_write_block(Note(missing_font_note(missing)), out))
        print(f"Note: {missing_font_note(missing)}", file=sys.stderr)
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    html = templates.get_template("page.html").render(
        title=title, subtitle=subtitle, sections=shown
    )
    write_atomically(out / PAGE_NAME, html)
    return out / PAGE_NAME


def files_of_page(out: Path) -> set[str]:
    """The files that the folder's present page links to. Refuses a page that is not ours."""
    page = out / PAGE_NAME
    if not page.exists():
        return set()
    html = page.read_text(encoding="utf-8", errors="replace")
    if _SIGNATURE not in html:
        raise ValueError(f"{page} was not written by svmtune. Move it, or choose another --out.")
    return set(_LINKED_FILE.findall(html))


def _write_block(block: Block, out: Path) -> dict[str, Any]:
    if isinstance(block, PageTable):
        return _write_table(block, out)
    if isinstance(block, Chart):
        png, pdf, missing = render(block.draw, block.size)
        write_atomically(out / "figures" / f"{block.name}.png", png)
        write_atomically(out / "figures" / f"{block.name}.pdf", pdf)
        image = base64.b64encode(png).decode()
        return {"kind": "chart", "chart": block, "png": image, "missing": missing}
    if isinstance(block, str):
        return {"kind": "paragraph", "text": block}
    return {"kind": type(block).__name__.lower(), "text": block.text}


def _write_table(table: PageTable, out: Path) -> dict[str, Any]:
    frame = table.frame
    header = [str(name) for name in frame.columns]
    formats = [table.formats.get(name) for name in frame.columns]
    bold = np.zeros(frame.shape, bool) if table.bold is None else table.bold
    rows = [
        [
            (cell_text(value, form), bool(strong))
            for value, form, strong in zip(values, formats, marks, strict=True)
        ]
        for values, marks in zip(frame.itertuples(index=False, name=None), bold, strict=True)
    ]
    numeric = [pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes]
    write_csv(frame if table.data is None else table.data, out / "tables" / f"{table.name}.csv")
    write_atomically(
        out / "tables" / f"{table.name}.tex",
        latex_table(table.name, table.caption, header, rows, numeric),
    )
    return {"kind": "table", "table": table, "header": header, "rows": rows, "numeric": numeric}
