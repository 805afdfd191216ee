"""Imputing, scaling and one-hot encoding, learnt from training rows.

An encoded matrix has the numeric columns first, then one block of 0/1 columns for each nominal
feature, then a block of one column for each missing indicator. ``Blocks`` gives the widths of
those blocks. A method that takes the raw table gets :class:`TableRows` in place of a matrix.

No method can have learnt what a blank means in a column that had none in training, and many would
take it for zero. Such a blank is given the column's median or commonest category, in either form.

Before all that, an encoder's ``derivation`` makes numbers of free text and of dates' parts.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbbench.data.features import Features, Text
from imbbench.data.prediction import Floats, Labels
from imbbench.data.splits import Rows
from imbbench.fit.derived import Derivation, derive_training
from imbbench.io.columns import MOST_LEVELS
from imbbench.io.raw_table import spell

MISSING_TEXT = "(missing)"
# A column lies far from zero if its mean is this many times its range.
_LARGEST_OFFSET = 1000
# LightGBM or XGBoost refuses these in a column's name. LightGBM also takes a space for "_".
_REFUSED_IN_NAMES = re.compile(r'[][{}<":,]')

Blocks = tuple[int, ...]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Encoding:
    """The form in which a method takes its rows. Methods with equal ones share the work.

    A matrix may have missing ``indicators``. In a ``table``, a category that training lacked is
    missing unless it ``keeps_unseen``, and the columns named ``as_text`` are text with no gaps.
    A method that keeps unseen categories picks its own columns, so none is derived for it.
    With ``plain_names``, a column's name is changed where LightGBM or XGBoost would refuse it.
    If a matrix ``drops_offsets``, an unscaled column that lies far from zero is centred.
    """

    indicators: bool = False
    table: bool = False
    keeps_unseen: bool = False
    as_text: tuple[str, ...] = ()
    plain_names: bool = False
    drops_offsets: bool = False


@dataclass(frozen=True, eq=False)
class Encoder:
    """Each numeric column's median, centre and spread, and each nominal column's levels.

    ``indicated`` has the positions, among the numeric columns, of those with a missing indicator.
    ``commonest`` has the code that a blank gets in each nominal column, or -1 if it stays blank.
    """

    medians: Floats
    centres: Floats
    spreads: Floats
    levels: tuple[Labels, ...]
    commonest: Labels
    indicated: tuple[int, ...] = ()
    derivation: Derivation | None = None

    @property
    def blocks(self) -> Blocks:
        return (*map(len, self.levels), *(1 for _ in self.indicated))

    def encode(self, features: Features, rows: Labels) -> Floats:
        features, rows = _derived(self.derivation, features, rows)
        numbers = features.numbers.take(rows, axis=0)
        if features.has_gaps.any():
            np.copyto(numbers, self.medians, where=np.isnan(numbers))
        numbers -= self.centres
        numbers /= self.spreads
        return self._with_blocks(numbers, features, rows)

    def _with_blocks(self, numbers: Floats, features: Features, rows: Labels) -> Floats:
        blocks = []
        if self.levels:
            codes = _filled(features.codes.take(rows, axis=0), self.commonest)
            widths = list(map(len, self.levels))
            blocks.append(codes.repeat(widths, axis=1) == np.concatenate(self.levels))
        if self.indicated:
            blocks.append(np.isnan(features.numbers[np.ix_(rows, np.array(self.indicated))]))
        return np.hstack([numbers, *blocks]) if blocks else numbers


@dataclass(frozen=True, eq=False)
class TableEncoder:
    """Passes the table on unscaled, with each nominal column's ``levels`` of training.

    ``medians`` and ``commonest`` have what a blank becomes in each numeric and nominal column.
    They are NaN and -1 where training had blanks.
    """

    levels: tuple[Labels, ...]
    medians: Floats
    commonest: Labels
    keeps_unseen: bool = False
    as_text: tuple[str, ...] = ()
    plain_names: bool = False
    derivation: Derivation | None = None

    @property
    def blocks(self) -> Blocks:
        return ()

    def encode(self, features: Features, rows: Labels) -> "TableRows":
        return TableRows(self, *_derived(self.derivation, features, rows))

    def frame(self, features: Features, rows: Labels) -> pd.DataFrame:
        """Return a new DataFrame of some rows. Its numbers are copied once."""
        numbers = features.numbers[rows]
        numeric = features.names[: numbers.shape[1]]
        if features.has_gaps.any():
            np.copyto(numbers, self.medians, where=np.isnan(numbers))
        frame = pd.DataFrame(numbers, columns=numeric, copy=False)
        if self.levels:
            nominal = pd.DataFrame(dict(self._nominal_columns(features, rows)))
            frame = pd.concat([frame, nominal], axis=1)[list(features.kinds)]
        for name in self.as_text:
            codes, values = pd.factorize(frame[name])
            frame[name] = np.array([*map(spell, values), MISSING_TEXT], dtype=object)[codes]
        if self.plain_names:
            frame.columns = pd.Index(_plain_names(list(features.kinds)))
        return frame

    def _nominal_columns(self, features: Features, rows: Labels) -> Iterator[tuple[str, Any]]:
        nominal = features.names[features.numbers.shape[1] :]
        filled = _filled(features.codes[rows], self.commonest)
        for name, codes, seen in zip(nominal, filled.T, self.levels, strict=True):
            known = np.array(features.kinds[name].levels, dtype=object)
            if isinstance(features.kinds[name], Text):
                # A vectoriser takes no missing value, so a blank is the empty text.
                yield name, pd.Categorical(np.append(known, "")[features.cells(name)[rows]])
                continue
            unseen = np.setdiff1d(codes, [-1, *seen]) if self.keeps_unseen else seen[:0]
            kept = np.concatenate([seen, unseen])
            # A missing cell has the code -1, which picks the last entry and stays -1.
            places = np.full(len(known) + 1, -1)
            places[kept] = np.arange(len(kept))
            yield name, pd.Categorical.from_codes(places[codes], pd.Index(known[kept], dtype="str"))


@dataclass(frozen=True, eq=False)
class TableRows:
    """Some rows of the raw table. They take no memory until a plugin is given its copy."""

    encoder: TableEncoder
    features: Features
    rows: Labels
    nbytes = 0

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Any) -> "TableRows":
        return replace(self, rows=self.rows[rows])

    def copy(self) -> pd.DataFrame:
        return self.encoder.frame(self.features, self.rows)


Encoded = Floats | TableRows


def _derived(
    derivation: Derivation | None, features: Features, rows: Labels
) -> tuple[Features, Labels]:
    """Return the table to encode for some rows, and their positions in it."""
    if derivation is None:
        return features, rows
    return derivation.apply(features.take(rows)), np.arange(len(rows))


def encode_training(
    features: Features,
    rows: Rows,
    train: Labels,
    scale: str,
    encoding: Encoding,
    *,
    for_new_data: bool,
) -> tuple[Encoder | TableEncoder, Encoded, Labels]:
    """Learn an encoder from the rows ``train``. Return it, their encoding and their classes.

    An encoder ``for_new_data`` learns to fill every column, since any may have blanks later.
    """
    y, derivation = rows.y[train], None
    if derived := derive_training(features, rows, train, as_written=encoding.keeps_unseen):
        # The derived table has only the training rows, so it does not show where others have gaps.
        (derivation, features), train, for_new_data = derived, np.arange(len(y)), True
    # A median is slow, and needed only where a cell can be missing.
    may_be_blank = np.flatnonzero(features.has_gaps | for_new_data)
    if encoding.table:
        table = replace(_fit_table(features, train, encoding, may_be_blank), derivation=derivation)
        return table, TableRows(table, features, train), y
    numbers, codes = features.numbers.take(train, axis=0), features.codes.take(train, axis=0)
    medians, indicated = np.zeros(numbers.shape[1]), []
    for column in may_be_blank:
        values = numbers[:, column]
        missing = np.isnan(values)
        medians[column] = 0.0 if missing.all() else np.median(values[~missing])
        values[missing] = medians[column]
        if encoding.indicators and missing.any():
            indicated.append(int(column))
    centres, spreads = _scale_in_place(numbers, scale, drops_offsets=encoding.drops_offsets)
    levels = tuple(map(_most_frequent_levels, codes.T))
    encoder = Encoder(
        medians, centres, spreads, levels, _commonest(codes), tuple(indicated), derivation
    )
    return encoder, encoder._with_blocks(numbers, features, train), y


def _fit_table(
    features: Features, train: Labels, encoding: Encoding, may_be_blank: Labels
) -> TableEncoder:
    codes, medians = features.codes[train], np.full(features.numbers.shape[1], np.nan)
    # The median of a column with a blank is NaN, so its blanks are left to the method.
    medians[may_be_blank] = [np.median(features.numbers[train, column]) for column in may_be_blank]
    seen = tuple(np.unique(column[column >= 0]) for column in codes.T)
    settings = encoding.keeps_unseen, encoding.as_text, encoding.plain_names
    return TableEncoder(seen, medians, _commonest(codes), *settings)


def _scale_in_place(numbers: Floats, scale: str, *, drops_offsets: bool) -> tuple[Floats, Floats]:
    """Scale each column, and return the centres that were subtracted and the spreads divided by."""
    centres, spreads = np.zeros(numbers.shape[1]), np.ones(numbers.shape[1])
    if scale == "standard":
        centres = numbers.mean(axis=0)
        numbers -= centres
        spreads = np.sqrt(np.einsum("ij,ij->j", numbers, numbers) / len(numbers))
        # What rounding in the mean can leave of a constant column is no spread.
        spreads[spreads <= len(numbers) * np.finfo(float).eps * np.abs(centres)] = 0
    elif scale != "none":
        centres = numbers.min(axis=0)
        numbers -= centres
        spreads = numbers.max(axis=0)
    elif drops_offsets:
        # Many learners work in single precision, where such an offset swamps the differences.
        spans, means = np.ptp(numbers, axis=0), numbers.mean(axis=0)
        is_far = np.abs(means) > _LARGEST_OFFSET * np.where(spans > 0, spans, 1)
        centres = np.where(is_far, means, 0.0)
        numbers -= centres
    if not np.isfinite(spreads).all():
        raise OverflowError("a column's numbers are too large to scale")
    spreads[spreads == 0] = 1
    numbers /= spreads
    return centres, spreads


def _commonest(codes: Labels) -> Labels:
    """Return each column's commonest code, or -1 if it has a blank, which then stays one."""
    found = [-1 if (column < 0).any() else np.bincount(column).argmax() for column in codes.T]
    return np.array(found, dtype=np.int32)


