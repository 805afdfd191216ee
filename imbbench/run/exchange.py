"""Methods in other tools: the folds are written as tables, and their predictions are read back."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from imbbench.data.dataset import Dataset
from imbbench.data.prediction import Labels, Prediction
from imbbench.errors import InputError
from imbbench.io.raw_table import distinct_names
from imbbench.io.readers import naming, stem
from imbbench.io.writing import OutputFiles, to_csv, write_file
from imbbench.run.job import FoldedData
from imbbench.run.prediction_files import Lines, match, read_lines
from imbbench.store.predictions import Fold
from imbbench.text import counted, listed, quoted
from imbbench.wording import Finding

_SAME_DATA = "Give 'imbbench splits' and 'compare' the same data and data options."
_SAME_FOLDS = "Give 'imbbench splits' and 'compare' the same --folds, --repeats, --seed and data."
# Scores run against the labels if a row called positive so seldom outscores one called negative.
_REVERSED = 0.1


def row_numbers(dataset: Dataset) -> Labels:
    """Return each row's place in the table that was read, from 1. Rows with no target count."""
    index = dataset.X.index
    return (index.to_numpy(np.int64) if index.is_unique else np.arange(len(index))) + 1


def fingerprint(data: FoldedData) -> str:
    """Return a word for these features and labels, which no tool will take for a number."""
    return f"z{data.digest[:10]}"


def splits_table(datasets: Sequence[Dataset], folded: Sequence[FoldedData]) -> pd.DataFrame:
    """Return a line for each row on each side of each fold.

    Training rows are listed too, since by time they are not simply those that are not tested.
    """
    parts = []
    for dataset, data in zip(datasets, folded, strict=True):
        numbers = row_numbers(dataset)
        for repeat, fold in data.folds:
            train, test = data.rows.split(data.test_fold[repeat], fold)
            rows = np.concatenate([train, test])
            columns = {
                "dataset": _categories([dataset.name], 0 * rows),
                "repeat": repeat + 1,
                "fold": fold + 1,
                "set": _categories(["train", "test"], np.repeat([0, 1], [len(train), len(test)])),
                "row": numbers[rows],
                "truth": _categories(dataset.classes, dataset.y[rows]),
                "fingerprint": _categories([fingerprint(data)], 0 * rows),
            }
            parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


def _categories(texts: Sequence[str], codes: Labels) -> "pd.Categorical[str]":
    """Keep a column of text as categories, which take far less memory."""
    return pd.Categorical.from_codes(codes, pd.Index(texts))


def table_paths(folder: Path, datasets: Sequence[Dataset]) -> list[Path]:
    names = distinct_names(re.sub(r"[^\w+-]+", "_", dataset.name) for dataset in datasets)
    return [folder / f"{name}.csv" for name in names]


def write_tables(folder: Path, datasets: Sequence[Dataset]) -> None:
    """Write each dataset as a CSV. A file that holds its table already is left as it is."""
    changed = {}
    for path, dataset in zip(table_paths(folder, datasets), datasets, strict=True):
        content = to_csv(_data_table(dataset)).encode(errors="backslashreplace")
        if not path.is_file() or path.read_bytes() != content:
            changed[path] = content
    with OutputFiles(folder, [path.name for path in changed]).writing():
        for path, content in changed.items():
            write_file(path, content)


def _data_table(dataset: Dataset) -> pd.DataFrame:
    """Return the features as they were read, then the labels, with each row at its number."""
    table = dataset.X.copy()
    labels = np.array(dataset.classes, dtype=object)[dataset.y]
    table.insert(table.shape[1], dataset.target, labels, allow_duplicates=True)
    numbers = row_numbers(dataset)
    table = table.set_axis(numbers).reindex(range(1, numbers.max() + 1))
    # A reader would skip a line with nothing in it, and every later row would move up.
    table.iloc[:, -1] = table.iloc[:, -1].fillna("NA")
    return table


def numbering_notices(dataset: Dataset) -> Iterator[Finding]:
    """Warn where another tool, reading the same source, might number the rows otherwise."""
    if len(dataset._source.files) > 1:
        yield Finding("rows-of-files")
    elif lines := dataset._columns.table.left_out:
        yield Finding("lines-not-counted", lines=list(map(int, lines)))


