"""What a user should know about a table before trusting a score on it."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def inspect(X: pd.DataFrame, y: NDArray[np.int64], groups: NDArray[np.int64] | None) -> list[str]:
    """Return the notices that the features and classes call for."""
    return []
