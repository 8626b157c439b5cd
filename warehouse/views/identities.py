"""The views that give funders, awards, journals, licences and researchers one identity each."""

from crossduck.warehouse.tables.declaration import (
    BIGINT,
    BOOLEAN,
    DATE,
    DOI,
    INTEGER,
    TEXT,
    TEXTS,
    Column,
    Table,
)

FUNDING = Table(
    "funding",
    "One row for each work, funder and award, grants included. A funder that has no award on "
    "the work gets one row without. Count works with count(DISTINCT doi). Award numbers are "
    "unique only within a funder. Inferred ids can change as the warehouse grows.",
    key=("doi", "funder_doi", "ror_id", "funder_name", "award"),
    key_has_nulls=True,
    columns=(
        DOI,
        Column("funder_doi", TEXT, "Funder Registry DOI, deposited or inferred; joins to funders."),
        Column("funder_name", TEXT, "The first name that the work gives it, else the registry's."),
        Column(
            "award",
            TEXT,
            "One award number as written, with plain hyphens; null for none, or a placeholder "
            "such as N/A.",
        ),
        Column("ror_id", TEXT, "The funder's ROR id; joins to organizations."),
        Column(
            "is_inferred",
            BOOLEAN,
            "The work gives only a name. source says where the id comes from.",
        ),
        Column(
            "award_key",
            TEXT,
            "The same for every spelling of one funder's award: 1033451 for NSF CBET-1033451. "
            "The macro award_key gives it for your own lists.",
        ),
        Column(
            "source",
            TEXT,
            "What identified the funder: deposited, corrected (your "
            "corrections), matched (a registry), majority (other works) and award (its acronym "
            "beside an award of its form). Null when none did.",
        ),
        Column(
            "has_conflict",
            BOOLEAN,
            "The deposited id is one large funder's, but the name and any award are another's. "
            "Leave such rows out when you count a funder's works.",
        ),
    ),
)

JOURNAL_ID = Column(
    "journal_id",
    TEXT,
    "The lowest of the journal's ISSNs, else its title. It can change as the warehouse grows.",
)

JOURNAL_ARTICLES = Table(
    "journal_articles",
    "Each journal article with its journal. Valid ISSNs are one journal when records hold them "
    "together, or one member gives them the same title, stray records aside. Articles with neither "
    "a valid ISSN nor a journal title are left out, and so is Crossref's listing of deleted DOIs.",
    key=("doi",),
    columns=(
        DOI,
        JOURNAL_ID,
        Column("journal", TEXT, "The journal's title as this article gives it."),
        Column("published_year", INTEGER, "The year of publication; null if impossible."),
        Column("cited_by_count", INTEGER, "Crossref's count of citing works; null if impossible."),
    ),
)

OPEN_ACCESS = Table(
    "open_access",
    "One row for each work that has a licence, with the most open one. It cannot see free copies "
    "that have no open licence, in a repository or on the publisher's site, so a share of open "
    "works is a lower bound. Divide by works, not by the rows here.",
    key=("doi",),
    columns=(
        DOI,
        Column(
            "license",
            TEXT,
            "cc-by, cc-by-sa, cc-by-nd, cc-by-nc, cc-by-nc-sa, cc-by-nc-nd, cc0, public-domain, "
            "other-open, or publisher for any other terms.",
        ),
        Column("content_version", TEXT, "What the licence covers: vor, am, tdm or unspecified."),
        Column("open_from", DATE, "When it starts, which may lie ahead; null for publisher."),
        Column("is_open", BOOLEAN, "The licence is an open one and has started, as of the query."),
        Column("url", TEXT, "The licence's address as deposited."),
        Column(
            "accepted_license",
            TEXT,
            "The accepted manuscript's first open licence, else publisher; null when it has none.",
        ),
        Column(
            "accepted_from",
            DATE,
            "When that starts, or the publisher's latest terms do: the end of the embargo.",
        ),
    ),
)

RESEARCHERS = Table(
    "researchers",
    "One row for each ORCID iD of an author, editor or other contributor. It cannot see people "
    "without an iD, nor the works on which a person's iD was not deposited.",
    key=("orcid",),
    parent=None,
    is_summary=True,
    columns=(
        Column("orcid", TEXT, "The ORCID iD; joins to work_contributors."),
        Column("name", TEXT, "The name given most often; of two, the more recent."),
        Column("works", BIGINT, "How many loaded works carry the iD."),
        Column("first_year", INTEGER, "The year of the earliest."),
        Column("last_year", INTEGER, "The year of the latest."),
        Column("ror_ids", TEXTS, "Their organisations in affiliations, matched ones included."),
    ),
)
