"""The projects of works whose type is grant."""

from dataclasses import replace

from crossduck.warehouse.tables.declaration import (
    DOI,
    DOUBLE,
    IDS,
    INTEGER,
    POSITION,
    TEXT,
    TEXTS,
    Column,
    Table,
    partial_date,
)
from crossduck.warehouse.tables.people import PERSON_COLUMNS
from crossduck.warehouse.tables.scholarship import FUNDER_COLUMNS

INVESTIGATOR_KINDS = ("lead-investigator", "co-lead-investigator", "investigator")

_PROJECT = Column("project_position", INTEGER, "The project's position in work_projects.")
_AMOUNT = (
    Column("amount", DOUBLE, "The sum awarded.", "award-amount.amount:number"),
    Column("currency", TEXT, "ISO 4217 code of its currency.", "award-amount.currency"),
    Column("percentage", DOUBLE, "Share of the whole funding.", "award-amount.percentage:number"),
)

PROJECTS = Table(
    "work_projects",
    "The projects that a grant pays for.",
    key=("doi", "position"),
    roots=("project[]",),
    columns=(
        DOI,
        POSITION,
        Column("titles", TEXTS, "The project's titles.", "project-title[].title"),
        Column("title_languages", TEXTS, "Language of each title.", "project-title[].language"),
        Column("descriptions", TEXTS, "Its descriptions.", "project-description[].description"),
        Column(
            "description_languages",
            TEXTS,
            "Language of each description.",
            "project-description[].language",
        ),
        *_AMOUNT,
        *partial_date("start", "Start of the award.", "award-start"),
        *partial_date("end", "End of the award.", "award-end"),
        *partial_date("planned_start", "Its planned start.", "award-planned-start"),
        *partial_date("planned_end", "Its planned end.", "award-planned-end"),
    ),
)

PROJECT_FUNDING = Table(
    "work_project_funding",
    "Who pays for each project of a grant.",
    key=("doi", "project_position", "position"),
    roots=("project[].funding[]",),
    parent="work_projects",
    columns=(
        DOI,
        _PROJECT,
        POSITION,
        Column("type", TEXT, "Kind of funding, such as grant or fellowship.", "type"),
        Column("scheme", TEXT, "The funder's scheme.", "scheme"),
        *_AMOUNT,
        *(
            replace(column, source=" ".join(f"funder.{path}" for path in column.source.split()))
            for column in FUNDER_COLUMNS
        ),
    ),
)

INVESTIGATORS = Table(
    "work_investigators",
    "The people on each project of a grant. Positions count within each kind.",
    key=("doi", "project_position", "kind", "position"),
    roots=tuple(f"project[].{kind}[]" for kind in INVESTIGATOR_KINDS),
    parent="work_projects",
    columns=(
        DOI,
        _PROJECT,
        Column("kind", TEXT, "lead-investigator, co-lead-investigator or investigator."),
        POSITION,
        *PERSON_COLUMNS,
        Column("affiliations", TEXTS, "Names of their institutions.", "affiliation[].name"),
        Column("countries", TEXTS, "Country of each institution.", "affiliation[].country"),
        Column("ror_ids", TEXTS, "ROR id of each institution."),
        Column(
            "affiliation_ids",
            IDS,
            "Every identifier of those institutions as deposited.",
            "affiliation[].id[].id affiliation[].id[].id-type affiliation[].id[].asserted-by",
        ),
        Column("alternate_name", TEXT, "Another name that they go by.", "alternate-name"),
        *partial_date("role_start", "When they took up the role.", "role-start"),
        *partial_date("role_end", "When they left it.", "role-end"),
    ),
)
