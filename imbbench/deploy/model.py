"""A trained model, and all that can be done with it. The commands use this too."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbbench.data.loading import load_dataset
from imbbench.data.prediction import Floats, Prediction
from imbbench.deploy.evaluation import Evaluation, evaluate
from imbbench.deploy.fitting import FitRequest
from imbbench.deploy.predicting import prediction_table
from imbbench.errors import InputError, explain, warn_caller
from imbbench.fit.guard import MethodError
from imbbench.io.writing import atomically, refuse_overwriting
from imbbench.registry.discovery import Files
from imbbench.registry.user_files import FileLoader
from imbbench.spec.options import DataOptions, Settings, TrainingOptions, check_keywords, options_of
from imbbench.store.models.archive import SavedModel, read_model, write_model
from imbbench.text import counted, interval, number, quoted
from imbbench.wording import Finding, spoken

Notify = Callable[[Finding], None]

_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")
_TRUTHS = {"true": True, "false": False}


def fit_model(
    data: Any, method: Any, *, metric: str | None = None, plugins: Files = (), **options: Any
) -> "Model":
    """Train one method on all rows, as ``imbbench fit`` does.

    Parameters
    ----------
    data : str, path, table, (X, y) or Dataset
        As in :func:`load_dataset`.
    method : str or estimator
        Such as ``"threshold+logistic"``.
    metric : str, optional
        What tuning aims at: by default gmean, or f1 for more than two classes.
    plugins : list of paths
        Plugin files.
    seed, scale, require, confidence, prevalence, missing_indicators, search
        As in :func:`compare`.
    **options
        How the data is read, as in :func:`load_dataset`.

    Returns
    -------
    Model

    Raises
    ------
    InputError
        If the input cannot be used, the method fails, the limits cannot be promised, or the model
        would give every row the same label.
    """
    with _reporting(None) as notices:
        known = options_of(TrainingOptions) | options_of(DataOptions)
        check_keywords(options, known, beside=["method", "metric", "plugins"])
        training = {key: options.pop(key) for key in options_of(TrainingOptions) if key in options}
        plugins = _files(plugins)
        dataset = load_dataset(data, plugins=plugins, **options)
        request = FitRequest.of(dataset, method, metric, plugins, TrainingOptions(**training))
        return Model(request.train(notices.append), plugins, inputs=request.input_files)


def load_model(path: str | Path, *, trust: bool = False, plugins: Files = ()) -> "Model":
    """Load a model that ``imbbench fit`` or :meth:`Model.save` wrote.

    Parameters
    ----------
    path : path
    trust : bool
        Allow classes that are not imbbench's own, whose code then runs. Give it only for a file
        that you made, or whose maker you trust.
    plugins : list of paths
        The files that define such classes.

    Returns
    -------
    Model

    Raises
    ------
    InputError
        If the file is no model, or names a class that needs ``trust``.
    """
    return open_model(Path(path).expanduser(), plugins, None, trust=trust)


def open_model(path: Path, plugins: Files, on_notice: Notify | None, *, trust: bool) -> "Model":
    """Import the files that define a model's classes, then load it."""
    with _reporting(on_notice) as notices:
        loader = FileLoader()
        for file in _files(plugins):
            try:
                loader.load(file)
            except (Exception, SystemExit) as error:
                raise InputError(f"'{file}' cannot be imported: {explain(error)}") from error
        saved, found = read_model(path, trust=trust)
        notices += found
    return Model(saved, plugins, on_notice=on_notice)


