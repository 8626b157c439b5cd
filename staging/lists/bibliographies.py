"""A user's file as entries. Its content tells which reader it goes to."""

import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from xml.etree.ElementTree import ParseError

from crossduck.core.errors import UsageError
from crossduck.core.messages import log
from crossduck.staging.lists.doi_lists import (
    NoDoisError,
    Wanted,
    find_doi_columns,
    wanted_from_column,
)
from crossduck.staging.lists.entry import Bibliography, ListEntry
from crossduck.staging.lists.formats import bibtex, csl, html, tagged, tex, xml_exports
from crossduck.staging.lists.formats.unknown import unknown_kind
from crossduck.staging.lists.formats.word import is_word_file, read_word
from crossduck.staging.lists.formats.word_fields import with_fields
from crossduck.staging.lists.list_files import read_text
from crossduck.staging.lists.rows import (
    entries_of_column,
    entries_without_dois,
    is_mostly_dois,
    is_table,
    lines_of_workbook,
)
from crossduck.staging.lists.running_text.lines import lines_of_text
from crossduck.staging.lists.running_text.reference_lists import (
    is_references_heading,
    references_in,
)

_READERS: list[tuple[re.Pattern[str], Callable[[str], Iterator[ListEntry]]]] = [
    (csl.START, csl.read_csl),
    (xml_exports.START, xml_exports.read_xml),
    (bibtex.START, bibtex.read_bibtex),
    (tex.ITEMS_START, tex.read_items),
    (tex.BIBLATEX_START, tex.read_biblatex),
    *((each.start, partial(tagged.read_tagged, dialect=each)) for each in tagged.DIALECTS),
]
_MARKUP = re.compile(r"\s*+(?:[<{\\]|\[\s*+[{\"])")
_FIELD = re.compile(r"\w ?= ?[{\"]|\b[A-Z][A-Z0-9] - |\\bibitem|%[A-Z] ")
_EXPORT_AGAIN = "Save it as Word or plain text, or export it as RIS, BibTeX or CSL-JSON."
_NO_LIST = (
    'holds no references and no list of DOIs. In a manuscript, put the heading "References" above '
    "the list; if it cites from a .bib file, give that file."
)


def wanted_from_file(
    path: Path, columns: Sequence[str] = (), encoding: str | None = None
) -> Iterator[Wanted]:
    """What `fetch` asks for. A useless file is refused by this call, not when iterating."""
    found = _read_unless_rows(path, columns, encoding)
    if found is None:
        return chain(*map(wanted_from_column, find_doi_columns(path, columns, encoding)))
    if not found.entries:
        raise UsageError(f"{path} {_NO_LIST}")
    if not any(entry.spellings for entry in found.entries):
        raise UsageError(f"No entry of {path} has a DOI. `crossduck check` can suggest them.")
    return _wanted(found)


def read_bibliography(
    path: Path, columns: Sequence[str] = (), encoding: str | None = None
) -> Bibliography:
    """Every entry, with a DOI or without."""
    found = _read_unless_rows(path, columns, encoding)
    if found is None:
        found = Bibliography(_entries_of_rows(path, columns, encoding))
    if not found.entries:
        raise UsageError(f"{path} {_NO_LIST}")
    return found


def _entries_of_rows(path: Path, names: Sequence[str], encoding: str | None) -> list[ListEntry]:
    try:
        columns = find_doi_columns(path, names, encoding)
    except NoDoisError:
        return list(entries_without_dois(path, encoding))
    entries = list(chain(*map(entries_of_column, columns)))
    # A text that mentions a few DOIs is no list of them.
    is_text = not names and not any(each.heading or each.sheet.separator for each in columns)
    mentions = sum(bool(entry.spellings) for entry in entries)
    is_wordy = sum(len(entry.remark.split()) for entry in entries) > 10 * mentions
    return [] if is_text and is_wordy and 2 * mentions <= len(entries) else entries


def _wanted(found: Bibliography) -> Iterator[Wanted]:
    if lacking := [entry for entry in found.entries if not entry.given]:
        log.warning(
            "Entries without a DOI: %s, first in %s. `crossduck check` can suggest theirs.",
            *(f"{len(lacking):,}", lacking[0].place),
        )
    if found.doubts:
        log.warning("%s", found.doubts[0])
    given = (entry for entry in found.entries if entry.given)
    yield from (Wanted(each.given, each.place, each.spellings) for each in given)


def _read_unless_rows(
    path: Path, columns: Sequence[str], encoding: str | None
) -> Bibliography | None:
    """None for a table, a plain list of DOIs, and a text without citations."""
    text = read_text(path, encoding)
    found = _read_archive(path) if text is None else _read_format(path, text.replace("\xa0", " "))
    if found is not None and columns:
        raise UsageError(f"{path} is a bibliography, which has no columns. Drop --column.")
    if found is not None or columns or is_table(path, encoding):
        return found
    if text is not None and (kind := unknown_kind(text)) and not _printed_list(text).entries:
        raise UsageError(f"{path} is {kind}. {_EXPORT_AGAIN}")
    if is_mostly_dois(path, encoding):
        return None
    found = references_in(lines_of_workbook(path) if text is None else lines_of_text(text))
    is_numbered = bool(found.entries) and all(each.key and each.spellings for each in found.entries)
    return found if _citations(found) or is_numbered else None


def _printed_list(text: str) -> Bibliography:
    """Of a manuscript that has fields on its title page, or shows a BibTeX entry."""
    lines = (line.strip() for line in text.split("\n") if len(line) < 50)
    if _MARKUP.match(text) or not any(map(is_references_heading, lines)):
        return Bibliography([])
    found = references_in(lines_of_text(text))
    return Bibliography(
        [] if any(_FIELD.search(each.text) for each in found.entries) else found.entries,
        found.doubts,
    )


def _read_format(path: Path, text: str) -> Bibliography | None:
    # An abstract can quote another format, but not before the file's first entry.
    readers = {match.start(): read for start, read in _READERS if (match := start.search(text))}
    try:
        if readers:
            found = Bibliography(list(readers[min(readers)](text)))
            return max(found, _printed_list(text), key=lambda each: len(each.entries))
    except (json.JSONDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON ({error}). Export it again.") from None
    except ParseError as error:
        raise UsageError(f"{path} is not valid XML ({error}). Export it again.") from None
    return references_in(html.read_html(text)) if html.START.match(text) else None


def _read_archive(path: Path) -> Bibliography | None:
    """None for what may be a workbook."""
    if not zipfile.is_zipfile(path):
        return None
    try:
        with zipfile.ZipFile(path) as archive:
            if "content.xml" in archive.namelist():
                raise UsageError(f"{path} is an OpenDocument file. Save it as docx or xlsx.")
            if not is_word_file(archive):
                return None
            document = read_word(archive)
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        ParseError,
        ValueError,
        RuntimeError,
    ) as error:
        raise UsageError(f"{path} is no readable Word file ({error}). Save it again.") from None
    printed, notes = references_in(document.body), references_in(document.notes)
    # Otherwise the notes only repeat the list.
    if _citations(notes) > _citations(printed):
        printed = Bibliography(printed.entries + notes.entries, printed.doubts + notes.doubts)
    return with_fields(printed, document.fields)


def _citations(found: Bibliography) -> int:
    return sum(bool(entry.text) for entry in found.entries)
