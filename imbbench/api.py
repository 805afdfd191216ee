"""The public functions that run a comparison, open one, or serve a plugin's command."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rich.console import Console

from imbbench.data import loading
from imbbench.data.dataset import Dataset
from imbbench.errors import InputError, warn_caller
from imbbench.fit.decide.costs import ask_strategy
from imbbench.fit.guard import MethodError
from imbbench.io.writing import refuse_overwriting
from imbbench.progress import progress_bar
from imbbench.registry.discovery import Files, Registry
from imbbench.results.result import Result
from imbbench.run.against import default_data
from imbbench.run.exchange import splits_table
from imbbench.run.plan import fold_datasets, resolve_methods, resolve_metrics
from imbbench.spec.method import MethodSpec
from imbbench.spec.options import DataOptions, Options, Settings, document
from imbbench.store.comparisons import read_records
from imbbench.workflow import comparison


def compare(
    data: Any = None,
    methods: Any = None,
    metrics: str | Sequence[str] | None = None,
    *,
    out: str | Path | None = None,
    save: bool = True,
    plugins: Files = (),
    progress: Callable[[int, int], None] | bool | None = None,
    **options: Any,
) -> Result:
    """Cross-validate methods on the same splits of some datasets, and test their differences.

    Parameters
    ----------
    data : source or list of sources
        Each a catalogue name, suite, file, folder, Dataset or ``(X, y)`` tuple, or a data frame of
        pandas, polars or Arrow. A list of dicts or a dict of columns is a data frame too.
        By default the suite ``quick``, or the datasets of a folder given as ``against``.
    methods : list or dict, optional
        Method texts, names of sets or estimators; or ``{label: text or estimator}``. By default
        the set ``baselines``, or ``cost-baselines`` when ranking by cost, and the classifiers of
        ``plugins``.
    metrics : str or list of str, optional
        The first ranks and tunes. By default ``gmean``, or ``f1`` for more than two classes.
    out : path, optional
        A folder for the store, tables and report. What it already holds is not computed again.
    save : bool
        Whether to write the tables and the report into ``out``, beside the store.
    plugins : list of paths
        Plugin files.
    progress : callable or bool, optional
        Called with the number of finished folds and their total. True shows that on stderr,
        which is the default in a notebook.
    **options
        The flags of ``imbbench compare``, with ``_`` for ``-``. They are listed below.

    Returns
    -------
    Result

    Raises
    ------
    InputError
        Before anything runs. A method that fails raises nothing: see :meth:`Result.failures`.

    Other Parameters
    ----------------
    """
    registry = Registry(plugins)
    if progress is None:
        progress = Console().is_jupyter
    if data is None:
        data, options = default_data(options, registry)
    with (
        progress_bar() if progress is True else nullcontext(progress or None) as report,
        comparison(data, methods, metrics, out, registry, options, report) as result,
    ):
        if out is not None and save:
            result.save(Path(out).expanduser())
        return result


compare.__doc__ = inspect.cleandoc(compare.__doc__ or "") + document(Settings, Options, DataOptions)


def open_results(
    folder: str | Path | Sequence[str | Path] = "imbbench-results",
    plugins: Files = (),
    *,
    methods: Sequence[str] = (),
    comparison: int | None = None,
) -> Result:
    """Return the last finished comparison in a folder, with no refit.

    Parameters
    ----------
    folder : path or list of paths
        What ``compare`` was given as ``out``. Several are merged, as parts of one comparison.
    plugins : list of paths
        The plugin files that define its metrics, if any do. A store never loads code by itself.
    methods : list of str
        Methods of the folder's earlier comparisons to add, if they ran on the same splits.
    comparison : int, optional
        Which of the folder's comparisons to open, counted from 1, in place of the last.
    """
    folders = [folder] if isinstance(folder, str | PathLike) else folder
    record = read_records([Path(one).expanduser() for one in folders], methods, comparison)
    return Result(record, Registry(plugins))


def load_datasets(sources: Any, *, plugins: Files = (), **options: Any) -> list[Dataset]:
    """Load what :func:`compare` takes as ``data``, with the options of :func:`load_dataset`."""
    registry = Registry(plugins)
    warn_caller(registry.problems)
    return loading.load_datasets(sources, registry, DataOptions.from_keywords(options))


def splits(
    data: Any = "quick",
    *,
    plugins: Files = (),
    folds: int = 10,
    repeats: int = 1,
    seed: int = 0,
    **options: Any,
) -> pd.DataFrame:
    """Return the rows that each fold of :func:`compare` trains and tests on, for another tool.

    The columns are ``dataset``, ``repeat``, ``fold``, ``set``, ``row``, ``truth`` and
    ``fingerprint``; numbers count from 1. ``options`` are those of :func:`load_dataset`.
    """
    settings = Settings(folds=folds, repeats=repeats, seed=seed)
    return splits_table(*fold_datasets(load_datasets(data, plugins=plugins, **options), settings))


def parse_methods(methods: Any, *, plugins: Files = ()) -> list[MethodSpec]:
    """Check what :func:`compare` takes as ``methods``, without running anything.

    Each method has a ``label``, a ``text`` and ``steps``. Each step has a ``name``, a ``kind``
    such as ``"resampler"``, its ``fixed`` parameters and its ``grid``.
    """
    registry = Registry(plugins)
    resolved = resolve_methods(methods, registry, resolve_metrics("gmean", registry)[0])
    return [method.spec for method in resolved]


def cost_function(
    strategy: str, metric: str = "gmean", *, plugins: Files = (), seed: int = 0
) -> Callable[[Any], float]:
    """Return a cost strategy as a function from labels of 0 and 1 to its one cost ratio.

    As in a comparison, a parameter that ``strategy`` leaves unset, such as ``w``, is taken from
    ``metric``. The function raises InputError if the strategy fails, or gives candidates to tune.
    """
    registry = Registry(plugins)
    (goal,) = resolve_metrics(metric, registry)
    method, *others = resolve_methods(f"{strategy}+logistic", registry, goal)
    step = method.strategy
    if step is None or others or len(method.spec.steps) > 2 or len(step.settings) > 1:
        raise InputError(f"'{strategy}' is not one cost strategy, such as 'bayes' or 'mine.py:f'.")

    def ratio(y: Any) -> float:
        try:
            first, *more = ask_strategy(step, step.settings[0], np.asarray(y), seed, [])
        except MethodError as error:
            raise InputError(f"The strategy failed: {error}") from error
        if more:
            raise InputError(f"'{strategy}' gives candidates to tune. It must give one ratio.")
        return float(first)

    return ratio


def check_outputs(
    paths: Iterable[str | Path], datasets: Iterable[Dataset], *, plugins: Iterable[str | Path] = ()
) -> None:
    """Raise InputError if a path to be written is a file of the datasets or a plugin file."""
    read = [file for dataset in datasets for file in dataset._source.files]
    refuse_overwriting([*read, *plugins], paths)
