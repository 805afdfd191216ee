"""The cost-sensitive support vector machine."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC

from imbbench_plugins import checks
from imbbench_plugins.checks import Floats


class CSSVMClassifier(ClassifierMixin, BaseEstimator):
    """Linear SVM whose slack on positive rows costs cost_ratio times more."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {}

    def __init__(self, cost_ratio: float = 1.0, C: float = 1.0) -> None:
        self.cost_ratio = cost_ratio
        self.C = C

    def _validate_params(self) -> None:
        checks.number("C", self.C)
        checks.number("cost_ratio", self.cost_ratio)

    def fit(self, X: Any, y: Any) -> Self:
        self._validate_params()
        self.classes_, sizes = np.unique(y, return_counts=True)
        costs = np.array([1, self.cost_ratio])
        weights = costs * sizes.sum() / (costs @ sizes)
        by_class = dict(zip(self.classes_.tolist(), weights.tolist(), strict=True))
        self.svm_ = SVC(kernel="linear", C=self.C, class_weight=by_class).fit(X, y)
        return self

    def decision_function(self, X: Any) -> Floats:
        return np.asarray(self.svm_.decision_function(X))

    def predict(self, X: Any) -> Any:
        return self.svm_.predict(X)
