"""Every table, declared once. DDL, decoding, checks, exports and the dictionary follow from it."""

from crossduck.warehouse.tables import grants, history, ops, people, publishing, scholarship
from crossduck.warehouse.tables.declaration import Column, Table
from crossduck.warehouse.tables.derived import DERIVED_TABLES, SET_ASIDE
from crossduck.warehouse.tables.funder_registry import FUNDER_REGISTRY
from crossduck.warehouse.tables.harvest import FEED_WORKS, HARVEST_OPS_TABLES
from crossduck.warehouse.tables.retraction_watch import RETRACTION_WATCH
from crossduck.warehouse.tables.ror import CORRECTIONS, ROR_RECORDS
from crossduck.warehouse.tables.works import WORKS

__all__ = [
    "CHILD_TABLES",
    "DATA_TABLES",
    "DERIVED_TABLES",
    "FEED_WORKS",
    "HARVEST_OPS_TABLES",
    "OPS_TABLES",
    "REGISTRY_TABLES",
    "STORED_TABLES",
    "TABLES",
    "WORK_TABLES",
    "Column",
    "Table",
]

CHILD_TABLES = (
    scholarship.REFERENCES,
    scholarship.FUNDERS,
    scholarship.AWARDS,
    scholarship.ASSERTIONS,
    scholarship.HISTORY,
    people.CONTRIBUTORS,
    people.AFFILIATIONS,
    people.INSTITUTIONS,
    publishing.LICENSES,
    publishing.LINKS,
    publishing.RESOURCES,
    scholarship.UPDATES,
    scholarship.SIGNALS,
    scholarship.DOI_TAILS,
    scholarship.RELATIONS,
    publishing.ISSNS,
    publishing.ISBNS,
    publishing.SUBJECTS,
    publishing.ALIASES,
    publishing.OTHER_TITLES,
    publishing.EVENTS,
    publishing.REVIEWS,
    publishing.CLINICAL_TRIALS,
    grants.PROJECTS,
    grants.PROJECT_FUNDING,
    grants.INVESTIGATORS,
)
# What one work record flattens into. Stored digests name a table by its place: add at the end.
WORK_TABLES = (WORKS, *CHILD_TABLES)
# Tables of other things than works, with one row for each record.
REGISTRY_TABLES = {
    table.name: table
    for table in (
        FUNDER_REGISTRY,
        RETRACTION_WATCH,
        ROR_RECORDS,
        CORRECTIONS,
    )
}
DATA_TABLES = (*WORK_TABLES, FEED_WORKS, *REGISTRY_TABLES.values())
OPS_TABLES = (
    ops.LOADS,
    ops.RAW_FILES,
    ops.CHECKS,
    ops.QUARANTINE,
    ops.UNKNOWN_FIELDS,
    ops.ODD_VALUES,
    ops.WORK_SOURCES,
    ops.REGISTRY_SOURCES,
    ops.REPLACED,
    ops.REVERSALS,
    ops.REMOVALS,
    SET_ASIDE,
    history.CHANGES,
    history.OVERWRITTEN,
    *HARVEST_OPS_TABLES,
    ops.DERIVED,
    ops.FORMAT,
)
TABLES = {table.name: table for table in (*DATA_TABLES, *OPS_TABLES)}
STORED_TABLES = (*TABLES.values(), *DERIVED_TABLES)
