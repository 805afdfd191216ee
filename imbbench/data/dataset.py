"""A table of features with its classes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    """A table of features with its classes, ready to compare on.

    Attributes
    ----------
    name : str
    X : DataFrame
        Features. Names are distinct texts. A column is float64, finite or NaN, or else categorical
        with sorted text categories. The index is each row's position in the source table.
    y : ndarray of int
        Classes numbered by falling size. In a binary task 1 is the positive class.
    classes : tuple of str
        The user's label for each class number.
    target : str
        The name of the class column.
    groups : ndarray of int or None
        Rows with the same number stay on one side of every split.
    times : ndarray of float or None
        With these, models are tested only on rows later than all that they were trained on.
    family : str
        The parent table that this one was cut from, if any.
    citation : str
    notices : tuple of str
        What a user should know before trusting a score on it.
    """

    name: str
    X: pd.DataFrame
    y: NDArray[np.int64]
    classes: tuple[str, ...]
    target: str = "class"
    groups: NDArray[np.int64] | None = None
    times: NDArray[np.float64] | None = None
    family: str = ""
    citation: str = ""
    notices: tuple[str, ...] = ()
