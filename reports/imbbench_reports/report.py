"""Writes the report of a comparison, or one of its tables or figures, in each format."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from imbbench import InputError, Result, describe
from imbbench.text import markdown
from imbbench_reports import top
from imbbench_reports.contents import GAPS, Part, Section, parts, sections
from imbbench_reports.figures.drawing import Drawing, tile, to_svg
from imbbench_reports.page import EXPORTS, write_page
from imbbench_reports.tables.declared import as_it_is, declared
from imbbench_reports.tables.latex import paragraph
from imbbench_reports.view import View

# A part, what it made, and the same for every method if that left some out.
Made = tuple[Part, list[Any], list[Any]]

_SUFFIXES = {"table": (".md", ".tex"), "figure": (".svg", ".pdf", ".png")}
# The first of these that exists is the figure of a file that names none.
_MAIN_FIGURES = ("critical-difference", "cost-ratio", "leaderboard")


def reporters() -> dict[str, object]:
    """Return each writer under the end of the file names that it writes."""
    found: dict[str, object] = {
        ".html": describe(write_html, help="The whole report as one offline page."),
        ".md": describe(write_document, help="The verdict and tables in Markdown."),
        ".tex": describe(write_document, help="The verdict and tables in LaTeX."),
        ".pdf": describe(write_figures, help="Every figure, one a page."),
        ".svg": describe(write_figures, help="The main figure."),
        ".png": describe(write_figures, help="The main figure, at 300 dots an inch."),
    }
    tables = [
        Part("table", name, partial(declared, name), spec.title, spec.needs)
        for name, spec in Result.table_specs.items()
    ]
    # A table with code of its own takes the place of the declared one of that name.
    named = {part.name.replace("_", "-"): part for part in (*tables, *parts("table"))}
    for part in (*named.values(), *parts("figure")):
        for suffix in _SUFFIXES[part.kind]:
            found[part.name + suffix] = describe(partial(write_part, part), help=f"{part.title}.")
    return found


def _view_for(result: Result, path: Path) -> View:
    """Return the view to write: every method if the file's name has the word ``full`` in it."""
    view = View(result)
    return view.whole if "full" in re.split(r"[\W_]", path.stem.lower()) else view


def write_html(result: Result, path: Path) -> None:
    """Write the page, which has the verdicts by each of the run's metrics."""
    others = (result.view(name) for name in result.ranking_metrics[1:])
    views = [View(result), *(View(other, parametric=False) for other in others)]
    shown = {section: runs for section in sections() if (runs := _runs(section, views))}
    write_page(
        "report.html",
        path,
        result=result,
        views=views,
        facts=top.facts(views[0]),
        troubles=top.troubles(views[0]),
        tiles=[top.tiles(view) for view in views],
        costs=[top.costs(view) for view in views],
        gaps=[[] if view.deciding else GAPS.make(view) for view in views],
        sentences=[top.sentences(view, [section.id for section in shown]) for view in views],
        sections=shown,
        opened=[section for section in shown if section.open(views[0])],
    )


def _runs(section: Section, views: Sequence[View]) -> list[list[list[Made]]]:
    """Return what a section shows, as runs of neighbouring parts.

    A run has a list of its parts for each metric, or one list if they are the same for all.
    """
    shown = (part for part in section.parts if part.shown(views[0]))
    runs = []
    for by_metric, neighbours in groupby(shown, lambda part: part.by_metric):
        own, metrics = list(neighbours), views if by_metric else views[:1]
        runs.append([_made(own, view) for view in metrics])
    return [run for run in runs if any(run)]


def _made(some: Sequence[Part], view: View) -> list[Made]:
    made = ((part, part.make(view)) for part in some)
    return [(part, short, part.make_whole(view, short)) for part, short in made if short]


def write_document(result: Result, path: Path) -> None:
    """Write the verdict, the tables, the notices and the methods paragraph."""
    view, suffix = _view_for(result, path), _suffix(path)
    plain, heading = (paragraph, r"\section*{{{}}}") if suffix == ".tex" else (markdown, "## {}")
    blocks = [heading.format("Verdict"), *map(plain, result.verdict())]
    for part in parts("table"):
        if part.shown(view) and (tables := part.make(view)):
            blocks.append(heading.format(part.title))
            for table in tables:
                blocks += [plain(table.caption), EXPORTS[suffix](table).text.rstrip()]
    if notices := result.notices():
        blocks += [heading.format("Notices"), *map(plain, notices)]
    blocks += [heading.format("Methods"), plain(result.methods_paragraph())]
    if result.command:
        blocks.append(plain(f"Command: {result.command}"))
    path.write_text("\n\n".join(blocks) + "\n", encoding="utf-8")


def write_part(part: Part, result: Result, path: Path) -> None:
    """Write a table or a figure as the page shows it. Where there are several, write them all."""
    view = _view_for(result, path)
    made = part.make(view)
    if not made and part.needs:
        raise InputError(f"These results have no '{part.name}', which needs {part.needs}.")
    if part.kind == "figure":
        _write_drawings(made, path)
    else:
        texts = (EXPORTS[_suffix(path)](t).text for t in made or [as_it_is(part.name, view)])
        path.write_text("\n".join(texts), encoding="utf-8")


def write_figures(result: Result, path: Path) -> None:
    """Write the main figure, and in a PDF all the others after it."""
    view, figures = _view_for(result, path), {part.name: part for part in parts("figure")}
    names = dict.fromkeys([*_MAIN_FIGURES, *figures])
    drawings = (drawing for name in names for drawing in figures[name].make(view))
    if (first := next(drawings, None)) is None:
        raise InputError("These results have no figure, since no method has a score.")
    _write_drawings([first, *drawings] if _suffix(path) == ".pdf" else [first], path)


def _write_drawings(drawings: Sequence[Drawing], path: Path) -> None:
    """Write a page for each drawing, or else one picture with a panel for each."""
    if _suffix(path) == ".svg":
        path.write_text(to_svg(tile("", drawings)), encoding="utf-8")
        return
    # Imported here, since matplotlib is slow to load and the page needs none of it.
    from imbbench_reports.figures.saving import write_pdf, write_png

    if _suffix(path) == ".pdf":
        write_pdf(drawings, path)
    else:
        write_png(tile("", drawings), path)


def _suffix(path: Path) -> str:
    return "." + path.name.lower().rpartition(".")[2]
