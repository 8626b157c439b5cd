"""How much metadata the whole warehouse has.

A selection by institution or funder holds only works that name one, so its own share would be 100%.
"""

from typing import Any

import duckdb

from crossduck.warehouse.queries import count, records, single_value
from crossduck.warehouse.sqltext import identifier
from crossduck.warehouse.views.overviews import COVERAGE_MEASURES

_LABELS = {name: name.replace("_", " ").capitalize() for name in COVERAGE_MEASURES} | {
    "orcids": "ORCID iDs",
    "ror_ids": "ROR ids",
    "awards": "Award numbers",
    "text_mining_links": "Text-mining links",
    "licenses": "Licences",
    "similarity_check_links": "Similarity Check links",
}


def warehouse_coverage(db: duckdb.DuckDBPyConnection) -> dict[str, Any]:
    having = "SELECT count(*) FROM (SELECT doi FROM {} UNION SELECT doi FROM {})"
    investigators = "work_investigators WHERE len(affiliations) > 0 OR len(ror_ids) > 0"
    return {
        "works": count(db, "SELECT count(*) FROM works"),
        "with_affiliation": count(db, having.format("work_affiliations", investigators)),
        "with_funder": count(db, having.format("work_funders", "work_project_funding")),
        "has_ror": single_value(db, "SELECT EXISTS (FROM organizations)"),
        "periods": _periods(db),
    }


def _periods(db: duckdb.DuckDBPyConnection) -> list[dict[str, Any]]:
    """Split as in Crossref's Participation Reports: this year and the two before, and the rest."""
    year = single_value(db, "SELECT year(current_date) - 2")
    sums = ", ".join(f"sum(with_{name}) AS {identifier(name)}" for name in COVERAGE_MEASURES)
    titles = {True: f"Published in {year} or later", False: f"Published before {year}, or undated"}
    return [
        {
            "title": titles[row["is_current"]],
            "works": row["works"],
            "measures": {label: row[name] for name, label in _LABELS.items()},
        }
        for row in records(
            db,
            f"""SELECT coalesce(published_year >= {year}, false) AS is_current,
            sum(works) AS works, {sums} FROM metadata_coverage GROUP BY 1 ORDER BY 1 DESC""",
        )
    ]
