"""``imbbench fit``."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from imbbench.cli.console import printable, say
from imbbench.cli.data_options import with_data_options
from imbbench.cli.results import PluginOption
from imbbench.cli.run_options import with_training_options
from imbbench.errors import InputError


@with_data_options
@with_training_options
def command(
    data: Annotated[str, typer.Argument(metavar="DATA", help="A dataset or a file.")],
    method: Annotated[
        str, typer.Option("--method", "-m", metavar="METHOD", help="The method to train.")
    ],
    metric: Annotated[
        str, typer.Option("--metric", metavar="METRIC", help="What tuning aims at.")
    ] = "gmean",
    out: Annotated[Path, typer.Option(metavar="FILE", help="Save the model here.")] = Path(
        "model.imbbench"
    ),
    plugin: PluginOption = None,
    *,
    training_options: dict[str, Any],
    data_options: dict[str, Any],
) -> None:
    """Train one method on all rows, with its preprocessing and threshold, and save it."""
    from threadpoolctl import threadpool_limits

    from imbbench.analysis.files import atomically
    from imbbench.data.loading import load_dataset
    from imbbench.method.guard import MethodError
    from imbbench.method.metric import resolve_metric
    from imbbench.method.model import fit_model
    from imbbench.method.parameters import listing_classes
    from imbbench.method.resolve import resolve_method
    from imbbench.method.saving import save_model
    from imbbench.registry import Registry
    from imbbench.run.settings import Settings

    if out.exists() and Path(data).exists() and out.samefile(data):
        raise InputError(f"'{out}' is the data. Give another --out for the model.")
    settings = Settings(**training_options)
    dataset = load_dataset(data, plugins=plugin or (), **data_options)
    registry = Registry(plugin or ())
    resolved = resolve_method(method, method, registry, resolve_metric(metric, registry))
    with listing_classes(dataset.name, dataset.classes):
        resolved.metric.check(len(dataset.classes))
    say(dataset.summary())
    try:
        with threadpool_limits(1):
            model, trained = fit_model(resolved, dataset, settings.seed, settings.scale)
    except MethodError as error:
        say(f"Failed: {error}")
        raise typer.Exit(1) from error
    for notice in (*dataset.notices, *resolved.notices, *trained.notices):
        say(f"Notice: {notice}")
    settled = {**trained.chosen, "cost_ratio": trained.cost_ratio, "threshold": trained.threshold}
    settled = {name: value for name, value in settled.items() if value is not None}
    about = {"data": dataset.name, "rows": len(dataset.y), "target": dataset.target}
    about |= {"metric": metric, "seed": settings.seed, "scale": settings.scale, **settled}
    model = replace(model, missing=data_options.get("missing", ()))
    atomically(out, partial(save_model, model, about))
    for name, value in settled.items():
        print(printable(f"{name}: {value:.4g}" if isinstance(value, float) else f"{name}: {value}"))
    print(printable(f"Model: {out}"))
