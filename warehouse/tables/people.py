"""Contributors and organisations."""

from crossduck.warehouse.tables.declaration import (
    BOOLEAN,
    DOI,
    INTEGER,
    POSITION,
    TEXT,
    TEXTS,
    Column,
    Table,
    identifiers,
    with_raw,
)

CONTRIBUTOR_KINDS = ("author", "editor", "chair", "translator", "contributor")

_KIND = Column("kind", TEXT, "author, editor, chair, translator or contributor.")

PERSON_COLUMNS = (
    Column("given", TEXT, "Given names.", "given"),
    Column("family", TEXT, "Family name.", "family"),
    *with_raw(Column("orcid", TEXT, "ORCID iD in the form 0000-0002-1825-0097.", "ORCID")),
    Column(
        "orcid_authenticated",
        BOOLEAN,
        "Whether the person signed in to ORCID to give it.",
        "authenticated-orcid:boolean",
    ),
)

_ORGANISATION_COLUMNS = (
    Column("name", TEXT, "The organisation's name, often with its address.", "name"),
    *identifiers(),
    Column("acronyms", TEXTS, "Its acronyms.", "acronym[]"),
    Column("departments", TEXTS, "Departments within it.", "department[]"),
    Column("places", TEXTS, "Where it is.", "place[]"),
)

CONTRIBUTORS = Table(
    "work_contributors",
    "Authors, editors and others. Positions count within each kind.",
    key=("doi", "kind", "position"),
    roots=tuple(f"{kind}[]" for kind in CONTRIBUTOR_KINDS),
    columns=(
        DOI,
        _KIND,
        POSITION,
        *PERSON_COLUMNS,
        Column("name", TEXT, "An organisation's name; people have given and family.", "name"),
        Column("prefix", TEXT, "A title before the name.", "prefix"),
        Column("suffix", TEXT, "A suffix such as Jr.", "suffix"),
        Column("sequence", TEXT, "first or additional.", "sequence"),
        Column("roles", TEXTS, "Roles such as author or conceptualization.", "role[].role"),
        Column("role_vocabularies", TEXTS, "The vocabulary of each role.", "role[].vocabulary"),
    ),
)

AFFILIATIONS = Table(
    "work_affiliations",
    "The affiliations of each contributor.",
    key=("doi", "kind", "contributor_position", "position"),
    roots=tuple(f"{kind}[].affiliation[]" for kind in CONTRIBUTOR_KINDS),
    parent="work_contributors",
    columns=(
        DOI,
        _KIND,
        Column("contributor_position", INTEGER, "The person's position in work_contributors."),
        POSITION,
        *_ORGANISATION_COLUMNS,
    ),
)

INSTITUTIONS = Table(
    "work_institutions",
    "Institutions behind the work itself, as for a thesis, report or preprint.",
    key=("doi", "position"),
    roots=("institution[]",),
    columns=(DOI, POSITION, *_ORGANISATION_COLUMNS),
)
