"""What each distinct affiliation and funder name stands for: as matched, and as corrected."""

from collections.abc import Callable
from typing import Any

import duckdb

from crossduck.warehouse.derived.declaration import Derived
from crossduck.warehouse.derived.organizations import ORGANIZATIONS
from crossduck.warehouse.queries import count
from crossduck.warehouse.tables import grants, people, scholarship
from crossduck.warehouse.tables.declaration import DOUBLE, TEXT, TEXTS, Column, Table
from crossduck.warehouse.tables.ror import CORRECTIONS

_MATCHES = Table(
    "ops.name_matches",
    "The matcher's answer for each distinct affiliation and funder name. Empty without ROR.",
    key=("role", "text"),
    parent=None,
    columns=(
        Column("role", TEXT, "affiliation or funder."),
        Column("text", TEXT, "The name; an affiliation's is followed by its deposited places."),
        Column("ror_ids", TEXTS, "The organisations found in it; null when none is."),
        Column("scores", f"{DOUBLE}[]", "The score of each."),
        Column("country_code", TEXT, "The country that an affiliation states, if just one."),
    ),
)
_CORRECTED = Table(
    "ops.corrected_names",
    "Each distinct affiliation and funder name that a row of corrections applies to.",
    key=("name",),
    parent=None,
    columns=(
        Column("name", TEXT, "The name as deposited."),
        Column("ror_ids", TEXTS, "The organisations that it names; null for none."),
    ),
)
_FUNDER_MATCHES = Table(
    "funder_matches",
    "The organisation that a deposited funder name stands for, where it is matched or corrected. "
    "The view funding applies these.",
    key=("name",),
    parent=None,
    columns=(
        Column("name", TEXT, "The name, as in work_funders and work_project_funding."),
        Column("ror_id", TEXT, "Joins to organizations; null when a correction says none."),
        Column("score", DOUBLE, "Strength of a match's evidence, up to 1; null when corrected."),
        Column("source", TEXT, "matched or corrected."),
    ),
)

_SOURCES = (people.AFFILIATIONS, grants.INVESTIGATORS, scholarship.FUNDERS, grants.PROJECT_FUNDING)
# affiliations.sql builds the same text.
_NAMES = """(
    SELECT doi, 'affiliation' AS role, name,
        nullif(concat_ws(', ', name, array_to_string(places, ', ')), '') AS text
    FROM work_affiliations
    UNION ALL
    SELECT doi, 'affiliation', name, name
    FROM (SELECT doi, unnest(affiliations) AS name FROM work_investigators)
    UNION ALL
    SELECT doi, 'funder', name, name FROM work_funders
    UNION ALL
    SELECT doi, 'funder', name, name FROM work_project_funding
)"""
# As text_key in transforms/registries/corrections.py.
_TEXT_KEY = r"""lower(ltrim(trim(
    regexp_replace(nfc_normalize(name), '[\s\pZ\x0b\x1c-\x1f\x85]+', ' ', 'g')
), ''' '))"""
_BATCH = 20_000


def _match(db: duckdb.DuckDBPyConnection, works: str, make_matcher: Callable[..., Any]) -> None:
    if not count(db, "SELECT count(*) FROM organizations"):
        return
    db.execute(f"DELETE FROM ops.name_matches AS m WHERE NOT EXISTS ({_uses('role', 'text')})")
    new = count(
        db,
        f"""
        CREATE OR REPLACE TEMP TABLE new_names AS
        SELECT *, (row_number() OVER () - 1) // {_BATCH} AS batch FROM (
            SELECT DISTINCT role, text FROM {_NAMES} SEMI JOIN {works} USING (doi)
            WHERE text IS NOT NULL
        ) ANTI JOIN ops.name_matches USING (role, text)
        """,
    )
    if new:
        matcher = make_matcher(db.sql("FROM organizations").pl())
        for batch in range(-(-new // _BATCH)):
            names = db.sql(f"SELECT role, text FROM new_names WHERE batch = {batch}").pl()
            db.from_arrow(matcher.match(names).to_arrow()).insert_into("ops.name_matches")
    db.execute("DROP TABLE new_names")


def _uses(*columns: str) -> str:
    return f"FROM {_NAMES} AS n WHERE " + " AND ".join(f"n.{c} = m.{c}" for c in columns)


def _correct(db: duckdb.DuckDBPyConnection, works: str) -> None:
    if not count(db, "SELECT count(*) FROM corrections"):
        return
    db.execute(
        f"""
        DELETE FROM ops.corrected_names AS m WHERE NOT EXISTS ({_uses("name")});
        INSERT INTO ops.corrected_names
        SELECT name, ror_ids
        FROM (SELECT DISTINCT name FROM {_NAMES} SEMI JOIN {works} USING (doi))
        ANTI JOIN ops.corrected_names USING (name)
        JOIN corrections ON text_key = {_TEXT_KEY}
        """
    )


def _combine_funders(db: duckdb.DuckDBPyConnection, works: str) -> None:
    """A funder is one organisation, so a correction with several ids leaves it without."""
    db.execute(
        f"""
        CREATE OR REPLACE TEMP VIEW due_funders AS
        SELECT name, if(len(ror_ids) = 1, ror_ids[1], NULL) AS ror_id, NULL AS score,
            'corrected' AS source
        FROM ops.corrected_names SEMI JOIN (FROM {_NAMES} WHERE role = 'funder') USING (name)
        UNION ALL
        SELECT text, ror_ids[1], scores[1], 'matched' FROM ops.name_matches
        WHERE role = 'funder' AND ror_ids IS NOT NULL
            AND text NOT IN (SELECT name FROM ops.corrected_names);
        DELETE FROM funder_matches WHERE name NOT IN (SELECT name FROM due_funders);
        INSERT INTO funder_matches FROM due_funders ANTI JOIN funder_matches USING (name);
        DROP VIEW due_funders
        """
    )


MATCHES = Derived(_MATCHES, (*_SOURCES, ORGANIZATIONS), _match, needs_transform=True)
CORRECTED = Derived(_CORRECTED, (*_SOURCES, CORRECTIONS), _correct)
FUNDER_MATCHES = Derived(_FUNDER_MATCHES, (_MATCHES, _CORRECTED), _combine_funders)
