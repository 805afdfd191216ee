"""A table as plain data, and its text as HTML, Markdown and CSV."""

import csv
import io
import math
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from html import escape
from itertools import compress
from statistics import median
from typing import Any, NamedTuple, Self

from markupsafe import Markup

from imbbench import text
from imbbench.text import markdown, visible
from imbbench_reports.text import MISSING

_LONGEST_UNWRAPPED = 40
_HEADING_PART = re.compile(r"[^+:,]{1,12}(?:[+:,]+|\Z)|[^+:,-]{0,24}[+:,-]+|.{1,24}", re.DOTALL)


class Cell(NamedTuple):
    """One cell of a table.

    ``value`` is the number behind the text. A cell that shows several numbers has them as named
    ``parts``, each a column in CSV, and sorts by ``key``. ``style`` is a class of the style sheet,
    ``below`` a second line and ``tip`` a tooltip. ``tex`` is the user's LaTeX for the text.
    ``method`` is the method that it names. A cell that ``is_score`` takes its column's decimals.
    """

    text: str
    value: float | None = None
    bold: bool = False
    style: str = ""
    below: str = ""
    tip: str = ""
    key: float | None = None
    parts: tuple[tuple[str, float], ...] = ()
    tex: str = ""
    method: str = ""
    is_score: bool = False

    @property
    def one_line(self) -> str:
        return f"{self.text} {self.below}" if self.below else self.text


NONE = Cell(MISSING, style="none")
BLANK = Cell("", style="none")


@dataclass(frozen=True)
class Table:
    """Rows of cells under a header. The first cell of a row names it.

    ``name`` ends the name of the saved file. ``metric`` is the metric that the numbers depend on,
    if any. ``extent`` says how many of the methods it has, if not all. One that ``stays_whole`` is
    never cut down to the leading methods.
    """

    name: str
    caption: str
    header: Sequence[str | Cell]
    rows: Sequence[Sequence[Cell]]
    footer: Sequence[Sequence[Cell]] = ()
    metric: str = ""
    extent: str = ""
    stays_whole: bool = False

    @classmethod
    def of_columns(
        cls, name: str, caption: str, columns: Iterable[tuple[str | Cell, list[Cell]]], **more: Any
    ) -> Self:
        """Make a table of columns under their headings, leaving out those that are blank."""
        filled = [column for column in columns if set(column[1]) != {BLANK}]
        rows = list(zip(*(_same_decimals(cells) for _, cells in filled), strict=True))
        return cls(name, caption.strip(), [heading for heading, _ in filled], rows, **more)

    def cut_to(self, in_rows: Collection[str], in_columns: Collection[str], of: int) -> Self:
        """Return the table with only these methods, ``of`` so many, in its rows and columns."""
        if self.stays_whole:
            return self
        kept = [not cell.method or cell.method in in_columns for cell in self.headings]
        kept[0] = True
        named = (next((cell.method for cell in row if cell.method), "") for row in self.rows)
        rows = list(compress(self.rows, (not name or name in in_rows for name in named)))
        if not rows or (all(kept) and len(rows) == len(self.rows)):
            return self
        extent = f"{len(in_rows if len(rows) < len(self.rows) else in_columns)} of {of} methods"
        return replace(
            self,
            caption=f"{self.caption} {extent} are shown.",
            header=list(compress(self.header, kept)),
            rows=[list(compress(row, kept)) for row in rows],
            footer=[list(compress(row, kept)) for row in self.footer],
            extent=extent,
        )

    @property
    def headings(self) -> list[Cell]:
        return [Cell(name) if isinstance(name, str) else name for name in self.header]

    @property
    def saved_headings(self) -> list[Cell]:
        """The headings of a saved table, which has no caption and so names its metric here."""
        corner, *others = self.headings
        about = ", ".join(filter(None, (self.metric, self.extent)))
        return [corner._replace(below=f"({about})") if about else corner, *others]

    @property
    def has_prose(self) -> bool:
        """Whether some cell is so long that the page should wrap its text."""
        return any(len(cell.text) > _LONGEST_UNWRAPPED for row in self.rows for cell in row[1:])

    @cached_property
    def is_text(self) -> list[bool]:
        """For each column, whether it is prose and so aligned to the left."""
        return [
            any(row[i].style.endswith("word") for row in self.rows)
            or all(_is_prose(row[i]) for row in self.rows)
            for i in range(len(self.header))
        ]


def _same_decimals(cells: list[Cell]) -> list[Cell]:
    """Write a column of scores, or of intervals, with the decimals that a typical one needs."""
    numbers = [_numbers(cell) for cell in cells]
    sizes = [abs(value) for own in numbers for value in own if value and math.isfinite(value)]
    if not sizes or not 1e-5 < median(sizes) < 1000:
        return cells
    form = f"z,.{max(3, 1 - math.floor(math.log10(median(sizes))))}f"
    texts = (", ".join(format(value, form) for value in own) for own in numbers)
    return [
        cell._replace(text=f"[{words}]" if cell.value is None else words) if words else cell
        for cell, words in zip(cells, texts, strict=True)
    ]


