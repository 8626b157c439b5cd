"""A slice of Crossref, as its API is asked for it."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime

from crossduck.warehouse.harvests.feed_progress import BEGINNING, END_OF_TIME, TimeSpan


@dataclass(frozen=True)
class Slice:
    """The works that a feed wants."""

    # The filter without index dates. Crossref joins repeats of a name with OR, so the user's
    # own would widen every window; they narrow `span` instead.
    terms: tuple[str, ...]
    query: str | None
    span: TimeSpan
    # Parameters such as query.affiliation.
    field_queries: dict[str, str] = field(default_factory=dict)
    # A condition on what arrives.
    where: str | None = None

    @property
    def definition(self) -> str:
        """Equal for feeds that want the same works. Part of the journal's format."""
        start, end = self.span
        parts = {
            "filter": ",".join(self.terms),
            "query": self.query,
            "from": start != BEGINNING and api_time(start),
            "until": end != END_OF_TIME and api_time(end),
            **self.field_queries,
            "where": self.where,
        }
        return json.dumps({name: value for name, value in parts.items() if value})


def api_time(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S")
