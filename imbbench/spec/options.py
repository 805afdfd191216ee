"""Every option, declared once. Its flag, keyword, study key, help and check follow from that.

First comes how an option is declared, and then the options of data, of a run and of the tests.
"""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

from imbbench.errors import InputError, suggest
from imbbench.spec.pair_tests import ACROSS_DATASETS
from imbbench.spec.requests import Condition, Limit, parse_conditions, parse_limit

NUMBER = (float, int)


class Allowed(NamedTuple):
    """The values that an option takes: in ``words``, as a ``test``, and how to ``tidy`` one."""

    words: str
    test: Callable[[Any], object]
    tidy: Callable[[Any], Any] = lambda value: value


@dataclass(frozen=True)
class Option:
    """``types`` are those that a value may have, and a flag is read as the first of them."""

    default: Any
    types: tuple[type, ...]
    placeholder: str
    help: str
    allowed: Allowed | None

    @property
    def repeatable(self) -> bool:
        return bool(self.default == ())

    @property
    def description(self) -> str:
        """The help, followed by the choices and the default."""
        sentences = [self.help]
        if self.allowed and self.allowed.words.startswith("one of"):
            sentences.append(f"{self.allowed.words.capitalize()}.")
        if self.repeatable:
            sentences.append("Repeatable.")
        elif self.default is not None and self.default is not False:
            sentences.append(f"Default: {self.default}.")
        return " ".join(sentences)

    def checked(self, name: str, value: Any) -> Any:
        """Return a value in its tidy form. For a repeatable option that is a tuple."""
        if value is None and self.default in (None, ()):
            return self.default
        if not self.repeatable:
            return self._checked_item(name, value)
        is_list = isinstance(value, Iterable) and not isinstance(value, str)
        return tuple(self._checked_item(name, item) for item in (value if is_list else [value]))

    def _checked_item(self, name: str, value: Any) -> Any:
        if self.allowed is None:
            return value
        if not self.allowed.test(value):
            raise InputError(f"{flag(name)} takes {self.allowed.words}, not {value!r}.")
        return self.allowed.tidy(value)


def option(
    default: Any,
    types: type | tuple[type, ...],
    placeholder: str,
    help: str,
    allowed: Allowed | None = None,
) -> Any:
    """Declare a field of an :class:`OptionGroup`.

    One whose default is ``()`` is repeatable. A switch whose default is None also has ``--no-``.
    """
    types = types if isinstance(types, tuple) else (types,)
    declared = Option(default, types, placeholder, help, allowed)
    return field(default=default, metadata={"option": declared})


class OptionGroup:
    """The base of a frozen dataclass of options. Making one checks each value."""

    def __post_init__(self) -> None:
        for name, declared in options_of(self).items():
            object.__setattr__(self, name, declared.checked(name, getattr(self, name)))

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """Like the constructor, but a misspelt keyword is an InputError."""
        check_keywords(keywords, options_of(cls))
        return cls(**keywords)

    @classmethod
    def among(cls, keywords: Mapping[str, Any]) -> Self:
        """Make the group from those of the keywords that are its own and are not None."""
        own = (name for name in options_of(cls) if keywords.get(name) is not None)
        return cls(**{name: keywords[name] for name in own})


def whole(low: int, high: int) -> Allowed:
    def test(value: Any) -> bool:
        is_whole = not isinstance(value, bool) and isinstance(value, Integral)
        return is_whole and low <= value <= high

    return Allowed(f"a whole number from {low} to {high}", test, int)


def real(words: str, test: Callable[[Any], bool]) -> Allowed:
    return Allowed(words, lambda value: isinstance(value, Real) and test(value))


def one_of(*choices: str) -> Allowed:
    words = f"one of {', '.join(choices)}"
    return Allowed(
        words, lambda value: isinstance(value, str) and value.lower() in choices, str.lower
    )


def options_of(group: Any) -> dict[str, Option]:
    """Return the options of a group, such as ``DataOptions``, by keyword."""
    return {one.name: one.metadata["option"] for one in fields(group) if one.metadata}


def document(*groups: Any) -> str:
    """Return the options of some groups as the entries of a docstring's section."""
    return "".join(
        f"\n{name} : {'list of ' if one.repeatable else ''}{one.types[0].__name__}"
        f"\n    {one.description}"
        for group in groups
        for name, one in options_of(group).items()
    )


