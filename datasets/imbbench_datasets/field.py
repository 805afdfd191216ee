"""The stored results of the method set ``field``. datasets/build_field.py writes their files."""

from pathlib import Path

SUITES = ("core", "keel", "chao-peng")
HELP = (
    "Results on core, keel and chao-peng. auto and balanced-gb were designed on some of those "
    "sets, which favours them."
)


def folder() -> Path:
    return Path(__file__).parent / "data" / "field"
