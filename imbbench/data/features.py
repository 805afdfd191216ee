"""Reading new rows for a fitted model, in the form that its training rows had."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from imbbench.data.arrays import feature_table
from imbbench.data.columns import convert
from imbbench.data.labels import label_key
from imbbench.data.options import DataOptions
from imbbench.data.readers import naming, read_table
from imbbench.data.table import Table, counted, listed, name_key, unnamed
from imbbench.data.text import categories
from imbbench.errors import InputError, suggest

# For each feature: False for numbers, and for categories True or, better, those seen in training.
Columns = Mapping[str, bool | Sequence[str]]


def read_features(source: Any, columns: Columns, options: DataOptions) -> pd.DataFrame:
    """Return the given features of a file, DataFrame or array, with a row for each of its rows.

    Where the training categories are given, a value that differs from one of them only in case or
    as 1.0 does from 1 becomes that category.
    """
    if not isinstance(source, str | os.PathLike):
        return _features(feature_table(source), columns, options)
    with naming(source):
        return _features(read_table(Path(source), options, list(columns)), columns, options)


def _features(table: Table, columns: Columns, options: DataOptions) -> pd.DataFrame:
    if not len(table.frame):
        raise InputError("The table has no rows. Give one with a row for each case.")
    names = list(columns)
    nameless = names == [unnamed(position) for position in range(table.frame.shape[1])]
    if table.has_header and not (nameless and table.frame.columns.intersection(names).empty):
        found = _by_name(table, names)
    else:
        found = _by_position(table, names, options)
    table = replace(table, frame=table.frame[found].set_axis(names, axis=1))
    numeric = {name for name, kind in columns.items() if kind is False}
    X, _ = convert(
        table, names, replace(options, time=None), nominal=set(names) - numeric, numeric=numeric
    )
    for name, known in columns.items():
        if not isinstance(known, bool):
            X[name] = _respelt(X[name], known)
    return X


def _by_name(table: Table, names: list[str]) -> list[str]:
    present = set(table.frame.columns)
    alike: dict[str, list[str]] = {}
    for name in table.frame.columns.difference(names):
        alike.setdefault(name_key(name), []).append(name)
    found = {name: [name] if name in present else alike.get(name_key(name), []) for name in names}
    if absent := [name for name in names if len(found[name]) != 1]:
        others = table.frame.columns.difference(names)
        raise InputError(
            f"The model needs {counted(len(absent), 'more column')}: {listed(absent)}. "
            + (suggest(absent[0], others) if len(others) else "Add what is missing.")
            + " If there is no header, give --header 0." * (len(absent) == len(names))
        )
    return [found[name][0] for name in names]


def _by_position(table: Table, names: list[str], options: DataOptions) -> list[str]:
    present = table.frame.columns.tolist()
    if len(present) == len(names):
        return present
    if names == [unnamed(position) for position in range(len(names))] == present[:-1]:
        return names
    roles = [*options.drop, options.group, options.time, options.target]
    try:
        aside = {table.find(wanted, "--drop") for wanted in roles if wanted is not None}
    except InputError:
        aside = set()
    rest = [name for name in present if name not in aside]
    if len(rest) == len(names):
        return rest
    raise InputError(
        f"The table has no header and {counted(len(present), 'column')}, but the model has "
        f"{counted(len(names), 'feature')}. Add a header with the names {listed(names)}, or give "
        "the positions of the other columns with --drop."
    )


def _respelt(column: "pd.Series[Any]", known: Sequence[str]) -> pd.Categorical:
    exact, by_key = set(known), {label_key(level): level for level in known}
    spelling = {
        level: level if level in exact else by_key.get(label_key(level), level)
        for level in column.cat.categories
    }
    return categories(column.astype("str").map(spelling).astype("str"), merge=False)[0]
