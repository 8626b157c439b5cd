"""The facets counted over all selected works, and each work's values, to count again on a click."""

from typing import Any, NamedTuple

import duckdb

from crossduck.outputs.report.facets import FACETS, Facet
from crossduck.warehouse.queries import count, records, single_value

# How far a ranking can be unfolded.
LONGEST_RANKING = 100


class Counts(NamedTuple):
    # By facet: `rows` of key, label and works, most works first; `known`, the works that have any
    # value; and `distinct`, the number of values.
    totals: dict[str, dict[str, Any]]
    # By facet: `keys` and `labels`; `sizes`, how many values each work has; and `values`, their
    # places in keys, work after work.
    by_work: dict[str, dict[str, list[Any]]]


def count_facets(db: duckdb.DuckDBPyConnection, embedded: int) -> Counts:
    """`by_work` holds the first `embedded` works."""
    counts = Counts({}, {})
    for name, facet in FACETS.items():
        _tabulate(db, facet)
        limit = f"LIMIT {LONGEST_RANKING}" if facet.is_ranking else ""
        counts.totals[name] = {
            "rows": records(db, f"FROM report_values ORDER BY works DESC, label, key {limit}"),
            "known": count(db, "SELECT count(DISTINCT number) FROM report_facts"),
            "distinct": count(db, "SELECT count(*) FROM report_values"),
        }
        counts.by_work[name] = _values_by_work(db, embedded)
    return counts


def _tabulate(db: duckdb.DuckDBPyConnection, facet: Facet) -> None:
    """A value's label is the one that most of its works give it."""
    db.execute(f"""
        CREATE OR REPLACE TEMP TABLE report_facts AS
        SELECT number, CAST(f.key AS VARCHAR) AS key, min(CAST(f.label AS VARCHAR)) AS label
        FROM ({facet.query}) AS f JOIN report_works USING (doi)
        WHERE f.key IS NOT NULL GROUP BY 1, 2;

        CREATE OR REPLACE TEMP TABLE report_values AS
        SELECT key, coalesce(arg_min(label, (-works, label)), key) AS label,
            CAST(sum(works) AS BIGINT) AS works
        FROM (SELECT key, label, count(*) AS works FROM report_facts GROUP BY key, label)
        GROUP BY key;

        UPDATE report_values SET label = label || ' (' || {facet.distinction} || ')'
        WHERE label IN (SELECT label FROM report_values GROUP BY label HAVING count(*) > 1)""")


def _values_by_work(db: duckdb.DuckDBPyConnection, embedded: int) -> dict[str, list[Any]]:
    db.execute(f"""
        CREATE OR REPLACE TEMP TABLE report_places AS
        SELECT key, label, row_number() OVER (ORDER BY label, key) - 1 AS place FROM report_values
        WHERE key IN (SELECT key FROM report_facts WHERE number < {embedded})""")
    lists = {
        "keys": "list(key ORDER BY place) FROM report_places",
        "labels": "list(label ORDER BY place) FROM report_places",
        "sizes": f"""list(size ORDER BY range) FROM (
            SELECT range, count(number) AS size
            FROM range({embedded}) LEFT JOIN report_facts ON number = range GROUP BY range)""",
        "values": f"""list(place ORDER BY number, place)
            FROM report_facts JOIN report_places USING (key) WHERE number < {embedded}""",
    }
    return {name: single_value(db, f"SELECT {query}") or [] for name, query in lists.items()}
