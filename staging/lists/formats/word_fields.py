"""The records that Zotero, Mendeley and EndNote hide in the citations of a Word document."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import ParseError

from crossduck.staging.lists.entry import Bibliography, ListEntry
from crossduck.staging.lists.formats.csl import entry_of_item
from crossduck.staging.lists.formats.xml_exports import read_xml

_PLACE = "a citation's field"


def with_fields(printed: Bibliography, fields: list[str]) -> Bibliography:
    """The printed list has the numbers, and the fields have the DOIs that a style leaves out.

    A work that is cited and not in the list is an entry too.
    """
    entries, doubts = list(printed.entries), list(printed.doubts)
    cited: dict[ListEntry, None] = {}
    for field in fields:
        try:
            cited |= dict.fromkeys(replace(each, place=_PLACE, key="") for each in _records(field))
        except (ValueError, ParseError, RecursionError):
            if not printed.entries:
                doubts.append("A citation's field is damaged, and was left out.")
    texts = [_letters(entry.text or entry.remark) for entry in entries]
    seen = {doi for entry in entries for doi in entry.spellings}
    for record in cited:
        if not seen.isdisjoint(record.spellings) or not (record.title or record.spellings):
            continue
        seen.update(record.spellings)
        places = [n for n, text in enumerate(texts) if _is_printed_as(record, entries[n], text)]
        if len(places) == 1 and not entries[places[0]].spellings:
            entry = entries[places[0]]
            entries[places[0]] = replace(record, place=entry.place, key=entry.key, text=entry.text)
        elif record.spellings or not places:
            name = " ".join(map(str, filter(None, (record.authors.split(";")[0], record.year))))
            entries.append(replace(record, key=name))
    return Bibliography(entries, doubts)


def _records(field: str) -> Iterator[ListEntry]:
    if "CSL_CITATION" in field and "{" in field:
        citation, _ = json.JSONDecoder(strict=False).raw_decode(field, field.index("{"))
        for item in citation.get("citationItems") or ():
            if isinstance(item, dict) and isinstance(item.get("itemData"), dict):
                yield entry_of_item(_PLACE, item["itemData"])
    elif "<EndNote>" in field:
        yield from read_xml(field[field.index("<EndNote>") : field.rfind(">") + 1])


def _is_printed_as(record: ListEntry, entry: ListEntry, letters: str) -> bool:
    """The one was made from the other, so they agree to the letter."""
    if record.year and str(record.year) not in letters:
        return False
    if (title := _letters(record.title)) and title in letters:
        return True
    place = {record.volume, *re.findall(r"\w+", record.pages)[:1]}
    return len(place - {""}) == 2 and place <= set(re.findall(r"\w+", entry.text))


def _letters(text: str) -> str:
    return re.sub(r"</?[a-z]+>|[\W_]", "", text.casefold())
