"""The stand-in's search index: which works a filter or query matches, and in what order."""

import calendar
import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

# Where a record that was saved without a timestamp stands in the index.
UNDATED = int(datetime(2019, 6, 1, tzinfo=UTC).timestamp() * 1000)


class Invalid(Exception):
    """Becomes a 400 validation-failure: type, value, message."""


@dataclass(frozen=True)
class Document:
    doi: str
    text: bytes
    indexed: int
    created: int
    deposited: int
    published: int
    facets: dict
    words: str

    @cached_property
    def citation_words(self):
        work = json.loads(self.text)
        parts = ("title", "container-title", "short-container-title", "volume", "page", "issued")
        names = [author.get("family") for author in work.get("author", [])]
        return set(re.findall(r"\w+", str([*map(work.get, parts), names]).lower()))

    def names(self, field):
        """The text that query.affiliation or query.funder-name looks in."""
        work = json.loads(self.text)
        named = {"affiliation": _affiliations(work), "funder-name": work.get("funder", [])}
        return " ".join(each.get("name", "") for each in named[field]).lower()

    @classmethod
    def of(cls, work, doi=None):
        doi = (doi or work["DOI"]).lower()
        year = ((work.get("issued") or {}).get("date-parts") or [[None]])[0][0]
        return cls(
            doi=doi,
            text=json.dumps(work).encode(),
            indexed=_milliseconds(work.get("indexed")),
            created=_milliseconds(work.get("created")),
            deposited=_milliseconds(work.get("deposited")),
            published=period(f"{year:04}")[0] if year in range(1, 9999) else 0,
            facets={
                "doi": {doi},
                "type": {work.get("type")},
                "member": {str(work.get("member"))},
                "prefix": {work.get("prefix")},
                "issn": {issn.lower() for issn in work.get("ISSN", [])},
                "ror-id": {
                    known.get("id")
                    for place in _affiliations(work)
                    for known in place.get("id", [])
                },
                "funder": {
                    form
                    for funder in work.get("funder", [])
                    for form in (funder.get("DOI"), str(funder.get("DOI")).split("/")[-1])
                },
            },
            words=str(work.get("title", "")).lower(),
        )


def _affiliations(work):
    return [place for author in work.get("author", []) for place in author.get("affiliation", [])]


def stamp(moment):
    """A moment as Crossref writes `indexed`."""
    return {
        "date-parts": [[moment.year, moment.month, moment.day]],
        "date-time": moment.strftime("%Y-%m-%dT%H:%M:%SZ"),
        "timestamp": int(moment.timestamp() * 1000),
    }


def _milliseconds(moment):
    if moment and "timestamp" in moment:
        return moment["timestamp"]
    if moment and "date-time" in moment:
        return int(datetime.fromisoformat(moment["date-time"]).timestamp() * 1000)
    return UNDATED


def period(text):
    """The first and last millisecond of the named year, month, day, hour, minute or second."""
    try:
        if not re.fullmatch(r"\d{4}(-\d\d(-\d\d(T\d\d(:\d\d){0,2})?)?)?", text):
            raise ValueError
        parts = [int(part) for part in re.split("[-T:]", text)]
        first = parts + [0, 1, 1, 0, 0, 0][len(parts) :]
        days = calendar.monthrange(parts[0], parts[1] if len(parts) > 1 else 12)[1]
        last = parts + [0, 12, days, 23, 59, 59][len(parts) :]
        start, end = (int(datetime(*each, tzinfo=UTC).timestamp()) for each in (first, last))
    except ValueError:
        raise Invalid("date-not-valid", text, f"Date specified as {text} is not valid") from None
    return start * 1000, end * 1000 + 999


_DATES = {
    "index": "indexed",
    "created": "created",
    "deposit": "deposited",
    "update": "deposited",
    "pub": "published",
}
_FACETS = ("doi", "type", "member", "prefix", "issn", "funder", "ror-id")


def ranked(documents, citation):
    """Those that have any of its words, the most first, as a loose search gives them."""
    asked = set(re.findall(r"\w+", citation.lower()))
    shared = {each.doi: len(asked & each.citation_words) for each in documents}
    return sorted(
        (each for each in documents if shared[each.doi]), key=lambda each: -shared[each.doi]
    )


def search(documents, filter_text, query, *, commas_rejoin, whole_last_second):
    """Different names must all hold; of a repeated name, any one."""
    terms = {}
    name = None
    for fragment in filter_text.split(",") if filter_text else []:
        if ":" not in fragment and commas_rejoin and name:
            terms[name][-1] += "," + fragment
            continue
        name, _, value = fragment.partition(":")
        terms.setdefault(name, []).append(value)
    found = list(documents)
    for name, values in terms.items():
        dated = re.fullmatch(f"(from|until)-({'|'.join(_DATES)})-date", name)
        if dated and dated[1] == "from":
            first = min(period(value)[0] for value in values)
            found = [each for each in found if getattr(each, _DATES[dated[2]]) >= first]
        elif dated:
            last = max(period(value)[1] for value in values) - (0 if whole_last_second else 999)
            found = [each for each in found if getattr(each, _DATES[dated[2]]) <= last]
        elif name in _FACETS:
            wanted = {value.lower() for value in values}
            found = [each for each in found if not wanted.isdisjoint(each.facets[name])]
        else:
            message = f"Filter '{name}' specified but there is no such filter for this route"
            raise Invalid("filter-not-available", name, message)
    if query:
        found = [each for each in found if any(w in each.words for w in query.lower().split())]
    return found
