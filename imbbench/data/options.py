"""What a user may say about a table: the roles of its columns, and how its file is written."""

import codecs
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from imbbench.errors import InputError, suggest

_SEPARATORS = {"tab": "\t", r"\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
_DECIMALS = {".": ".", ",": ",", "point": ".", "comma": ","}
_DATE_ORDERS = ("dmy", "mdy", "ymd")


@dataclass(frozen=True, kw_only=True)
class DataOptions:
    """The keywords of :func:`imbbench.load_dataset`, checked. One value may stand for a list."""

    target: Any = None
    positive: Sequence[Any] = ()
    group: Any = None
    time: Any = None
    drop: Sequence[Any] = ()
    nominal: Sequence[Any] = ()
    missing: Sequence[Any] = ()
    separator: str | None = None
    encoding: str | None = None
    header: int | None = None
    skip_line: Sequence[int] = ()
    decimal: str | None = None
    date_order: str | None = None
    sheet: str | int | None = None

    def __post_init__(self) -> None:
        tidy: dict[str, Any] = {
            name: _as_tuple(getattr(self, name))
            for name in ("positive", "drop", "nominal", "missing", "skip_line")
        }
        if self.separator is not None:
            tidy["separator"] = _separator(str(self.separator))
        if self.decimal is not None:
            tidy["decimal"] = _DECIMALS[_one_of("--decimal", self.decimal, _DECIMALS)]
        if self.date_order is not None:
            tidy["date_order"] = _one_of("--date-order", self.date_order, _DATE_ORDERS)
        if self.encoding is not None:
            _check_encoding(self.encoding)
        for line in (*tidy["skip_line"], self.header or 0):
            if type(line) is not int or line < 0:
                raise InputError(
                    f"--header and --skip-line take a line number, counted from 1, not {line!r}. "
                    "--header 0 says that there is no header."
                )
        for name, value in tidy.items():
            object.__setattr__(self, name, value)

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> "DataOptions":
        """Like the constructor, but a misspelt keyword is an InputError."""
        known = [field.name for field in fields(cls)]
        for name in keywords:
            if name not in known:
                raise InputError(f"There is no option '{name}'. {suggest(name, known)}")
        return cls(**keywords)


def _as_tuple(value: Any) -> tuple[Any, ...]:
    if value is None:
        return ()
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


def _one_of(flag: str, value: object, allowed: Iterable[str]) -> str:
    if str(value).lower() not in allowed:
        raise InputError(f"{flag} takes {' or '.join(map(repr, allowed))}, not {value!r}.")
    return str(value).lower()


def _separator(text: str) -> str:
    separator = _SEPARATORS.get(text.lower(), text)
    if len(separator) != 1 or separator in "\"'\\\r\n":
        raise InputError(f"--separator takes one character, 'tab' or 'space', not {text!r}.")
    return separator


def _check_encoding(name: str) -> None:
    try:
        "a".encode(codecs.lookup(name).name)
    except (LookupError, TypeError, UnicodeError):
        raise InputError(
            f"Unknown --encoding {name!r}. Give one such as utf-8, cp1252, cp1251 or shift-jis."
        ) from None
