"""Screening a table for columns and rows that would make its scores misleading."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from imbbench.data.features import kinds_of
from imbbench.io.columns import MOST_LEVELS, Conventions
from imbbench.wording import Finding

# The codes of the notices that :func:`screen` gives.
SCREENED = ("reveals-target", "many-levels", "telling-gaps", "empty-columns", "constant-columns")

# The balanced accuracy at which a column gives the class away, and the lower one that will do if
# every other column is far behind.
_ALMOST_PERFECT, _STANDING_OUT, _FAR_BEHIND = 0.98, 0.95, 0.8
_ROWS_A_CLASS = 2000
_MOST_LOOKED_UP = 60
_CHANCE = 0.01
_BLOCK_CELLS = 1_000_000
_FEWEST_TO_TELL = 20
_ROWS_GLANCED_AT = 500
# A column is known only afterwards if so many rows of a class have it, and such a share of them,
# with so few slips in other rows, and chance is ruled out.
_FEWEST_FILLED, _LEAST_SHARE, _SLIPS, _RULED_OUT = 10, 0.15, 0.02, 1e-6


def sample_rows(y: NDArray[np.integer], most: int = _ROWS_A_CLASS) -> NDArray[np.intp]:
    """Return enough rows of each class to measure its recall, class by class."""
    random = np.random.default_rng(0)
    by_class = _by_class(np.argsort(y, kind="stable"), y)
    return np.concatenate([random.choice(rows, min(len(rows), most), False) for rows in by_class])


def _by_class(cells: NDArray[Any], y: NDArray[np.integer]) -> list[NDArray[Any]]:
    """Part cells that go class by class along their last axis."""
    return np.split(cells, np.bincount(y).cumsum()[:-1], axis=-1)


def revealing(values: NDArray[np.float64], y: NDArray[np.int64]) -> bool:
    """Tell whether one column of numbers nearly determines the class."""
    sample = sample_rows(y)
    return bool(_accuracy_alone(values[None, sample], y[sample], 1, False)[0] >= _ALMOST_PERFECT)


def _accuracy_alone(
    block: NDArray[np.float64], y: NDArray[np.int64], n_columns: int, nominal: bool
) -> NDArray[np.float64]:
    """Return the balanced accuracy of a threshold on each column, or of a look-up of its value.

    Each row of ``block`` is a column, whose cells go class by class. All get 0 if the classes are
    too small to rule out chance.
    """
    counts = np.bincount(y)
    # About the chance that one of the columns puts the rows outside the largest class at one end.
    others = len(y) - counts.max()
    share = (others + 2 * (1 - _ALMOST_PERFECT) * counts.max()) / len(y)
    if 2 * n_columns * share**others > _CHANCE:
        return np.zeros(len(block))
    # Merging sorted classes is many times quicker than one argsort, where values repeat.
    block = np.hstack([np.sort(part) for part in _by_class(block, y)])
    order = np.argsort(block, kind="stable")
    ordered, classes = np.take_along_axis(block, order, axis=1), y[order]
    steps = (ordered[:, 1:] != ordered[:, :-1]) & ~np.isnan(ordered[:, :-1])
    best = _by_look_up(ordered, steps, classes, counts)
    if len(counts) == 2 and not nominal:
        best = np.maximum(best, _by_threshold(steps, classes, counts))
    return best


def _mostly_at(
    values: NDArray[np.float64], block: NDArray[np.float64], y: NDArray[np.int64]
) -> NDArray[np.bool_]:
    """Tell for each column whether half of every class has one value, as in a sparse table.

    No rule on such a column has a balanced accuracy above 0.75, so none need be tried.
    """
    classes = _by_class(block == values[:, None], y)
    return np.asarray(np.all([2 * at.sum(axis=1) >= at.shape[1] for at in classes], axis=0))


def one_sided(
    values: NDArray[np.float64], y: NDArray[np.int64], n_columns: int = 1, *, suspect: bool = False
) -> bool:
    """Tell whether a column is filled in for some classes only, as the amount of a claim is.

    A cell is empty if it is missing, or has the value that the other classes nearly all have. The
    column is one-sided if at least 10 rows of one side and 15% of them are filled, filled rows of
    the other side are at most 2% as many, and Fisher's exact test rules out chance. A side is one
    class or all but one. A measurement that merely separates the classes is not one-sided.

    Parameters
    ----------
    values : array
        The column's numbers or category codes, with NaN for a missing cell.
    y : array
        Each row's class number. Class 0 is on the empty side.
    n_columns : int
        How many columns are tested, since among many some are one-sided by chance.
    suspect : bool
        There is another reason to doubt the column, such as that it prices an outcome. Then less
        evidence will do, and class 0 may be on the filled side too.
    """
    fewest, slips, chance = (1, 0.15, 1e-4) if suspect else (_FEWEST_FILLED, _SLIPS, _RULED_OUT)
    sizes, known = np.bincount(y), ~np.isnan(values)
    usual = (pd.Series(values[y == c]).mode()[:1] for c in range(len(sizes) if suspect else 1))
    ways = [known, *(known & (values != value) for value in pd.concat(usual).unique())]
    filled = np.array([np.bincount(y[way], minlength=len(sizes)) for way in ways])
    total = filled.sum(axis=1, keepdims=True)
    # The first half of the sides are the classes, and the second half all but each class.
    own, size = np.hstack([filled, total - filled]), np.append(sizes, len(y) - sizes)
    # The other side must also be filled 2% as often, or a small class would always pass for empty.
    most_others = slips * own * np.minimum(1, (len(y) - size) / size)
    found = (own >= np.maximum(fewest, _LEAST_SHARE * size)) & (total - own <= most_others)
    if not suspect:
        found[:, 0] = found[:, len(sizes) + 1 :] = False
    way, side = np.nonzero(found)
    p = _chance(own[way, side], total[way, 0], size[side], len(y))
    return bool((p < chance / n_columns).any())


def _telling_gaps(
    block: NDArray[np.float64], y: NDArray[np.int64], n_columns: int
) -> NDArray[np.bool_]:
    """Tell for each row of ``block`` whether its gaps are much commoner in some class."""
    counts = np.bincount(y)
    gaps = np.isnan(block) @ np.eye(len(counts))[y]
    uneven = np.ptp(gaps / counts, axis=1) >= 0.1
    if not uneven.any():
        return np.asarray(uneven)
    total = gaps.sum(axis=1, keepdims=True)
    chance = _chance(gaps, total, counts, len(y)).min(axis=1)
    return np.asarray(uneven & (chance * n_columns * len(counts) < _CHANCE))


def _by_threshold(
    steps: NDArray[np.bool_], classes: NDArray[np.int64], counts: NDArray[np.intp]
) -> NDArray[np.float64]:
    # Missing values sort last, so one of the cuts parts them from all others.
    youden = np.cumsum((np.array([-1, 1]) / counts)[classes], axis=1)[:, :-1]
    return np.asarray((1 + np.abs(youden * steps).max(axis=1)) / 2)


def _by_look_up(
    ordered: NDArray[np.float64],
    steps: NDArray[np.bool_],
    classes: NDArray[np.int64],
    counts: NDArray[np.intp],
) -> NDArray[np.float64]:
    """Score the rule "each value predicts its most typical class" where values are few."""
    scores = np.zeros(len(ordered))
    most = min(max(_MOST_LOOKED_UP, len(counts)), ordered.shape[1] // 3)
    for column in np.flatnonzero(steps.sum(axis=1) < most):
        levels = np.append(0, np.cumsum(steps[column]))
        table = np.bincount(levels * len(counts) + classes[column], minlength=most * len(counts))
        table = table.reshape(-1, len(counts))
        # A value that occurs once would be unseen in a test fold.
        recalls = table[table.sum(axis=1) > 1] / counts
        scores[column] = recalls.max(axis=1).sum() / len(counts)
    return scores


def screen(X: pd.DataFrame, written: Conventions, y: NDArray[np.int64]) -> list[Finding]:
    """Return the notices that the features and classes call for."""
    names, sample = X.columns.to_numpy(object), sample_rows(y)
    nouns = np.array([kind.noun for kind in kinds_of(X, written).values()])
    empty, constant, many, gappy = np.zeros((4, len(names)), dtype=bool)
    accuracy = np.zeros(len(names))
    for where, block, is_nominal in column_blocks(X, nouns):
        low, high = np.fmin.reduce(block, axis=1), np.fmax.reduce(block, axis=1)
        empty[where], constant[where] = np.isnan(low), low == high
        cells, classes = block.take(sample, axis=1), y[sample]
        tried = ~_mostly_at(low, cells, classes)
        accuracy[where[tried]] = _accuracy_alone(cells[tried], classes, len(names), is_nominal)
        if is_nominal:
            many[where] = high >= MOST_LEVELS
        elif np.isnan(cells).any():
            gappy[where] = _telling_gaps(cells, classes, len(names))
    is_lone = np.count_nonzero(accuracy >= _FAR_BEHIND) == 1 and len(names) > 2
    leaking = accuracy >= (_STANDING_OUT if is_lone else _ALMOST_PERFECT)
    notices = [
        Finding("reveals-target", columns=names[leaking].tolist()),
        Finding("many-levels", columns=names[many].tolist()),
        Finding("telling-gaps", columns=names[gappy & ~leaking].tolist()),
        Finding("empty-columns", columns=names[empty].tolist()),
        Finding("constant-columns", columns=names[constant].tolist()),
    ]
    return [one for one in notices if one.fields["columns"]]


def column_blocks(
    X: pd.DataFrame, nouns: NDArray[np.str_]
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.float64], bool]]:
    """Yield some columns' positions, their cells with a row for each, and whether those are codes.

    Numbers come many columns at a time, since a table of genes may have tens of thousands.
    """
    step, numeric = max(_BLOCK_CELLS // max(len(X), 1000), 1), np.flatnonzero(nouns == "numeric")
    for start in range(0, len(numeric), step):
        where = numeric[start : start + step]
        yield where, X.iloc[:, where].to_numpy(np.float64).T, False
    for position in np.flatnonzero(nouns == "nominal").tolist():
        codes = X.iloc[:, position].cat.codes.to_numpy()
        yield np.array([position]), np.where(codes < 0, np.nan, codes)[None], True


def late_columns(
    block: NDArray[np.float64], y: NDArray[np.int64], n_columns: int, *, is_nominal: bool = False
) -> NDArray[np.bool_]:
    """Tell for each row of ``block`` whether it is written, or wiped, once the class is known."""
    # A glance at the rows of each side rules out nearly every column, and costs little.
    usual, others = (
        np.sort(block[:, rows[:: len(rows) // _ROWS_GLANCED_AT + 1]], axis=1)
        for rows in (np.flatnonzero(y == 0), np.flatnonzero(y > 0))
    )
    typical = usual[:, [(usual.shape[1] - 1) // 2]]
    is_mostly_empty = ((usual == typical) | np.isnan(usual)).mean(axis=1) >= 0.5
    has_ties = (np.diff(others, axis=1) == 0).sum(axis=1) >= 0.1 * others.shape[1]
    has_blanks = np.isnan(block).sum(axis=1) > 0
    found = np.zeros(len(block), dtype=bool)
    for i in np.flatnonzero(is_mostly_empty | has_blanks | has_ties):
        found[i] = (
            (is_mostly_empty[i] and one_sided(block[i], y, n_columns))
            or (has_blanks[i] and _blank_by_class(np.isnan(block[i]), y, n_columns))
            or (
                has_ties[i]
                and y.max() == 1
                and _marks_positives(block[i], y, n_columns, is_nominal)
            )
        )
    return found


def _blank_by_class(blank: NDArray[np.bool_], y: NDArray[np.int64], n_columns: int) -> bool:
    """Tell whether a column is wiped for some class, or filled in for hardly any row of one side.

    The reason for leaving is filled in for those who left, but for a few who came back. The date
    of the next payment is filled in for most of the others.
    """
    if one_sided(blank.astype(np.float64), y, n_columns):
        return True
    sizes, filled = np.bincount(y > 0), np.bincount(y[~blank] > 0, minlength=2)
    side = int(np.argmax(filled / sizes))
    shares = filled / sizes
    return bool(
        filled[side] >= max(_FEWEST_FILLED, 10 * filled[1 - side])
        and shares[side] >= max(_LEAST_SHARE if side else 0.5, shares[1 - side] / _SLIPS)
        and _chance(filled[side], filled.sum(), sizes[side], len(y)) < _RULED_OUT / n_columns
    )


def _marks_positives(
    values: NDArray[np.float64], y: NDArray[np.int64], n_columns: int, is_nominal: bool
) -> bool:
    """Tell whether a column that is always filled has values that only positive rows are given.

    Such are the status "closed", or a balance that is set to 0. The top of a scale can be honest,
    so a number counts only if it is ten times as common as any other.
    """
    level = pd.factorize(values, use_na_sentinel=False)[0]
    totals, positives = np.bincount(level), np.bincount(level, y)
    is_mark = (positives >= _FEWEST_FILLED) & (totals - positives <= _SLIPS * positives)
    if not is_nominal:
        is_mark &= totals >= 10 * totals[~is_mark].max(initial=1)
    elif totals.max() < 0.25 * len(y):
        return False  # With no usual value, it is more likely to name subjects than a status.
    return bool(is_mark.any()) and one_sided(is_mark[level].astype(np.float64), y, n_columns)


def _chance(own: Any, total: Any, size: Any, rows: int) -> Any:
    """Return Fisher's p for a class of this ``size`` having its ``own`` of some ``total`` cells."""
    return scipy.stats.hypergeom.sf(own - 1, rows, total, size)


