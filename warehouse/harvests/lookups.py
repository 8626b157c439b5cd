"""Recording what look-ups found, and finding the DOIs that are worth looking up."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Literal

import duckdb
import msgspec

from crossduck.warehouse.harvests.overwriting import overwritten_rows
from crossduck.warehouse.patches.patch import Patch, stored
from crossduck.warehouse.tables.funder_registry import FUNDER_PREFIX
from crossduck.warehouse.tables.history import OVERWRITTEN
from crossduck.warehouse.tables.lookups import LOOKUPS

LookupKind = Literal["work", "funder"]

# A missing DOI may get registered, and a funder renamed.
ANSWER_LIFETIME = timedelta(days=90)

_CITED = r"""
    SELECT cited_doi FROM (
        SELECT DISTINCT doi, cited_doi FROM reference_links
        SEMI JOIN query_table($citing) USING (doi)
    )
    WHERE regexp_full_match(cited_doi, '10\.[0-9]{4,9}(\.[0-9]+)*/\S+')
      -- arXiv registers its DOIs with DataCite.
      AND NOT starts_with(cited_doi, '10.48550/')
    GROUP BY cited_doi
    HAVING count(*) >= $least AND cited_doi NOT IN (SELECT doi FROM works) AND cited_doi NOT IN (
        SELECT doi FROM ops.lookups
        WHERE kind = 'work' AND checked_at > $since
          AND (resolved_doi IS NULL OR resolved_doi IN (SELECT doi FROM works))
    )
    ORDER BY count(*) DESC, cited_doi
"""
_FUNDERS = """
    WITH named(doi) AS (
        SELECT funder_doi FROM work_funders
        UNION SELECT funder_doi FROM work_project_funding
        UNION SELECT unnest(list_concat(ancestor_dois, replaced_by)) FROM funders
    )
    SELECT doi FROM named
    WHERE starts_with(doi, $prefix) AND regexp_full_match(doi[length($prefix) + 1:], '[0-9]+')
      AND doi NOT IN (
        SELECT doi FROM ops.lookups
        WHERE kind = 'funder' AND checked_at > $since
          AND (resolved_doi IS NULL OR resolved_doi IN (SELECT funder_doi FROM funders))
    )
    ORDER BY doi
"""


class Lookups(msgspec.Struct, frozen=True):
    """The value of "lookups" in a load's harvest, and so part of the home's format."""

    kind: LookupKind
    # Seconds since 1970.
    checked_at: int
    # Each DOI that was asked for, with the DOI of its record; None when Crossref has none.
    answers: dict[str, str | None]


def lookup_patches(db: duckdb.DuckDBPyConnection, load_id: int, lookups: Lookups) -> list[Patch]:
    """The temporary table `harvested` holds the works that arrived."""
    db.execute(
        """
        CREATE OR REPLACE TEMP TABLE answers AS
        SELECT ? AS kind, doi,
            CASE WHEN found IS NULL THEN 'not_in_crossref'
                 WHEN found = doi THEN 'loaded' ELSE 'alias' END AS outcome,
            found AS resolved_doi, make_timestamp(?::BIGINT * 1000000) AS checked_at, ? AS load_id
        FROM (SELECT unnest(?::VARCHAR[]) AS doi, unnest(?::VARCHAR[]) AS found)
        """,
        [
            lookups.kind,
            lookups.checked_at,
            load_id,
            [*lookups.answers],
            [*lookups.answers.values()],
        ],
    )
    answered = f"kind = '{lookups.kind}' AND doi IN (SELECT doi FROM answers UNION FROM harvested)"
    dropped = stored(db, f"SELECT kind, doi FROM ops.lookups WHERE {answered}")
    return [
        Patch(OVERWRITTEN, added=stored(db, overwritten_rows(LOOKUPS, load_id, answered))),
        Patch(LOOKUPS, LOOKUPS.key, dropped, stored(db, "FROM answers")),
    ]


def cited_and_lacking(db: duckdb.DuckDBPyConnection, citing: str, least: int) -> Iterator[str]:
    """Those that `least` or more works of the table `citing` cite.

    The most cited first, so that a run which is cut short has the most useful ones.
    """
    db.execute(_CITED, {"since": _oldest_valid_answer(), "citing": citing, "least": least})
    while rows := db.fetchmany(10_000):
        yield from (doi for (doi,) in rows)


def funders_to_ask_for(db: duckdb.DuckDBPyConnection) -> list[str]:
    """Those that works name, and the parents and successors of those already known."""
    db.execute(_FUNDERS, {"since": _oldest_valid_answer(), "prefix": FUNDER_PREFIX})
    return [doi for (doi,) in db.fetchall()]


def absent(db: duckdb.DuckDBPyConnection, kind: LookupKind, dois: list[str]) -> set[str]:
    works = "SELECT doi FROM works UNION ALL SELECT alias FROM aliases"
    held = works if kind == "work" else "SELECT funder_doi FROM funders"
    db.execute(
        f"SELECT doi FROM (SELECT unnest(?::VARCHAR[]) AS doi) WHERE doi NOT IN ({held})", [dois]
    )
    return {doi for (doi,) in db.fetchall()}


def _oldest_valid_answer() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None) - ANSWER_LIFETIME
