"""What some loads changed, gravest first: for `crossduck changes` and the summary of a sync."""

from collections.abc import Mapping, Sequence

import duckdb

from crossduck.core.errors import UsageError
from crossduck.core.home import Home
from crossduck.core.settings import read_settings
from crossduck.outputs.answers.result_formats import one_line
from crossduck.warehouse.harvests.feed_progress import read_progress
from crossduck.warehouse.history.journal import read_entry
from crossduck.warehouse.queries import count, records
from crossduck.warehouse.sqltext import literal
from crossduck.warehouse.storage.access import last_load_id

# In order of gravity. A status that went without a reinstatement is not called one in words.
_WORDS = {
    "retracted": "retracted",
    "withdrawn": "withdrawn",
    "concern": "expression of concern",
    "reinstated": "reinstated",
    "corrected": "corrected",
    "lapsed": "status dropped",
    "removed": "removed",
    "metadata": "edited",
    "new": "new",
    "citation_count": "citation count",
}
_KIND = "if(change = 'reinstated' AND status IS NULL, 'lapsed', change)"
_GRAVE = ["retracted", "withdrawn", "concern", "reinstated"]
_MOST_NAMED = 20
_FOR_PEOPLE = f"""
    {list(_WORDS.values())}[gravity] AS change, doi, coalesce(title, '') AS title,
    concat_ws('; ',
        CASE WHEN titled.change = 'metadata' THEN array_to_string(tables, ', ') END,
        format('citations {{:+}}', citations_gained),
        'was ' || previous_status,
        CASE WHEN is_outside THEN 'not in the warehouse' END
    ) AS detail,
    load_id AS load
"""
_FOR_PROGRAMS = "* EXCLUDE (gravity, is_outside)"
_LAST_CHANGING = """
    SELECT coalesce(max(load_id), 1) FROM ops.loads WHERE status = 'loaded' AND command <> 'compact'
"""
_FEEDS_LAST = "SELECT coalesce(max(load_id), $2) FROM ops.feed_checkpoints WHERE feed = $1"


def chosen_changes(
    db: duckdb.DuckDBPyConnection, home: Home, since_load: int | None, feed: str | None
) -> tuple[str, str]:
    """A condition on the view, and the loads that it covers in words."""
    last = last_load_id(db)
    if since_load is not None and since_load > last:
        raise UsageError(f"There is no load {since_load}; the last is {last}.")
    if feed is None:
        first = count(db, _LAST_CHANGING) if since_load is None else since_load + 1
        condition = f"load_id >= {first}"
    else:
        progress = read_progress(db, feed)
        if progress is None and feed not in read_settings(home).feeds:
            raise UsageError(f"There is no feed named {feed}. `crossduck feed list` names them.")
        first = count(db, _FEEDS_LAST, feed, last + 1) if since_load is None else since_load + 1
        condition = f"load_id >= {first} AND {_of_feed(home, feed, range(first, last + 1))}"
    loads = f"Load {first}" if first == last else f"Loads {first} to {last}"
    loads = f"Since load {last}" if first > last else loads
    return condition, loads if feed is None else f"{loads}, feed {feed}"


def _of_feed(home: Home, feed: str, load_ids: range) -> str:
    """What its syncs, or the undoing of one, changed; and what any load did to its works."""
    own = []
    for load_id in load_ids:
        entry = read_entry(home, load_id)
        harvest = (read_entry(home, entry.undoes) if entry.undoes else entry).request.harvest
        if (harvest or {}).get("feed") == feed:
            own.append(load_id)
    return f"""(load_id IN {own}::INTEGER[] OR doi IN (
        SELECT doi FROM feed_works WHERE feed = {literal(feed)}
        UNION ALL SELECT content ->> 'doi' FROM ops.overwritten
        WHERE table_name = 'feed_works' AND (content ->> 'feed') = {literal(feed)}
            AND load_id >= {load_ids.start}
            AND load_id IN (SELECT load_id FROM ops.loads WHERE command = 'remove')
    ))"""


def changes_query(condition: str, limit: int | None, *, for_people: bool) -> str:
    """Within a kind, works that the warehouse holds come before those that it only knows of."""
    order = "ORDER BY gravity, is_outside, load_id DESC, doi"
    return f"""
        WITH chosen AS (
            SELECT *, list_position({list(_WORDS)}, {_KIND}) AS gravity,
                coalesce(status, previous_status) IS NOT NULL AND doi NOT IN (
                    SELECT doi FROM works SEMI JOIN (
                        FROM ops.changes WHERE coalesce(status, previous_status) IS NOT NULL
                    ) USING (doi)
                ) AS is_outside
            FROM changes WHERE {condition} {f"{order} LIMIT {limit:d}" if limit else ""}
        ), titled AS (
            SELECT chosen.*, coalesce(works.title, watched.title) AS title
            FROM chosen LEFT JOIN works USING (doi)
            LEFT JOIN (
                SELECT doi, min(title) AS title FROM retraction_watch GROUP BY doi
            ) AS watched USING (doi)
        )
        SELECT {_FOR_PEOPLE if for_people else _FOR_PROGRAMS} FROM titled {order}"""


def count_changes(db: duckdb.DuckDBPyConnection, condition: str) -> dict[str, int]:
    """By kind, in words and gravest first."""
    query = f"SELECT {_KIND}, count(*) FROM changes WHERE {condition} GROUP BY ALL"
    found = dict(db.execute(query).fetchall())
    return {words: found[kind] for kind, words in _WORDS.items() if kind in found}


def describe_changes(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{number:,} {words}" for words, number in counts.items()) or "no changes"


def name_retractions(db: duckdb.DuckDBPyConnection, load_ids: Sequence[int]) -> list[str]:
    """A line for each work that these loads retracted, withdrew, put in doubt or reinstated."""
    condition = f"load_id IN {list(load_ids)} AND status IN {_GRAVE}"
    total = count(db, f"SELECT count(*) FROM changes WHERE {condition}")
    if not total:
        return []
    lines = [
        one_line(
            f"{row['change'].capitalize()}: {row['doi']}"
            + (f" {row['title']}" if row["title"] else "")
            + (f" ({row['detail']})" if row["detail"] else "")
        )
        for row in records(db, changes_query(condition, _MOST_NAMED, for_people=True))
    ]
    if total > len(lines):
        command = f"crossduck changes --since-load {min(load_ids) - 1}"
        lines.append(f"And {total - len(lines):,} more such changes: {command}")
    return lines
