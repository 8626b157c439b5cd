"""CSL-JSON, as Zotero and Pandoc write it: an array of entries, or one on each line."""

import json
import re
from collections.abc import Iterator
from typing import Any

from crossduck.staging.lists.entry import ListEntry, entry_of_fields

START = re.compile(r'\A(?:\s|(?:#|//).*\n)*+(\[\s*+\{?|\{)\s*+"')

_SPACE = re.compile(r"(?:\s|(?:#|//).*)*+")
_FIELDS = {
    "doi": "doi",
    "url": "url",
    "note": "note extra",
    "key": "citation-key id",
    "title": "title",
    "authors": "author editor",
    "year": "issued year",
    "volume": "volume",
    "pages": "page",
    "journal": "container-title",
}


def read_csl(text: str) -> Iterator[ListEntry]:
    """Raises json.JSONDecodeError."""
    decoder, position, items = json.JSONDecoder(strict=False), 0, []
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        document, position = decoder.raw_decode(text, space.end())
        items += _items(document)
    for number, item in enumerate(items, 1):
        yield entry_of_item(f"entry {number}", item)


def entry_of_item(place: str, item: Any) -> ListEntry:
    is_object = isinstance(item, dict)
    fields = {name.lower(): value for name, value in item.items()} if is_object else {"doi": item}

    def values(field: str) -> list[str]:
        keys = ("family", "literal", "name") if field == "authors" else ()
        found = (_text(fields.get(name), *keys) for name in _FIELDS.get(field, "").split())
        return list(filter(None, found))[:1]

    return entry_of_fields(place, values)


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
