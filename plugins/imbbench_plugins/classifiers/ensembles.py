"""AdaBoost.M1 and bagging over any classifier.

scikit-learn's AdaBoost hands its base weights that sum to 1, which starves a regularised base such
as an SVM, and its bagging fails on a bag without the minority. Both are common here.
"""

from copy import deepcopy
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from imbbench_plugins import checks
from imbbench_plugins.checks import Floats, Labels
from imbbench_plugins.classifiers.targets import encode_classes, row_weights


class _Committee(ClassifierMixin, BaseEstimator):
    _parameter_constraints: ClassVar[dict[str, Any]] = {}

    def __init__(self, base: Any = None, n_estimators: int = 10, random_state: Any = None) -> None:
        self.base = base
        self.n_estimators = n_estimators
        self.random_state = random_state

    def _validate_params(self) -> None:
        checks.count("n_estimators", self.n_estimators)
        if hasattr(self.base, "_parameter_constraints"):
            self.base._validate_params()

    def _start(self, X: Any, y: Any, sample_weight: Any) -> tuple[Floats, Labels, Floats]:
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=np.float64)
        self.classes_, codes = encode_classes(y)
        self.members_: list[Any] = []
        return X, codes, row_weights(sample_weight, len(X))

    def _member(self, random: np.random.RandomState) -> Any:
        member = DecisionTreeClassifier() if self.base is None else deepcopy(self.base)
        seed = random.randint(2**31)
        if hasattr(member, "random_state"):
            member.random_state = seed
        elif hasattr(member, "get_params"):
            nested = [key for key in member.get_params() if key.endswith("__random_state")]
            member.set_params(**dict.fromkeys(nested, seed))
        return member

    def _on_a_draw(
        self, X: Floats, codes: Labels, weights: Floats, random: np.random.RandomState
    ) -> Any:
        """Fit a member on as many rows as there are, drawn with replacement by their weights."""
        rows = random.choice(len(X), len(X), p=weights / weights.sum())
        member = self._member(random) if np.ptp(codes[rows]) else DummyClassifier()
        member.fit(X[rows], codes[rows])
        return member

    def _votes(self, member: Any, X: Floats) -> Floats:
        labels = np.asarray(member.predict(X.copy())).reshape(len(X))
        votes = labels[:, None] == np.arange(len(self.classes_))
        if not votes.any(axis=1).all():
            raise ValueError("the base classifier predicted NaN or an unknown label")
        return np.asarray(votes, dtype=np.float64)

    def _new_rows(self, X: Any) -> Floats:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, reset=False, dtype=np.float64))


class AdaBoostM1Classifier(_Committee):
    """AdaBoost.M1 over any classifier, by weights or else by resampling."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, codes, weights = self._start(X, y, sample_weight)
        random, total = check_random_state(self.random_state), weights.sum()
        self.says_: list[float] = []
        for _ in range(self.n_estimators):
            member = self._member(random)
            if has_fit_parameter(member, "sample_weight"):
                member.fit(X.copy(), codes.copy(), sample_weight=weights.copy())
            else:
                member = self._on_a_draw(X, codes, weights, random)
            wrong = self._votes(member, X).argmax(axis=1) != codes
            error = weights[wrong].sum() / total
            if error == 0 or error >= 0.5 - 1e-12:
                # Such a member has no finite, positive say; it is kept only if it is the first.
                if not self.members_:
                    self.members_, self.says_ = [member], [1.0]
                break
            self.members_.append(member)
            self.says_.append(float(np.log((1 - error) / error)))
            weights = weights / np.where(wrong, 2 * error, 2 * (1 - error))
        return self

    def _tally(self, X: Any) -> Floats:
        X = self._new_rows(X)
        pairs = zip(self.says_, self.members_, strict=True)
        return np.asarray(sum(say * self._votes(member, X) for say, member in pairs))

    def decision_function(self, X: Any) -> Floats:
        """Return the weighted votes, or for two classes the second's less the first's."""
        tally = self._tally(X)
        return tally[:, 1] - tally[:, 0] if tally.shape[1] == 2 else tally

    def predict(self, X: Any) -> Any:
        best = self._tally(X).argmax(axis=1)
        return self.classes_[best]


class BaggingClassifier(_Committee):
    """Bagging over any classifier: the mean of its probabilities, or else of its votes."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, codes, weights = self._start(X, y, sample_weight)
        random = check_random_state(self.random_state)
        for _ in range(self.n_estimators):
            self.members_.append(self._on_a_draw(X, codes, weights, random))
        return self

    def predict_proba(self, X: Any) -> Floats:
        X = self._new_rows(X)
        total = np.zeros((len(X), len(self.classes_)))
        for member in self.members_:
            if not hasattr(member, "predict_proba"):
                total += self._votes(member, X)
                continue
            proba = np.asarray(member.predict_proba(X.copy()))
            columns = getattr(member, "classes_", slice(None))
            total[:, columns] += np.column_stack([1 - proba, proba]) if proba.ndim == 1 else proba
        return total / len(self.members_)

    def predict(self, X: Any) -> Any:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
