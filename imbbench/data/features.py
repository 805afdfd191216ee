"""The kinds of column, and a table of features that can be used without knowing them.

Every cell is held as one number. That is the value itself, with NaN for a blank, or else a code for
one of the column's ``levels``, with -1 for a blank. Only a column's kind knows what the number
means, so other code moves cells about freely and asks the kind to read or spell them.
"""

import re
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbbench.data.labels import match_codes
from imbbench.data.prediction import Floats, Labels
from imbbench.io.columns import MOST_LEVELS, UNSPACED, WORD, Conventions
from imbbench.io.dates import CYCLES, spell_day
from imbbench.io.raw_table import TEXT, categories
from imbbench.text import counted, quoted
from imbbench.wording import Finding

if TYPE_CHECKING:
    from imbbench.data.dataset import Dataset

# A cell as a person knows it. A blank is None.
Value = float | str | None
# Each column's name, in the user's order, with what :meth:`Kind.to_data` gives.
SavedKinds = Mapping[str, bool | Sequence[str]]
# What is counted in free text: two or more letters or digits, or one Chinese or Japanese character.
TOKEN = rf"[{UNSPACED}]|[^\W{UNSPACED}]{{2,}}"
_LONGEST_EXCERPT = 60
_COMMON = 30


class Kind:
    """What a column holds. This base class is a quantity that is its own cell."""

    noun = "numeric"
    levels: Sequence[str] | None = None
    """The texts that the cells are codes for, or None if the cells are quantities."""

    def read_new(self, column: "pd.Series[Any]") -> tuple[Any, list[Finding]]:
        """Return a column of a model's new rows as training would have held it, and notices."""
        return column, []

    def value(self, cell: float) -> Value:
        """Return the value that a cell stands for."""
        return None if np.isnan(cell) else float(cell)

    def cell(self, value: Value) -> float:
        """Undo :meth:`value`."""
        return np.nan if value is None else float(value)

    def spell(self, value: Value) -> str:
        """Return a value for a person to read."""
        if value is None:
            return "missing"
        if isinstance(value, str):
            return value
        return self._spell_quantity(value)

    def contrast(self, value: Value, typical: Value) -> str:
        """Return a value for a person to read as the reason for a flag."""
        return f"{self.spell(value)} (typical: {self.spell(typical)})"

    def _spell_quantity(self, value: float) -> str:
        return f"{value:.0f}" if 1e3 <= abs(value) < 1e15 else f"{value:.4g}"

    def measure(self, cells: NDArray[Any]) -> NDArray[Any]:
        """Return what a summary of these cells counts: a quantity or a code for each."""
        return cells

    def measured_codes(self) -> Mapping[str, int] | None:
        """Return the code of each category, or None if :meth:`measure` gives quantities."""
        return None

    def identify(self, cells: NDArray[Any]) -> NDArray[Any]:
        """Return numbers that a value has in any table that is read for the same model."""
        return cells

    def digest_parts(self) -> tuple[NDArray[Any], ...]:
        """Return what a method's result depends on, beside the cells."""
        return ()

    def to_data(self) -> bool | Sequence[str]:
        """Return what a saved model keeps of the kind. :func:`kinds_from_data` undoes it."""
        return False


@dataclass(frozen=True)
class Number(Kind):
    """A measurement, count or duration."""


@dataclass(frozen=True)
class Date(Kind):
    """A moment, held as a number of days since 1970."""

    def _spell_quantity(self, value: float) -> str:
        return spell_day(value)

    def digest_parts(self) -> tuple[NDArray[Any], ...]:
        # A method gets more of a date than of the same number.
        return (np.array(list(CYCLES)),)


@dataclass(frozen=True)
class Clock(Date):
    """The dates at which the rows arose. Only their parts that recur can be learnt from.

    New rows are always later, so the column is not summarised, and does not help to identify a row.
    """

    def measure(self, cells: NDArray[Any]) -> NDArray[Any]:
        return np.full(len(cells), np.nan)

    def contrast(self, value: Value, typical: Value) -> str:
        if not isinstance(value, float):
            return self.spell(value)
        moment = pd.Timestamp(round(value * 86_400), unit="s")
        return f"{moment:%A %Y-%m-%d %H:%M}".removesuffix(" 00:00")

    def to_data(self) -> bool:
        return True