def identifiers(block: NDArray[np.float64], is_nominal: bool) -> NDArray[np.bool_]:
    """Tell for each row of ``block`` whether its values name the rows, and measure nothing."""
    found = np.zeros(len(block), dtype=bool)
    first = block[:, :_ROWS_GLANCED_AT]
    repeats = (np.diff(np.sort(first, axis=1), axis=1) == 0).mean(axis=1)
    for position in np.flatnonzero(~(first % 1 > 0).any(axis=1) & (repeats < 0.5)):
        values = block[position][~np.isnan(block[position])]
        if len(values) < max(_FEWEST_TO_TELL, block.shape[1] / 2) or (values % 1).any():
            continue
        if is_nominal:
            found[position] = len(pd.unique(values)) >= 0.8 * len(values)
        else:
            found[position] = _are_issued(values)
    return found


def _are_issued(values: NDArray[np.float64]) -> bool:
    """Tell whether whole numbers were handed out one to a row, as no measurements are."""
    ordered = np.sort(values)
    steps = np.diff(ordered)
    ties = np.count_nonzero(steps == 0)
    if ties > 0.25 * len(values):
        return False
    # Measurements are equal at least half as often as they are neighbours. Serial numbers are not.
    neighbours = np.count_nonzero(steps == steps[steps > 0].min())
    is_serial = (
        ties <= 0.35 * neighbours and scipy.special.bdtr(ties, ties + neighbours, 1 / 3) < 1e-6
    )
    if is_serial or neighbours == len(steps):
        return True
    # Keys that are far apart are spread evenly, where measurements thin out towards their ends.
    shares = (ordered - ordered[0]) / (ordered[-1] - ordered[0])
    unevenness = np.abs(shares - np.linspace(0, 1, len(values))).max()
    if ties > 0.01 * len(values) or ordered[0] < 0 or unevenness > 0.02 + 2 / len(values) ** 0.5:
        return False
    is_sorted = (np.diff(values) > 0).all() or (np.diff(values) < 0).all()
    return bool(is_sorted or (ordered[-1] >= 1e7 and len(values) >= 100))


def row_hashes(X: pd.DataFrame) -> NDArray[np.uint64]:
    """Return numbers that are the same just for equal rows."""
    total = np.zeros(len(X), dtype=np.uint64)
    for where, block, _ in column_blocks(X, np.where(X.dtypes == np.float64, "numeric", "nominal")):
        # Adding zero makes -0.0 equal to 0.0, and all NaNs are given the same bits.
        bits = np.where(np.isnan(block), np.nan, block + 0.0).view(np.uint64)
        salted = bits + pd.util.hash_array(where + 1)[:, None]
        total += pd.util.hash_array(salted.ravel()).reshape(block.shape).sum(axis=0)
    return total
