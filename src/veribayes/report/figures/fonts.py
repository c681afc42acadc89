"""A font for Chinese, Japanese and Korean names, which matplotlib's own lacks."""

import re
from functools import cache
from pathlib import Path

ADVICE = (
    "Some names need a Chinese, Japanese or Korean font, and none is installed, so figures show "
    "boxes in their place. Install Noto Sans CJK (on Debian and Ubuntu, fonts-noto-cjk), delete "
    "results/figures, and run again."
)
_FILES = [
    r"NotoSansCJK.*Regular", r"NotoSansJP", r"SourceHanSans.*Regular", r"ipaexg", r"ipag",
    r"YuGothR", r"meiryo\.", r"msgothic", r"Hiragino Sans", r"Arial Unicode", r"wqy-",
    r"DroidSansFallback",
]  # fmt: skip


def needs_cjk(text: str) -> bool:
    return bool(re.search(r"[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef]", text))


@cache
def cjk_family() -> str | None:
    """Searches the disk, since matplotlib's list does not notice a font installed after it."""
    from matplotlib import font_manager

    installed = sorted(font_manager.findSystemFonts())
    for pattern in _FILES:
        for path in installed:
            if re.match(pattern, Path(path).name, re.IGNORECASE):
                font_manager.fontManager.addfont(path)
                return font_manager.FontProperties(fname=path).get_name()
    return None
