"""The shell that every page shares: one offline file with its style, script, tables and figures.

A template extends ``shell.html`` and sets tables and figures with the macros of ``parts.html``.
"""

import base64
import io
import json
import re
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from imbbench_reports.drawing import Drawing, to_svg
from imbbench_reports.table import FORMATS, Table, to_html
from imbbench_reports.text import count, score, visible

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Picture:
    """A figure that is already SVG. The macro ``figure`` takes this or a Drawing."""

    name: str
    caption: str
    width: float
    svg: Markup
    narrow: None = None


def picture(name: str, caption: str, figure: "Figure") -> Picture:
    """Return a matplotlib figure as inline SVG."""
    import matplotlib as mpl

    out = io.StringIO()
    # The salt keeps the ids of one figure apart from another's, and the same from run to run.
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": name}):
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(out, format="svg", metadata=metadata)
    svg = out.getvalue()
    svg = re.sub(r"<style.*?</style>", "", svg[svg.index("<svg") :], count=1, flags=re.DOTALL)
    return Picture(name, caption, figure.get_figwidth() * 96, Markup(svg))


def write_page(template: str, path: Path, **values: Any) -> None:
    """Fill a template of this package and write it."""
    page = _environment().get_template(template).render(values)
    Path(path).write_text(page, encoding="utf-8")


def _exports(table: Table) -> str:
    """Return the files that a table saves as, packed: they repeat it three times over."""
    files = json.dumps({suffix: write(table) for suffix, write in FORMATS.items()})
    return base64.b64encode(zlib.compress(files.encode(), 3)).decode()


def _svg(figure: Drawing | Picture) -> Markup:
    return figure.svg if isinstance(figure, Picture) else to_svg(figure)


def _shown(value: object) -> object:
    return visible(value) if type(value) is str else value


@cache
def _environment() -> Environment:
    loader = PackageLoader("imbbench_reports")
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        html=to_html, exports=_exports, svg=_svg, count_of=count, score=score
    )
    environment.globals["asset"] = lambda name: Markup(loader.get_source(environment, name)[0])
    return environment
