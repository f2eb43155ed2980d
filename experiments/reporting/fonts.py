"""The font of the figures, and installed ones for the scripts that it lacks."""

import io
import unicodedata
from contextlib import suppress
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from svmtune.experiments.reporting.text import listing
from svmtune.experiments.results.files import write_atomically

FONT = "DejaVu Sans"  # it comes with matplotlib
_COMMON = "".join(map(chr, range(0x20, 0x100))) + "−–…←→₂"


@cache
def quick_font() -> str:
    """The family of a small copy of `FONT`, with the commonest characters alone.

    Each PDF embeds its part of a font. Cutting that from the whole takes as long as drawing.
    """
    path = Path(matplotlib.get_cachedir()) / f"svmtune-{matplotlib.__version__}.ttf"
    if not path.exists():
        from fontTools import subset

        options = subset.Options(legacy_kern=True, glyph_names=True, notdef_outline=True)
        options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM"]
        cutter, content = subset.Subsetter(options), io.BytesIO()
        cutter.populate(text=_COMMON)
        with subset.load_font(
            str(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")), options
        ) as font:
            cutter.subset(font)
            font.save(content)
        write_atomically(path, content.getvalue())
    entry = font_manager.FontEntry(fname=str(path), name=path.stem, weight=400, size="scalable")
    font_manager.fontManager.ttflist.append(entry)
    return path.stem


@cache
def _installed() -> list[tuple[str, frozenset[int]]]:
    """Each family with its characters, sans-serif ones first."""
    manager, found = font_manager.fontManager, {}
    known = {entry.fname for entry in manager.ttflist}
    for path in sorted(set(font_manager.findSystemFonts()) - known):
        # matplotlib's list is as old as its first use. It refuses bitmap fonts.
        with suppress(OSError, RuntimeError, NotImplementedError):
            manager.addfont(path)
    for entry in manager.ttflist:
        plain = entry.style == "normal" and entry.weight in (400, 500, "normal", "regular")
        if plain and entry.name not in found and not entry.name.startswith("Last Resort"):
            with suppress(OSError, RuntimeError):
                found[entry.name] = frozenset(FT2Font(entry.fname).get_charmap())
    return sorted(found.items(), key=lambda font: ("Sans" not in font[0], font[0]))


def families_for(codes: set[int]) -> tuple[list[str], set[int]]:
    """Few families that have these characters between them, and the characters that none has."""
    families = []
    while codes:
        family, own = max(_installed(), key=lambda font: len(codes & font[1]))
        if not codes & own:
            break
        families.append(family)
        codes = codes - own
    return families, codes


def missing_font_note(codes: set[int]) -> str:
    """Which script the figures could not show, and the cure."""
    scripts = {unicodedata.name(chr(code), "unknown").split()[0] for code in codes}
    names = sorted(script if script == "CJK" else script.capitalize() for script in scripts)
    return (
        f"No installed font has the {listing(names)} characters in some names, such as "
        f"{chr(min(codes))} (U+{min(codes):04X}), so the figures show boxes for them. Install a "
        "font that has them, as the Noto fonts do, and write the report again."
    )
