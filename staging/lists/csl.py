"""CSL-JSON, as Zotero and Pandoc write it: an array of entries, or one on each line."""

import json
import re
from collections.abc import Iterator
from typing import Any

from crossduck.staging.lists.doi_spellings import spellings
from crossduck.staging.lists.entry import Entry, own_doi, year_in

START = re.compile(r'\A(?:\s|(?:#|//).*\n)*+(\[\s*\{?|\{)\s*"')

_SPACE = re.compile(r"(?:\s|(?:#|//).*)*+")


def read_csl(text: str) -> Iterator[Entry]:
    """Raises json.JSONDecodeError."""
    decoder, position, items = json.JSONDecoder(strict=False), 0, []
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        document, position = decoder.raw_decode(text, space.end())
        items += _items(document)
    for number, item in enumerate(items, 1):
        fields = (
            {name.lower(): value for name, value in item.items()}
            if isinstance(item, dict)
            else {"doi": item}
        )
        given = own_doi(_text(fields.get("doi")), [_text(fields.get("url"))])
        yield Entry(
            f"entry {number}",
            given,
            spellings(given),
            _text(fields.get("citation-key") or fields.get("id")),
            _text(fields.get("title")),
            _text(fields.get("author") or fields.get("editor"), "family", "literal", "name"),
            year_in(_text(fields.get("issued") or fields.get("year"))),
            _text(fields.get("volume")),
            _text(fields.get("page")),
        )


def _items(document: Any) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if not {"doi", "title"} & set(map(str.lower, document)):
        # An envelope, whatever it calls its contents.
        inner = [_items(each) for each in document.values() if isinstance(each, list | dict)]
        return max(inner, key=len, default=[document])
    return [document]


def _text(value: Any, *keys: str) -> str:
    """All the text in a value of any shape. Of an object, only that of `keys`, if any are given."""
    if isinstance(value, dict):
        value = [value.get(key) for key in keys or value]
    if isinstance(value, list):
        return "; ".join(filter(None, (_text(each, *keys) for each in value)))
    return "" if value is None else str(value).strip()
