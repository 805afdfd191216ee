"""Registers the report writers, each under the end of the file names that it writes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from imbbench import hookimpl


def _write_leaderboard(result: Any, path: Path) -> None:
    """The leaderboard alone."""
    from imbbench_reports.table import FORMATS, Cell, Table, number

    frame = result.leaderboard()
    rows = [
        [number(value) if isinstance(value, int | float) else Cell(str(value)) for value in row]
        for row in frame.itertuples(index=False)
    ]
    table = Table("leaderboard", "Leaderboard", list(frame.columns), rows)
    Path(path).write_text(FORMATS[Path(path).suffix](table), encoding="utf-8")


def _write_page(result: Any, path: Path) -> None:
    """The leaderboard as a page."""
    Path(path).write_text(result.leaderboard().to_html(index=False), encoding="utf-8")


@hookimpl
def imbbench_reporters() -> dict[str, Callable[[Any, Path], None]]:
    return {
        ".html": _write_page,
        "leaderboard.md": _write_leaderboard,
        "leaderboard.tex": _write_leaderboard,
    }
