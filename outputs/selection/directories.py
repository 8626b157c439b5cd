"""What --institution, --funder and --journal can name, and whose works count for each."""

import re

from crossduck.outputs.selection.lookup import Directory
from crossduck.warehouse.tables.funder_registry import FUNDER_PREFIX


def _ror_id(text: str) -> str | None:
    found = re.fullmatch(r"(?:.*ror\.org/|ror:\s*)?(0[a-z0-9]{6}[0-9]{2})/?", text.lower())
    return f"https://ror.org/{found[1]}" if found else None


def _funder_id(text: str) -> str | None:
    if found := re.fullmatch(r"(?:.*10\.13039(?:/|%2[fF]))?([1-9][0-9]{8,11})/?", text):
        return FUNDER_PREFIX + found[1]
    return text if text.startswith(("name:", FUNDER_PREFIX)) else _ror_id(text)


def _journal_id(text: str) -> str | None:
    issn = r"(?:.*/|[EP]?-?ISSN(?:-L)?:?\s*)?([0-9]{4})[-‐‑–\s]?([0-9]{3}[0-9X])"
    if found := re.fullmatch(issn, text.upper()):
        return f"{found[1]}-{found[2]}"
    return text if text.startswith("name:") else None


def _ror_names(id_of: str, condition: str = "true") -> str:
    return f"""
        SELECT {id_of} AS id, spelling AS name, concat_ws(', ', city, country_code) AS place,
            CASE
                WHEN status = 'active' AND spelling = name THEN 1
                WHEN status = 'active' AND list_contains(labels, spelling) THEN 1.5
                WHEN spelling = name THEN 2
                ELSE 2.5
            END AS rank
        FROM (
            SELECT *, unnest(list_concat([name], labels, aliases, acronyms)) AS spelling
            FROM organizations WHERE status IS DISTINCT FROM 'withdrawn' AND ({condition})
        )"""


# A record that ROR withdrew is a duplicate of its successor.
_ROR_PARTS = """
    SELECT unnest(parent_ids) AS whole, ror_id AS part FROM organizations
    UNION ALL
    SELECT unnest(successor_ids), ror_id FROM organizations WHERE status = 'withdrawn'
    UNION ALL
    SELECT ror_id, successor_ids[1] FROM organizations
    WHERE status = 'withdrawn' AND len(successor_ids) = 1"""

INSTITUTIONS = Directory(
    "institution",
    holdings="""
        SELECT DISTINCT doi, ror_id AS id, if(organization IS NULL, affiliation, NULL) AS name
        FROM affiliations WHERE kind = 'author' AND ror_id IS NOT NULL""",
    names=f"""
        {_ror_names("ror_id")}
        UNION ALL
        SELECT DISTINCT id, name, NULL, 3 FROM holdings WHERE name IS NOT NULL""",
    parts=_ROR_PARTS,
    read_id=_ror_id,
    scope=" with an author there or at a sub-unit",
)

FUNDERS = Directory(
    "funder",
    holdings="""
        SELECT DISTINCT doi, funder_name AS name, unnest(
            list_distinct([coalesce(funder_doi, ror_id, 'name:' || funder_name), ror_id])
        ) AS id
        FROM funding WHERE NOT has_conflict""",
    names=f"""
        {
        _ror_names(
            "coalesce(funder_dois[1], ror_id)",
            "len(funder_dois) > 0 OR ror_id IN (SELECT id FROM holdings)",
        )
    }
        UNION ALL SELECT funder_doi, name, location, 1 FROM funders
        UNION ALL SELECT funder_doi, unnest(alt_names), location, 2.5 FROM funders
        UNION ALL (
            -- A name that a few records put beside the wrong id does not become that id's.
            SELECT id, name, NULL, if(starts_with(id, 'name:'), 4, 3) FROM holdings
            WHERE name IS NOT NULL AND id NOT IN (
                SELECT ror_id FROM organizations WHERE len(funder_dois) > 0
            )
            GROUP BY id, name
            QUALIFY 20 * count(*) >= sum(count(*)) OVER (PARTITION BY lower(name))
        )""",
    # Either registry may know of a sub-unit that the other lacks.
    parts=f"""
        {_ROR_PARTS}
        UNION ALL SELECT ror_id, unnest(funder_dois) FROM organizations
        UNION ALL SELECT funder_dois[1], ror_id FROM organizations WHERE len(funder_dois) > 0
        UNION ALL SELECT funder_doi, unnest(list_concat(descendant_dois, replaces)) FROM funders
        UNION ALL SELECT unnest(list_concat(ancestor_dois, replaced_by)), funder_doi FROM funders
        UNION ALL
        SELECT min(id) OVER (PARTITION BY lower(id)), id
        FROM (SELECT DISTINCT id FROM holdings WHERE starts_with(id, 'name:'))""",
    read_id=_funder_id,
    scope=", its sub-units included",
)

JOURNALS = Directory(
    "journal",
    # A book series or proceedings is found too, by its lowest ISSN.
    holdings=r"""
        SELECT doi, container_title AS name, short_container_title AS short_name,
            journal_id IS NOT NULL AS is_article,
            CASE
                WHEN regexp_full_match(journal_id, '\d{4}-\d{3}[\dX]') THEN journal_id
                ELSE coalesce('name:' || journal_id, issn, 'name:' || container_title)
            END AS id
        FROM works
        LEFT JOIN journal_articles USING (doi)
        LEFT JOIN (SELECT doi, min(issn) AS issn FROM work_issns GROUP BY doi) USING (doi)
        WHERE journal_id IS NOT NULL OR type IN ('book-chapter', 'proceedings-article')""",
    names="""
        SELECT id, mode(name ORDER BY name) AS name, NULL::VARCHAR AS place,
            if(bool_or(is_article), 1, 3) AS rank
        FROM holdings WHERE name IS NOT NULL GROUP BY id
        UNION ALL
        SELECT DISTINCT id, unnest([name, short_name]), NULL, if(is_article, 2, 4) FROM holdings""",
    parts="""
        SELECT issn AS whole, mode(id ORDER BY id) AS part
        FROM holdings JOIN work_issns USING (doi) GROUP BY issn""",
    read_id=_journal_id,
    needs_ror=False,
)
