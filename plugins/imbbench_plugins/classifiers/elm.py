"""The plain and weighted extreme learning machine, and one whose costs are evolved."""

from typing import Any, Self

import numpy as np
from scipy.optimize import differential_evolution
from sklearn.utils import check_random_state

from imbbench_plugins import checks
from imbbench_plugins.checks import Floats
from imbbench_plugins.classifiers.elm_base import LEAST_RIDGE, LargestOutput

_WIDEST_COST = 1000.0


class ELMClassifier(LargestOutput):
    """Extreme learning machine: random sigmoid units and least-squares output weights."""

    def __init__(
        self,
        n_hidden: int = 10,
        n_estimators: int = 1,
        C: float | None = None,
        class_weight: Any = None,
        random_state: Any = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.n_estimators = n_estimators
        self.C = C
        self.class_weight = class_weight
        self.random_state = random_state

    def _validate_params(self) -> None:
        super()._validate_params()
        if self.C is not None:
            checks.number("C", self.C)
        if not isinstance(self.class_weight, dict):
            checks.one_of("class_weight", self.class_weight, (None, "balanced"))

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, codes, weights = self._start(X, y, sample_weight)
        if self.class_weight == "balanced":
            sizes = np.bincount(codes, weights)
            costs = sizes.mean() / np.where(sizes > 0, sizes, 1)
        else:
            costs = np.array([(self.class_weight or {}).get(label, 1.0) for label in self.classes_])
        ridge = LEAST_RIDGE if self.C is None else 1 / self.C
        self.output_weights_ = self._solve(self._moments(X, codes, weights), costs, ridge)
        return self


class ECSELMClassifier(LargestOutput):
    """Evolutionary cost-sensitive ELM: class costs that maximise WCA on the training rows."""

    def __init__(
        self,
        w: Any = None,
        n_hidden: int = 10,
        n_estimators: int = 30,
        population: int = 10,
        generations: int = 15,
        random_state: Any = None,
    ) -> None:
        self.w = w
        self.n_hidden = n_hidden
        self.n_estimators = n_estimators
        self.population = population
        self.generations = generations
        self.random_state = random_state

    def _validate_params(self) -> None:
        super()._validate_params()
        checks.count("population", self.population)
        checks.count("generations", self.generations)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, codes, weights = self._start(X, y, sample_weight)
        sizes = np.bincount(codes, weights)
        # Over counts and not summed weights, which would cancel a cost that comes as weights.
        worth = checks.class_weights(self.w, len(sizes)) / np.bincount(codes)
        moments = self._moments(X, codes, weights)
        hidden = self._hidden(X).swapaxes(0, 1).reshape(len(X), -1)

        def costs_of(logs: Floats) -> Floats:
            costs = np.exp(np.append(0.0, logs))
            return np.asarray(costs * sizes.sum() / (costs @ sizes))

        def loss(logs: Floats) -> float:
            outputs = self._solve(moments, costs_of(logs), LEAST_RIDGE).reshape(-1, len(sizes))
            wrong = (hidden @ outputs).argmax(axis=1) != codes
            return float((worth[codes] * weights) @ wrong)

        found = differential_evolution(
            loss,
            [(-np.log(_WIDEST_COST), np.log(_WIDEST_COST))] * (len(sizes) - 1),
            popsize=self.population,
            maxiter=self.generations,
            polish=False,
            rng=check_random_state(self.random_state).randint(2**31),
        )
        # Where many costs fit the training rows equally well, the middle of them is safest.
        best = found.population[found.population_energies <= found.fun + 1e-12]
        middle = best.mean(axis=0)
        self.costs_ = costs_of(middle if loss(middle) <= found.fun + 1e-12 else found.x)
        self.output_weights_ = self._solve(moments, self.costs_, LEAST_RIDGE)
        return self
