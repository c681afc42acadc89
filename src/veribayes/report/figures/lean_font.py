"""DejaVu Sans, cut down to the letters that most figures need.

Each PDF embeds the glyphs that it shows. Picking them from the font's 6,000 takes a sixth of a
figure's time. The glyphs and their spacing are the same, so no pixel changes.
"""

import hashlib
import io
from functools import cache
from pathlib import Path

import matplotlib as mpl
from filelock import FileLock
from fontTools import subset
from matplotlib import font_manager

from veribayes.storage import store
from veribayes.storage.caches import cache_folder

_LATIN, _GREEK, _PUNCTUATION = range(0x180), range(0x391, 0x3CA), range(0x2010, 0x2027)
_LETTERS = {*_LATIN, *_GREEK, *_PUNCTUATION, *map(ord, "−→≤≥")}


def covers(text: str) -> bool:
    return _LETTERS.issuperset(map(ord, text))


@cache
def lean_family() -> str:
    """Adds the font to matplotlib's list, so it is only for a process of our own."""
    name = "Lean DejaVu Sans"
    folder = cache_folder() / "fonts" / mpl.__version__
    whole = (path for path in folder.glob("*.ttf") if path.stem == _digest(path.read_bytes()))
    path = next(whole, None) or _write(folder)
    entry = font_manager.FontEntry(str(path), name=name, size="scalable")
    font_manager.fontManager.ttflist.append(entry)
    return name


def _write(folder: Path) -> Path:
    options = subset.Options(legacy_kern=True, notdef_outline=True, glyph_names=True)
    options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM"]
    font = subset.load_font(Path(mpl.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), options)
    subsetter, content = subset.Subsetter(options), io.BytesIO()
    subsetter.populate(unicodes=_LETTERS)
    subsetter.subset(font)
    font.save(content)
    path = folder / f"{_digest(content.getvalue())}.ttf"
    with FileLock(cache_folder() / "fonts.lock"), store.atomically(path) as temporary:
        temporary.write_bytes(content.getvalue())
    return path


def _digest(content: bytes) -> str:
    """A file is named after it, so that a damaged one is not used."""
    return hashlib.sha256(content).hexdigest()[:16]
