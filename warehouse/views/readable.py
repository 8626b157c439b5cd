"""The views that read well as they stand, with names in place of ids."""

from crossduck.warehouse.tables.declaration import BOOLEAN, DOI, INTEGER, TEXT, Column, Table
from crossduck.warehouse.views.folding import letters_of

AUTHORSHIPS = Table(
    "authorships",
    "One row for each author of a work and each of their organisations; editors are left out. "
    "ror_id is null for an author with none, or for a further country that only the text of an "
    "affiliation states. Count works with count(DISTINCT doi).",
    key=("doi", "position", "ror_id", "country_code"),
    key_has_nulls=True,
    columns=(
        DOI,
        Column("position", INTEGER, "Place among the work's authors, from 1."),
        Column("name", TEXT, "Given and family name, or an organisation's name."),
        Column(
            "name_key",
            TEXT,
            "Family name and first initial in plain letters: doe j. It can be several people.",
        ),
        Column("orcid", TEXT, "The ORCID iD, where it was deposited."),
        Column("ror_id", TEXT, "The organisation; joins to organizations."),
        Column("country_code", TEXT, "The organisation's country, else the one the text states."),
        Column("organization", TEXT, "ROR's name for it, else the affiliation as deposited."),
        Column("source", TEXT, "Who linked it: deposited, corrected, or matched from the text."),
    ),
)

PUBLICATIONS = Table(
    "publications",
    "One row for each work, for a person to read. Lists are text, parted by semicolons.",
    key=("doi",),
    columns=(
        DOI,
        Column("title", TEXT, "The title, or that of a grant's project."),
        Column("authors", TEXT, "The authors in order."),
        Column("year", INTEGER, "The year of publication; null when it is impossible."),
        Column("journal", TEXT, "The journal, book or proceedings."),
        Column("type", TEXT, "Crossref's work type, such as journal-article."),
        Column("cited_by_count", INTEGER, "Crossref's count of citing works; null if impossible."),
        Column("license", TEXT, "As in open_access; null when none was deposited."),
        Column("is_open", BOOLEAN, "It has an open licence that has started; null when unknown."),
        Column("status", TEXT, "As in retractions; null when no notice is known."),
        Column("funders", TEXT, "The funders, by their registry's name where they have one."),
        Column("institutions", TEXT, "The authors' organisations, most inferred from the text."),
        Column("url", TEXT, "The DOI as a link."),
    ),
)


def readable_fragments() -> dict[str, str]:
    return {
        "family_letters": letters_of("coalesce(c.family, c.name, c.given)"),
        "given_letters": letters_of("CASE WHEN c.family IS NOT NULL THEN c.given END"),
    }