def _numbers(cell: Cell) -> list[float]:
    if not cell.is_score:
        return []
    return [value for _, value in cell.parts] if cell.value is None else [cell.value]


def _is_prose(cell: Cell) -> bool:
    return cell.value is None and (cell.style in ("", "new") or not cell.text)


class Export(NamedTuple):
    """A table as the lines of a file.

    Each of ``bodies`` gives the line of every row, in one block of columns. With them the page
    saves the rows in their order on screen, and needs to know no format.
    """

    lines: Sequence[str]
    bodies: Sequence[Sequence[int]]

    @property
    def text(self) -> str:
        return "\n".join(self.lines) + "\n"


def number(value: float, form: str = "", *, bold: bool = False) -> Cell:
    """Return a cell for a number that may be missing. With no format it is written as a score."""
    if math.isnan(value):
        return NONE
    return Cell(format(value, form) if form else text.number(value), value, bold, is_score=not form)


def to_html(table: Table) -> Markup:
    aligned = [' class="text"' if is_text else "" for is_text in table.is_text]
    head = "".join(
        f'<th scope="col"{_class(heading) or align}>'
        f'<button type="button">{_html_heading(heading)}</button></th>'
        for heading, align in zip(table.headings, aligned, strict=True)
    )
    body, foot = (
        "".join(
            f'<tr{_class(row[0])}><th scope="row">'
            f"<span>{_html(row[0].text).replace('+', '+<wbr>')}</span>{_below(row[0])}</th>"
            + "".join(map(_html_cell, row[1:], aligned[1:]))
            + "</tr>"
            for row in rows
        )
        for rows in (table.rows, table.footer)
    )
    return Markup(
        f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody><tfoot>{foot}</tfoot></table>"
    )


@lru_cache(maxsize=4096)
def _html(words: str) -> str:
    return escape(visible(words))


def _html_heading(heading: Cell) -> str:
    """Let a method's name break between its steps, and at a hyphen only if a step is long."""
    words = (_HEADING_PART.findall(word) for word in heading.text.split(" "))
    name = " ".join("".join(f"<span>{_html(part)}</span>" for part in word) for word in words)
    return name + _below(heading)


def _class(cell: Cell) -> str:
    return f' class="{cell.style}"' if cell.style else ""


def _below(cell: Cell) -> str:
    return f"<small>{_html(cell.below)}</small>" if cell.below else ""


def _html_cell(cell: Cell, align: str) -> str:
    attributes = _class(cell) or align
    if (key := cell.key if cell.value is None else cell.value) is not None:
        attributes += f' data-v="{key:.10g}"'
    if cell.tip:
        attributes += f' title="{_html(cell.tip)}"'
    shown = f"<b>{_html(cell.text)}</b>" if cell.bold else _html(cell.text)
    return f"<td{attributes}>{shown}{_below(cell)}</td>"


def export_markdown(table: Table) -> Export:
    def shown(cell: Cell) -> str:
        plain = markdown(cell.one_line)
        return f"**{plain}**" if cell.bold else plain

    lines = [
        [shown(heading) for heading in table.saved_headings],
        [":--" if is_text else "--:" for is_text in table.is_text],
        *([shown(cell) for cell in row] for row in (*table.rows, *table.footer)),
    ]
    body = list(range(2, 2 + len(table.rows)))
    return Export([f"| {' | '.join(line)} |" for line in lines], [body])


def export_csv(table: Table) -> Export:
    """Give each number in full, in a column of its own. A missing number is an empty field."""
    rows = [*table.rows, *table.footer]
    columns: list[list[str]] = []
    # The parts of a cell that has a value of its own come after all the other columns.
    extra: list[list[str]] = []
    for i, heading in enumerate(table.saved_headings):
        cells = [row[i] for row in rows]
        parts = [dict(cell.parts) for cell in cells]
        names = dict.fromkeys(name for part in parts for name in part)
        if whole := not names or any(cell.value is not None for cell in cells):
            columns.append([_csv_field(cell) for cell in (heading, *cells)])
        for name in names:
            values = (f"{part[name]:.15g}" if name in part else "" for part in parts)
            title = _csv_field(Cell(f"{heading.one_line} {name}"))
            (extra if whole else columns).append([title, *values])
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(zip(*columns, *extra, strict=True))
    return Export(out.getvalue().splitlines(), [list(range(1, 1 + len(table.rows)))])


def _csv_field(cell: Cell) -> str:
    if cell.value is not None:
        return f"{cell.value:.15g}"
    return "" if cell.style.startswith("none") else text.spreadsheet_text(visible(cell.one_line))
