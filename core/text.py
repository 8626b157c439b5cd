"""Bytes to text, for every file that a person may have saved, and text for spreadsheets."""

import re
from collections.abc import Iterable
from itertools import islice

WINDOWS = "cp1252"
WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_LINES_ASKED = 200
# Also after a semicolon or tab, where a spreadsheet in another locale begins a new cell.
# DuckDB reads this pattern as Python does.
FORMULA_START = '(^|[;\t\r\n])([ \f\v\xa0\u2000-\u200a\u202f\u3000"]*[=+@＝＋－＠-])'
_FORMULA_START = re.compile(FORMULA_START)


def encoding_of(data: bytes) -> str:
    """Among few candidates: given all, a detector takes a short "Müller" for Baltic or Cyrillic."""
    import chardet

    candidates = ("utf-8", "utf-8-sig", *WIDE, WINDOWS)
    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=candidates, compat_names=False
    )
    return found["encoding"] or WINDOWS


def as_text(data: bytes) -> str:
    """A whole file. Lines that were pasted together from UTF-8 and Windows-1252 all read well."""
    encoding = encoding_of(data)
    if encoding != WINDOWS:
        return data.decode(encoding, "replace")
    return "".join(
        line.decode("ascii" if line.isascii() else encoding_of(line), "replace")
        for line in data.splitlines(keepends=True)
    )


def is_mostly_windows(lines: Iterable[bytes]) -> bool:
    """A few bad bytes in UTF-8 must not turn every other accent into Windows-1252."""
    asked = list(islice((line for line in lines if not line.isascii()), _LINES_ASKED))
    return sum(encoding_of(line) == WINDOWS for line in asked) > len(asked) / 2


def for_spreadsheet(cell: str) -> str:
    """An apostrophe wherever a spreadsheet would begin to read a formula."""
    return "'" * cell.startswith(("\t", "\r")) + _FORMULA_START.sub(r"\1'\2", cell)