@dataclass(frozen=True, eq=False)
class Imported:
    """A method made elsewhere: the paths of its files, and its folds on each dataset."""

    label: str
    files: Sequence[str]
    folds: Sequence[Sequence[Fold]]


class _Piece(NamedTuple):
    """What one file has for one method on one dataset, with each line's repeat and row from 0."""

    label: str
    position: int
    file: str
    repeats: Labels
    rows: Labels
    prediction: Prediction


def import_predictions(
    files: Sequence[str], datasets: Sequence[Dataset], folded: Sequence[FoldedData]
) -> tuple[list[Imported], list[Finding]]:
    """Read the methods in some files. Each needs every test row of every dataset, just once."""
    pieces: list[_Piece] = []
    methods, notices = [], []
    for file in dict.fromkeys(files):
        if not (path := Path(file).expanduser()).exists():
            raise InputError(f"There is no file '{file}' for --predictions. Check the path.")
        with naming(file):
            lines = read_lines(path)
            pieces += _pieces(file, lines, datasets, folded)
        notices += [notice.about(file) for notice in lines.notices]
    for label in dict.fromkeys(piece.label for piece in pieces):
        own = [piece for piece in pieces if piece.label == label]
        own_files = list(dict.fromkeys(piece.file for piece in own))
        parts = [[one for one in own if one.position == n] for n in range(len(datasets))]
        with naming(f"'{label}' in {listed(own_files, 3)}"):
            folds = list(map(_folds, parts, datasets, folded))
        paths = [str(Path(file).expanduser().absolute()) for file in own_files]
        methods.append(Imported(label, paths, folds))
    return methods, notices


def label_apart(methods: Sequence[Imported], computed: Sequence[str]) -> list[Imported]:
    """Mark the label of an imported method if one that is computed here has it too."""
    taken, apart = {*computed, *(one.label for one in methods)}, []
    for one in methods:
        label = one.label
        while one.label in computed and label in taken:
            label += " (imported)"
        taken.add(label)
        apart.append(replace(one, label=label))
    return apart


def _pieces(
    file: str, lines: Lines, datasets: Sequence[Dataset], folded: Sequence[FoldedData]
) -> Iterator[_Piece]:
    positions = _positions(lines, [dataset.name for dataset in datasets])
    labels = lines.text("method") if "method" in lines.names else stem(Path(file))
    keys = pd.DataFrame({"label": labels, "position": positions}).reset_index(drop=True)
    for _, group in keys.dropna().groupby(["label", "position"], sort=False):
        label, position = group["label"].iloc[0], int(group["position"].iloc[0])
        dataset, some = datasets[position], lines.take(group.index)
        repeats, rows = _locate(some, dataset, folded[position])
        prediction = some.prediction(dataset.classes)
        if not lines.own:
            _check_direction(prediction, label, dataset.classes)
        yield _Piece(label, position, file, repeats, rows, prediction)


def _positions(lines: Lines, names: Sequence[str]) -> "pd.Series[float]":
    """Return the position of each line's dataset, or NaN for one that is not being compared."""
    if "dataset" not in lines.names:
        if len(names) > 1:
            raise InputError("With several datasets, it needs the column 'dataset' of the splits.")
        return pd.Series(0.0, lines.numbers.index)
    cells = lines.text("dataset")
    known = match(cells.unique(), names)
    others = [cell for cell in cells.unique() if cell not in known]
    if not known:
        raise InputError(
            f"It has predictions for {quoted(others)}, and not for {quoted(names, last=' or ')}. "
            "Compare on that data, or correct the column 'dataset'."
        )
    if others:
        lines.notices.append(Finding("imported-other-datasets", datasets=others))
    return cells.map({cell: float(names.index(name)) for cell, name in known.items()})


