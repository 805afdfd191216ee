"""Counts, lists and scores as imbbench writes them, and users' words escaped for each format."""

import re
import shlex
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import isnan

__all__ = [
    "command_line",
    "counted",
    "interval",
    "latex_text",
    "listed",
    "markdown",
    "number",
    "percent",
    "printable",
    "quoted",
    "shell_word",
    "spreadsheet_text",
    "visible",
]

_LONGEST_VALUE = 60
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# The lone + - = of a verdict is text to a spreadsheet already, and a label such as -1 is a number.
_FORMULA = re.compile(r"(?![+-][0-9]+(\.[0-9]+)?\Z)(\s*[=+\-@].|[\t\r])", re.DOTALL)
# Control characters, lone surrogates and the two non-characters are not allowed in XML.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_MARKDOWN = str.maketrans(
    {**{sign: "\\" + sign for sign in "\\`*_[]|$~#"}, "&": "&amp;", "<": "&lt;", ">": "&gt;"}
)
_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "
    "varsigma sigma tau upsilon varphi chi psi omega"
)
_GREEK_CAPITALS = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
_MATHS = {
    **{chr(0x3B1 + i): name for i, name in enumerate(_GREEK.split()) if name != "omicron"},
    **dict(zip("ΓΔΘΛΞΠΣΥΦΨΩ", _GREEK_CAPITALS.split(), strict=True)),
    **{"≥": "geq", "≤": "leq", "≠": "neq", "≈": "approx", "±": "pm", "÷": "div", "·": "cdot"},
    **{"→": "rightarrow", "←": "leftarrow", "∞": "infty", "√": "surd", "∈": "in"},
    **{"\N{MULTIPLICATION SIGN}": "times", "\N{MICRO SIGN}": "mu"},
}
_LATEX = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    **{sign: f"$\\{name}$" for sign, name in _MATHS.items()},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "\N{GREEK SMALL LETTER OMICRON}": "o",
    "\N{NO-BREAK SPACE}": "~",
    "\N{EN DASH}": "--",
    "\N{MINUS SIGN}": "$-$",
}
# Beyond ASCII, pdfLaTeX's default fonts have these signs, and Latin letters with these accents.
_SIGNS = "ßæÆœŒøØłŁ¡¿£€¥§¶©®°¹²³½†‡…—“”\u2018\u2019\u0131"
_ACCENTED = re.compile("[a-zA-Z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]")


def counted(count: int, noun: str, plural: str = "") -> str:
    """Return a count with its noun: ``1 row``, ``1,200 rows``, ``2 classes``."""
    plural = plural or noun + ("es" if noun.endswith("s") else "s")
    return f"{count:,} {noun if count == 1 else plural}"


def listed(names: Sequence[str], most: int | None = 8, last: str = " and ") -> str:
    """Join names as in prose. Those past ``most`` are counted, unless there is only one."""
    if most is not None and len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return last.join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def quoted(values: Sequence[object], quote: str = "'", last: str = " and ") -> str:
    """List the first few of a user's values, each in quotes and cut to fit a line."""
    texts = (str(value).replace("\n", " ") for value in values)
    cut = (t if len(t) <= _LONGEST_VALUE else f"{t[: _LONGEST_VALUE - 3]}..." for t in texts)
    return listed([f"{quote}{text}{quote}" for text in cut], 5, last)


def number(value: float) -> str:
    """Write a score with three decimals, or with three significant digits if it is small."""
    if value and abs(value) < 0.01:
        return f"{value:.3g}"
    return f"{value:,.3f}" if abs(value) < 1000 else f"{value:,.0f}"


def percent(share: float) -> str:
    """Write a share with the digits that it needs, and at most four: ``5%``, ``97.5%``."""
    return f"{100 * share:.4g}%"


def interval(ends: Sequence[float], alpha: float = 0.05) -> str:
    """Return `` (95% interval 0.100 to 0.200)`` to follow a score, or nothing if it has none."""
    low, high = ends
    if isnan(low):
        return ""
    # Beside a larger end, a small one gets the same decimals, unless it would then read as 0.
    is_large = max(abs(low), abs(high)) >= 0.01
    shown = (f"{end:.3f}" if is_large and 0.001 <= abs(end) < 0.01 else number(end) for end in ends)
    return f" ({percent(1 - alpha)} interval {' to '.join(shown)})"


def printable(text: object) -> str:
    """Spell out the control characters that a terminal would act on."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], str(text))


def shell_word(word: str) -> str:
    """Quote a word so that this system's shell passes it on as it is."""
    if sys.platform != "win32":
        return shlex.quote(word)
    if re.fullmatch(r"[\w+=:./\\-]+", word):
        return word
    # PowerShell acts on these within double quotes, and takes curly quotes for straight ones.
    if re.search('[$`"\u201c-\u201e]', word):
        return "'" + re.sub("(['\u2018-\u201b])", r"\1\1", word) + "'"
    # Double quotes suit cmd too. A backslash just before the last one would escape it.
    return '"' + re.sub(r"(\\+)$", r"\1\1", word) + '"'


def command_line(words: Iterable[str]) -> str:
    """Return a command that can be pasted into this system's shell."""
    return " ".join(map(shell_word, words))


def spreadsheet_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def visible(text: str) -> str:
    """Spell out characters that cannot be shown."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


@lru_cache(maxsize=4096)
def markdown(text: str) -> str:
    """Escape the characters that Markdown would act on."""
    return visible(text).translate(_MARKDOWN)


def latex_text(text: str) -> str:
    """Escape text for LaTeX that loads no package."""
    letters = map(_latex_letter, unicodedata.normalize("NFC", visible(text)))
    return re.sub("-(?=-)", "-{}", "".join(letters))


def latex_rows(code: str) -> str:
    """Guard each line of a table: the command before it would take in a leading [, * or (."""
    return re.sub(r"(?m)^[\[*(]", r"{\g<0>}", code)


@lru_cache(maxsize=1024)
def _latex_letter(letter: str) -> str:
    if letter in _LATEX or _is_in_the_fonts(letter):
        return _LATEX.get(letter, letter)
    # XeLaTeX and LuaLaTeX can set any letter. pdfLaTeX would stop, so it gets the code point.
    return rf"\ifdefined\Umathcode {letter}\else[U+{ord(letter):04X}]\fi{{}}"


def _is_in_the_fonts(letter: str) -> bool:
    if letter.isascii() or letter in _SIGNS:
        return True
    return letter < "\u0180" and bool(_ACCENTED.fullmatch(unicodedata.normalize("NFD", letter)))