@dataclass(frozen=True)
class Category(Kind):
    """One of several values that have no order."""

    noun = "nominal"
    levels: Sequence[str] = ()

    @cached_property
    def codes(self) -> dict[str, int]:
        return {level: code for code, level in enumerate(self.levels)}

    def read_new(self, column: "pd.Series[Any]") -> tuple[Any, list[Finding]]:
        name, notices = str(column.name), []
        matches = match_codes(column.cat.categories, self.levels)
        if changed := {cell: level for cell, level in matches.items() if cell != level}:
            respelt = column.map(lambda cell: changed.get(cell, cell), na_action="ignore")
            column = pd.Series(categories(respelt.astype(TEXT), merge=False)[0], column.index)
            changes = [f"{quoted([cell])} as {quoted([level])}" for cell, level in changed.items()]
            notices.append(Finding("spelt-as-in-training", column=name, changes=changes))
        if unseen := column[column.notna() & ~column.isin(self.levels)].tolist():
            notices.append(
                Finding("unseen-category", column=name, rows=len(unseen), example=unseen[0])
            )
        return column, notices

    def hold(self, column: "pd.Series[Any]") -> tuple[Self, Labels]:
        """Return this kind with a column's new levels added at the end, and the column's codes."""
        cells, code_of = column.cat, {level: code for code, level in enumerate(self.levels)}
        codes = [code_of.setdefault(level, len(code_of)) for level in cells.categories.tolist()]
        return replace(self, levels=list(code_of)), np.array([*codes, -1])[cells.codes.to_numpy()]

    def value(self, cell: float) -> Value:
        return None if cell < 0 else self.levels[int(cell)]

    def cell(self, value: Value) -> float:
        return -1 if value is None else self.codes[str(value)]

    def measured_codes(self) -> Mapping[str, int] | None:
        return self.codes

    def to_data(self) -> Sequence[str]:
        return list(self.levels)


@dataclass(frozen=True)
class Text(Category):
    """Free text. The levels are a table's different texts, of which a saved model keeps none.

    Each array here has an entry for each level and a last one for a blank, which the code -1 picks.
    """

    noun = "text"

    @cached_property
    def word_counts(self) -> Any:
        """The counts of :func:`count_words`. They learn nothing, so all folds can share them."""
        return count_words([*self.levels, ""])

    def read_new(self, column: "pd.Series[Any]") -> tuple[Any, list[Finding]]:
        return column, []

    def cell(self, value: Value) -> float:
        # No text is typical of a column, so a blank stands for the summary's typical length.
        return super().cell(value) if isinstance(value, str) else -1

    def spell(self, value: Value) -> str:
        if not isinstance(value, str):
            return super().spell(value)
        line = " ".join(value.split())
        return f"'{line}'" if len(line) <= _LONGEST_EXCERPT else f"'{line[:_LONGEST_EXCERPT]}...'"

    def contrast(self, value: Value, typical: Value) -> str:
        return self.spell(value)

    def _spell_quantity(self, value: float) -> str:
        return counted(int(value), "word")

    def measure(self, cells: NDArray[Any]) -> NDArray[Any]:
        lengths = [len(WORD.findall(text)) for text in self.levels]
        return np.take([*lengths, np.nan], cells)

    def common_words(self, cells: Labels) -> list[int]:
        """Return the hashes of the words that most of these texts have, but none that few have."""
        texts_with = np.bincount(self.word_counts[cells].indices)
        common = np.flatnonzero(texts_with >= _COMMON)
        return list(common[np.argsort(-texts_with[common], kind="stable")[:MOST_LEVELS]].tolist())

    def has_word(self, word: int, cells: Labels) -> NDArray[np.bool_]:
        return np.asarray(self.word_counts[:, [word]].toarray()[cells, 0] > 0)

    def measured_codes(self) -> None:
        return None

    def identify(self, cells: NDArray[Any]) -> NDArray[Any]:
        # Single precision holds 24 bits exactly.
        hashes = [zlib.crc32(text.encode()) % 2**24 for text in self.levels]
        return np.take([*hashes, -1], cells)

    def digest_parts(self) -> tuple[NDArray[Any], ...]:
        return (pd.util.hash_array(np.array(self.levels, dtype=object)),)

    def to_data(self) -> Sequence[str]:
        return []


