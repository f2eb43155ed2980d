"""Tables as LaTeX, for a document that loads booktabs, graphicx and T1 fontenc."""

import re
import unicodedata
from collections.abc import Sequence

ROWS_PER_PAGE = 44
COLUMNS_PER_PAGE = 11
WRAP_FROM = 40  # characters
LONGEST_CELL = 400

_GREEK = {
    unicodedata.lookup(f"GREEK SMALL LETTER {name.replace('lambda', 'lamda')}"): name
    for name in ("alpha", "beta", "gamma", "delta", "epsilon", "lambda", "mu", "sigma", "chi")
}
_ESCAPES = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: f"$\\{name}$" for character, name in _GREEK.items()},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
    # After the \\ that ends a row, these would be read as its arguments.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "−": "$-$",
    "–": r"\textendash{}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "…": r"\ldots{}",
}
_LATIN_LETTERS_THAT_T1_LACKS = "ĦħĸĿŀŉŦŧſ"


def _escape_character(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    if character.isspace() or unicodedata.category(character).startswith("C"):
        return " "
    if ord(character) < 0x180 and character not in _LATIN_LETTERS_THAT_T1_LACKS:
        return character
    # XeLaTeX and LuaLaTeX set any script; pdfLaTeX would stop, so it prints the code point.
    return rf"\ifdefined\Umathchar {character}\else{{[U+{ord(character):04X}]}}\fi{{}}"


def escape(text: str) -> str:
    """LaTeX that prints the text and does nothing else."""
    pieces = map(_escape_character, unicodedata.normalize("NFC", text))
    return re.sub("-(?=-)", "-{}", "".join(pieces))  # two hyphens would join into a dash


def latex_table(
    name: str,
    caption: str,
    header: Sequence[str],
    rows: Sequence[Sequence[tuple[str, bool]]],
    numeric: Sequence[bool],
) -> str:
    """Floats for rows of (text, bold) cells, split where one page could not hold them."""
    step = COLUMNS_PER_PAGE - 1
    parts = [
        (rows[top : top + ROWS_PER_PAGE], [0, *range(left, min(left + step, len(header)))])
        for left in range(1, max(len(header), 2), step)
        for top in range(0, max(len(rows), 1), ROWS_PER_PAGE)
    ]
    kinds = [
        _column_kind(is_number, [row[column][0] for row in rows])
        for column, is_number in enumerate(numeric)
    ]
    lines = [r"% Needs \usepackage[T1]{fontenc} and \usepackage{booktabs,graphicx}"]
    for number, (part, columns) in enumerate(parts):
        lines += [
            r"\begin{table}[htbp]",
            r"\centering\small\sloppy",
            rf"\caption{{{escape(caption)}}}\label{{tab:{name}}}\smallskip"
            if number == 0
            else rf"Table~\ref{{tab:{name}}}, continued\par\medskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{''.join(kinds[c] for c in columns)}}}",
            r"\toprule",
            _row([(header[c], False) for c in columns]),
            r"\midrule",
            *(_row([row[c] for c in columns]) for row in part),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
        ]
        if len(parts) > 2:
            lines.append(r"\clearpage")  # LaTeX holds only so many floats at once
    return "\n".join(lines) + "\n"


def _column_kind(is_number: bool, texts: Sequence[str]) -> str:
    if is_number:
        return "r"
    return r"p{0.45\linewidth}" if any(len(text) > WRAP_FROM for text in texts) else "l"


def _row(cells: Sequence[tuple[str, bool]]) -> str:
    texts = (rf"\textbf{{{_cell(text)}}}" if bold else _cell(text) for text, bold in cells)
    return " & ".join(texts) + r" \\"


def _cell(text: str) -> str:
    if len(text) <= WRAP_FROM:
        return escape(text)
    shown = text if len(text) <= LONGEST_CELL else text[:LONGEST_CELL] + "…"
    # A path has no space at which the line could break.
    return r"\allowbreak{}".join(map(escape, re.split(r"(?<=[/\\_])", shown)))
