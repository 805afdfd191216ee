"""A table of scores made elsewhere."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from imbbench.analysis.options import Options
from imbbench.analysis.scope import Scope
from imbbench.analysis.scoring import ScoreTable
from imbbench.errors import InputError
from imbbench.registry import Registry
from imbbench.run.record import Record

_RESERVED = ("dataset", "method", "mean_rank", "ci_low", "ci_high", "failed")


def scope_of(
    tables: Mapping[str, pd.DataFrame],
    lower_is_better: bool,
    families: Mapping[str, str],
    record: Record,
    registry: Registry,
) -> Scope:
    """Check tables of datasets by methods, one for each metric, and return their scope."""
    scores = {}
    for metric, table in tables.items():
        if metric in _RESERVED:
            raise InputError(f"'{metric}' names a column of the results. Rename that metric.")
        scores[metric] = _checked(table)
    first = next(iter(scores.values()))
    methods, datasets = tuple(first.columns), tuple(first.index)
    nested = {
        metric: {
            d: dict(zip(methods, row, strict=True))
            for d, row in zip(datasets, table.to_numpy(), strict=True)
        }
        for metric, table in scores.items()
    }
    record = replace(record, methods=methods, metrics=tuple(scores))
    source = ScoreTable(nested, lower_is_better, families)
    return Scope(record, registry, methods, datasets, tuple(scores), Options(), {}, source)


def _checked(table: pd.DataFrame) -> pd.DataFrame:
    table = table.rename(index=str, columns=str)
    if len(table) < 1 or len(table.columns) < 2:
        raise InputError(
            "A table of scores needs a row for each dataset and a column for each of at least two "
            f"methods. This one has {len(table)} by {len(table.columns)}."
        )
    for kind, names in ("dataset", table.index), ("method", table.columns):
        if names.has_duplicates:
            raise InputError(
                f"The {kind} '{names[names.duplicated()][0]}' appears twice in the table of "
                "scores. Give one score for each dataset and method: average the folds of one "
                "dataset, which are not independent, and give different ones different names."
            )
    numbers = table.apply(pd.to_numeric, errors="coerce").astype(float)
    wrong = table.notna().to_numpy() & ~np.isfinite(numbers.to_numpy())
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        raise InputError(
            f"The score of '{table.columns[column]}' on '{table.index[row]}' is "
            f"'{table.iloc[row, column]}'. Give a finite number, or nothing for a failure."
        )
    if numbers.isna().all(axis=None):
        raise InputError("The table has no scores. Give a number for each dataset and method.")
    return numbers
