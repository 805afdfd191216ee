"""Registers the datasets, methods and writers of the study of Lu et al."""

import sys
from functools import partial
from pathlib import Path

from imbbench import Dataset, hookimpl, load_dataset
from imbbench_reports.weights.subsample import sizes_at, subsample

# For summaries.py, which the studies share.
sys.path.append(str(Path(__file__).resolve().parents[1]))

import lu_cells
import lu_pages

SETS = {f"{name}-{p}": (name, p) for name, p in lu_cells.RATIOS}


def _subsampled(name: str, p: float) -> Dataset:
    whole = load_dataset(name)
    return subsample(whole, sizes_at(whole, p), name, seed=0)


@hookimpl
def imbbench_datasets() -> dict[str, object]:
    return {label: partial(_subsampled, *pair) for label, pair in SETS.items()} | {"lu": [*SETS]}


@hookimpl
def imbbench_method_sets() -> dict[str, object]:
    each = [lu_cells.method(name, w) for w in lu_cells.WS for name in lu_cells.RIVALS]
    return {"lu-methods": [lu_cells.NO_COST, *each]}


@hookimpl
def imbbench_reporters() -> dict[str, object]:
    return {
        "summary.md": lu_pages.write_summary,
        "wca.svg": lu_pages.write_wca,
        "ratios.svg": lu_pages.write_ratios,
    }
