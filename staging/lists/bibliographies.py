"""A user's file as entries. Its content tells a reference manager's export from a plain list."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from xml.etree.ElementTree import ParseError

from crossduck.core.errors import UsageError
from crossduck.core.messages import log
from crossduck.staging.lists import bibtex, csl, tagged, xml_exports
from crossduck.staging.lists.doi_lists import (
    NoDoisError,
    Wanted,
    find_doi_columns,
    wanted_from_column,
)
from crossduck.staging.lists.entry import Entry
from crossduck.staging.lists.list_files import read_text
from crossduck.staging.lists.rows import entries_of_column, entries_without_dois

_READERS: list[tuple[re.Pattern[str], Callable[[str], Iterator[Entry]]]] = [
    (csl.START, csl.read_csl),
    (xml_exports.START, xml_exports.read_xml),
    (bibtex.START, bibtex.read_bibtex),
    *((each.start, partial(tagged.read_tagged, dialect=each)) for each in tagged.DIALECTS),
]
_HEAD_CHARACTERS = 1 << 18


def wanted_from_file(
    path: Path, columns: Sequence[str] = (), encoding: str | None = None
) -> Iterator[Wanted]:
    """What `fetch` asks for. A useless file is refused by this call, not when iterating."""
    entries = _read_bibliography(path, columns, encoding)
    if entries is None:
        return chain(*map(wanted_from_column, find_doi_columns(path, columns, encoding)))
    if not any(entry.spellings for entry in entries):
        raise UsageError(f"No entry of {path} has a DOI. `crossduck check` can suggest them.")
    return _wanted(entries)


def entries_from_file(
    path: Path, columns: Sequence[str] = (), encoding: str | None = None
) -> list[Entry]:
    """Every entry, with a DOI or without."""
    entries = _read_bibliography(path, columns, encoding)
    if entries is None:
        try:
            found = find_doi_columns(path, columns, encoding)
        except NoDoisError:
            entries = list(entries_without_dois(path, encoding))
        else:
            entries = list(chain(*map(entries_of_column, found)))
    if not entries:
        raise UsageError(f"{path} holds no references and no DOIs.")
    return entries


def _wanted(entries: list[Entry]) -> Iterator[Wanted]:
    if lacking := [entry for entry in entries if not entry.given]:
        log.warning(
            "Entries without a DOI: %s, first in %s. `crossduck check` can suggest theirs.",
            *(f"{len(lacking):,}", lacking[0].place),
        )
    yield from (Wanted(each.given, each.place, each.spellings) for each in entries if each.given)


def _read_bibliography(
    path: Path, columns: Sequence[str], encoding: str | None
) -> list[Entry] | None:
    """None for a plain list or a table."""
    text = (read_text(path, encoding) or "").replace("\xa0", " ")
    if not (read := _reader(text[:_HEAD_CHARACTERS])):
        return None
    if columns:
        raise UsageError(f"{path} is a bibliography, which has no columns. Drop --column.")
    try:
        return list(read(text))
    except (json.JSONDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON ({error}). Export it again.") from None
    except ParseError as error:
        raise UsageError(f"{path} is not valid XML ({error}). Export it again.") from None


def _reader(text: str) -> Callable[[str], Iterator[Entry]] | None:
    # An abstract can quote another format, but not before the file's first entry.
    found = {match.start(): read for start, read in _READERS if (match := start.search(text))}
    return found[min(found)] if found else None
