"""Condensed nearest neighbours (Hart 1968), as an undersampler."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from imbbench_plugins.checks import Floats, Labels
from imbbench_plugins.classifiers.mcqp_solvers import row_blocks


class CondensedNearestNeighbours(BaseEstimator):
    """Keep the minority, and each other row that its nearest kept row would misclassify."""

    def __init__(self, random_state: Any = None) -> None:
        self.random_state = random_state

    def fit_resample(self, X: Any, y: Any) -> tuple[Floats, Labels]:
        X, y = np.asarray(X, dtype=np.float64), np.asarray(y)
        random = check_random_state(self.random_state)
        classes, sizes = np.unique(y, return_counts=True)
        minority = classes[len(sizes) - 1 - sizes[::-1].argmin()]
        kept = []
        for label in classes:
            rows = np.flatnonzero(y == label)
            if label != minority:
                rows = rows[_condense(X[rows], X[y == minority], random.randint(len(rows)))]
            kept.append(rows)
        self.sample_indices_ = np.concatenate(kept)
        return X[self.sample_indices_], y[self.sample_indices_]


def _condense(majority: Floats, minority: Floats, first: int) -> list[int]:
    """Make one pass of Hart's rule, starting with one majority row kept."""
    to_minority = np.concatenate(
        [
            cdist(majority[block], minority, "sqeuclidean").min(axis=1)
            for block in row_blocks(len(majority), len(minority))
        ]
    )
    # Keeping a row only brings majority rows nearer, so a row once classified right stays so.
    # What is left to track are the rows still wrong, against each newly kept row.
    kept, wrong = [first], np.delete(np.arange(len(majority)), first)
    while True:
        to_kept = cdist(majority[kept[-1:]], majority[wrong], "sqeuclidean")[0]
        wrong = wrong[to_minority[wrong] < to_kept]
        if not len(wrong):
            return kept
        kept.append(int(wrong[0]))
        wrong = wrong[1:]
