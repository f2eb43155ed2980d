"""One look for every figure: a journal column wide, legible in grey and to the colour-blind."""

import io
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from PIL import Image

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
    """Names cut in the middle to fit a figure, and numbered if that makes two alike."""
    texts = [" ".join(str(name).split()) for name in names]
    half = (width - 1) // 2
    cut = [text if len(text) <= width else f"{text[:half]}…{text[-half:]}" for text in texts]
    return [f"{text} ({i + 1})" if cut.count(text) > 1 else text for i, text in enumerate(cut)]


def plain_log_ticks(axis: Axis) -> None:
    """Label a logarithmic axis with plain numbers. Call it once the data are drawn."""
    low, high = axis.get_view_interval()
    if high < 5 * low:
        axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    elif high < 30 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    elif high < 200 * low:
        axis.set_major_locator(LogLocator(subs=(1, 3)))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))


def render(draw: Callable[[Figure], None], size: tuple[float, float]) -> tuple[bytes, bytes]:
    """Draw on a new figure and return it as PNG and PDF, leaving matplotlib's settings alone."""
    settings: Any = {**matplotlib.rcParamsDefault, **_STYLE}
    del settings["backend"]
    png, pdf = io.BytesIO(), io.BytesIO()
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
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
    return png.getvalue(), pdf.getvalue()


def _save_with_palette(canvas: FigureCanvasAgg, png: io.BytesIO) -> None:
    """256 colours are plenty for a chart, and make the file a third of the size."""
    full = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba()).convert("RGB")
    image = full.quantize(method=Image.Quantize.FASTOCTREE)
    # The background is averaged with the palest edges, and would show as grey on a white page.
    image.putpalette([255 if level > 252 else level for level in image.getpalette() or ()])
    image.save(png, format="png", dpi=(DPI, DPI))
