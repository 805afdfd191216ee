"""What a model says about a set of rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Labels = NDArray[np.integer]
Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Prediction:
    """Labels, and the scores and probabilities that the classifier offers.

    ``y_score`` rises with the positive class; with more than two classes it has a column for each.
    ``y_proba`` always has a column for each class.
    """

    y_pred: Labels
    y_score: Floats | None = None
    y_proba: Floats | None = None


def narrow(labels: NDArray[np.generic], n_classes: int) -> Labels:
    """Return labels as small integers, since very many are held at once."""
    return labels.astype(np.int8 if n_classes < 128 else np.int32)


def confusion_matrix(
    y: Labels, y_pred: Labels, n_classes: int, weights: Floats | None = None
) -> NDArray[Any]:
    """Count the rows, or add up their weights, as ``[true][predicted]``."""
    cells = y.astype(np.intp) * n_classes + y_pred
    return np.bincount(cells, weights, n_classes**2).reshape(n_classes, n_classes)
