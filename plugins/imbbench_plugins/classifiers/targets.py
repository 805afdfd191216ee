"""Classes and row weights, as every classifier here reads them."""

from typing import Any

import numpy as np
from sklearn.utils.multiclass import check_classification_targets

from imbbench_plugins.checks import Floats, Labels


def encode_classes(y: Any) -> tuple[Any, Labels]:
    """Return the sorted classes, and each row's place among them."""
    if y.dtype.kind not in "iub":
        check_classification_targets(y)
    classes = np.unique(y)
    if len(classes) < 2:
        raise ValueError("The rows have only one class, and a classifier needs two.")
    return classes, np.searchsorted(classes, y)


def positive_index(classes: Any, codes: Labels, pos_label: Any, weights: Any = None) -> int:
    """Return the place of the positive class of two: the one named, or else the minority."""
    if pos_label is None:
        sizes = np.bincount(codes, weights)
        return int(sizes[1] <= sizes[0])
    if pos_label not in classes.tolist():
        raise ValueError(f"pos_label is {pos_label!r}, which is not among {classes.tolist()}")
    return int(classes.tolist().index(pos_label))


def row_weights(sample_weight: Any, n_rows: int) -> Floats:
    """Return a weight for each row, 1 if none is given."""
    weights = np.ones(n_rows) if sample_weight is None else np.array(sample_weight, dtype=float)
    if weights.shape != (n_rows,) or not np.isfinite(weights).all() or weights.min() < 0:
        raise ValueError(f"sample_weight must hold {n_rows} numbers, none below 0")
    if not weights.any():
        raise ValueError("sample_weight must contain at least one non-zero number")
    return weights
