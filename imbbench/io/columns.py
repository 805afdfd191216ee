"""Deciding what each column holds, and turning it into numbers, categories or free text."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from imbbench.errors import InputError
from imbbench.io import dates, numbers
from imbbench.io.numbers import Reading
from imbbench.io.raw_table import (
    TEXT,
    Table,
    as_text,
    categories,
    merge_notice,
    number_marks,
    spell,
)
from imbbench.spec.options import DataOptions
from imbbench.text import quoted, shell_word
from imbbench.wording import Finding

_SAMPLE = 200
_NUMBER_OBJECTS = ("decimal", "floating", "integer", "mixed-integer-float")
_BLOCK_CELLS = 1_000_000
# Chinese and Japanese have no spaces between words, and about two characters to a word.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\W\d_][^\s{UNSPACED}]*")
_FEWEST_TEXTS = 20
# No more of a column's categories than this get a 0/1 column each.
MOST_LEVELS = 50
_WORDS_OF_A_PHRASE, _WORDS_OF_A_SENTENCE = 3, 8
_TRUTH = {"true": 1.0, "false": 0.0}
_IS_WRITTEN_AS = {"number": numbers.is_number, "date": dates.is_date, "duration": dates.is_duration}
_DECIDING_FLAG = {
    "number": "--decimal point or --decimal comma",
    "date": "--date-order dmy, mdy or ymd",
}


@dataclass(frozen=True)
class Conventions:
    """The columns that held dates or free text, and any decimal mark and date order shown.

    ``clocks`` are those of the dates that only tell when a row arose.
    """

    dates: Sequence[str] = ()
    decimal: str | None = None
    date_order: str | None = None
    texts: Sequence[str] = ()
    clocks: Sequence[str] = ()


@dataclass
class _Converter:
    """Converts a table's columns, and gathers what they show of its decimal mark and date order.

    ``evidence`` has the marks and orders that some column can only be read with. A column that can
    be read in two ways waits in ``undecided``, with its kind and readings, until all were seen.
    """

    table: Table
    options: DataOptions
    usual: Conventions
    ranges: Mapping[str, Sequence[float]]
    notices: list[Finding] = field(default_factory=list)
    dated: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    evidence: dict[str, set[str]] = field(default_factory=lambda: {"number": set(), "date": set()})
    undecided: dict[str, tuple[str, dict[str, Reading]]] = field(default_factory=dict)

    def nominal(self, column: "pd.Series[Any]", *, merge: bool) -> pd.Categorical:
        values, merged = categories(as_text(column, self.options.missing), merge=merge)
        if merged:
            self.notices.append(merge_notice(str(column.name), merged, "category"))
        return values

    def words(self, column: "pd.Series[Any]") -> pd.Categorical:
        """Return a column of words as categories, or as it is written if it is free text."""
        if not _is_free_text(as_text(column, self.options.missing)):
            return self.nominal(column, merge=True)
        self.texts.append(str(column.name))
        return self.nominal(column, merge=False)

    def numeric(self, column: "pd.Series[Any]", *, required: bool) -> NDArray[np.float64] | None:
        """Return a column as numbers, or None if it holds words."""
        name = str(column.name)
        expected = name == self.options.time or name in self.usual.dates
        if expected or isinstance(column.dtype, pd.StringDtype):
            months = dates.months(column, self.options.missing, expected=expected)
            column = column if months is None else months
        if isinstance(column.dtype, pd.StringDtype):
            if found := numbers.plain_readings(column, self.options.decimal or ".,"):
                return self._accept(name, "number", found)
        elif (values := self._typed(column)) is not None:
            return values
        text = as_text(column, self.options.missing)
        kind, found = self._readings(text)
        if not found:
            if required:
                self._refuse(text, ~numbers.gaps(text), "number", required)
            return None
        first = next(iter(found.values()))
        if not first.invalid.any():
            return self._accept(name, kind, found)
        if required or _has_bad_cells(text, first):
            self._refuse(text, first.invalid, kind, required)
        return None

    def _typed(self, column: "pd.Series[Any]") -> NDArray[np.float64] | None:
        """Return a column as numbers if its type says how, and None if its text has to be read."""
        if isinstance(column.dtype, pd.SparseDtype):
            column = pd.Series(np.asarray(column), column.index, name=column.name)
        if column.dtype.kind == "M":
            self.dated.append(str(column.name))
            return dates.days(pd.to_datetime(column))
        if column.dtype.kind == "m":
            return np.asarray(pd.to_timedelta(column) / pd.Timedelta(days=1), dtype=np.float64)
        if column.dtype.kind == "c":
            raise InputError(
                f"Column '{column.name}' holds complex numbers. Split it or --drop it."
            )
        objects = column.dtype == object and types.infer_dtype(column) in _NUMBER_OBJECTS
        if objects or column.dtype.kind in "biuf":
            return column.to_numpy(np.float64, na_value=np.nan)
        return None

    def _accept(self, name: str, kind: str, found: dict[str, Reading]) -> NDArray[np.float64]:
        first, *others = found.values()
        if kind == "date":
            self.dated.append(name)
        if not others and kind in self.evidence:
            self.evidence[kind].update(found)
        elif others and others[0] is not first:
            self.undecided[name] = kind, found
        return first.values

    def resolve(self, name: str) -> NDArray[np.float64]:
        """Choose between a column's two readings by the other columns, or else by training."""
        kind, found = self.undecided[name]
        shown = self.evidence[kind]
        if len(shown) == 1 and shown <= found.keys():
            return found[next(iter(shown))].values
        values = np.array([reading.values for reading in found.values()])
        row = int(np.argmax((values != values[0]).any(axis=0) & ~np.isnan(values).all(axis=0)))
        cell = spell(self.table.frame[name].iloc[row]).strip()
        usual = self.usual.decimal if kind == "number" else self.usual.date_order
        if not shown and usual in found:
            facts = {"kind": kind, "cell": cell, "flag": _DECIDING_FLAG[kind]}
            self.notices.append(Finding("read-as-in-training", column=name, **facts))
            return found[usual].values
        if kind == "number" and not shown and self.table.decimal and self.table.decimal in cell:
            return found[self.table.decimal].values
        raise InputError(
            f"The {kind} {quoted([cell])} in column '{name}' "
            f"({self.table.place(self.table.frame.index[row])}) can be read in two ways, and "
            f"nothing else in the table tells which. Give {_DECIDING_FLAG[kind]}."
        )

    def conventions(self) -> Conventions:
        decimal, order = (min(s) if len(s) == 1 else None for s in self.evidence.values())
        decimal, order = self.options.decimal or decimal, self.options.date_order or order
        return Conventions(tuple(self.dated), decimal, order, tuple(self.texts))

    def _readings(self, text: "pd.Series[str]") -> tuple[str, dict[str, Reading]]:
        """Return what a sample of a column suggests that it holds, and the ways to read it so."""
        present = text.dropna() if text.hasnans else text
        sample = present.iloc[:: len(present) // _SAMPLE + 1].tolist()
        cells = [cell for cell in dict.fromkeys(sample) if not numbers.is_gap(cell)]
        numeric = sum(map(numbers.is_number, cells))
        dated = 0 if numeric == len(cells) else sum(map(dates.is_date, cells))
        if sum(map(dates.is_duration, cells)) > len(cells) / 2:
            return "duration", {"": dates.durations(text)}
        if not cells or numeric > dated:
            return "number", numbers.readings(text, self.options.decimal or ".,")
        if dated:
            known = self.ranges.get(str(text.name))
            middle = sum(known) / 2 if known else None
            order, usual = self.options.date_order, self.usual.date_order
            return "date", dates.readings(text, order, usual, middle)
        if all(cell.lower() in _TRUTH for cell in cells):
            values = np.asarray(text.str.lower().map(_TRUTH), dtype=np.float64)
            truth = Reading(values, np.isnan(values) & ~numbers.gaps(text))
            return "number", dict.fromkeys(".,", truth)
        return "number", {}

    def _refuse(
        self, text: "pd.Series[str]", invalid: NDArray[np.bool_], kind: str, required: bool
    ) -> None:
        cell, place = str(text[invalid].iloc[0]), self.table.place(*text.index[invalid])
        if text.name == self.options.time:
            raise InputError(
                f"Column '{text.name}' should hold numbers or dates for --time but has "
                f"{quoted([cell])} ({place}). Write the times like 2024-12-31 23:59, or as numbers."
            )
        remedy = "Correct it, or give --missing if it stands for a missing value"
        if _IS_WRITTEN_AS[kind](cell):
            remedy = f"Write all {kind}s of the column in one valid way"
        if self.table.lines is not None:
            remedy += ", or --skip-line to leave a malformed line out"
        if not required:
            remedy += ". A column of categories takes --nominal"
        raise InputError(
            f"Column '{text.name}' should hold {kind}s but has {quoted([cell])} ({place}). "
            f"{remedy}."
        )


def _is_free_text(column: "pd.Series[str]") -> bool:
    """Tell whether a column holds many sentences, or phrases too varied to be categories."""
    distinct = column.dropna().unique()
    if len(distinct) < _FEWEST_TEXTS:
        return False
    sample = distinct[:: len(distinct) // _SAMPLE + 1]
    words = np.mean([len(WORD.findall(cell)) for cell in sample])
    are_varied = len(distinct) >= min(column.count() / 2, MOST_LEVELS + 1)
    return bool(words >= (_WORDS_OF_A_PHRASE if are_varied else _WORDS_OF_A_SENTENCE))


def _has_bad_cells(text: "pd.Series[str]", reading: Reading) -> bool:
    """Tell measurements with bad cells from categories, such as 1, 2, 3+ or the codes 250, V45.

    Measurements have many different values, and either few bad cells or few different ones.
    """
    good = reading.values[~np.isnan(reading.values)]
    invalid = text[reading.invalid]
    words = invalid.unique()
    if all(map(numbers.is_number, words)) or all(map(dates.is_duration, words)):
        return True
    are_rare = len(good) >= 9 * len(invalid)
    if len(np.unique(good)) <= 10:
        return are_rare and len(invalid) == 1
    return are_rare or len(words) <= 5 or all(word[0] in "<>≤≥" for word in words)


def convert(
    table: Table,
    names: Sequence[str],
    options: DataOptions,
    *,
    nominal: Collection[str] = (),
    numeric: Collection[str] = (),
    usual: Conventions | None = None,
    ranges: Mapping[str, Sequence[float]] | None = None,
) -> tuple[pd.DataFrame, list[Finding], Conventions]:
    """Return the named columns as float64 or categorical, notices, and how they were written.

    Those in ``nominal``, ``numeric`` and ``options.text`` have to be so. The others are what their
    cells suggest. Free text is held as a categorical too.

    For a model's new rows, ``usual`` is how its training rows were written, and ``ranges`` has the
    least and greatest value of each column there, which tell the century of a year like 55.
    """
    frame, converter = table.frame, _Converter(table, options, usual or Conventions(), ranges or {})
    texts = set(options.text) if usual is None else set()
    apart = {*nominal, *texts, *converter.usual.dates, options.time}
    dtypes = dict(zip(frame.columns.tolist(), frame.dtypes, strict=True))
    plain = [name for name in names if _is_plain(dtypes[name]) and name not in apart]
    # Rows of this matrix that stay unused are never touched, and so take no memory.
    matrix = np.empty((len(names), len(frame)))
    slots: dict[str, int] = {}
    words: dict[str, pd.Categorical] = {}
    is_plain = set(plain)
    for name in names:
        if name in is_plain:
            slots[name] = len(slots)
        elif name in texts and name != options.time:
            words[name] = converter.nominal(frame[name], merge=False)
            converter.texts.append(name)
        elif name in nominal or (
            isinstance(dtypes[name], pd.CategoricalDtype) and name not in numeric
        ):
            words[name] = converter.nominal(frame[name], merge=False)
        elif (values := converter.numeric(frame[name], required=name in numeric)) is None:
            words[name] = converter.words(frame[name])
        else:
            slots[name] = len(slots)
            matrix[slots[name]] = values
    # Columns that are numbers already are copied many at a time, which is much quicker.
    step = _BLOCK_CELLS // max(len(frame), 1) + 1
    for some in (plain[start : start + step] for start in range(0, len(plain), step)):
        narrowest = np.result_type(*{dtypes[name] for name in some})
        matrix[[slots[name] for name in some]] = frame[some].to_numpy(narrowest).T
    for name in converter.undecided:
        matrix[slots[name]] = converter.resolve(name)
    block = matrix[: len(slots)]
    for mark in number_marks(options.missing):
        block[block == mark] = np.nan
    notices = converter.notices
    if (infinite := np.isinf(block)).any():
        block[infinite] = np.nan
        where = [name for name, slot in slots.items() if infinite[slot].any()]
        notices.append(Finding("infinite-values", columns=where, count=int(infinite.sum())))
    X = pd.DataFrame(block.T, frame.index, pd.Index(list(slots), dtype=TEXT), copy=False)
    if words:
        X = pd.concat([X, pd.DataFrame(words, frame.index)], axis=1)[list(names)]
    if usual is None:
        notices += _date_notices(frame, X[converter.dated])
        notices += _text_notices([name for name in converter.texts if name not in texts])
    return X, notices, converter.conventions()


def _is_plain(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _text_notices(found: Sequence[str]) -> Iterator[Finding]:
    if found:
        undo = "COL" if len(found) > 1 else shell_word(found[0])
        yield Finding("read-as-text", columns=found, undo=undo)


def _date_notices(cells: pd.DataFrame, days: pd.DataFrame) -> Iterator[Finding]:
    for name in days.columns:
        known = days[name].dropna()
        if len(known) and not re.search("[0-9]{4}", spell(cells[name][known.index[0]])):
            first, last = dates.spell_day(known.min()), dates.spell_day(known.max())
            yield Finding("century-assumed", column=name, first=first, last=last)
