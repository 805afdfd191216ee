"""The commands ``fit``, ``predict`` and ``evaluate``."""

import io
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from imbbench.cli.flags import PluginOption
from imbbench.cli.output import Format, FormatOption, say
from imbbench.text import latex_rows, latex_text, markdown, printable
from imbbench.wording import Finding

if TYPE_CHECKING:
    import pandas as pd

    from imbbench.deploy.evaluation import Evaluation

ModelArgument = Annotated[Path, typer.Argument(metavar="MODEL", help="What 'fit' saved.")]
TrustOption = Annotated[
    bool, typer.Option("--trust", help="Load classes that are not imbbench's own.")
]


def fit(
    data: Annotated[str, typer.Argument(metavar="DATA", help="A dataset or a file.")],
    method: Annotated[
        str, typer.Option("--method", "-m", metavar="METHOD", help="The method to train.")
    ],
    metric: Annotated[
        str | None,
        typer.Option(
            "--metric",
            metavar="METRIC",
            help="What tuning aims at. Default: gmean, or f1 for several classes.",
        ),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Save the model here.")] = Path(
        "model.imbbench"
    ),
    plugin: PluginOption = None,
    *,
    training_options: dict[str, Any],
    data_options: dict[str, Any],
) -> None:
    """Train one method on all rows, with its preprocessing and threshold, and save it.

    Examples:
    imbbench fit churn.csv --target churned -m auto --metric cost:fn=10:fp=1
    """
    from imbbench.data.loading import load_dataset
    from imbbench.deploy.fitting import FitRequest
    from imbbench.deploy.model import Model, check_output
    from imbbench.spec.options import TrainingOptions

    options = TrainingOptions(**training_options)
    dataset = load_dataset(data, plugins=plugin or (), **data_options)
    request = FitRequest.of(dataset, method, metric, plugin or (), options)
    check_output(out, request.input_files)
    say(request.dataset.summary())
    with _reporting_failure():
        model = Model(request.train(_say_notice), on_notice=_say_notice)
    model.save(out)
    # Lines printed after a model that went to stdout would spoil it.
    stream = sys.stderr if _is_stdout(out) else sys.stdout
    for name, text in {**model.summary(), "Model": out}.items():
        print(printable(f"{name}: {text}"), file=stream)


def _is_stdout(path: Path) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(sys.stdout.fileno()))
    except OSError:
        return False


def predict(
    model_file: ModelArgument,
    data: Annotated[Path, typer.Argument(metavar="FILE", help="The rows to classify.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write here, and not to stdout.")
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="COL", help="Carry a column of FILE through; repeatable."),
    ] = None,
    top: Annotated[
        int | None,
        typer.Option(metavar="N", help="Flag the best N rows, whatever the model's threshold."),
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Give the main reasons for each flagged row.")
    ] = False,
    plugin: PluginOption = None,
    trust: TrustOption = False,
    *,
    data_options: dict[str, Any],
) -> None:
    """Apply a saved model to a file. Prints CSV with a line for each row, in order.

    Examples:
    imbbench predict model.imbbench new.csv --keep id --out flagged.csv
    """
    from imbbench.deploy.model import check_output, open_model
    from imbbench.io.writing import to_csv, write_file

    model = open_model(model_file, plugin or (), _say_notice, trust=trust)
    if out is not None:
        check_output(out, [data, model_file])
    with _reporting_failure():
        table = model.predictions(data, keep=keep or (), top=top, explain=explain, **data_options)
    text = to_csv(table)
    if out is not None:
        say(f"Predictions: {write_file(out, text)}")
    elif sys.stdout.isatty():
        sys.stdout.write(printable(text))
    else:
        # A pipe gets UTF-8, as --out does: the locale's encoding may lack a label's letters.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        sys.stdout.write(text)


def evaluate(
    model_file: ModelArgument,
    data: Annotated[Path, typer.Argument(metavar="FILE", help="Rows with their true classes.")],
    metric: Annotated[
        list[str] | None,
        typer.Option(
            "--metric",
            metavar="METRIC",
            help="Score by this; repeatable. Default: that of 'fit', tpr, precision and roc-auc.",
        ),
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COL", help="Also score each value of this column apart; repeatable."),
    ] = None,
    format: FormatOption = Format.table,
    plugin: PluginOption = None,
    trust: TrustOption = False,
    all_rows: Annotated[
        bool, typer.Option("--all-rows", help="Score the rows that it was trained on too.")
    ] = False,
    *,
    data_options: dict[str, Any],
) -> None:
    """Score a saved model on new labelled rows, and say whether it or the data has changed.

    Examples:
    imbbench evaluate model.imbbench march.csv --by region
    """
    from imbbench.deploy.model import open_model

    model = open_model(model_file, plugin or (), _say_notice, trust=trust)
    with _reporting_failure():
        found = model.evaluate(data, metric or (), by=by or (), all_rows=all_rows, **data_options)
    print(printable(_formatted(found, format)).rstrip("\n"), flush=True)
    if format != Format.table:
        say("\n".join(found.sentences))


def _formatted(found: "Evaluation", format: Format) -> str:
    from imbbench.io.writing import to_csv

    if format == Format.table:
        return str(found)
    if format == Format.csv:
        return to_csv(found.scores if found.subgroups.empty else found.subgroups)
    if format == Format.json:
        tables = {"scores": found.scores, "limits": found.limits, "drift": found.drift}
        if len(found.subgroups):
            tables["subgroups"] = found.subgroups
        data = {name: list(map(_known, table.to_dict("records"))) for name, table in tables.items()}
        return json.dumps({**data, "counts": _known(found.counts)}, indent=2)
    return "\n\n".join(_typeset(table, format) for table in found.tables())


def _typeset(shown: "pd.DataFrame", format: Format) -> str:
    if format == Format.markdown:
        rows = [list(shown.columns), ["---"] * shown.shape[1], *shown.to_numpy().tolist()]
        return "\n".join(f"| {' | '.join(map(markdown, row))} |" for row in rows)
    return latex_rows(shown.map(latex_text).rename(columns=latex_text).style.hide().to_latex())


def _known(row: Any) -> dict[str, Any]:
    return {name: None if value != value else value for name, value in row.items()}


def _say_notice(notice: Finding) -> None:
    say(f"Notice: {notice}")


@contextmanager
def _reporting_failure() -> Iterator[None]:
    """End with exit status 1 if the method fails. Bad input has the status 2."""
    from imbbench.fit.guard import MethodError

    try:
        yield
    except MethodError as error:
        say(f"Failed: {error}")
        raise typer.Exit(1) from error