class Model:
    """A trained model, from :func:`fit_model` or :func:`load_model`.

    Its methods take a pandas, polars or Arrow table, a list of dicts, an array or a file. Columns
    that have names are matched by them. The commands' options for reading, such as ``missing`` and
    ``date_order``, are keywords here, and their notices are :class:`Notice` warnings.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted as scikit-learn sorts them. They are numbers or booleans if the training
        table's labels spelt those.
    positive_ : label or None
        The positive class of two.
    threshold_ : float or None
        The probability above which a row is flagged, if that alone decides it.
    chosen_ : dict
        The values that tuning chose.
    feature_names_in_ : ndarray of str
    """

    def __init__(
        self,
        saved: SavedModel,
        plugins: Files = (),
        inputs: Sequence[str | Path] = (),
        on_notice: Notify | None = None,
    ) -> None:
        self._saved, self._plugins = saved, _files(plugins)
        self._inputs, self._on_notice = inputs, on_notice
        training = saved.predictor.training
        self._labels = _typed(training.classes)
        self.classes_ = np.sort(self._labels)
        self.positive_ = self._labels.tolist()[1] if len(self._labels) == 2 else None
        self.threshold_ = saved.about.get("threshold")
        self.chosen_ = {name: value for name, value in saved.about.items() if "." in name}
        self.feature_names_in_ = np.array(list(training.columns), dtype=object)

    def predict(self, data: Any, **options: Any) -> NDArray[Any]:
        """Return each row's label. The rows need any cost columns that the model decides by."""
        with _reporting(self._on_notice) as notices:
            return self._labels[self._predict(data, options, notices, decide=True).y_pred]

    def predict_proba(self, data: Any, **options: Any) -> Floats:
        """Return each row's probabilities, with a column for each of ``classes_``."""
        with _reporting(self._on_notice) as notices:
            proba = self._predict(data, options, notices, decide=False).y_proba
        if proba is None:
            raise InputError(
                "The model gives no probabilities. To have them, fit it again with enough rows, "
                "groups or periods of the smallest class to calibrate on."
            )
        return proba[:, np.argsort(self._labels)]

    def _predict(
        self, data: Any, options: dict[str, Any], notices: list[Finding], *, decide: bool
    ) -> Prediction:
        rows = self._saved.predictor.read(data, DataOptions.from_keywords(options), decide=decide)
        notices += rows.notices
        return self._saved.predictor.predict(rows, decide=decide)

    def predictions(
        self,
        data: Any,
        *,
        keep: str | Sequence[str] = (),
        top: int | None = None,
        explain: bool = False,
        **options: Any,
    ) -> pd.DataFrame:
        """Return the table that ``imbbench predict`` writes.

        Parameters
        ----------
        data : table or path
            If it is a pandas table, its index is kept.
        keep : column or list of columns
            Columns of ``data`` to carry through, as text.
        top : int, optional
            Flag the best so many rows, whatever the threshold, and give each row's ``rank``.
        explain : bool
            Give the main reasons for each flagged row.

        Returns
        -------
        DataFrame
            With ``row``, ``prediction``, and ``probability`` or else ``score``.
        """
        with _reporting(self._on_notice) as notices:
            reading, kept = (
                DataOptions.from_keywords(options),
                [keep] if isinstance(keep, str) else keep,
            )
            table = prediction_table(self._saved, data, reading, kept, top, explain, notices)
        if self._on_notice is None:
            # A command writes the labels as training spelt them.
            typed = dict(zip(self._saved.predictor.training.classes, self._labels, strict=True))
            table["prediction"] = table["prediction"].map(typed)
        return table.set_axis(data.index) if isinstance(data, pd.DataFrame) else table

    def reasons(self, data: Any, **options: Any) -> pd.DataFrame:
        """Return ``reason_1`` to ``reason_3`` for each row. They are empty unless it is flagged."""
        return self.predictions(data, explain=True, **options).filter(regex="^reason_")

    def evaluate(
        self,
        data: Any,
        metrics: str | Sequence[str] = (),
        *,
        by: str | Sequence[str] = (),
        all_rows: bool = False,
        **options: Any,
    ) -> Evaluation:
        """Score the model on rows whose class is known, as ``imbbench evaluate`` does.

        Parameters
        ----------
        data : table or path
            With the target column of training, or the one that ``target`` names.
        metrics : str or list of str
            By default the metric of training, tpr, precision and roc-auc.
        by : str or list of str
            Columns for whose values the rows are also scored apart, in ``subgroups``.
        all_rows : bool
            Score the rows that the model was trained on too.

        Returns
        -------
        Evaluation
            With the tables ``scores``, ``limits`` and ``drift``, and ``counts`` and ``sentences``.
        """
        with _reporting(self._on_notice) as notices:
            reading = DataOptions.from_keywords(options)
            wanted = [metrics] if isinstance(metrics, str) else metrics
            columns, saved = Settings(by=by).by, self._saved
            return evaluate(saved, data, wanted, self._plugins, reading, all_rows, notices, columns)

    def save(self, path: str | Path) -> Path:
        """Write the model to a file, for :func:`load_model` and the commands. Return its path."""
        path = Path(path).expanduser()
        with _reporting(self._on_notice):
            check_output(path, self._inputs)
            atomically(path, partial(write_model, self._saved))
        return path

    def summary(self) -> dict[str, str]:
        """Return what ``imbbench fit`` prints: what training chose, and the score to expect."""
        about, baseline = self._saved.about, self._saved.baseline
        cuts = {name: about[name] for name in ("cost_ratio", "threshold") if name in about}
        if any(name.endswith(".cost_ratio") for name in self.chosen_):
            cuts.pop("cost_ratio", None)
        lines = {
            name: f"{value:.4g}" if isinstance(value, float) else str(value)
            for name, value in (self.chosen_ | cuts).items()
        }
        if "expected" in about:
            score, low, high = about["expected"]
            unit = " a row" if baseline.metric.startswith("cost") else ""
            lines["Expected on new rows"] = (
                f"{spoken(baseline.metric)} {number(score)}{unit}{interval((low, high))}"
            )
        return lines

    def _description(self) -> dict[str, str]:
        baseline, classes = self._saved.baseline, ", ".join(map(repr, self.classes_.tolist()))
        if self.positive_ is not None:
            classes += f"; it flags {self.positive_!r}"
        return {
            "Predicts": f"{baseline.roles.target} ({classes})",
            "Trained on": counted(baseline.rows, "row"),
            "Columns": quoted(self.feature_names_in_.tolist()),
            **self.summary(),
        }

    def __repr__(self) -> str:
        lines = (f"  {name}: {text}" for name, text in self._description().items())
        return "\n".join([f"imbbench model {self._saved.predictor.spec.label}", *lines])

    def _repr_html_(self) -> str:
        table = pd.Series(self._description()).to_frame().to_html(header=False, border=0)
        return f"<p>imbbench model <b>{escape(self._saved.predictor.spec.label)}</b></p>{table}"


