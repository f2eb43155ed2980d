"""One look for every figure: a journal column wide, legible in grey and to the colour-blind."""

import io
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from matplotlib.rcsetup import cycler
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from PIL import Image

from svmtune.experiments.reporting.fonts import FONT, families_for, quick_font

COLUMN = 3.45  # inches: one column of a two-column journal
PAGE = 7.0  # both columns
DPI = 220

# Okabe and Ito's palette, without its yellow. Markers and dashes repeat what colour says.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*", "<", ">")
DASHES = ("-", "--", "-.", ":")
COLOUR_MAP = "viridis"  # its lightness rises steadily, so it survives printing in grey
GREY = "#666666"
PALE = "#E4E4E4"

_STYLE = {
    "font.size": 7.5,
    "axes.titlesize": 7.5,
    "axes.titley": 1.0,  # a fixed place spares a search for one on every draw
    "axes.titlepad": 3,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "image.cmap": COLOUR_MAP,
    "text.parse_math": False,  # a $ in a user's name is a dollar sign
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}


def series_style(index: int) -> dict[str, Any]:
    """Colour, marker and dashes for the index-th line; no two of the first 70 look alike."""
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[index % len(MARKERS)],
        "linestyle": DASHES[index % len(DASHES)],
    }


def short_labels(names: Sequence[Any], width: int = 22) -> list[str]:
    """Names cut in the middle to fit a figure, but whole where a cut would make two alike."""
    texts = [" ".join(str(name).split()) for name in names]
    half = (width - 1) // 2
    cuts = [text if len(text) <= width else f"{text[:half]}…{text[-half:]}" for text in texts]
    return [cut if cuts.count(cut) == 1 else text for text, cut in zip(texts, cuts, strict=True)]


def plain_log_ticks(axis: Axis, most: int = 6) -> None:
    """Label a logarithmic axis with plain numbers. Call it once the data are drawn."""
    low, high = axis.get_view_interval()
    if high < 5 * low:
        axis.set_major_locator(MaxNLocator(min(most, 4), steps=[1, 2, 5, 10]))
    elif high < 30 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if most > 4 else (1, 3)))
    elif high < 200 * low and most > 4:
        axis.set_major_locator(LogLocator(subs=(1, 3)))
    else:
        axis.set_major_locator(LogLocator(numticks=most + 3))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))


class Rendered(NamedTuple):
    """A figure's files, and the characters in it that no installed font has."""

    png: bytes
    pdf: bytes
    missing: set[int]


def render(draw: Callable[[Figure], None], size: tuple[float, float]) -> Rendered:
    """Draw on a new figure, leaving matplotlib's settings alone."""
    first = _render(draw, size, [])
    families, missing = families_for(first.missing)
    return _render(draw, size, families)._replace(missing=missing) if families else first


def _render(
    draw: Callable[[Figure], None], size: tuple[float, float], families: list[str]
) -> Rendered:
    settings: Any = {**matplotlib.rcParamsDefault, **_STYLE}
    settings["font.family"] = [quick_font(), FONT, *families]
    del settings["backend"]
    png, pdf = io.BytesIO(), io.BytesIO()
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        figure = Figure(figsize=size, dpi=DPI, layout="constrained")
        canvas = FigureCanvasAgg(figure)
        draw(figure)
        # Lay out once: with an engine in place, each savefig would draw everything twice.
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        figure.set_layout_engine(None)
        canvas.draw()
        _save_with_palette(canvas, png)
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        font = get_font(findfont(FONT))
    letters = set("".join(text.get_text() for text in figure.findobj(Text))) - {"\n"}
    missing = {ord(letter) for letter in letters if not font.get_char_index(ord(letter))}
    return Rendered(png.getvalue(), pdf.getvalue(), missing)


def _save_with_palette(canvas: FigureCanvasAgg, png: io.BytesIO) -> None:
    """256 colours are plenty for a chart, and make the file a third of the size."""
    full = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba()).convert("RGB")
    image = full.quantize(method=Image.Quantize.FASTOCTREE)
    # The background is averaged with the palest edges, and would show as grey on a white page.
    image.putpalette([255 if level > 252 else level for level in image.getpalette() or ()])
    image.save(png, format="png", dpi=(DPI, DPI))
