"""What a feed's settings mean: its slice of Crossref."""

import calendar
import re
import shlex
from collections.abc import Sequence
from datetime import UTC, datetime

from crossduck.core.errors import UsageError
from crossduck.core.settings import Feed, Settings, UnreadableFeed
from crossduck.staging.api.slices import Slice
from crossduck.warehouse.harvests.feed_progress import BEGINNING, END_OF_TIME, TimeSpan

_FROM, _UNTIL = "from-index-date", "until-index-date"
_QUERY_FIELDS = (
    *("affiliation", "author", "bibliographic", "chair", "container-title", "contributor"),
    *("degree", "description", "editor", "event-acronym", "event-location", "event-name"),
    *("event-sponsor", "event-theme", "funder-name", "publisher-location", "publisher-name"),
    *("standards-body-acronym", "standards-body-name", "title", "translator"),
)


def slice_of(feed: Feed) -> Slice:
    if isinstance(feed, UnreadableFeed):
        raise UsageError(feed.fault)
    terms = _terms(feed.filter or "")
    query = (feed.query or "").strip() or None
    field_queries = _field_queries(feed.field_query)
    if not (terms or query or field_queries or feed.since):
        raise UsageError(
            "A feed with no filter and no query is all of Crossref, and needs --since. "
            "After a bulk load, `crossduck status` tells the date."
        )
    starts = [_period(value, name).start for name, value in terms if name == _FROM]
    ends = [_period(value, name).end for name, value in terms if name == _UNTIL]
    since = _period(feed.since, "since").start if feed.since else BEGINNING
    start = max(since, min(starts, default=BEGINNING), BEGINNING)
    span = TimeSpan(start, max(ends, default=END_OF_TIME))
    if span.start >= span.end:
        raise UsageError(f"The feed starts after its {_UNTIL}, so it is empty. Correct the dates.")
    others = {f"{name}:{value}" for name, value in terms if name not in (_FROM, _UNTIL)}
    return Slice(
        tuple(sorted(others)), query, span, field_queries, (feed.where or "").strip() or None
    )


def chosen_feeds(settings: Settings, names: list[str] | None) -> list[str]:
    """The named feeds, or all of them."""
    if not settings.feeds:
        raise UsageError("There are no feeds. Add one with `crossduck feed add NAME --filter ...`.")
    for name in names or []:
        if name not in settings.feeds:
            known = ", ".join(settings.feeds)
            raise UsageError(f"There is no feed called {name!r}. The feeds are: {known}.")
    return list(dict.fromkeys(names or settings.feeds))


def _terms(text: str) -> list[tuple[str, str]]:
    terms = []
    for part in filter(None, map(str.strip, text.split(","))):
        if misplaced := re.match(r"query(?:\.([\w-]*))?\s*[:=]", part, re.IGNORECASE):
            text = part[misplaced.end() :].strip()
            right = (
                ["--field-query", f"{misplaced[1]}:{text}"] if misplaced[1] else ["--query", text]
            )
            raise UsageError(
                f"{part!r} is a query, and no filter. Write {shlex.join(right)}; "
                f"in crossduck.toml its key is {right[0][2:].replace('-', '_')}."
            )
        if not (term := re.fullmatch(r"([\w.-]+)\s*:\s*(.+)", part)):
            raise UsageError(
                f"{part!r} in the filter is not name:value. Write a filter such as "
                "'issn:1386-7857,type:journal-article'; a value cannot hold a comma."
            )
        terms.append((term[1], term[2]))
    return terms


def _field_queries(given: Sequence[str]) -> dict[str, str]:
    queries: dict[str, str] = {}
    for text in given:
        parts = re.fullmatch(r"\s*(?:query\.)?([\w-]+)\s*[:=]\s*(\S.*?)\s*", text, re.IGNORECASE)
        if not parts or (name := parts[1].lower().replace("_", "-")) not in _QUERY_FIELDS:
            raise UsageError(
                f"{text!r} is no field query. Write FIELD:WORDS, such as 'affiliation:Uppsala'. "
                f"The fields are {', '.join(_QUERY_FIELDS)}."
            )
        if f"query.{name}" in queries:
            raise UsageError(f"There are two queries of {name}. Put all its words in one.")
        queries[f"query.{name}"] = parts[2]
    return dict(sorted(queries.items()))


def _period(text: str, what: str) -> TimeSpan:
    """The first and last second of a year, month, day, hour, minute or second."""
    try:
        if not re.fullmatch(r"\d{4}(-\d\d?(-\d\d?([T ]\d\d(:\d\d){0,2}Z?)?)?)?", text.strip()):
            raise ValueError(text)
        given = [int(part) for part in re.findall(r"\d+", text)]
        days = calendar.monthrange(given[0], given[1] if len(given) > 1 else 12)[1]
        first = given + [0, 1, 1, 0, 0, 0][len(given) :]
        last = given + [0, 12, days, 23, 59, 59][len(given) :]
        return TimeSpan(_seconds(first), _seconds(last))
    except ValueError:
        raise UsageError(
            f"{what} is {text!r}, which is no date. Write it as 2026-03-01, "
            "or as 2026-03-01T12:00:00 in UTC."
        ) from None


def _seconds(parts: list[int]) -> int:
    year, month, day, hour, minute, second = parts
    return int(datetime(year, month, day, hour, minute, second, tzinfo=UTC).timestamp())
