"""ROR's records, each with all the organisations above it."""

import duckdb

from crossduck.warehouse.derived.declaration import Derived
from crossduck.warehouse.tables.declaration import TEXTS, Column, Table
from crossduck.warehouse.tables.ror import ORGANIZATION_COLUMNS, ROR_RECORDS

ORGANIZATIONS = Table(
    "organizations",
    "Organisations and funders: one row for each ROR record, filled by loading ROR's dump.",
    key=("ror_id",),
    parent=None,
    columns=(
        *ORGANIZATION_COLUMNS,
        Column(
            "ancestor_ids", TEXTS, "All organisations above it, nearest first; null at the top."
        ),
    ),
)
# Ends the walk where the registry's parents form a ring.
_DEEPEST = 20


def _refresh(db: duckdb.DuckDBPyConnection, works: str) -> None:
    db.execute(
        f"""
        INSERT INTO organizations BY NAME
        WITH RECURSIVE parents AS (SELECT ror_id, unnest(parent_ids) AS parent FROM ror_records),
        above AS (
            SELECT ror_id, parent AS ancestor, 1 AS steps FROM parents
            UNION
            SELECT a.ror_id, p.parent, a.steps + 1
            FROM above AS a JOIN parents AS p ON p.ror_id = a.ancestor
            WHERE a.steps < {_DEEPEST}
        ),
        nearest AS (
            SELECT ror_id, ancestor, min(steps) AS steps FROM above
            WHERE ancestor <> ror_id GROUP BY ALL
        )
        SELECT * EXCLUDE (as_of, load_id)
        FROM ror_records
        LEFT JOIN (
            SELECT ror_id, list(ancestor ORDER BY steps, ancestor) AS ancestor_ids
            FROM nearest GROUP BY ror_id
        ) USING (ror_id)
        ORDER BY ror_id
        """
    )


DERIVED = Derived(ORGANIZATIONS, (ROR_RECORDS,), _refresh)
