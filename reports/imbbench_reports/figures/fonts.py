"""The width of text in DejaVu Sans, the widest font that a browser is likely to use."""

from functools import cache
from pathlib import Path
from typing import Any

from imbbench.text import visible

# The widths from the space to the tilde in 2048ths of an em, which spare a page the import of
# matplotlib.
_REGULAR = """
    651 821 942 1716 1303 1946 1597 563 799 799 1024 1716 651 739 651 690 1303 1303 1303 1303 1303
    1303 1303 1303 1303 1303 690 690 1716 1716 1716 1087 2048 1401 1405 1430 1577 1294 1178 1587
    1540 604 604 1343 1141 1767 1532 1612 1235 1612 1423 1300 1251 1499 1401 2025 1403 1251 1403 799
    690 799 1716 1024 1024 1255 1300 1126 1300 1260 721 1300 1298 569 569 1186 569 1995 1298 1253
    1300 1300 842 1067 803 1298 1212 1675 1212 1212 1075 1303 690 1303 1716
"""
_BOLD = """
    713 934 1067 1716 1425 2052 1786 627 936 936 1071 1716 778 850 778 748 1425 1425 1425 1425 1425
    1425 1425 1425 1425 1425 819 819 1716 1716 1716 1188 2048 1585 1561 1503 1700 1399 1399 1681
    1714 762 762 1587 1305 2038 1714 1741 1501 1741 1577 1475 1397 1663 1585 2259 1579 1483 1485 936
    748 936 1716 1024 1024 1382 1466 1214 1466 1389 891 1466 1458 702 702 1362 702 2134 1458 1407
    1466 1466 1010 1219 979 1458 1335 1892 1321 1335 1192 1458 748 1458 1716
"""


def text_width(text: str, size: float = 12, bold: bool = False) -> float:
    return size * sum(_advance(letter, bold) for letter in visible(text))


@cache
def _advance(letter: str, bold: bool) -> float:
    if " " <= letter <= "~":
        return int((_BOLD if bold else _REGULAR).split()[ord(letter) - ord(" ")]) / 2048
    return advance_in_font(letter, bold)


def advance_in_font(letter: str, bold: bool) -> float:
    """Return a letter's width in ems. A letter that the font lacks gets a full em, as in CJK."""
    from matplotlib.ft2font import LoadFlags

    font = _font(bold)
    if not (glyph := font.get_char_index(ord(letter))):
        return 1.0
    return float(font.load_glyph(glyph, LoadFlags.NO_HINTING).linearHoriAdvance / 65536)


@cache
def _font(bold: bool) -> Any:
    from matplotlib import get_data_path
    from matplotlib.ft2font import FT2Font

    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    font = FT2Font(str(Path(get_data_path(), "fonts", "ttf", name)))
    font.set_size(1, 72)
    return font
