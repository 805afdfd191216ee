"""``imbbench stats``."""

import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from imbbench.cli.analysis_options import with_analysis_options
from imbbench.cli.data_options import _FLAGS
from imbbench.cli.flags import with_flags
from imbbench.cli.results import Format, FormatOption, PluginOption, show

_READING = ("drop", "missing", "separator", "encoding", "header", "skip_line", "decimal", "sheet")


def _with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    return with_flags(command, "reading", {name: _FLAGS[name] for name in _READING})


@with_analysis_options
@_with_reading_options
def command(
    scores: Annotated[
        Path, typer.Argument(help="A row for each dataset and a column for each method.")
    ],
    lower_is_better: Annotated[
        bool, typer.Option("--lower-is-better", help="The scores are errors, costs or ranks.")
    ] = False,
    metric: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="What to call the scores; in a table with a 'method' column, the column to test.",
        ),
    ] = None,
    names: Annotated[
        str | None, typer.Option(metavar="COL", help="The column that names the datasets.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")] = Path(
        "imbbench-stats"
    ),
    plugin: PluginOption = None,
    format: FormatOption = Format.table,
    *,
    reading: dict[str, Any],
    analysis_options: dict[str, Any],
) -> None:
    """Test and report a table of scores that was made elsewhere."""
    from imbbench.analysis.external import scope_of
    from imbbench.analysis.result import Result
    from imbbench.analysis.score_file import read_scores
    from imbbench.data.options import DataOptions
    from imbbench.data.readers import naming
    from imbbench.errors import InputError
    from imbbench.registry import Registry

    registry, options = Registry(plugin or ()), DataOptions(**reading)
    with naming(scores):
        if scores.resolve() in {(out / f"{n}.csv").resolve() for n in ("leaderboard", "pairwise")}:
            raise InputError("The results would overwrite this file. Give another --out.")
        read = read_scores(scores, options, names, metric)
        scope = scope_of(
            read.scores,
            read.metric,
            lower_is_better,
            read.families,
            registry,
            command=shlex.join(["imbbench", *sys.argv[1:]]),
            notices=read.notices,
        )
    show(Result._of(scope).view(**analysis_options), out, format)
