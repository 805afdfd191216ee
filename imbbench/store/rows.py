"""Records as rows of the store, and back.

A fold's key is ``identity/provenance/variant``: three digests, of which the last tells apart
failures. So no row is ever replaced by another result,
and a comparison, which lists its rows' keys, stays as it was. Comparisons are keyed 1, 2, ...
The folds of a dataset that are reduced to ranks share one row, since there may be very many.

A reader skips the facts that it does not know, and gives defaults to those that are absent.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from imbbench.spec.options import Options
from imbbench.spec.requests import Condition
from imbbench.stats.scoring import ScoredRows
from imbbench.store import migrations, packing
from imbbench.store.database import DamagedRowError, Store, compress, decompress, take_arrays
from imbbench.store.identity import digest
from imbbench.store.predictions import (
    AS_IS,
    HOLDOUT,
    SHUFFLED,
    DatasetRecord,
    DatasetResults,
    Fold,
    Predictions,
)
from imbbench.store.records import Importance, Record, decode, encode, known_facts
from imbbench.wording import Finding

# What is found out about the chosen method afterwards. Each is a row among the folds.
_NO_FOLLOW_UPS = {"holdout": None, "importance": None}


def put_fold(store: Store, prefix: str, fold: Fold) -> str:
    """Store a fold, and return its key."""
    values, key = encode(fold), f"{prefix}/{digest(fold.failure)[:12]}"
    prediction = values.pop("prediction")
    store.put("folds", key, values | (prediction or {}))
    return key


def put_copy(store: Store, fold: Fold) -> str:
    """Store a fold that was made elsewhere, and return its key. No run takes it for its own."""
    return put_fold(store, f"copy/{_contents(encode(fold))}", fold)


def get_fold(store: Store, key: str) -> Fold:
    values = _row(store, "folds", key)
    return decode(Fold, values | {"prediction": None if values["failure"] else values})


def put_record(store: Store, record: Record, key_of: Callable[[Fold], str]) -> None:
    """Add a comparison, unless it repeats the latest. ``key_of`` finds its stored folds."""

    def under(condition: Condition) -> list[dict[str, Any]]:
        results = list(record.predictions.select(condition))
        with ThreadPoolExecutor(2) as pool:  # compressing lets other threads run
            pairs = zip(results, pool.map(_packed, results), strict=True)
            return [_put_results(store, one, packed, key_of) for one, packed in pairs]

    values = encode(record) | _NO_FOLLOW_UPS
    del values["predictions"]
    values["trials"], values["shuffled"] = under(AS_IS), under(SHUFFLED)
    values["sweeps"] = [
        {"condition": one.name, "value": one.value, "results": under(one)}
        for one in record.predictions.swept
    ]
    earlier, values = store.keys("comparisons"), json.loads(json.dumps(values))
    with suppress(DamagedRowError):
        if earlier and _row(store, "comparisons", earlier[-1]) | _NO_FOLLOW_UPS == values:
            return
    store.put("comparisons", str(len(earlier) + 1), values)


def _packed(results: DatasetResults) -> bytes:
    """Return those of a dataset's folds that are reduced to ranks, or nothing if none is."""
    reduced = {label: folds for label, folds in results.folds.items() if folds[0].ranks_only}
    return compress(packing.pack(reduced), level=1) if reduced else b""


def _put_results(
    store: Store, results: DatasetResults, packed: bytes, key_of: Callable[[Fold], str]
) -> dict[str, Any]:
    """Store a dataset and its folds, and return the keys of all those rows."""
    values = encode(results.dataset)
    store.put("datasets", key := _contents(values), values)
    whole = {label: folds for label, folds in results.folds.items() if not folds[0].ranks_only}
    keys = {"dataset": key, "folds": {label: list(map(key_of, whole[label])) for label in whole}}
    if not packed:
        return keys
    content = np.frombuffer(packed, np.uint8)
    store.put("folds", key := f"packed/{digest(content)}", {"gzip": content})
    return keys | {"packed": key}


def _contents(values: Mapping[str, Any]) -> str:
    facts, arrays = take_arrays(values)
    return digest(facts, list(arrays), *arrays.values())


