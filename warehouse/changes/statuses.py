"""Changes of retraction status, by the query of the view `retractions` itself.

A status depends only on the works that notices join to it, directly or through others. So the
query runs on just those that are joined to something that changed, as they were and as they are.
"""

from itertools import permutations

import duckdb

from crossduck.warehouse.queries import count
from crossduck.warehouse.views import view_query

_WATCH = "retraction_watch"
# What the view reads of each table.
SOURCES = {
    "works": "SELECT doi, published_date, title FROM works",
    "work_updates": "SELECT * FROM work_updates",
    "work_signals": "SELECT * FROM work_signals",
    "work_doi_tails": "SELECT * FROM (FROM work_doi_tails WHERE found_in = 'updates')",
    _WATCH: f"SELECT doi, notice_doi, nature, event_date, shorter_dois FROM {_WATCH}",
    "aliases": f"""SELECT * FROM (
        SELECT alias, doi FROM aliases WHERE alias IN (
            SELECT other_doi FROM work_updates
            UNION ALL SELECT shorter_doi FROM work_doi_tails WHERE found_in = 'updates'
            UNION ALL SELECT unnest([doi, notice_doi] || coalesce(shorter_dois, [])) FROM {_WATCH}
        )
    )""",
}
# Their rows do not come and go with a work, so all are compared.
_COMPARED_WHOLE = (_WATCH, "aliases")
# The DOIs that a row joins to its own.
_NAMED = {
    "work_updates": "[other_doi]",
    "work_signals": "[doi]",
    "work_doi_tails": "[written_doi, shorter_doi]",
    _WATCH: "list_prepend(notice_doi, shorter_dois)",
    "aliases": "[alias]",
}


def note_sources(db: duckdb.DuckDBPyConnection, leaving: str) -> None:
    """Before the change. `leaving` is a relation of the works whose rows will go."""
    for table, rows in SOURCES.items():
        among = "" if table in _COMPARED_WHOLE else f"WHERE doi IN (SELECT doi FROM {leaving})"
        db.execute(f"CREATE OR REPLACE TEMP TABLE earlier_{table} AS {rows} {among}")


def status_changes(db: duckdb.DuckDBPyConnection, touched: str) -> str | None:
    """After it: a query for rows of ops.changes. `touched` has the works that came or went."""
    if not _find_neighbours(db, touched):
        return None
    db.execute(
        "CREATE OR REPLACE TEMP TABLE touched_neighbours AS "
        f"SELECT doi FROM neighbours SEMI JOIN {touched} USING (doi)"
    )
    near = "WHERE doi IN (FROM neighbours)"
    before, after = {}, {}
    for table, rows in SOURCES.items():
        db.execute(f"CREATE OR REPLACE TEMP TABLE near_{table} AS {rows} {near}")
        after[table], before[table] = f"FROM near_{table}", f"FROM earlier_{table} {near}"
        if table not in _COMPARED_WHOLE:
            before[table] += f" UNION ALL {after[table]} ANTI JOIN touched_neighbours USING (doi)"
    return f"""
        SELECT doi, coalesce(new.status, 'reinstated') AS change,
            old.status AS previous_status, new.status
        FROM ({_statuses(before)}) AS old FULL JOIN ({_statuses(after)}) AS new USING (doi)
        WHERE old.status IS DISTINCT FROM new.status
    """


def _find_neighbours(db: duckdb.DuckDBPyConnection, touched: str) -> int:
    joins = " UNION ALL ".join(
        f"SELECT doi, unnest({named}) AS other FROM {rows}"
        for table, named in _NAMED.items()
        for rows in (f"earlier_{table}", f"({SOURCES[table]})")
    )
    differing = " UNION ALL ".join(
        f"SELECT doi FROM ({one} EXCEPT {other})"
        for table in _COMPARED_WHOLE
        for one, other in permutations([f"FROM earlier_{table}", SOURCES[table]])
    )
    return count(
        db,
        f"""
        CREATE OR REPLACE TEMP TABLE neighbours AS
        WITH RECURSIVE joins AS MATERIALIZED (
            SELECT unnest([doi, other]) AS doi, unnest([other, doi]) AS other FROM ({joins})
        ), reached (doi) AS (
            FROM (
                SELECT doi FROM joins SEMI JOIN {touched} USING (doi)
                UNION ALL {differing}
            )
            UNION
            SELECT other FROM joins JOIN reached USING (doi)
        )
        FROM reached WHERE doi IS NOT NULL
        """,
    )


def _statuses(tables: dict[str, str]) -> str:
    """The view's query, with these queries standing in for the tables."""
    named = tables | {"mended_dois": view_query("mended_dois")}
    stand_ins = ", ".join(f"{name} AS ({query})" for name, query in named.items())
    return f"WITH {stand_ins} SELECT doi, status FROM ({view_query('retractions')})"
