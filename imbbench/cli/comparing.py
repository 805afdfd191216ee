"""The commands ``compare``, ``report``, ``stats``, ``bundle`` and ``splits``."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from imbbench.cli.flags import PluginOption
from imbbench.cli.output import Format, FormatOption, announce, say, show
from imbbench.errors import InputError
from imbbench.registry.discovery import Registry
from imbbench.spec.options import DataOptions, Settings
from imbbench.spec.study import read_study, study_files
from imbbench.text import command_line, printable

_MERGED = Path("imbbench-merged")

Texts = list[str] | None
Flags = dict[str, Any]
DataArgument = Annotated[
    Texts, Argument(metavar="DATA", help="Datasets, suites, files or folders. Default: quick.")
]
MetricOption = Annotated[
    Texts,
    Option(
        "--metric",
        metavar="METRIC",
        help="Such as cost:fn=10:fp=1. Repeatable; the first ranks. "
        "Default: gmean, or f1 for several classes.",
    ),
]


def compare(
    data: DataArgument = None,
    method: Annotated[
        Texts,
        Option(
            "--method",
            "-m",
            metavar="METHOD",
            help="A method such as smote+svm:C=1,10, a set, or file.py:Class. Repeatable. "
            "Default: baselines.",
        ),
    ] = None,
    metric: MetricOption = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Keep results here. Default: imbbench-results.")
    ] = None,
    plugin: PluginOption = None,
    study: Annotated[
        Path | None,
        Option(metavar="FILE.toml", help="Run a study file, or a folder's. Flags override it."),
    ] = None,
    format: FormatOption = Format.table,
    *,
    comparison_options: Flags,
    analysis_options: Flags,
    data_options: Flags,
) -> None:
    """Cross-validate methods on data, rank them, and test their differences.

    The first metric also tunes. With --against DIR and no DATA, that folder's datasets are used.

    Examples:
    imbbench compare churn.csv --target churned --metric cost:fn=10:fp=1
    imbbench compare core -m model.py:MyClassifier --against field
    imbbench compare quick -m logistic -m smote+logistic --metric mcc
    """
    typed = {"data": data, "methods": method, "metrics": metric, "out": out}
    flags = {name: value for name, value in typed.items() if value}
    flags |= comparison_options | analysis_options | data_options
    studies = {file: read_study(file) for file in study_files(study)} if study else {}
    if out and len(studies) > 1:
        raise InputError("Each study writes to its own folder. Leave out --out, or name one study.")
    status = 0
    for file, options in studies.items() or [(None, {})]:
        if len(studies) > 1:
            say(f"\nStudy {file}")
        registry = Registry([*options.pop("plugins", ()), *(plugin or ())])
        try:
            _run_study(options | flags, registry, list(studies), format)
        except typer.Exit as stop:
            status = stop.exit_code
    raise typer.Exit(status)


def _run_study(options: Flags, registry: Registry, studies: list[Path], format: Format) -> None:
    from imbbench.fit.resolve.labels import refuse_stray_methods
    from imbbench.io.writing import refuse_overwriting
    from imbbench.progress import progress_bar
    from imbbench.results.files import writer_for
    from imbbench.run.against import default_data
    from imbbench.workflow import comparison

    folder = Path(options.pop("out", "imbbench-results")).expanduser()
    to_write = options.pop("write", ())
    for path in to_write:
        writer_for(path, registry)
    refuse_overwriting(studies, to_write)
    data, methods = options.pop("data", None), options.pop("methods", None)
    metrics = options.pop("metrics", None)
    refuse_stray_methods(data or (), registry)
    if data is None:
        data, options = default_data(options, registry)
        if data != "quick":
            say(f"Using the data and folds of '{options['against']}'. Name data to use other data.")
    announced: list[str] = []
    run = partial(comparison, data, methods, metrics, folder, registry, options)
    with (
        progress_bar() as progress,
        run(progress, partial(announce, announced), _command_line(), to_write) as result,
    ):
        for path in to_write:
            say(f"Wrote {result.write(path)}")
        show(result, folder, format, announced)


def report(
    folders: Annotated[
        list[Path], Argument(metavar="DIR", help="The --out of a run. Several are merged.")
    ],
    metric: MetricOption = None,
    method: Annotated[
        Texts,
        Option("--method", "-m", metavar="METHOD", help="Keep this, from any run. Repeatable."),
    ] = None,
    dataset: Annotated[Texts, Option(metavar="NAME", help="Keep this dataset. Repeatable.")] = None,
    comparison: Annotated[
        int | None, Option(metavar="N", help="Report DIR's Nth comparison. Default: the last.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help=f"Write here. Default: DIR, or {_MERGED}.")
    ] = None,
    plugin: PluginOption = None,
    format: FormatOption = Format.table,
    *,
    analysis_options: Flags,
) -> None:
    """Score, test and report again from stored predictions, with no refit.

    Examples:
    imbbench report imbbench-results --metric average-precision
    imbbench report first-run second-run --out merged
    """
    from imbbench.io.writing import OutputFiles
    from imbbench.results.files import SAVED
    from imbbench.results.result import Result
    from imbbench.store.comparisons import add_record, read_records

    folders = [folder.expanduser() for folder in folders]
    record = read_records(folders, method or (), comparison)
    result = Result(record, Registry(plugin or ())).view(
        metrics=metric, methods=method or None, datasets=dataset or None, **analysis_options
    )
    homes = [path.parent if path.is_file() else path for path in folders]
    if len(folders) > 1:
        out = out or _MERGED
        if out.resolve() in map(Path.resolve, homes):
            raise InputError(f"'{out}' is one of the runs to merge. Give another --out.")
        OutputFiles(out, SAVED).check()
        add_record(out, record)
    show(result, out or homes[0], format)


def stats(
    scores: Annotated[
        Path, Argument(metavar="FILE", help="A row for each dataset, a column for each method.")
    ],
    lower_is_better: Annotated[
        bool, Option("--lower-is-better", help="The scores are errors, costs or ranks.")
    ] = False,
    metric: Annotated[
        str | None,
        Option(metavar="NAME", help="The scores' name; beside a 'method' column, their column."),
    ] = None,
    names: Annotated[
        str | None, Option(metavar="COL", help="The column that names the datasets.")
    ] = None,
    out: Annotated[Path, Option(metavar="DIR", help="Write here.")] = Path("imbbench-stats"),
    plugin: PluginOption = None,
    format: FormatOption = Format.table,
    *,
    reading_options: Flags,
    analysis_options: Flags,
) -> None:
    """Test and report a table of scores that was made elsewhere.

    Examples:
    imbbench stats scores.csv --control my-model
    """
    from imbbench.io.readers import naming
    from imbbench.results.result import Result
    from imbbench.results.score_tables import read_scores, scope_of

    registry, options = Registry(plugin or ()), DataOptions(**reading_options)
    with naming(scores):
        read = read_scores(scores, options, names, metric)
        scope = scope_of(
            read.scores,
            read.metric,
            lower_is_better,
            read.families,
            registry,
            command=_command_line(),
            notices=read.notices,
            files=[str(scores.absolute())],
        )
    show(Result._of(scope).view(**analysis_options), out, format)


def bundle(
    folder: Annotated[Path, Argument(metavar="DIR", help="The --out of a run.")],
    out: Annotated[Path, Option(metavar="FILE.zip", help="Write here.")] = Path(
        "imbbench-bundle.zip"
    ),
    share: Annotated[
        str | None,
        Option(
            metavar="WHAT",
            help="What to publish of your own tables, if the run read any: data (the files and "
            "the results), predictions (the results alone) or nothing.",
        ),
    ] = None,
) -> None:
    """Pack a run with its study, code and requirements, for others to rerun or rank against.

    It prints the bundle's README, which lists all that it holds.

    Examples:
    imbbench bundle imbbench-results --out paper.zip
    imbbench bundle imbbench-results --out paper.zip --share data
    """
    from imbbench import bundling

    print(printable(bundling.bundle(folder, out, share=share)))
    say(f"Wrote {out}")


def splits(
    data: DataArgument = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the CSV here. Default: print it.")
    ] = None,
    tables: Annotated[
        Path | None, Option(metavar="DIR", help="Also write each dataset here, as a CSV.")
    ] = None,
    study: Annotated[
        Path | None, Option(metavar="FILE.toml", help="Take the data and folds from a study file.")
    ] = None,
    plugin: PluginOption = None,
    *,
    fold_options: Flags,
    data_options: Flags,
) -> None:
    """Write the training and test rows of each fold, for a method in another tool.

    Rows, folds and repeats are counted from 1. Add a column 'prediction' to the test lines, and
    give them to 'compare --predictions'.

    Examples:
    imbbench splits quick --tables data --out splits.csv
    """
    from imbbench.api import check_outputs
    from imbbench.data.loading import load_datasets
    from imbbench.io.writing import to_csv, write_file
    from imbbench.run import exchange
    from imbbench.run.plan import fold_datasets

    options = (read_study(study) if study else {}) | fold_options | data_options
    registry = Registry([*options.get("plugins", ()), *(plugin or ())])
    sources = data or options.get("data", "quick")
    datasets = load_datasets(sources, registry, DataOptions.among(options))
    datasets, folded = fold_datasets(datasets, Settings.among(options))
    paths = exchange.table_paths(tables, datasets) if tables else []
    inputs = [*registry.files, *options.get("predictions", ()), *filter(None, [study])]
    check_outputs([*paths, *filter(None, [out])], datasets, plugins=inputs)
    if out and out.resolve() in map(Path.resolve, paths):
        raise InputError(f"'{out}' is where --tables writes a dataset. Give another --out.")
    if tables:
        exchange.write_tables(tables, datasets)
    for dataset in datasets:
        say(dataset.summary())
        for notice in (*dataset._findings, *exchange.numbering_notices(dataset)):
            say(f"Notice: {notice}")
    for path in paths:
        say(f"Wrote {path}")
    text = to_csv(exchange.splits_table(datasets, folded))
    if out:
        say(f"Wrote {write_file(out, text)}")
    else:
        sys.stdout.write(text)
    say("'row' counts a table's rows from 1, without its header.")


def _command_line() -> str:
    return command_line(["imbbench", *sys.argv[1:]])
