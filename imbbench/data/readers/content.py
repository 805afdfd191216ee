"""A file's bytes, and its text."""

import codecs
import gzip
import io
import zlib
from pathlib import Path

import charset_normalizer

from imbbench.data.limits import check_bytes
from imbbench.errors import InputError

# Tables have too little prose to tell the many one-byte code pages apart.
_DETECTED = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_BLOCK = 1 << 24


def read_bytes(path: Path) -> bytes:
    """Return a file's content, unpacked if it is gzipped."""
    check_bytes(path.stat().st_size)
    content = path.read_bytes()
    if not content.startswith(b"\x1f\x8b"):
        return content
    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(content)) as stream:
            while block := stream.read(_BLOCK):
                check_bytes(unpacked.tell() + len(block))
                unpacked.write(block)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"The gzip file is damaged ({error}). Fetch or pack it again.") from None
    return unpacked.getvalue()


def decode(content: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    """Return text as UTF-8, which takes less memory than a str, with notices."""
    notices = []
    if encoding is None:
        match = charset_normalizer.from_bytes(
            content, cp_isolation=_DETECTED, threshold=10, preemptive_behaviour=False
        ).best()
        if match is None:
            raise InputError(
                "The file is not text in UTF-8, UTF-16 or cp1252. Name its encoding with "
                "--encoding, or save it as CSV, Excel, Parquet or ARFF."
            )
        encoding = match.encoding
        if encoding == "cp1252":
            notices.append("The text is read as cp1252. If letters look wrong, give --encoding.")
    try:
        content = content.decode(encoding).encode()
    except UnicodeError as error:
        raise InputError(
            f"The file is not {encoding} text ({error}). Give another --encoding."
        ) from None
    if b"\0" in content:
        raise InputError(
            "The file is not a table in text form. Save it as CSV, Excel, Parquet or ARFF, or "
            "name its --encoding."
        )
    # Ctrl-Z ends files from old DOS programs.
    return content.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a"), notices


def lines_of(content: bytes) -> io.TextIOWrapper:
    """Return UTF-8 text line by line, whichever way its lines end."""
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8")