def _locate(lines: Lines, dataset: Dataset, data: FoldedData) -> tuple[Labels, Labels]:
    """Return each line's repeat and row, from 0, once they are shown to be of these folds."""
    name, first = f"'{dataset.name}'", int(not lines.own)
    if "fingerprint" in lines.names:
        problem = f"It was made for other data than {name}: the fingerprint differs"
        lines.refuse_any(lines.text("fingerprint") != fingerprint(data), problem, _SAME_DATA)
    numbers, folds = lines.whole("row"), lines.whole("fold")
    known = np.arange(len(dataset.y)) if lines.own else row_numbers(dataset)
    rows = pd.Index(known).get_indexer(pd.Index(numbers))
    remedy = "Rows are counted from 1." if (numbers == 0).any() and first else _SAME_DATA
    lines.refuse_any(rows < 0, lambda line: f"{name} has no row {numbers[line]}", remedy)
    if "truth" in lines.names:
        lines.refuse_any(
            lines.classes("truth", dataset.classes) != dataset.y[rows],
            lambda n: f"It was made for other data: row {numbers[n]} of {name} has another class",
            _SAME_DATA,
        )
    count = len(data.test_fold)
    if count > 1 and "repeat" not in lines.names:
        raise InputError(f"With {count} repeats, it needs the column 'repeat' of the splits.")
    repeats = lines.whole("repeat") - first if "repeat" in lines.names else np.zeros_like(rows)
    lines.refuse_any(
        (repeats < 0) | (repeats >= count),
        lambda line: f"It has repeat {repeats[line] + first}, and this run has {count}",
        _SAME_FOLDS,
    )
    ours = data.test_fold[repeats, rows]

    def other_fold(line: int) -> str:
        here = f"tested in fold {ours[line] + first}" if ours[line] >= 0 else "only trained on"
        return (
            f"It was made on other folds: row {numbers[line]} of {name} is in its fold "
            f"{folds[line]}, and is {here} here"
        )

    lines.refuse_any((ours < 0) | (ours != folds - first), other_fold, _SAME_FOLDS)
    return repeats, rows


def _check_direction(prediction: Prediction, label: str, classes: Sequence[str]) -> None:
    """Refuse scores or probabilities that are those of the negative class."""
    flagged = prediction.y_pred == 1
    if len(classes) > 2 or flagged.all() or not flagged.any():
        return
    proba = None if prediction.y_proba is None else prediction.y_proba[:, 1]
    for role, values in (("probability", proba), ("score", prediction.y_score)):
        if values is None:
            continue
        ranks, count = pd.Series(values).rank().to_numpy(), flagged.sum()
        if ranks[flagged].mean() - (count + 1) / 2 < _REVERSED * (len(ranks) - count):
            raise InputError(
                f"The {role} of '{label}' is lowest where it predicts '{classes[1]}', the positive "
                f"class. If it is the other class's, name the column '{role}_{classes[0]}'."
            )


def _folds(pieces: Sequence[_Piece], dataset: Dataset, data: FoldedData) -> list[Fold]:
    """Put a method's lines for a dataset in the order of its folds."""
    if not pieces:
        raise InputError(
            f"It has no predictions for '{dataset.name}'. Add them, or leave that dataset out."
        )
    places = np.hstack([one.repeats for one in pieces]), np.hstack([one.rows for one in pieces])
    times = np.zeros(data.test_fold.shape, np.int64)
    np.add.at(times, places, 1)
    faults = {
        "has several predictions for": times > 1,
        "has no prediction for": (times == 0) & (data.test_fold >= 0),
    }
    for problem, wrong in faults.items():
        if wrong.any():
            repeat = wrong.any(axis=1).argmax()
            numbers = row_numbers(dataset)[wrong[repeat]].tolist()
            raise InputError(
                f"It {problem} {counted(len(numbers), 'row')} of '{dataset.name}' in repeat "
                f"{repeat + 1}: {quoted(numbers, '')}, counted from 1. Give each test row once for "
                "each method and repeat."
            )
    line = np.zeros_like(times)
    line[places] = np.arange(len(places[0]))
    outputs = {}
    for name in ("y_pred", "y_score", "y_proba"):
        parts = [part for one in pieces if (part := getattr(one.prediction, name)) is not None]
        if 0 < len(parts) < len(pieces):
            raise InputError("Give scores or probabilities in all of its files, or in none.")
        if parts:
            outputs[name] = np.concatenate(parts)
    tested = (line[repeat, data.test_fold[repeat] == fold] for repeat, fold in data.folds)
    return [Fold(Prediction(**{k: v[lines] for k, v in outputs.items()})) for lines in tested]