def check_output(out: Path, inputs: Sequence[str | Path]) -> None:
    """Refuse to overwrite an input, or code that was imported: a plugin, a class or a helper."""
    if not os.path.lexists(out):
        return
    # C4.5 data comes with a file that describes its columns.
    names = [Path(file).parent / f"{Path(file).stem}.names" for file in inputs]
    files = [getattr(module, "__dict__", {}).get("__file__") for module in [*sys.modules.values()]]
    refuse_overwriting([*inputs, *names, *(file for file in files if isinstance(file, str))], [out])


@contextmanager
def _reporting(on_notice: Notify | None) -> Iterator[list[Finding]]:
    """Collect notices, and pass them to a command's ``on_notice``.

    With none the caller is a program. It gets warnings, and errors that name keywords for flags.
    """
    notices = list[Finding]()
    if on_notice:
        yield notices
        for notice in notices:
            on_notice(notice)
        return
    try:
        yield notices
    except MethodError as error:
        raise InputError(str(error)) from error
    warn_caller(notices, stacklevel=4)


def _files(plugins: Files) -> list[Path]:
    return [Path(plugins)] if isinstance(plugins, str | Path) else list(map(Path, plugins))


def _typed(labels: Sequence[str]) -> NDArray[Any]:
    """Return labels in the type that they spell. Codes such as ``007`` stay text."""
    values: list[Any] = []
    if all(map(_WHOLE.fullmatch, labels)):
        values = list(map(int, labels))
    elif all(map(_DECIMAL.fullmatch, labels)):
        values = list(map(float, labels))
    elif all(label.lower() in _TRUTHS for label in labels):
        values = [_TRUTHS[label.lower()] for label in labels]
    return np.array(values) if len(set(values)) == len(labels) else np.array(labels, dtype=object)