def count_words(texts: Sequence[str]) -> Any:
    """Return a sparse matrix that counts each text's words and pairs of words, by their hashes."""
    from sklearn.feature_extraction.text import HashingVectorizer

    counter = HashingVectorizer(
        token_pattern=TOKEN, ngram_range=(1, 2), norm=None, alternate_sign=False
    )
    return counter.transform(texts)


def kinds_of(frame: pd.DataFrame, written: Conventions) -> dict[str, Kind]:
    """Return the kind of each column of a converted table, given how it was ``written``."""
    saved = {
        str(name): dtype.categories.tolist() if isinstance(dtype, pd.CategoricalDtype) else False
        for name, dtype in frame.dtypes.items()
    }
    return kinds_from_data(saved, written)


def clock_of(dataset: "Dataset") -> dict[str, Kind]:
    """Return a dataset's time column with its kind, if it holds dates and has no other role."""
    columns = dataset._columns
    name = columns.name("time")
    others = (*dataset.X.columns, *columns.roles.get("left out", ()))
    if name not in columns.conventions.dates or name in others:
        return {}
    # Columns with no names are matched by position, in which the time column has no place.
    if dataset.times is None or re.fullmatch("column[0-9]+", dataset.X.columns[0]):
        return {}
    return {str(name): Clock()}


def kinds_from_data(saved: SavedKinds, written: Conventions) -> dict[str, Kind]:
    """Undo :meth:`Kind.to_data`. Which are dates or text is saved in how they were ``written``."""
    kinds: dict[str, Kind] = {}
    for name, levels in saved.items():
        if levels is True or name in written.clocks:
            kinds[name] = Clock()
        elif levels is False:
            kinds[name] = Date() if name in written.dates else Number()
        else:
            kinds[name] = Text(levels) if name in written.texts else Category(levels)
    return kinds


