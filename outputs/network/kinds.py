"""The kinds of network: what a node is, what ranks it, and what links two of them."""

from dataclasses import dataclass
from typing import Literal

from crossduck.core.errors import UsageError

DEFAULT_TOP = 500


@dataclass(frozen=True)
class Kind:
    title: str
    nodes: Literal["works", "institutions", "countries", "funders"]
    # What a node's weight counts, and what a link's strength counts.
    weight: str
    strength: str
    # Rows of (id, shared), repeats allowed. A link's strength is the values that two ids share.
    # In a directed network, the id cites the other node.
    rows: str
    # Rows of (id, weight), the first in rank first. It can read `rows`.
    ranking: str
    # Why the selected works might give no node.
    when_empty: str
    is_directed: bool = False


# A deposited value that is no DOI, such as "n/a", would join works that share nothing.
_CITATIONS = """(
    SELECT doi, cited_doi FROM reference_links SEMI JOIN selected_works USING (doi)
    WHERE cited_doi <> doi AND cited_doi LIKE '10.%/%'
)"""
_AUTHORS = "affiliations SEMI JOIN selected_works USING (doi) WHERE kind = 'author'"
_BY_WORKS = (
    "SELECT id, count(DISTINCT shared) AS weight FROM rows GROUP BY id ORDER BY weight DESC, id"
)
_NO_REFERENCES = "None of the works has a reference that is linked to a DOI."
_NEEDS_ROR = "Most come from matching affiliations, so load ROR's dump if you have not."

KINDS = {
    "citation": Kind(
        "Citation network",
        "works",
        weight="citations from these works",
        strength="citations",
        rows=f"""SELECT doi AS id, cited_doi AS shared FROM {_CITATIONS}
            WHERE cited_doi IN (FROM selected_works)""",
        ranking="""SELECT id, count(DISTINCT citing) AS weight
            FROM (SELECT shared AS id, id AS citing FROM rows UNION ALL SELECT id, NULL FROM rows)
            JOIN works ON doi = id GROUP BY id
            ORDER BY weight DESC, max(plausible_citations(cited_by_count)) DESC NULLS LAST, id""",
        when_empty="None of the works cites another of them. Try --kind co-citation.",
        is_directed=True,
    ),
    "co-citation": Kind(
        "Co-citation network",
        "works",
        weight="citations from these works",
        strength="works that cite both",
        rows=f"SELECT cited_doi AS id, doi AS shared FROM {_CITATIONS}",
        ranking=_BY_WORKS,
        when_empty=_NO_REFERENCES,
    ),
    "coupling": Kind(
        "Bibliographic coupling",
        "works",
        weight="citations in Crossref",
        strength="works that both cite",
        rows=f"SELECT doi AS id, cited_doi AS shared FROM {_CITATIONS}",
        ranking="""SELECT id, plausible_citations(cited_by_count) AS weight
            FROM works JOIN (SELECT DISTINCT id FROM rows) ON id = doi
            ORDER BY weight DESC NULLS LAST, id""",
        when_empty=_NO_REFERENCES,
    ),
    "institutions": Kind(
        "Co-authorship of institutions",
        "institutions",
        weight="works",
        strength="works with authors at both",
        rows=f"SELECT ror_id AS id, doi AS shared FROM {_AUTHORS} AND ror_id IS NOT NULL",
        ranking=_BY_WORKS,
        when_empty=f"No author of the works has an institution. {_NEEDS_ROR}",
    ),
    "countries": Kind(
        "Co-authorship of countries",
        "countries",
        weight="works",
        strength="works with authors in both",
        rows=f"""SELECT country_code AS id, doi AS shared FROM {_AUTHORS}
            AND country_code IS NOT NULL""",
        ranking=_BY_WORKS,
        when_empty=f"No author of the works has a country. {_NEEDS_ROR}",
    ),
    "funders": Kind(
        "Co-funding network",
        "funders",
        weight="works",
        strength="works that both funded",
        rows="""SELECT coalesce(funder_doi, ror_id) AS id, doi AS shared, funder_name
            FROM funding SEMI JOIN selected_works USING (doi)
            WHERE coalesce(funder_doi, ror_id) IS NOT NULL AND NOT has_conflict""",
        ranking=_BY_WORKS,
        when_empty="None of the works names a funder that has an id.",
    ),
}


def kind_named(name: str) -> Kind:
    if name.lower() not in KINDS:
        raise UsageError(f"There is no kind of network {name!r}. Choose from: {', '.join(KINDS)}.")
    return KINDS[name.lower()]
