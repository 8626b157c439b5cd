"""ROR's records, each with all the organisations above it."""

from crossduck.derived.job import Job
from crossduck.warehouse.patches.patch import Patch, stored
from crossduck.warehouse.tables.derived import ORGANIZATIONS

# Ends the walk where the registry's parents form a ring.
_DEEPEST = 20


def add_ancestors(job: Job) -> list[Patch]:
    query = f"""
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
    return [Patch(ORGANIZATIONS, added=stored(job.db, query))]