def flag(keyword: str) -> str:
    return f"--{keyword.replace('_', '-')}"


def check_keywords(
    given: Iterable[str], known: Collection[str], beside: Collection[str] = ()
) -> None:
    """Refuse an unknown keyword, and suggest the nearest of those and the parameters ``beside``."""
    for name in given:
        if name not in known:
            raise InputError(f"There is no option '{name}'. {suggest(name, [*beside, *known])}")


def given_options(options: Any) -> dict[str, Any]:
    """Return the options of a group that differ from their defaults, by keyword."""
    values = ((one, getattr(options, one.name)) for one in fields(options) if one.metadata)
    return {
        one.name: value
        for one, value in values
        if type(value) is not type(one.default) or value != one.default
    }


def as_flags(keywords: Mapping[str, Any], group: Any) -> Iterator[str]:
    """Yield the words of a command line that set those of the keywords that a group declares."""
    declared = options_of(group)
    for name, value in keywords.items():
        if name not in declared or value is None or value is False:
            continue
        if declared[name].types == (bool,):
            yield flag(name)
            continue
        for text in map(str, value if declared[name].repeatable else [value]):
            yield from [f"{flag(name)}={text}"] if text.startswith("-") else [flag(name), text]


_SEPARATORS = {"tab": "\t", r"\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
_DECIMALS = {".": ".", ",": ",", "point": ".", "comma": ","}


def _separator(text: object) -> str:
    return _SEPARATORS.get(str(text).lower(), str(text))


def _is_encoding(name: str) -> bool:
    try:
        "a".encode(name)
    except (LookupError, TypeError, ValueError):
        return False
    return True


_COLUMN = (str, int)
_LINE = Allowed(
    "a line number, counted from 1",
    # header=False is the same as header=0.
    lambda line: isinstance(line, int) and line is not True and line >= 0,
    int,
)
_SEPARATOR = Allowed(
    "one character, 'tab' or 'space'",
    lambda text: len(_separator(text)) == 1 and _separator(text) not in "\"'\\\r\n",
    _separator,
)
_DECIMAL = Allowed(
    "'point' or 'comma'",
    lambda mark: str(mark).lower() in _DECIMALS,
    lambda mark: _DECIMALS[mark.lower()],
)
_GAP = real("a number of days or units, from 0", lambda gap: 0 <= gap < float("inf"))
_ENCODING = Allowed("a name such as utf-8, cp1252, cp1251 or shift-jis", _is_encoding)


@dataclass(frozen=True, kw_only=True)
class ReadingOptions(OptionGroup):
    """How a file is written, and what to leave out of it. One value may stand for a list."""

    drop: Sequence[Any] = option((), _COLUMN, "COL", "Leave a column out.")
    missing: Sequence[Any] = option((), str, "TEXT", "A further value that means 'no value'.")
    separator: str | None = option(
        None, str, "CHAR", "What separates columns: a character, 'tab' or 'space'.", _SEPARATOR
    )
    encoding: str | None = option(
        None, str, "NAME", "The text encoding, such as cp1251.", _ENCODING
    )
    header: int | None = option(
        None, int, "LINE", "The line with the column names, or 0 for none.", _LINE
    )
    skip_line: Sequence[int] = option((), int, "LINE", "Leave a line of the file out.", _LINE)
    decimal: str | None = option(
        None, str, "MARK", "The decimal mark: 'point' or 'comma'.", _DECIMAL
    )
    sheet: str | int | None = option(
        None, (str, int), "NAME", "The sheet, zip member or variable, by name or position from 1."
    )
    transpose: bool = option(
        False, bool, "", "Samples are columns, as in gene tables; --target names a row."
    )


@dataclass(frozen=True, kw_only=True)
class DataOptions(ReadingOptions):
    """The keywords of :func:`imbbench.load_dataset`."""

    target: Any = option(
        None, _COLUMN, "COL", "The class column, by name or position from 1. Default: the last."
    )
    positive: Sequence[Any] = option(
        (), str, "LABEL", "The positive class. Default: the minority; of near-equal ones, 1 or yes."
    )
    group: Any = option(
        None, _COLUMN, "COL", "Keep rows with the same value here on one side of every split."
    )
    time: Any = option(None, _COLUMN, "COL", "Test only on rows that are later in this column.")
    gap: float | None = option(
        None, NUMBER, "N", "Train on no row within N days (or units) before a test period.", _GAP
    )
    as_is: bool = option(
        False, bool, "", "Infer no roles: every column is a feature, and rows are shuffled."
    )
    nominal: Sequence[Any] = option(
        (), _COLUMN, "COL", "Read a column as categories, exactly as written."
    )
    text: Sequence[Any] = option((), _COLUMN, "COL", "Read a column as free text.")
    feature: Sequence[Any] = option(
        (), _COLUMN, "COL", "Keep a column that seems an identifier, or known only afterwards."
    )
    split: Any = option(
        None, _COLUMN, "COL", "Take the folds from this column: numbers, or train and test."
    )
    date_order: str | None = option(
        None, str, "ORDER", "How to read 01/02/03.", one_of("dmy", "mdy", "ymd")
    )


@dataclass(frozen=True)
class Source:
    """All that it takes to read a dataset again. Every field is JSON-able.

    ``text`` is the name or path as a command takes it, or nothing for data in memory. ``options``
    are the data options that were given, by keyword. ``files`` are the absolute paths that were
    read, which no output may overwrite.
    """

    text: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    files: Sequence[str] = ()

    @property
    def is_catalogued(self) -> bool:
        """Whether it is a registered dataset, whose columns and classes are taken as they are."""
        return bool(self.text) and not self.files


_MOST_CONDITIONS = 100


def _is_text_or_path(value: object) -> bool:
    return isinstance(value, str | PathLike) and value != ""


def _name_or_folder(value: str | Path) -> str:
    """Put ./ before a path of one part, so that it cannot be taken for a registered name."""
    return f"./{value}" if isinstance(value, Path) and len(value.parts) == 1 else str(value)


_FILE = Allowed("the path of a file", _is_text_or_path, str)
_STORED = Allowed("one name, such as field, or one folder", _is_text_or_path, _name_or_folder)
_CONFIDENCE = real("a level from 0.5 to below 1, such as 0.9", lambda level: 0.5 <= level < 1)
_SHARE = real("a share above 0 and below 1, such as 0.02 for 2%", lambda share: 0 < share < 1)
_SECONDS = real("seconds above 0, or inf for no limit", lambda seconds: seconds > 0)


@dataclass(frozen=True, kw_only=True)
class TrainingOptions(OptionGroup):
    """The options of a single fit, which ``compare`` and ``fit`` share."""

    seed: int = option(0, int, "N", "The seed of splits and methods.", whole(0, 2**32 - 1))
    scale: str = option(
        "standard", str, "HOW", "How to scale numbers.", one_of("standard", "minmax", "none")
    )
    missing_indicators: bool = option(
        False, bool, "", "Add a 0/1 column for each numeric column with gaps."
    )
    search: int | None = option(
        None, int, "N", "Tune each method on N random candidates.", whole(1, 10_000)
    )
    require: Sequence[str] = option(
        (), str, "LIMIT", "A limit on tpr, fpr, precision or flagged, such as 'tpr>=0.9'."
    )
    confidence: float = option(
        0.9, NUMBER, "LEVEL", "How sure it must be that a limit holds on new rows.", _CONFIDENCE
    )
    prevalence: float | None = option(
        None, NUMBER, "SHARE", "The positive share where the model will be used.", _SHARE
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        texts = dict.fromkeys(limit.text for limit in self.limits)
        object.__setattr__(self, "require", tuple(texts))

    @property
    def limits(self) -> list[Limit]:
        return [parse_limit(text) for text in self.require]


@dataclass(frozen=True, kw_only=True)
class RunOptions(TrainingOptions):
    """The cross-validation, and where and how long it may run."""

    folds: int = option(10, int, "N", "Folds of the cross-validation.", whole(2, 1000))
    repeats: int = option(1, int, "N", "Times to repeat it on other splits.", whole(1, 1000))
    jobs: int | None = option(
        None, int, "N", "Worker processes; 0 runs in this one. Default: all cores.", whole(0, 1024)
    )
    timeout: float = option(
        3600.0, NUMBER, "SECONDS", "The most that a method may take on a fold.", _SECONDS
    )
    scheduler: str | None = option(
        None, str, "ADDRESS", "Run on the workers of this Dask scheduler."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.scheduler is not None and self.jobs is not None:
            raise InputError("A cluster has its own workers. Leave out --jobs or --scheduler.")


@dataclass(frozen=True, kw_only=True)
class Settings(RunOptions):
    """All the settings of a comparison."""

    sanity: bool = option(False, bool, "", "Also run on shuffled labels, to catch a leak.")
    holdout: str | None = option(
        None, str, "FILE", "Score the chosen method, once, on this file.", _FILE
    )
    importance: bool | None = option(
        None, bool, "", "Measure which columns matter to the chosen method. Default: with a cost."
    )
    by: Sequence[str] = option((), str, "COL", "Also score each value of this column apart.")
    vary: Sequence[str] = option(
        (), str, "WHAT=V,V", "Also run on changed training rows: noise=0.1, ratio=20 or size=0.5."
    )
    challenge: str | None = option(
        None, str, "METHOD", "Test a method or resampler against the plain remedies."
    )
    predictions: Sequence[str] = option(
        (), str, "FILE", "Add predictions made elsewhere on the folds of 'imbbench splits'.", _FILE
    )
    against: str | None = option(
        None, str, "NAME|DIR", "Add stored results: field, or an earlier --out.", _STORED
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.conditions) > _MOST_CONDITIONS:
            raise InputError(f"--vary takes at most {_MOST_CONDITIONS} values in all. List fewer.")

    @property
    def conditions(self) -> list[Condition]:
        return list(dict.fromkeys(one for text in self.vary for one in parse_conditions(text)))


_LEVEL = real("a level above 0 and at most 0.5, such as 0.05", lambda level: 0 < level <= 0.5)
_WIDTH = real("a difference in the metric, such as 0.01", lambda width: 0 <= width < math.inf)
_CORRECTIONS = one_of("holm", "hochberg", "benjamini-hochberg", "nemenyi")


@dataclass(frozen=True)
class Options(OptionGroup):
    """How methods are tested against each other. Intervals have the level 1 - ``alpha``."""

    control: str | None = option(
        None, str, "METHOD", "Test this method against each other one, and no other pair."
    )
    alpha: float = option(0.05, NUMBER, "LEVEL", "The significance level.", _LEVEL)
    test: str = option(
        "wilcoxon", str, "NAME", "The test across datasets.", one_of(*ACROSS_DATASETS)
    )
    correction: str = option("holm", str, "NAME", "The allowance for many pairs.", _CORRECTIONS)
    rope: float | None = option(
        None,
        NUMBER,
        "WIDTH",
        "The largest difference that does not matter. "
        "Default: 0.01, or for a cost 1% of the cost with no model.",
        _WIDTH,
    )
    zeros: str = option(
        "split", str, "RULE", "What Wilcoxon's test does with ties.", one_of("split", "drop")
    )
    average: str = option(
        "pooled", str, "HOW", "Pool the folds' counts, or average.", one_of("pooled", "folds")
    )
    latex_name: Sequence[str] = option(
        (), str, "LABEL=TEX", "Name a method in LaTeX tables by this code, which is not escaped."
    )
    all_pairs: bool = option(False, bool, "", "Test every pair, and correct for them all.")

    def __post_init__(self) -> None:
        if isinstance(self.latex_name, Mapping):
            texts = [f"{label}={code}" for label, code in self.latex_name.items()]
            object.__setattr__(self, "latex_name", texts)
        super().__post_init__()
        if self.correction == "nemenyi" and self.test != "wilcoxon":
            raise InputError(
                "Nemenyi's test compares mean ranks and cannot correct another. Leave out --test, "
                "or choose another --correction."
            )

    def latex_names(self, methods: Sequence[str]) -> dict[str, str]:
        """Return the LaTeX code for those of the methods that have one."""
        names = {}
        for text in self.latex_name:
            # A label may hold "=" itself, so the longest that fits is meant.
            if fitting := [label for label in methods if text.startswith(f"{label}=")]:
                label = max(fitting, key=len)
                names[label] = text[len(label) + 1 :]
        return names

    def check(self, methods: Sequence[str]) -> None:
        """Refuse options that name a method that is not among these."""
        if self.control is not None and self.control not in methods:
            raise InputError(
                f"The control '{self.control}' is not among the methods compared. "
                f"{suggest(str(self.control), methods)}"
            )
        for text in self.latex_name:
            if not any(text.startswith(f"{label}=") for label in methods):
                raise InputError(
                    f"--latex-name takes LABEL=TEX for a method that is compared, and '{text}' "
                    f"names none. {suggest(text.partition('=')[0], methods)}"
                )
