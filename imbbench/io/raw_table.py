"""A table as its source gave it, before any column has a role, and its names and cells as text."""

import datetime
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbbench.errors import InputError, suggest
from imbbench.io.numbers import BLANKS, is_number
from imbbench.text import listed, quoted
from imbbench.wording import Finding

MAX_ROWS = 20_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 500_000_000
MAX_FILE_BYTES = 8_000_000_000
MAX_CLASSES = 200
# The type of a column of text, in which a missing cell is NaN. In pandas 3 it is also called "str".
TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
_NAMES_JUDGED = 300


def check_size(rows: int, columns: int) -> None:
    """Refuse a table that is over a limit."""
    for count, limit, noun, remedy in (
        (rows, MAX_ROWS, "rows", "Compare on a sample of the rows."),
        (columns, MAX_COLUMNS, "columns", "Keep fewer columns."),
        (rows * columns, MAX_CELLS, "cells", "Keep fewer rows or columns."),
    ):
        if count > limit:
            raise InputError(f"The table has more than the limit of {limit:,} {noun}. {remedy}")


def check_bytes(size: int) -> None:
    """Refuse a file that is over the limit."""
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"The file holds more than the limit of {MAX_FILE_BYTES:,} bytes. "
            "Keep fewer rows or columns."
        )


@dataclass(frozen=True, eq=False)
class Table:
    """A source's cells under distinct column names, with what the source says about them.

    Attributes
    ----------
    frame
        Text is still text, and declared categories are categorical. The index is each row's
        position in the source.
    lines
        The line of the file on which the row at each position starts.
    left_out
        The lines between the header and the last row that gave no row.
    target, group
        The class column and the column of groups, if the source names them.
    unused
        Columns that the source says are no features.
    row_labels
        A column that only numbers or names the rows.
    free_text
        Categorical columns that the source declares as text, without listing their values.
    decimal
        The mark that ``1.234`` is taken to have when nothing else tells, or empty for none.
    """

    frame: pd.DataFrame
    lines: NDArray[np.int64] | None = None
    left_out: tuple[int, ...] = ()
    target: str | None = None
    group: str | None = None
    unused: tuple[str, ...] = ()
    row_labels: str | None = None
    free_text: frozenset[str] = frozenset()
    has_header: bool = True
    from_file: bool = True
    is_transposed: bool = False
    decimal: str = "."
    notices: tuple[Finding, ...] = ()

    @classmethod
    def of(cls, frame: pd.DataFrame, **facts: Any) -> "Table":
        """Wrap a frame that has any index and any column labels."""
        check_size(*frame.shape)
        names = distinct_names(_name(label) for label in frame.columns)
        return cls(frame.set_axis(names, axis=1).reset_index(drop=True), **facts)

    def has_levels(self, name: str) -> bool:
        """Tell whether the source lists a column's values, so that none may be merged."""
        return self.frame[name].dtype == "category" and name not in self.free_text

    def require_rows(self) -> None:
        if not len(self.frame):
            raise InputError("The table has no rows. Give one with a row for each case.")

    def filled(self, column: "pd.Series[Any]", purpose: str) -> "pd.Series[Any]":
        """Return a column, or refuse it if it has a blank, which ``purpose`` cannot do with."""
        if len(blanks := column.index[column.isna()]):
            raise InputError(
                f"Column '{column.name}' has no value in {self.place(*blanks)}, and {purpose} "
                "needs one in every row. Fill the cells in, or remove those rows."
            )
        return column

    def place(self, *rows: int) -> str:
        """Return where rows are in the source, such as ``lines 3 and 8``."""
        noun = "line" if self.lines is not None else "sample" if self.is_transposed else "row"
        numbers = [row + 1 if self.lines is None else self.lines[row] for row in rows]
        return f"{noun}{'s' if len(rows) > 1 else ''} {quoted(numbers, quote='')}"

    def find(self, wanted: object, flag: str) -> str:
        """Return the column that a user means by a name or, in a file, by a position from 1."""
        names, text = self.frame.columns.tolist(), _name(wanted)
        if text in names:
            return text
        alike = [name for name in names if name_key(name) == name_key(text)]
        if len(alike) == 1:
            return str(alike[0])
        if alike:
            raise InputError(f"{flag} '{text}' could be {quoted(alike)}. Give the exact name.")
        hint = suggest(text, names)
        if self.from_file and re.fullmatch(r"-?[0-9]{1,9}", text):
            if 1 <= abs(position := int(text)) <= len(names):
                return str(names[position - 1 if position > 0 else position])
            hint = f"Positions run from 1 to {len(names)}."
        elif self.from_file and text in self.frame.iloc[:, 0].tolist():
            hint = "A row has that name. If the samples are columns, give --transpose."
        elif not self.has_header:
            hint = (
                f"No header was found, so give a position from 1 to {len(names)}, "
                "or the header's line with --header."
            )
        raise InputError(f"There is no column '{text}' for {flag}. {hint}")


