"""The shell that every page shares: one offline file with its style, script, tables and figures.

A template extends ``shell.html`` and sets tables and figures with the macros of ``parts.html``.
"""

import base64
import json
import re
import zlib
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from imbbench import write_file
from imbbench.text import counted, visible
from imbbench_reports.figures.drawing import to_svg
from imbbench_reports.tables.latex import export_latex
from imbbench_reports.tables.table import Table, export_csv, export_markdown, to_html

EXPORTS = {".tex": export_latex, ".md": export_markdown, ".csv": export_csv}


def write_page(template: str, path: Path, **values: Any) -> None:
    """Fill a template of this package and write it."""
    write_file(path, _environment().get_template(template).render(values))


def _exports(table: Table) -> str:
    """Return a table in each format that the page saves, compressed to keep the page small."""
    files = json.dumps({suffix: export(table) for suffix, export in EXPORTS.items()})
    return base64.b64encode(zlib.compress(files.encode(), 3)).decode()


def _file_name(text: str) -> str:
    return re.sub(r"[^\w.=+]+", "-", text)


def _unbroken(text: str) -> Markup:
    """Keep a line from breaking at the hyphen of a short name, such as G-mean."""
    words = map(escape, visible(text).split(" "))
    whole = Markup("<span>{}</span>")
    return Markup(" ").join(whole.format(w) if "-" in w and len(w) < 20 else w for w in words)


def _shown(value: object) -> object:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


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
    environment.filters.update(html=to_html, exports=_exports, svg=to_svg, file_name=_file_name)
    environment.filters.update(count_of=counted, unbroken=_unbroken)
    environment.globals["asset"] = lambda name: Markup(loader.get_source(environment, name)[0])
    return environment
