"""Text and tables as LaTeX that fits a plain article, with no package but booktabs."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from imbbench.text import latex_rows, latex_text, visible
from imbbench_reports.tables.table import Cell, Export, Table
from imbbench_reports.text import MINUS, MISSING

# Lengths are in ems, and hold for an article at 10, 11 and 12 pt.
_LINE = 32.5
_FOOTNOTE_LINE = 38.5
_GUTTER = 0.8
_BOLD = 1.16
_LONGEST_PIECE = 6.0
_PROSE_WIDTHS = (13.0, 10.0, 8.0)
_LINES_ON_A_PAGE = 34
# A table that is taller gets 8 pt whatever the article's size, and then a page holds more.
_SMALL, _SMALL_LINES_ON_A_PAGE = r"\fontsize{8}{9.2}\selectfont", 56
_MOST_UNSTACKED = 10

_NEGATIVE = re.compile(r"(?<![\w}-])-(?=\d)")
_COMMAND = re.compile(r"\\[a-zA-Z]+(?=\{)|[\\{}$_^]")
_PIECE = re.compile(r"[^+:,/=_-]*[+:,/=_-]*")
_WIDTHS = {
    **dict.fromkeys("il.,:;'![]|", 0.28),
    **dict.fromkeys(" fj-", 0.34),
    **dict.fromkeys("rst()", 0.4),
    **dict.fromkeys("0123456789acegoz/_$" + MISSING, 0.5),
    **dict.fromkeys("bdhknpquvxy", 0.56),
    **dict.fromkeys("mw+=<>&%#@ABCDEFGHIJKLNOPQRSTUVXYZ" + MINUS, 0.84),
}


@lru_cache(maxsize=4096)
def latex(text: str) -> str:
    """Escape text, and let a long word break across lines."""
    if _width(text) <= _LONGEST_PIECE:
        return latex_text(_signed(text))
    words = (r"\allowbreak{}".join(map(latex_text, _pieces(word))) for word in text.split(" "))
    return " ".join(words)


def paragraph(text: str) -> str:
    """Return a paragraph with a ragged right edge, which long labels cannot overfill."""
    return rf"{{\raggedright {latex(text)}\par\smallskip}}"


def _signed(text: str) -> str:
    return _NEGATIVE.sub(MINUS, unicodedata.normalize("NFC", visible(text)))


@lru_cache(maxsize=4096)
def _width(text: str) -> float:
    """Return an upper bound of the width of text in Computer Modern."""
    # A letter that pdfLaTeX lacks is set as its code point.
    return sum(
        _WIDTHS.get(letter) or (5.8 if "[U+" in latex_text(letter) else 1.1)
        for letter in _signed(text)
    )


@lru_cache(maxsize=4096)
def _pieces(word: str) -> tuple[str, ...]:
    """Cut a word after its punctuation, and wherever a piece would grow too long."""
    if _width(word) <= _LONGEST_PIECE:
        return (_signed(word),)
    pieces = []
    for part in _PIECE.findall(_signed(word)):
        # An ordinary long word, such as a heading, stays whole.
        limit = _LONGEST_PIECE * (1.5 if part.isalpha() else 1)
        pieces.append("")
        for letter in part:
            if _width(pieces[-1] + letter) > limit:
                pieces.append("")
            pieces[-1] += letter
    return tuple(filter(None, pieces))


class _Column(NamedTuple):
    """A column's cells as LaTeX, the heading first, and the lines that each may take."""

    width: float
    align: str
    cells: list[str]
    heights: list[int]
    is_interval: bool


def _code(cell: Cell, between: str = " ") -> str:
    code = between.join(filter(None, (cell.tex or latex(cell.text), latex(cell.below))))
    return rf"\textbf{{{code}}}" if cell.bold else code