def _filled(codes: Labels, commonest: Labels) -> Labels:
    return np.where(codes < 0, commonest, codes)


def _plain_names(names: Sequence[str]) -> list[str]:
    plain = [_REFUSED_IN_NAMES.sub("_", name) for name in names]
    joined = [name.replace(" ", "_") for name in plain]
    if len(set(joined)) == len(joined):
        return plain
    return [f"{name}_{position}" for position, name in enumerate(joined, 1)]


def _most_frequent_levels(codes: Labels) -> Labels:
    counts = np.bincount(codes + 1)  # a blank is -1
    commonest = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MOST_LEVELS)]
    return np.sort(commonest).astype(codes.dtype) - 1


def collapse(X: Floats, blocks: Blocks) -> Floats:
    """Turn each block into one column of codes. A row in none of its levels gets the next code."""
    numbers, *parts = np.split(X, X.shape[1] - sum(blocks) + np.cumsum((0, *blocks[:-1])), axis=1)
    codes = [np.where(p.sum(axis=1) < 0.5, p.shape[1], p.argmax(axis=1)) for p in parts]
    return np.column_stack([numbers, *codes])


def expand(X: Floats, blocks: Blocks) -> Floats:
    """Undo :func:`collapse`."""
    first = X.shape[1] - len(blocks)
    parts = [X[:, [first + place]].round() == np.arange(size) for place, size in enumerate(blocks)]
    return np.hstack([X[:, :first], *parts])


def plugin_input(X: Encoded, blocks: Blocks, *, as_codes: bool) -> Any:
    """Return the copy of ``X`` that a plugin is given, which it is free to overwrite."""
    return collapse(np.asarray(X), blocks) if as_codes and blocks else X.copy()


def nominal_mask(width: int, blocks: Blocks) -> Mask | None:
    """Mark the columns of codes that :func:`collapse` makes of a matrix of this width."""
    numeric = width - sum(blocks)
    return np.arange(numeric + len(blocks)) >= numeric if blocks else None