def methods_in(store: Store, key: str) -> list[str]:
    """Return the labels of a comparison's methods, without reading its folds."""
    return list(_row(store, "comparisons", key)["methods"])


def get_record(store: Store, key: str) -> Record:
    values = _row(store, "comparisons", key)
    listed = {AS_IS: values["trials"], SHUFFLED: values["shuffled"]}
    for sweep in values.get("sweeps", ()):
        listed[Condition(sweep["condition"], sweep["value"])] = sweep["results"]
    predictions = Predictions(
        _get_results(store, keys, condition) for condition in listed for keys in listed[condition]
    )
    options = known_facts(Options, values["options"])
    own = {"predictions": predictions, "options": options}
    record = decode(Record, values | own | _NO_FOLLOW_UPS)
    for name in _NO_FOLLOW_UPS:
        if values.get(name):
            record = _with_follow_up(record, name, _row(store, "folds", values[name]))
    return migrations.upgrade(record, key)


def _get_results(store: Store, keys: Mapping[str, Any], condition: Condition) -> DatasetResults:
    dataset = decode(DatasetRecord, _row(store, "datasets", keys["dataset"]))
    folds: dict[str, Sequence[Fold]]
    folds = {m: [get_fold(store, key) for key in own] for m, own in keys["folds"].items()}
    if "ranks" in keys:
        folds |= migrations.unpack_ranks(dataset, _row(store, "folds", keys["ranks"]))
    if "packed" in keys:
        packed = _row(store, "folds", keys["packed"])["gzip"].tobytes()
        folds |= packing.unpack(dataset, decompress(packed))
    return DatasetResults(dataset, folds, condition)


def add_follow_up(
    store: Store,
    record: Record,
    name: Literal["holdout", "importance"],
    basis: str,
    compute: Callable[[], DatasetResults | Importance],
) -> Record:
    """Give the store's latest comparison, which is ``record``, its holdout or importance.

    It is computed unless the store has one for the same folds and ``basis``, a digest of all else
    that it depends on. One that failed is tried again. A comparison that has another stays as it
    is, and a copy gets this one.
    """
    *earlier, latest = store.keys("comparisons")
    comparison = _row(store, "comparisons", latest)
    key = f"{name}/{digest(comparison['trials'], basis)}"
    is_stored = False
    with suppress(DamagedRowError):
        is_stored = not _row(store, "folds", key)["failure"]
    if not is_stored:
        found = compute()
        row = encode(found) if isinstance(found, Importance) else _holdout_row(found)
        store.put("folds", key, row)
    place = latest if comparison[name] in (None, key) else str(len(earlier) + 2)
    store.put("comparisons", place, comparison | {name: key})
    return _with_follow_up(record, name, _row(store, "folds", key))


def _holdout_row(results: DatasetResults) -> dict[str, Any]:
    ((method, (fold,)),) = results.folds.items()
    rows, said = encode(results.dataset), encode(fold)
    return {
        "method": method,
        "file": results.dataset.source.text,
        **{name: rows[name] for name in ("y", "groups", "time_order", "costs", "notices")},
        **{name: said[name] for name in ("prediction", "failure", "limit_met")},
    }


def _with_follow_up(record: Record, name: str, row: dict[str, Any]) -> Record:
    if name == "importance":
        return replace(record, importance=decode(Importance, row))
    (dataset,), notices = record.datasets.values(), list(map(Finding.of, row.pop("notices")))
    one_fold = np.zeros((1, len(row["y"])), np.int32)
    split = {"test_fold": one_fold, "by_time": row["time_order"] is not None}
    rows = decode(ScoredRows, row | split | {"name": dataset.name, "classes": dataset.classes})
    held = dataset.with_holdout(rows, row["file"], notices)
    results = DatasetResults(held, {row["method"]: [decode(Fold, row)]}, HOLDOUT)
    return replace(record, predictions=record.predictions.combine([results]))


def _row(store: Store, table: str, key: str) -> dict[str, Any]:
    if (row := store.get(table, key)) is None:
        raise DamagedRowError("a row is missing")
    return row
