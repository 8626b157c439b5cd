"""ROR, the registry of research organisations, and a user's corrections to what is matched."""

from crossduck.warehouse.tables.declaration import DATE, INTEGER, TEXT, TEXTS, Column, Table

ROR_DUMP_URL = "https://doi.org/10.5281/zenodo.6347574"

_LOAD_ID = Column("load_id", INTEGER, "The last load that changed the row.")

ORGANIZATION_COLUMNS = (
    Column("ror_id", TEXT, "The ROR id, in the form https://ror.org/05dxps055."),
    Column("name", TEXT, "The name that ROR displays."),
    Column("labels", TEXTS, "Its names in other languages."),
    Column("aliases", TEXTS, "Other and former names."),
    Column("acronyms", TEXTS, "Its acronyms."),
    Column("types", TEXTS, "Such as education, healthcare, company, facility or funder."),
    Column("status", TEXT, "active; inactive when it has ended; withdrawn when made in error."),
    Column("country_code", TEXT, "ISO 3166-1 code of the country of its first location."),
    Column("country", TEXT, "That country's name."),
    Column("region", TEXT, "The state or province."),
    Column("city", TEXT, "The city."),
    Column("established", INTEGER, "The year it was founded."),
    Column("website", TEXT, "Its website."),
    Column("parent_ids", TEXTS, "The organisations directly above it."),
    Column("related_ids", TEXTS, "Looser ties, such as a university's teaching hospitals."),
    Column("successor_ids", TEXTS, "The records that took over from it."),
    Column("funder_dois", TEXTS, "Its Funder Registry DOIs, the preferred one first."),
)

ROR_RECORDS = Table(
    "ror_records",
    "ROR's records as loaded. Query organizations, which adds ancestors.",
    key=("ror_id",),
    parent=None,
    noun="ROR organisation",
    edition="as_of",
    columns=(
        *ORGANIZATION_COLUMNS,
        Column(
            "as_of", DATE, "The date in the dump's file name, else of the record's last change."
        ),
        _LOAD_ID,
    ),
)

CORRECTIONS = Table(
    "corrections",
    "Your own answers for affiliations and funder names, from CSV files headed text,ror_id.",
    key=("text_key",),
    parent=None,
    noun="correction",
    columns=(
        Column("text_key", TEXT, "The text as it is compared: in lower case, with single spaces."),
        Column("text", TEXT, "The affiliation or funder name, as the file has it."),
        Column("ror_ids", TEXTS, "The organisations that it names; null when you say none."),
        _LOAD_ID,
    ),
)