def names_rows(first_column: "pd.Series[Any]", names: Sequence[str]) -> bool:
    """Tell whether a model's column ``names`` run down the first column of a table."""
    cells = [name_key(str(cell)) for cell in first_column.iloc[:_NAMES_JUDGED]]
    found = set(map(name_key, names)).intersection(cells)
    return len(found) > max(min(len(names), len(cells)) / 2, 1)


def transposed(table: Table) -> Table:
    """Return a table whose samples are columns with its samples as rows.

    The first column gives the new column names. The top row labels the samples if it has another
    name for each, and is otherwise a column like the others, such as the classes.
    """
    if table.frame.shape[1] < 2:
        raise InputError("Only one column was found. Name the separator with --separator.")
    names, cells = table.frame.iloc[:, 0].tolist(), table.frame.iloc[:, 1:].T
    if table.has_header:
        names, cells = [table.frame.columns[0], *names], cells.set_axis(range(len(names)), axis=1)
        cells = cells.reset_index()
    turned = Table.of(cells.set_axis(names, axis=1).infer_objects())
    top = turned.frame.iloc[:, 0]
    has_labels = top.is_unique and (not _name(names[0]) or not any(map(is_number, map(_name, top))))
    return replace(
        turned,
        row_labels=str(top.name) if has_labels else None,
        is_transposed=True,
        from_file=table.from_file,
        notices=table.notices,
    )


def _name(label: object) -> str:
    if isinstance(label, tuple):
        return " ".join(filter(None, map(_name, label)))
    return " ".join(str(label).split())


def text_key(text: str) -> str:
    """Return the form in which texts that differ only in case or spacing are equal."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def name_key(name: str) -> str:
    """Like :func:`text_key`, for column names, where a space and an underscore are alike."""
    return text_key(name.replace("_", " "))


def unnamed(position: int) -> str:
    """Return the name of a column that has none, from its position counted from 0."""
    return f"column{position + 1}"


def distinct_names(names: Iterable[str]) -> list[str]:
    """Name the blanks and number the repeats: ``a``, ``a (2)``."""
    given = [name or unnamed(position) for position, name in enumerate(names)]
    taken, seen = set(given), Counter[str]()
    result = []
    for name in given:
        seen[name] += 1
        if seen[name] > 1:
            while f"{name} ({seen[name]})" in taken:
                seen[name] += 1
            name = f"{name} ({seen[name]})"
            taken.add(name)
        result.append(name)
    return result


def spell(value: object) -> str:
    """Return the text for one value, the same whichever type a source chose for it."""
    if isinstance(value, float | np.floating):
        return str(int(value)) if value.is_integer() and abs(float(value)) < 1e16 else str(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value)


def as_text(column: "pd.Series[Any]", missing: Sequence[object] = ()) -> "pd.Series[str]":
    """Return any column as trimmed text, with NaN for blanks and for the user's missing marks."""
    if isinstance(column.dtype, pd.StringDtype):
        return _without_blanks(column.astype(TEXT).str.strip(), missing)
    try:
        codes, distinct = pd.factorize(column)
    except (TypeError, NotImplementedError):
        raise InputError(
            f"Column '{column.name}' holds lists or other nested values. Give each value a "
            "column of its own, or leave the column out with --drop."
        ) from None
    if column.dtype == object and pd.api.types.infer_dtype(column).startswith("mixed"):
        # True equals 1, so the two are told apart only once they are spelt.
        codes, distinct = pd.factorize(column.map(spell, na_action="ignore"))
    spelt = pd.Series([spell(value) for value in distinct], dtype=TEXT)
    trimmed = spelt.str.strip()
    # Declared categories that differ only in their padding stay apart.
    kept = spelt if column.dtype == "category" and not trimmed.is_unique else trimmed
    cells = _without_blanks(kept, missing).array.take(codes, allow_fill=True)
    return pd.Series(cells, column.index, name=column.name)


