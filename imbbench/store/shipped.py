"""Results that a package ships: a part for each dataset.

A part is gzip of one line of JSON and then raw arrays, laid out as in a row of the store. It holds
a record of one dataset with its folds packed, and no pickles or paths.
"""

import zlib
from dataclasses import replace
from pathlib import Path

from imbbench.errors import InputError, explain
from imbbench.io.writing import write_file
from imbbench.spec.options import Source
from imbbench.store import migrations, packing
from imbbench.store.database import compress, decompress
from imbbench.store.predictions import DatasetRecord, DatasetResults, Predictions
from imbbench.store.records import Record, decode, encode

FORMAT_VERSION = 2
SUFFIX = ".part.gz"


def parts_in(folder: Path) -> dict[str, Path]:
    """Return a folder's parts, by the name of their dataset."""
    return {path.name.removesuffix(SUFFIX): path for path in sorted(folder.glob(f"*{SUFFIX}"))}


def write_part(folder: Path, record: Record) -> Path:
    """Write a comparison on one dataset, whole or not at all."""
    (trial,) = record.trials
    dataset, scorer = replace(trial.dataset, source=Source()), trial.scorer()
    if scorer.has_thin_fold:
        raise InputError(f"Ranks count within folds, and a fold of '{dataset.name}' lacks a class.")
    truths = [y for repeat in scorer.truths for y in repeat]
    folds = {m: list(map(packing.reduced, trial.folds[m], truths)) for m in record.methods}
    provenance = {label: replace(made, files={}) for label, made in record.provenance.items()}
    kept = ("metrics", "settings", "versions", "citations", "specs", "metric_specs")
    own = {name: getattr(record, name) for name in kept}
    about = encode(Record(record.methods, provenance=provenance, **own))
    del about["predictions"]
    values = {"format_version": FORMAT_VERSION, "record": about, "dataset": encode(dataset)}
    content = compress(values | {"folds": packing.pack(folds)}, level=9)
    return write_file(folder / f"{dataset.name}{SUFFIX}", content)


def read_part(path: Path) -> Record:
    """Return the comparison that a part holds."""
    try:
        values = decompress(path.read_bytes())
        if (version := values["format_version"]) <= FORMAT_VERSION:
            dataset = decode(DatasetRecord, values["dataset"])
            if version == 1:
                trial = DatasetResults(dataset, migrations.unpack_ranks(dataset, values["ranks"]))
            else:
                trial = DatasetResults(dataset, packing.unpack(dataset, values["folds"]))
            return replace(decode(Record, values["record"]), predictions=Predictions([trial]))
    except (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"The stored results '{path}' are damaged ({explain(error)}). Install their package "
            "again."
        ) from error
    raise InputError(
        f"'{path}' has format version {version}, newer than the {FORMAT_VERSION} that this "
        "imbbench reads. Upgrade imbbench."
    )
