"""Trial fits that catch a method whose score would not be its own.

Two mistakes cannot be prevented from outside a method. It may keep something from one fit to the
next, and so know a fold's test rows from the fold before. Or it may judge a row by the other rows
of the batch, which no row has when it arrives alone.

Both are tried on made-up rows, and both verdicts are tests of significance that hold however
random a method is. An honest method fails one less than once in 100,000 times.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imbbench.data.prediction import Floats, Labels
from imbbench.fit.classifier import fit_classifier
from imbbench.fit.encoding import Encoded
from imbbench.fit.guard import MethodError, guarded
from imbbench.fit.resolve.method import Method
from imbbench.fit.resolve.step import Step
from imbbench.fit.split import Split
from imbbench.fit.stages import apply_stage

REMEMBERS = (
    "it remembers rows from an earlier fit, so it would know the test rows of later folds. Keep "
    "what fit learns on the object itself, and not in a class attribute, global, default "
    "argument, cache or file, and make a new object each time"
)
USES_BATCH = (
    "what it says of a row depends on the other rows that are predicted with it. Learn any scaling "
    "or threshold in fit, and treat each row alone"
)

_BUILT_IN = "imbbench-plugins"
_ROWS = 80
_ROWS_OF_OTHER_CLASSES = 10
# For an honest method the evidence is a sum with random signs, which exceeds z
# standard deviations with a chance below exp(-z * z / 2).
_CERTAIN = 6.0
# Rounds for a method whose answers vary. One that repeats itself exactly may pass in the first.
_FEWEST_ROUNDS, _MOST_ROUNDS = 3, 30
# Evidence that grows by less than this in a round is not worth more fits.
_LEAST_GROWTH = 0.9
# By chance, a row's outputs in 15 batches all exceed those in 15 others once in 77 million times.
_BATCHES = 15
# Differences below this share of an output's spread are put down to rounding.
_ROUNDING = 1e-3

# Gives a row for each row of its input, with a column for each of the method's outputs.
Predictor = Callable[[Encoded], Floats]


def needs_trial(method: Method) -> bool:
    """Tell whether a method has code from elsewhere. The tests try the built-in steps."""
    return any(step.entry.plugin != _BUILT_IN for step in method.steps())


def find_mistake(method: Method, split: Split) -> str | None:
    """Return a method's mistake in words, "" if it has none, or None if it cannot be tried."""
    split = split.with_encoding(method.encoding_for(split.features))
    # A method that needs more rows than the small trial has gets as many as the fold has.
    for size in sorted({_ROWS, max(_ROWS, len(split.train) // 2)}):
        trial = Trial(split, method.stages, method.classifier, method.by_members, size)
        with suppress(MethodError):
            if trial.remembers():
                return REMEMBERS
            return USES_BATCH if trial.uses_batch() else ""
    return None


@dataclass(frozen=True, eq=False)
class Trial:
    """A method's stages and classifier, to be tried on rows like the training rows of a split.

    Each fit has about twice ``size`` rows.
    """

    split: Split
    stages: Sequence[Step]
    classifier: Step
    by_members: bool = False
    size: int = _ROWS

    def remembers(self) -> bool:
        """Tell whether a fit knows labels that only an earlier fit was given.

        Each round teaches the method some new rows with labels from a coin, and asks about them
        after a fit on other rows. It does so again with the labels swapped. The first answers show
        a memory that keeps the first thing it was told. The change between the answers shows even
        a faint memory, since the rest of what the method learnt is the same both times.
        """
        size = self.size
        total: Floats | float = 0.0
        for done in range(1, _MOST_ROUNDS + 1):
            # Each round has a size of its own, for a cache that goes by the shape of the data.
            rest = np.append(np.zeros(size + done, dtype=int), self._other_classes)
            count = size + len(rest)
            rows, own = self._made_up(size + count), np.arange(size, size + count)
            taught, coins = np.arange(size), self._random.integers(2, size=size)
            answers = []
            for labels in (coins, 1 - coins):
                self.fit(rows[np.append(taught, own[size:])], np.append(labels, rest))
                answers.append(self.fit(rows[own], np.append(taught % 2, rest))(rows[taught]))
            first, second = answers
            clues = np.hstack([first - first.mean(axis=0), first - second])
            sizes = np.linalg.norm(clues, axis=0)
            total = total + (2 * coins - 1) @ clues / np.where(sizes > 0, sizes, 1)
            evidence = np.max(total) / np.sqrt(done)
            if evidence > _CERTAIN:
                return True
            has_had_chance = done >= _FEWEST_ROUNDS or np.array_equal(first, second)
            if has_had_chance and evidence < _LEAST_GROWTH * np.sqrt(done):
                break
        return False

    def uses_batch(self) -> bool:
        """Tell whether rows get other outputs among the highest rows than among the lowest.

        The batches have one size and a random order, so neither rounding nor random draws can tell
        the two kinds apart time after time.
        """
        size = self.size
        # Classes of nearly one size keep a weak classifier from giving every row one label.
        y = np.concatenate([np.arange(size * 5 // 2) % 5 % 2, self._other_classes])
        predict = self.fit(self._made_up(len(y), like=y), y)
        rows = self._made_up(size, like=np.arange(size) % 2)
        usual = predict(rows)
        ranked, rounding = np.lexsort(usual.T), _ROUNDING * usual.std(axis=0) + 1e-6

        def among(company: Labels) -> Floats:
            batch = np.append(np.arange(size), np.resize(company, 2 * size))
            order = self._random.permutation(len(batch))
            return predict(rows[batch[order]])[np.argsort(order)[:size]]

        low, high = [], []
        for _ in range(_BATCHES):
            low.append(among(ranked[: size // 8]))
            high.append(among(ranked[-size // 8 :]))
            gap = np.maximum(np.min(low, 0) - np.max(high, 0), np.min(high, 0) - np.max(low, 0))
            # One row alone may lie on the boundary, where rounding changes its label.
            if np.count_nonzero((gap > rounding).any(axis=1)) < 2:
                return False
        return True

    def fit(self, X: Encoded, y: Labels) -> Predictor:
        """Fit new objects for the stages and the classifier, each with its first setting."""
        seed, step = self.split.seed, self.classifier
        order = np.random.default_rng(seed).permutation(len(y))
        data = replace(
            self.split.prepare(()),
            X=X[order],
            y=y[order].astype(np.int64),
            X_test=None,
            original_counts=np.bincount(y),
        )
        for stage in self.stages:
            data = apply_stage(data, stage, stage.settings[0], seed)
        setting = step.settings[len(step.settings) // 2]
        fitted = fit_classifier(step, setting.params, data, "", None, seed)

        def predict(rows: Encoded) -> Floats:
            with guarded("a transformer", seed):
                rows = data.transformed(rows)
            said = fitted.own_output(rows, by_members=self.by_members).prediction
            columns: list[NDArray[Any]] = [said.y_pred == 1]
            for scores in (said.y_score, said.y_proba):
                if scores is not None:
                    columns.append(scores if scores.ndim == 1 else scores[:, 1])
            return np.column_stack(columns).astype(float)

        return predict

    @cached_property
    def _random(self) -> np.random.Generator:
        return np.random.default_rng(self.split.seed).spawn(2)[1]

    @property
    def _other_classes(self) -> Labels:
        return np.repeat(np.arange(2, self.split.n_classes), _ROWS_OF_OTHER_CLASSES)

    def _made_up(self, count: int, like: Labels | None = None) -> Encoded:
        """Return new rows, each cell drawn from its column in the training rows.

        ``like`` gives the class to draw each row from, and otherwise any will do.
        """
        features, train, y = self.split.features, self.split.train, self.split.train_rows.y

        def choose_rows(n_columns: int) -> Labels:
            rows = self._random.choice(train, (count, n_columns))
            for label in () if like is None else np.unique(like):
                chosen = like == label
                rows[chosen] = self._random.choice(train[y == label], rows[chosen].shape)
            return rows

        made = features.drawn(choose_rows)
        return self.split.prepare(()).encoder.encode(made, np.arange(count))
