"""Tables that are functions of others, kept because they are dear to compute."""

from dataclasses import dataclass

from crossduck.warehouse.tables import grants, people, publishing, scholarship
from crossduck.warehouse.tables.declaration import (
    BIGINT,
    DOI,
    DOUBLE,
    POSITION,
    TEXT,
    TEXTS,
    Column,
    Table,
)
from crossduck.warehouse.tables.lookups import LOOKUPS
from crossduck.warehouse.tables.ror import CORRECTIONS, ORGANIZATION_COLUMNS, ROR_RECORDS
from crossduck.warehouse.tables.works import WORKS


@dataclass(frozen=True)
class Derived:
    table: Table
    # A change to works is passed on work by work. After any other, the table is made again whole.
    inputs: tuple[Table, ...]
    # Raise it when the same inputs give other rows. tests/test_numbers.py fails until you do.
    code: int
    # The keys of the settings, under [derive], that its rows depend on.
    settings: tuple[str, ...] = ()


ALIASES = Table(
    "aliases",
    "DOIs that stand for a work in works: from its own list of aliases, or from a redirect that "
    "fetch met. Chains are followed, and a cycle gives no row.",
    key=("alias",),
    parent=None,
    about="doi",
    columns=(
        Column("alias", TEXT, "The DOI that was given up. It has no row in works."),
        Column("doi", TEXT, "The work that it stands for; joins to works."),
    ),
)
SET_ASIDE = Table(
    "ops.set_aside",
    "Internal. The rows of works that have become aliases, which return if their target goes.",
    key=("doi", "table_name", "content"),
    parent=None,
    columns=(
        DOI,
        Column("table_name", TEXT, "The table that the row was in."),
        Column("content", TEXT, "The row, as JSON."),
    ),
)
ORGANIZATIONS = Table(
    "organizations",
    "Organisations and funders: one row for each ROR record, filled by loading ROR's dump.",
    key=("ror_id",),
    parent=None,
    columns=(
        *ORGANIZATION_COLUMNS,
        Column(
            "ancestor_ids", TEXTS, "All organisations above it, nearest first; null at the top."
        ),
    ),
)
NAME_MATCHES = Table(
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
CORRECTED_NAMES = Table(
    "ops.corrected_names",
    "Each distinct affiliation and funder name that a row of corrections applies to.",
    key=("name",),
    parent=None,
    columns=(
        Column("name", TEXT, "The name as deposited."),
        Column("ror_ids", TEXTS, "The organisations that it names; null for none."),
    ),
)
FUNDER_MATCHES = Table(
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
_KEYS = Column(
    "keys", f"{BIGINT}[]", "Hashes, such as of a title, or of a volume, page and journal."
)
WORK_KEYS = Table(
    "ops.work_keys",
    "Internal. The blocking keys by which a reference can find each work.",
    key=("doi",),
    columns=(DOI, _KEYS),
)
REFERENCE_KEYS = Table(
    "ops.reference_keys",
    "Internal. The blocking keys of each reference without a DOI.",
    key=("doi", "position"),
    columns=(DOI, POSITION, _KEYS),
)
REFERENCE_MATCHES = Table(
    "ops.reference_matches",
    "Internal. The references without a DOI that one loaded work fits. Read reference_links.",
    key=("doi", "position"),
    columns=(
        DOI,
        POSITION,
        Column("cited_doi", TEXT, "The work that fits; joins to works."),
        Column("score", DOUBLE, "The weight of the evidence."),
    ),
)

_MATCHING = ("match_references",)
_DESCRIBED_IN = (WORKS, people.CONTRIBUTORS, publishing.OTHER_TITLES)
_NAMED_IN = (people.AFFILIATIONS, grants.INVESTIGATORS, scholarship.FUNDERS, grants.PROJECT_FUNDING)

# In order of making. Aliases come first, as they decide which works the others see.
DERIVED = (
    Derived(ALIASES, (WORKS, publishing.ALIASES, LOOKUPS), code=1),
    Derived(ORGANIZATIONS, (ROR_RECORDS,), code=1),
    Derived(NAME_MATCHES, (*_NAMED_IN, ORGANIZATIONS), code=1),
    Derived(CORRECTED_NAMES, (*_NAMED_IN, CORRECTIONS), code=1),
    Derived(FUNDER_MATCHES, (*_NAMED_IN, NAME_MATCHES, CORRECTED_NAMES), code=1),
    Derived(WORK_KEYS, _DESCRIBED_IN, code=1, settings=_MATCHING),
    Derived(REFERENCE_KEYS, (scholarship.REFERENCES,), code=1, settings=_MATCHING),
    Derived(
        REFERENCE_MATCHES,
        (*_DESCRIBED_IN, scholarship.REFERENCES, WORK_KEYS, REFERENCE_KEYS),
        code=1,
        settings=_MATCHING,
    ),
)
DERIVED_TABLES = tuple(each.table for each in DERIVED)