@dataclass(frozen=True, eq=False)
class Features:
    """A table's cells, and the kind of each column in the user's order.

    Quantities and codes are held apart, in ``numbers`` and ``codes``. Only the encoder reads those.
    """

    numbers: Floats
    codes: Labels
    kinds: Mapping[str, Kind] = field(default_factory=dict)

    @classmethod
    def of(cls, dataset: "Dataset") -> Self:
        """Return the features of a dataset, and last the dates that it is split by, if any."""
        X, clock = dataset.X, clock_of(dataset)
        kinds = kinds_of(X, dataset._columns.conventions) | clock
        return cls.from_frame(X.assign(**dict.fromkeys(clock, dataset.times)), kinds)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, known: Mapping[str, Kind] | None = None) -> Self:
        """Hold a converted table. Levels that are ``known`` keep their codes, and others follow."""
        kinds = dict(known or kinds_of(frame, Conventions()))
        coded = {name: kind for name, kind in kinds.items() if isinstance(kind, Category)}
        codes = np.empty((len(frame), len(coded)), dtype=np.int32)
        for place, (name, kind) in enumerate(coded.items()):
            kinds[name], codes[:, place] = kind.hold(frame[name])
        numbers = frame.drop(columns=list(coded)) if coded else frame
        return cls(np.ascontiguousarray(numbers.to_numpy(dtype=np.float64)), codes, kinds)

    @classmethod
    def from_cells(cls, kinds: Mapping[str, Kind], cells: Sequence[NDArray[Any]]) -> Self:
        """Hold the cells of each column, given in the order of ``kinds``."""
        rows, coded = len(cells[0]), sum(kind.levels is not None for kind in kinds.values())
        table = cls(np.empty((rows, len(kinds) - coded)), np.empty((rows, coded), np.int32), kinds)
        for name, column in zip(kinds, cells, strict=True):
            table.cells(name)[:] = column
        return table

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def names(self) -> list[str]:
        """The columns in the order of :meth:`matrix`: the quantities, then the coded ones."""
        return sorted(self.kinds, key=lambda name: self.kinds[name].levels is not None)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names)}

    @property
    def columns(self) -> SavedKinds:
        """The names and kinds as plain data, which is part of a stored fold's identity."""
        return {name: kind.to_data() for name, kind in self.kinds.items()}

    @property
    def inputs(self) -> list[str]:
        """The columns that a method can ask for, in the user's order."""
        return [name for name, kind in self.kinds.items() if not isinstance(kind, Clock)]

    @property
    def digest_parts(self) -> tuple[NDArray[Any], ...]:
        """The arrays that a digest of the cells must cover."""
        of_kinds = (part for kind in self.kinds.values() for part in kind.digest_parts())
        return self.numbers, self.codes, *of_kinds

    @cached_property
    def has_gaps(self) -> NDArray[np.bool_]:
        """Whether each column of ``numbers`` has a blank."""
        return np.asarray(np.isnan(self.numbers).any(axis=0))

    @property
    def encoded_width(self) -> int:
        """The most columns that an encoded matrix can have, without missing indicators."""
        levels = np.minimum(self.codes.max(axis=0) + 2, MOST_LEVELS)
        return int(self.numbers.shape[1] + levels.sum())

    def take(self, rows: Labels | slice) -> Self:
        return replace(self, numbers=self.numbers[rows], codes=self.codes[rows])

    def cells(self, name: str) -> NDArray[Any]:
        """Return a view of one column's cells."""
        place, count = self._places[name], self.numbers.shape[1]
        return self.numbers[:, place] if place < count else self.codes[:, place - count]

    def measured(self, name: str) -> NDArray[Any]:
        """Return what a summary of one column counts."""
        return self.kinds[name].measure(self.cells(name))

    def value(self, name: str, row: int) -> Value:
        return self.kinds[name].value(self.cells(name)[row])

    def with_cells(self, name: str, cells: NDArray[Any]) -> Self:
        """Return a copy in which one column has other cells, taken from the same table."""
        changed = replace(self, numbers=self.numbers.copy(), codes=self.codes.copy())
        changed.cells(name)[:] = cells
        return changed

    def drawn(self, choose_rows: Callable[[int], Labels]) -> Self:
        """Return made-up rows, of which each cell is taken from some row of its own column.

        Given a number of columns, ``choose_rows`` returns a matrix of rows with so many columns.
        """
        numbers = np.take_along_axis(self.numbers, choose_rows(self.numbers.shape[1]), axis=0)
        codes = np.take_along_axis(self.codes, choose_rows(self.codes.shape[1]), axis=0)
        return replace(self, numbers=numbers, codes=codes)

    def matrix(self) -> Floats:
        """Return all cells, with a column for each of ``names``."""
        return np.hstack([self.numbers, self.codes], dtype=np.float64)

    def with_matrix(self, cells: Floats) -> Self:
        """Return a table like this one with other rows, in the form that :meth:`matrix` gives."""
        numbers, codes = np.hsplit(cells, [self.numbers.shape[1]])
        return replace(self, numbers=numbers, codes=codes.astype(np.int32))

    def row_of(self, values: Mapping[str, Value]) -> Floats:
        """Return the row of :meth:`matrix` that has these values, such as the typical ones."""
        return np.array([self.kinds[name].cell(values[name]) for name in self.names], np.float64)

    def fingerprints(self) -> NDArray[np.float32]:
        """Return cells whose bytes are equal in equal rows, whatever file they were read from."""
        names = sorted(self.inputs, key=self._places.__getitem__)
        cells = np.empty((len(self), len(names)), dtype="<f4")
        for place, name in enumerate(names):
            # Some formats keep only single precision.
            with np.errstate(over="ignore"):
                cells[:, place] = self.kinds[name].identify(self.cells(name))
        # Replacing NaN and adding 0 leave each value one pattern of bits.
        cells[np.isnan(cells)] = np.inf
        cells += 0
        return cells
