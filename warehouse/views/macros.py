"""The macros that views and users call.

A macro looks for tables and other macros in the caller's database, not in its own. So a scalar one
uses neither, and works in an attached warehouse too.
"""

from collections.abc import Callable
from dataclasses import dataclass

from crossduck.core.settings import GateSettings
from crossduck.warehouse.tables.declaration import Column
from crossduck.warehouse.views.awards import award_key_body
from crossduck.warehouse.views.queries import view_query
from crossduck.warehouse.views.search import SEARCH, search_body

# About three times the count of the most cited paper of all. The gate warns from the same number.
MOST_CITATIONS = 1_000_000
MOST_REFERENCES = 100_000
_YEARS = GateSettings()


@dataclass(frozen=True)
class Macro:
    name: str
    parameters: str
    description: str
    # What follows AS. It is built only when asked for, as every command imports these.
    body: Callable[[], str]
    # Those of a table macro.
    columns: tuple[Column, ...] = ()

    @property
    def sql(self) -> str:
        return f"CREATE OR REPLACE MACRO {self.name}({self.parameters}) AS {self.body()}"


MACROS = (
    Macro(
        "plausible_citations",
        "cited_by_count",
        f"The count, or null when it is negative or over {MOST_CITATIONS:,}, as a few of "
        "Crossref's are. Views give counts through it; tables keep them as deposited.",
        lambda: f"CASE WHEN cited_by_count BETWEEN 0 AND {MOST_CITATIONS} THEN cited_by_count END",
    ),
    Macro(
        "plausible_references",
        "reference_count",
        f"The count, or null when it is negative or over {MOST_REFERENCES:,}.",
        lambda: (
            f"CASE WHEN reference_count BETWEEN 0 AND {MOST_REFERENCES} THEN reference_count END"
        ),
    ),
    Macro(
        "plausible_year",
        "published_year",
        f"The year, or null when it is before {_YEARS.earliest_year} or more than "
        f"{_YEARS.years_ahead} after this one. Views give years through it.",
        lambda: (
            f"CASE WHEN published_year BETWEEN {_YEARS.earliest_year} "
            # In UTC, whatever the client's time zone.
            f"AND year(epoch_ms(epoch_ms(now()))) + {_YEARS.years_ahead} THEN published_year END"
        ),
    ),
    Macro(
        "award_key",
        "funder_doi, award",
        "The award_key that funding gives to one award number of that funder, however it is "
        "written; null for a placeholder. For a funder without a DOI, give its name.",
        award_key_body,
    ),
    Macro(
        SEARCH.name,
        "words, works := 'works', all_words := false",
        SEARCH.description,
        lambda: search_body(view_query(SEARCH.name)),
        SEARCH.columns,
    ),
)
