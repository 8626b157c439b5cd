"""The matched links of a warehouse, and what they should be."""

from crossduck.transforms.references.blocking import candidates, reference_keys, work_keys
from crossduck.transforms.references.comparisons import compare
from crossduck.transforms.references.descriptions import read_references, read_works
from crossduck.transforms.references.matcher import choose
from crossduck.warehouse.bibliographic import REFERENCE_COLUMNS, described_works

MATCHED = "SELECT doi, position, cited_doi, score FROM reference_links WHERE source = 'matched'"


def matched_at_once(db):
    """Without stored keys or patches. A work is no candidate for its own references."""
    unlinked = f"""
        SELECT row_number() OVER () AS id, doi AS citing, position, {REFERENCE_COLUMNS}
        FROM work_references WHERE cited_doi IS NULL"""
    given = db.sql(unlinked).pl()
    references, works = read_references(given), read_works(db.sql(described_works()).pl())
    pairs = candidates(reference_keys(references), work_keys(works)).join(given, on="id")
    others = pairs.filter(pairs["doi"] != pairs["citing"])
    links = choose(compare(others, references, works)).join(given, on="id")
    return set(links.select("citing", "position", "doi", "score").rows())