def _column(cells: Sequence[Cell], is_text: bool, widest: float, stacked: bool) -> _Column:
    """Make a column as wide as its body, up to ``widest``, and wrap the cells that are wider.

    If it is ``stacked``, a cell's second line, such as an SD, stands under its first.
    """
    # The user's code is taken to be as wide as its text without commands and braces.
    cells = [c._replace(text=_COMMAND.sub("", c.tex)) if c.tex else c for c in cells]
    widths = [_width(cell.one_line) * _BOLD**cell.bold for cell in cells]
    parts = [max(_width(cell.text), _width(cell.below)) * _BOLD**cell.bold for cell in cells]
    width = max((parts if stacked else widths)[1:], default=0)
    width = min(width, widest) if is_text else width
    wrapped = [cell for cell, own in zip(cells, widths, strict=True) if own > width]
    words = ((word, _BOLD**cell.bold) for cell in wrapped for word in cell.one_line.split(" "))
    width = max([width, *(_width(piece) * by for word, by in words for piece in _pieces(word))])
    width = math.ceil(10 * width) / 10
    ragged = r"\raggedright" if is_text else r"\raggedleft"
    texts, heights = [], []
    for i, (cell, own, part) in enumerate(zip(cells, widths, parts, strict=True)):
        # The braces keep a following [ from being read as a length.
        text = _code(cell, r"\\{}" if part <= width < own else " ")
        if own > width:
            text = rf"\parbox[{'t' if i else 'b'}]{{{width:g}em}}{{{ragged}\strut {text}\strut}}"
        texts.append(text)
        heights.append(1 if own <= width else 2 if part <= width else math.ceil(1.5 * own / width))
    is_interval = any(cell.style == "range" for cell in cells)
    return _Column(width + _GUTTER, "l" if is_text else "r", texts, heights, is_interval)


def _blocks(columns: Sequence[_Column]) -> Iterator[list[_Column]]:
    """Yield as many columns as fit a line, each time after the first, which names the rows."""
    block = [columns[0]]
    for column in columns[1:]:
        if len(block) > 1 and sum(c.width for c in (*block, column)) > _FOOTNOTE_LINE + _GUTTER:
            # An interval takes its score along.
            along = [block.pop()] if column.is_interval and len(block) > 2 else []
            yield block
            block = [columns[0], *along]
        block.append(column)
    yield block


def _row(block: Sequence[_Column], place: int) -> str:
    return latex_rows(" & ".join(c.cells[place] for c in block)) + r" \\"


def _columns(table: Table) -> list[_Column]:
    """Stack cells, and then wrap prose more tightly, if that keeps the table in one block."""
    cells = list(zip(table.saved_headings, *table.rows, *table.footer, strict=True))

    def laid_out(widest: float, stacked: bool) -> tuple[list[_Column], float]:
        pairs = zip(cells, table.is_text, strict=True)
        columns = [_column(*pair, widest, stacked) for pair in pairs]
        return columns, sum(column.width for column in columns) - _GUTTER - _FOOTNOTE_LINE

    if len(cells) <= _MOST_UNSTACKED:
        columns, excess = laid_out(_PROSE_WIDTHS[0], False)
        if excess <= 0:
            return columns
    tried = []
    for widest in _PROSE_WIDTHS:
        columns, excess = laid_out(widest, True)
        tried.append(columns)
        if excess <= 0:
            return columns
        if excess > (widest - _PROSE_WIDTHS[-1]) * sum(table.is_text):
            break
    return tried[0]


def export_latex(table: Table) -> Export:
    """Return a ``tabular``, or several if one would be wider or taller than the page."""
    columns, n = _columns(table), len(table.rows)
    size = r"\footnotesize" if sum(column.width for column in columns) > _LINE else ""
    blocks, on_a_page = list(_blocks(columns)), _LINES_ON_A_PAGE
    if len(blocks) * sum(map(max, zip(*(c.heights for c in columns), strict=True))) > on_a_page:
        size, on_a_page = _SMALL, _SMALL_LINES_ON_A_PAGE
    lines = [f"% {visible(table.caption)}", rf"{{{size}\setlength{{\tabcolsep}}{{0.4em}}%"]
    bodies: list[list[int]] = []
    for block in blocks:
        bodies.append([])
        head, *heights = map(max, zip(*(column.heights for column in block), strict=True))
        # The rows may be sorted later, so any of them may share a page.
        tallest = sorted(heights, reverse=True)[:on_a_page]
        while len(tallest) > 1 and head + sum(tallest) > on_a_page:
            tallest.pop()
        step = max(len(tallest), 1)
        for start in range(0, max(n, 1), step):
            if len(lines) > 2:
                lines.append(r"\par\medskip")
            align = "".join(column.align for column in block)
            lines += [rf"\noindent\begin{{tabular}}{{@{{}}{align}@{{}}}}", r"\toprule"]
            lines += [_row(block, 0), r"\midrule"]
            for place in range(start, min(start + step, n)):
                bodies[-1].append(len(lines))
                lines.append(_row(block, 1 + place))
            if table.footer and start + step >= n:
                lines += [r"\midrule", *(_row(block, 1 + n + i) for i in range(len(table.footer)))]
            lines += [r"\bottomrule", r"\end{tabular}%"]
    return Export([*lines, "}"], bodies)
