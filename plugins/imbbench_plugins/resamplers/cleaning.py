"""The cleaning rules that follow SMOTE. Each returns the rows to keep.

They keep the rows that imbalanced-learn's do, except where distances tie, from one search of
SciPy's k-d tree, which is several times quicker than scikit-learn's.
"""

import numpy as np
from scipy.spatial import KDTree
from sklearn.neighbors import NearestNeighbors

from imbbench_plugins.checks import Floats, Labels

# In more dimensions a tree prunes too little to beat a matrix product.
_MOST_TREE_COLUMNS = 15


def edited(X: Floats, y: Labels) -> Labels:
    """Keep, class by class, each row whose three nearest neighbours all share its class."""
    kept = np.flatnonzero((y[_neighbours(X, min(3, len(X) - 1))] == y[:, None]).all(axis=1))
    return kept[np.argsort(y[kept], kind="stable")]


def without_tomek_links(X: Floats, y: Labels) -> Labels:
    """Drop both rows of each pair that are each other's nearest and differ in class."""
    nearest = _neighbours(X, 1)[:, 0]
    return np.flatnonzero((y[nearest] == y) | (nearest[nearest] != np.arange(len(y))))


def _neighbours(X: Floats, k: int) -> Labels:
    if X.shape[1] > _MOST_TREE_COLUMNS:
        search = NearestNeighbors(n_neighbors=k, algorithm="brute").fit(X)
        return np.asarray(search.kneighbors(return_distance=False))
    found = KDTree(X, leafsize=16, balanced_tree=False).query(X, k + 1)[1]
    # Among its own copies a row need not come first.
    itself_last = np.argsort(found == np.arange(len(X))[:, None], axis=1, kind="stable")
    return np.take_along_axis(found, itself_last[:, :k], axis=1)
