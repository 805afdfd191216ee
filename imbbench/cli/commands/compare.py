"""``imbbench compare``."""

import shlex
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from imbbench.cli.analysis_options import with_analysis_options
from imbbench.cli.console import say
from imbbench.cli.data_options import with_data_options
from imbbench.cli.results import Format, FormatOption, PluginOption, show
from imbbench.cli.run_options import MethodsOption, MetricsOption, with_run_options


@with_data_options
@with_analysis_options
@with_run_options
def command(
    data: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[DATA]...", help="Datasets, suites, files or folders. Default: quick."
        ),
    ] = None,
    method: MethodsOption = None,
    metric: MetricsOption = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep results here. Default: imbbench-results."),
    ] = None,
    plugin: PluginOption = None,
    study: Annotated[
        Path | None,
        typer.Option(metavar="FILE.toml", help="Read all this from a file; flags override it."),
    ] = None,
    sanity: Annotated[
        bool, typer.Option("--sanity", help="Also run on shuffled labels, to catch a leak.")
    ] = False,
    format: FormatOption = Format.table,
    *,
    run_options: dict[str, Any],
    analysis_options: dict[str, Any],
    data_options: dict[str, Any],
) -> None:
    """Cross-validate methods on data, rank them, and test their differences."""
    from imbbench.analysis.files import writer_for
    from imbbench.api import comparison
    from imbbench.cli.progress import announce, progress_bar
    from imbbench.registry import Registry
    from imbbench.run.study import read_study

    typed = {"data": data, "methods": method, "metrics": metric, "out": out, "sanity": sanity}
    options = read_study(study) if study else {}
    options |= {name: value for name, value in typed.items() if value}
    options |= run_options | analysis_options | data_options
    folder = Path(options.pop("out", "imbbench-results")).expanduser()
    registry = Registry([*options.pop("plugins", ()), *(plugin or ())])
    to_write = options.pop("write", ())
    for path in to_write:
        writer_for(path, registry)
    said: list[str] = []
    with (
        progress_bar() as progress,
        comparison(
            options.pop("data", "quick"),
            options.pop("methods", None),
            options.pop("metrics", "gmean"),
            folder,
            registry,
            options,
            progress,
            partial(announce, said),
            shlex.join(["imbbench", *sys.argv[1:]]),
        ) as result,
    ):
        for path in to_write:
            say(f"Wrote {result.write(path)}")
        show(result, folder, format, said)
