"""The flags that say what to run and where."""

from collections.abc import Callable
from typing import Annotated

import typer

from imbbench.cli.flags import Flags, with_flags

MethodsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--method",
        "-m",
        metavar="METHOD",
        help="A method such as smote+svm:C=1,10, a set, or file.py:Class; repeatable. "
        "Default: baselines.",
    ),
]
MetricsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--metric",
        metavar="METRIC",
        help="A metric such as cost:fn=10:fp=1; repeatable. The first ranks and tunes. "
        "Default: gmean.",
    ),
]

# Keyword of Settings: its type, its placeholder and its help.
TRAINING_FLAGS: Flags = {
    "seed": (int, "N", "The seed of splits and methods. Default: 0."),
    "scale": (str, "HOW", "Scale numbers by standard (default), minmax or none."),
}
_FLAGS: Flags = {
    "folds": (int, "N", "Folds of the cross-validation. Default: 10."),
    "repeats": (int, "N", "Times to repeat it on other splits. Default: 1."),
    **TRAINING_FLAGS,
    "jobs": (int, "N", "Worker processes; 0 runs in this one. Default: all cores."),
    "timeout": (float, "SECONDS", "The most that a method may take on a fold. Default: 3600."),
    "scheduler": (str, "ADDRESS", "Run on the workers of this Dask scheduler."),
}


def with_run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the flags to a command, which gets those that were given as ``run_options``."""
    return with_flags(command, "run_options", _FLAGS)


def with_training_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the flags that bear on one fit, as ``training_options``."""
    return with_flags(command, "training_options", TRAINING_FLAGS)
