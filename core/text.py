"""Bytes to text, for every file that a person may have saved, and text for spreadsheets."""

import codecs
import re
from functools import cache
from urllib.parse import quote

from crossduck.core.errors import UsageError
from crossduck.core.messages import log

WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
# Few, since a detector that is given all takes a short "Müller" for Baltic.
_CANDIDATES = ("ascii", "utf-8", "utf-8-sig", *WIDE, "cp1250", "cp1251", "cp1252")
_LONG_PLAIN_START = re.compile(rb"[\x01-\x7f]{100,}+(?=[\x80-\xff])")
_WORD_WITH_ACCENT = re.compile(r"[A-Za-z]{0,20}+[^\x00-\x7f][^\x00-\x40\x5b-\x60\x7b-\x7f]{0,20}")
SAVE_AS_UTF8 = "save it as UTF-8"
NAME_THE_ENCODING = "name its encoding with --encoding, or save it as UTF-8"
# Also after a semicolon or tab, where a spreadsheet in another locale begins a new cell.
# DuckDB reads this pattern as Python does.
FORMULA_START = '(^|[;\t\r\n])([ \f\v\xa0\u2000-\u200a\u202f\u3000"]*[=+@＝＋－＠-])'
_FORMULA_START = re.compile(FORMULA_START)


def encoding_of(data: bytes) -> str:
    import chardet

    # It weighs only the first 16 kB, so these must be where the accents are.
    sample = data[plain.end() - 100 :] if (plain := _LONG_PLAIN_START.match(data)) else data
    found = chardet.detect(
        sample,
        max_bytes=len(sample) + 1,
        include_encodings=_CANDIDATES,
        compat_names=False,
        no_match_encoding=None,
    )
    return found["encoding"] or "utf-8"


def known_encoding(name: str | None) -> str | None:
    """What a user gave as --encoding, by the name that Python has for it."""
    if name is None:
        return None
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise UsageError(
            f"--encoding {name!r} is not known. Name one such as utf-8, windows-1250 or shift_jis."
        ) from None
    return codecs.lookup(name).name


def decoded(data: bytes, encoding: str) -> str:
    """Raises a ValueError that names the line."""
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise ValueError(f"line {line} is no text in {_title(encoding)}") from None


def how_it_was_read(text: str, encoding: str) -> str | None:
    """For a text that is not Unicode, where a row or two can be misjudged."""
    if encoding.startswith("utf") or not (accent := re.search(r"[^\x00-\x7f]", text)):
        return None
    word = _WORD_WITH_ACCENT.search(text, max(accent.start() - 20, 0))
    return f'was read as {_title(encoding)}, which gives "{(word or accent)[0]}"'


def as_text(
    data: bytes, name: object, encoding: str | None = None, remedy: str = SAVE_AS_UTF8
) -> str:
    """A whole file. The user is told of a fault or a doubt, under the file's `name`."""
    encoding = known_encoding(encoding) or encoding_of(data)
    try:
        text = decoded(data, encoding)
    except ValueError as error:
        raise UsageError(f"{name}: {error}; {remedy}.") from None
    if how := how_it_was_read(text, encoding):
        _warn_once(f"{name} {how}. If that is wrong, {remedy}.")
    return text


@cache
def _warn_once(message: str) -> None:
    """A command reads its settings, and a list, several times."""
    log.warning("%s", message)


def _title(encoding: str) -> str:
    return re.sub("^CP(?=125)", "Windows-", encoding.upper()).removesuffix("-SIG")


def doi_link(doi: str) -> str:
    return f"https://doi.org/{quote(doi)}"


def for_spreadsheet(cell: str) -> str:
    """An apostrophe wherever a spreadsheet would begin to read a formula."""
    return "'" * cell.startswith(("\t", "\r")) + _FORMULA_START.sub(r"\1'\2", cell)
