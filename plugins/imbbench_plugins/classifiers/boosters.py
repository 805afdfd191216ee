"""LightGBM and XGBoost, which are extras. Their own parameters are set as any other."""

from typing import Any

_REMEDY = "Install the extra with pip install '.[{}]' in a clone of imbbench."


def lightgbm(random_state: int | None = None) -> Any:
    """LightGBM's gradient-boosted trees (the extra 'lightgbm')."""
    try:
        from lightgbm import LGBMClassifier
    except ImportError as error:
        raise ImportError(f"{error}. {_REMEDY.format('lightgbm')}") from error
    return LGBMClassifier(n_jobs=1, verbose=-1, random_state=random_state)


def xgboost(random_state: int | None = None) -> Any:
    """XGBoost's gradient-boosted trees (the extra 'xgboost')."""
    try:
        from xgboost import XGBClassifier
    except ImportError as error:
        raise ImportError(f"{error}. {_REMEDY.format('xgboost')}") from error
    return XGBClassifier(n_jobs=1, random_state=random_state)
