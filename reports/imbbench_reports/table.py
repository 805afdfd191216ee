"""A table as plain data, and its text as HTML, LaTeX, Markdown and CSV."""

import csv
import io
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, NamedTuple

from markupsafe import Markup

from imbbench_reports.text import MISSING, latex, markdown, spreadsheet, visible


class Cell(NamedTuple):
    """``value`` sorts the cell and goes to CSV. ``below`` is a second line, ``tip`` a tooltip."""

    text: str
    value: float | None = None
    bold: bool = False
    style: str = ""
    below: str = ""
    tip: str = ""


@dataclass(frozen=True)
class Table:
    """Rows of cells under a header. The first cell names its row, and ``name`` the saved file."""

    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    @property
    def is_text(self) -> list[bool]:
        """For each column, whether it is prose and so aligned to the left."""
        return [
            all(row[i].value is None and not row[i].style for row in self.rows)
            for i in range(len(self.header))
        ]


def number(value: Any, form: str = ".3f", *, bold: bool = False, style: str = "") -> Cell:
    """Return a cell for a number that may be missing."""
    if value is None or math.isnan(value):
        return Cell(MISSING, style="none")
    return Cell(format(value, form), float(value), bold, style)


def to_html(table: Table) -> Markup:
    aligned = [' class="text"' if is_text else "" for is_text in table.is_text]
    head = "".join(
        f'<th scope="col"{align}><button type="button">{_html(name)}</button></th>'
        for name, align in zip(table.header, aligned, strict=True)
    )
    body = "".join(
        f'<tr><th scope="row"><span>{_html(row[0].text)}</span></th>'
        + "".join(map(_html_cell, row[1:], aligned[1:]))
        + "</tr>"
        for row in table.rows
    )
    return Markup(f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>")


def _html(text: str) -> str:
    return escape(visible(text))


def _html_cell(cell: Cell, align: str) -> str:
    attributes = f' class="{cell.style}"' if cell.style else align
    if cell.value is not None:
        attributes += f' data-v="{cell.value:.12g}"'
    if cell.tip:
        attributes += f' title="{_html(cell.tip)}"'
    text = f"<b>{_html(cell.text)}</b>" if cell.bold else _html(cell.text)
    if cell.below:
        text += f"<small>{_html(cell.below)}</small>"
    return f"<td{attributes}>{text}</td>"


def _one_line(cell: Cell) -> str:
    return f"{cell.text} ({cell.below})" if cell.below else cell.text


def to_latex(table: Table) -> str:
    """Return a ``tabular`` for the booktabs package, with the caption as a comment."""

    def line(cells: Sequence[Cell]) -> str:
        texts = [latex(_one_line(cell)) for cell in cells]
        texts = [rf"\textbf{{{t}}}" if c.bold else t for c, t in zip(cells, texts, strict=True)]
        # After \\ or \midrule, a leading [ or * would be read as part of that command.
        return re.sub(r"^[\[*(]", r"{\g<0>}", " & ".join(texts)) + r" \\"

    alignment = "".join("l" if is_text else "r" for is_text in table.is_text)
    lines = [
        f"% {visible(table.caption)}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        line([Cell(name) for name in table.header]),
        r"\midrule",
        *map(line, table.rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def to_markdown(table: Table) -> str:
    def text(cell: Cell) -> str:
        plain = markdown(_one_line(cell))
        return f"**{plain}**" if cell.bold else plain

    lines = [
        [markdown(name) for name in table.header],
        [":--" if is_text else "--:" for is_text in table.is_text],
        *([text(cell) for cell in row] for row in table.rows),
    ]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def to_csv(table: Table) -> str:
    """Return numbers in full, and text that a spreadsheet will not take for a formula."""

    def text(cell: Cell) -> str:
        if cell.style == "none":
            return ""
        if cell.value is None or cell.below or cell.style == "range":
            return spreadsheet(_one_line(cell))
        return f"{cell.value:.15g}"

    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(spreadsheet, table.header))
    writer.writerows(map(text, row) for row in table.rows)
    return out.getvalue()


FORMATS = {".tex": to_latex, ".md": to_markdown, ".csv": to_csv}
