"""C4.5's choice of a test at one node (Quinlan 1993, chapter 2; Quinlan 1996)."""

import numpy as np

from imbbench_plugins.classifiers.classic import (
    BLOCK,
    TIE,
    Floats,
    Ints,
    Mask,
    information,
    midpoint,
    xlogx,
)

# Sums of fractional weights fall just short of the whole numbers that they are compared with.
SLACK = 1e-6


class Splitter:
    """The training rows, arranged for finding the best test on any subset of them.

    A subset is given as ``rows`` and ``order``: the same rows once for each numeric feature,
    sorted by it. Sorting is done once, and a subset of a sorted list stays sorted.
    """

    def __init__(
        self, X: Floats, y: Ints, weights: Floats, nominal: Mask, n_classes: int, min_leaf: float
    ) -> None:
        self.X, self.y, self.weights = X, y, weights
        self.n_classes, self.min_leaf = n_classes, min_leaf
        self._classes_present = len(np.unique(y))
        self._class_weights = (y == np.arange(n_classes)[:, None]) * weights
        self._numeric, self._nominal = np.flatnonzero(~nominal), np.flatnonzero(nominal)
        self._values = np.ascontiguousarray(X.T[self._numeric])
        self.order = self._values.argsort(axis=1)
        self._sorted = np.take_along_axis(self._values, self.order, axis=1)
        self._offsets = np.arange(len(self._numeric))[:, None] * len(X)

        codes = X[:, nominal].astype(np.intp)
        sizes = codes.max(axis=0) + 1
        self._first_category = sizes.cumsum() - sizes
        self._n_categories = int(sizes.sum())
        self._cells = y[:, None] * self._n_categories + self._first_category + codes
        # A feature with nearly a value a row has a large gain that would lift the average.
        self._in_average = np.ones(X.shape[1], dtype=bool)
        self._in_average[nominal] = sizes < 0.3 * weights.sum()
        if not self._in_average.any():
            self._in_average[:] = True

    def counts(self, rows: Ints) -> Floats:
        """Return the weight of each class."""
        return np.bincount(self.y[rows], self.weights[rows], self.n_classes).astype(np.float64)

    def best_test(self, rows: Ints, order: Ints, counts: Floats) -> tuple[int, float] | None:
        """Return the feature and threshold (NaN if nominal) of the best test, if one helps."""
        # Gain and split information are in bits times weight. NaN marks a feature with no test.
        gain = np.full(self.X.shape[1], np.nan)
        split_information = np.ones(self.X.shape[1])
        cuts = np.zeros(len(order), dtype=np.intp)
        before, total = float(information(counts)), float(counts.sum())
        step = max(1, BLOCK // (len(rows) * self.n_classes))
        for start in range(0, len(order), step):
            block = slice(start, start + step)
            features = self._numeric[block]
            after, split_information[features], cuts[block] = self._numeric_tests(
                order[block], self._offsets[block], counts
            )
            gain[features] = np.where(before - after > TIE * total, before - after, np.nan)
        if len(self._nominal):
            after, split_information[self._nominal] = self._nominal_tests(rows)
            gain[self._nominal] = before - after

        averaged = gain[self._in_average & ~np.isnan(gain)]
        if not len(averaged):
            return None
        # The gain ratio favours lopsided tests, so only those of at least average gain compete.
        competes = gain >= averaged.sum() / len(averaged) - 1e-3 * total
        ratio = np.divide(gain, split_information, out=np.zeros(len(gain)), where=competes)
        highest = ratio.max()
        if highest <= SLACK:
            return None
        feature = int((ratio >= highest - TIE).argmax())
        if feature in self._nominal:
            return feature, np.nan
        j = int(self._numeric.searchsorted(feature))
        return feature, self._threshold(j, order[j, cuts[j] : cuts[j] + 2])

    def _numeric_tests(
        self, order: Ints, offsets: Ints, counts: Floats
    ) -> tuple[Floats, Floats, Ints]:
        """Return each feature's least information after a cut, its split information and place."""
        total = counts.sum()
        least = max(self.min_leaf, min(0.1 * total / self._classes_present, 25)) - SLACK
        values = self._values.take(order + offsets)
        below = self._class_weights.take(order[:, :-1], axis=1).cumsum(axis=2)
        size = below.sum(axis=0)
        allowed = (values[:, :-1] < values[:, 1:]) & (size >= least) & (size <= total - least)
        places = np.flatnonzero(allowed)
        left = below.reshape(self.n_classes, -1).take(places, axis=1)
        after = np.full(size.shape, np.inf)
        after.put(places, information(left) + information(counts[:, None] - left))
        lowest = after.min(axis=1)
        cut = (after <= lowest[:, None] + TIE * total).argmax(axis=1)
        left_size = size[np.arange(len(cut)), cut]
        # Quinlan 1996: naming one of N thresholds costs log2 N bits.
        cost = np.log2(np.maximum(allowed.sum(axis=1), 1))
        return lowest + cost, information(np.array([left_size, total - left_size])), cut

    def _nominal_tests(self, rows: Ints) -> tuple[Floats, Floats]:
        """Return each feature's information after one branch a category, and split information."""
        table = np.bincount(
            self._cells[rows].ravel(),
            self.weights[rows].repeat(len(self._nominal)),
            self.n_classes * self._n_categories,
        ).reshape(self.n_classes, -1)
        size, first = table.sum(axis=0), self._first_category
        large_branches = np.add.reduceat(size >= self.min_leaf - SLACK, first, dtype=np.intp)
        after = np.add.reduceat(information(table.astype(np.float64)), first)
        split = xlogx(np.add.reduceat(size, first)) - np.add.reduceat(xlogx(size), first)
        return np.where(large_branches >= 2, after, np.nan), split

    def _threshold(self, j: int, neighbours: Ints) -> float:
        """Return the largest value in all the training rows that is not above the midpoint."""
        middle = midpoint(*self._values[j, neighbours])
        return float(self._sorted[j, self._sorted[j].searchsorted(middle, side="right") - 1])