def _without_blanks(text: "pd.Series[str]", missing: Sequence[object]) -> "pd.Series[str]":
    blank = text.isin(BLANKS)
    if len(missing):
        marks = pd.Series([spell(mark).strip() for mark in missing], dtype=TEXT)
        blank |= _lower_case(text).isin(_lower_case(marks))
    return text.mask(blank) if blank.any() else text


def number_marks(missing: Sequence[object]) -> list[Any]:
    """Return those of the user's marks for a missing value that are numbers, such as -999."""
    return [pd.to_numeric(mark, errors="coerce") for mark in map(spell, missing) if is_number(mark)]


def _lower_case(text: "pd.Series[str]") -> "pd.Series[str]":
    return text.str.lower().str.replace(r"\s+", " ", regex=True)


def categories(text: "pd.Series[str]", *, merge: bool) -> tuple[pd.Categorical, list[list[str]]]:
    """Return text as categories, and each set of spellings that were merged.

    With ``merge``, spellings that differ only in case or spacing become the commonest of them.
    """
    codes, distinct = pd.factorize(text)
    spellings = distinct.tolist()
    keys = [text_key(spelling) for spelling in spellings]
    chosen, merged = spellings, []
    if merge and len(set(keys)) < len(keys):
        counts = np.bincount(codes[codes >= 0])
        alike: dict[str, list[str]] = {}
        for position in np.argsort(-counts, kind="stable"):
            alike.setdefault(keys[position], []).append(spellings[position])
        chosen = [alike[key][0] for key in keys]
        merged = [group for group in alike.values() if len(group) > 1]
    # Sorting without regard to case keeps the order, and so the scores, when the case changes.
    levels = pd.Index(
        [level for _, level in sorted(set(zip(keys, chosen, strict=True)))], dtype=TEXT
    )
    recoded = np.append(levels.get_indexer(pd.Index(chosen, dtype=TEXT)), -1)[codes]
    return pd.Categorical.from_codes(recoded, levels), merged


def match_levels(
    cells: Iterable[str], levels: Sequence[str], key: Callable[[str], str]
) -> dict[str, str]:
    """Map each cell to the level that equals it, or else to the only level with the same key."""
    exact = set(levels)
    by_key: dict[str, list[str]] = {}
    for level in exact:
        by_key.setdefault(key(level), []).append(level)
    found = {cell: [cell] if cell in exact else by_key.get(key(cell), []) for cell in cells}
    return {cell: alike[0] for cell, alike in found.items() if len(alike) == 1}


def merge_notice(column: str, merged: list[list[str]], noun: str, can_undo: bool = True) -> Finding:
    """Return the notice that names each set of spellings that is read as one ``noun``."""
    shown = merged[:MAX_CLASSES]
    sets = [listed([f"'{spelling}'" for spelling in alike], None) for alike in shown]
    more = len(merged) - len(shown)
    return Finding(
        "spellings-merged", column=column, sets=sets, more=more, noun=noun, can_undo=can_undo
    )
