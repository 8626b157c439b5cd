"""What a copy at an earlier load needs in order to hold what a full export holds.

The copy drops the rows of each DOI in works and removed_dois, and adds the rows that it is sent.
So a work is sent whole if any of its rows differs, in any of the tables.
"""

from dataclasses import replace

import duckdb

from crossduck.core.errors import UsageError
from crossduck.core.home import Home
from crossduck.outputs.export.ledger import (
    Ledger,
    entry_of,
    is_noted,
    is_replaced_by_key,
    work_of_entry,
)
from crossduck.outputs.export.plan import ChosenWorks, Plan, Resource, resource_of
from crossduck.warehouse.history import journal
from crossduck.warehouse.queries import count
from crossduck.warehouse.schema.stamp import FORMAT_VERSION
from crossduck.warehouse.storage.access import last_load_id
from crossduck.warehouse.storage.snapshot import latest_load_id
from crossduck.warehouse.tables import REGISTRY_TABLES, Column, Table
from crossduck.warehouse.tables.declaration import INTEGER, TEXT
from crossduck.warehouse.tables.works import WORKS
from crossduck.warehouse.upgrades.released_tables import had_todays_columns
from crossduck.warehouse.where.condition import judges_each_work_alone

_REMOVED = Table(
    "removed_dois",
    "Works that were removed since the given load, or that no longer match the export's selection.",
    key=("doi",),
    parent=None,
    columns=(
        Column("doi", TEXT, "The work's DOI."),
        Column("load_id", INTEGER, "The load that took it out, or by which it ceased to match."),
    ),
)
# The DOIs whose rows the copy drops.
_DROPPED = "(SELECT doi FROM export_sent UNION ALL SELECT doi FROM export_removed)"


def increment(
    db: duckdb.DuckDBPyConnection, home: Home, full: Plan, ledger: Ledger, since_load: int
) -> Plan:
    if not 0 <= since_load <= last_load_id(db):
        raise UsageError(
            f"There is no load {since_load}; the tables are at load {latest_load_id(db)}. "
            "Give the load_id from the last export's datapackage.json, or 0 for everything."
        )
    chosen = ledger.chosen
    tables = list(dict.fromkeys([WORKS, *(resource.table for resource in full.resources)]))
    with ledger.locked():
        reshaped = [each for each in tables if _is_reshaped(db, home, ledger, each, since_load)]
        differences = {
            table: ledger.differences(table, since_load)
            for table in tables
            if is_noted(table) and table not in reshaped and ledger.knows(table, since_load)
        }
    _find_removed(db, chosen, since_load, differences.get(WORKS))
    _find_sent(db, chosen, since_load, differences)
    is_traceable = WORKS in differences or (WORKS not in reshaped and _load_ids_tell(db, chosen))
    resources = []
    for table in tables:
        changes = None
        if is_traceable and table not in reshaped:
            changes = _changes(db, table, chosen, since_load, differences.get(table))
        resources.append(resource_of(db, table, chosen, changes))
    removed = Resource(_REMOVED, "FROM export_removed", "changes", order=_REMOVED.key)
    return replace(full, resources=[*resources, removed])


def _is_reshaped(
    db: duckdb.DuckDBPyConnection, home: Home, ledger: Ledger, table: Table, since_load: int
) -> bool:
    """Whether the copy may have other columns than the table has now."""
    noted = table if is_noted(table) else WORKS
    if ledger.knows(noted, since_load):
        return ledger.had_other_columns(noted, since_load)
    if (home_format := _format_at(home, since_load)) < FORMAT_VERSION:
        return not had_todays_columns(table, home_format)
    return _has_run(db, "upgrade", since_load)


def _format_at(home: Home, load_id: int) -> int:
    is_journalled = load_id in journal.entry_ids(home)
    return journal.read_entry(home, load_id).format if is_journalled else FORMAT_VERSION


def _load_ids_tell(db: duckdb.DuckDBPyConnection, chosen: ChosenWorks) -> bool:
    """Whether they show which works a copy lacks, where no export at its load was noted."""
    selection = chosen.selection
    return not replace(selection, where=None) and (
        selection.where is None or judges_each_work_alone(db, selection.where)
    )


def _has_run(db: duckdb.DuckDBPyConnection, command: str, since_load: int) -> bool:
    query = "SELECT count(*) FROM ops.loads WHERE command = ? AND load_id > ?"
    return count(db, query, command, since_load) > 0


def _reversed(event: str, since_load: int) -> str:
    return f"SELECT doi FROM ops.reversals WHERE event = '{event}' AND load_id > {since_load:d}"


def _find_removed(
    db: duckdb.DuckDBPyConnection, chosen: ChosenWorks, since_load: int, differences: str | None
) -> None:
    if differences:
        maybe_held = f"SELECT entry AS doi FROM {differences} WHERE is_gone"
    else:
        maybe_held = f"""
            SELECT doi FROM works WHERE load_id > {since_load:d} AND first_load_id <= {since_load:d}
            UNION {_reversed("restored", since_load)}"""
    db.execute(f"""
        CREATE TEMP TABLE export_removed AS
        SELECT doi, coalesce(max(load_id), {latest_load_id(db)})::INTEGER AS load_id
        FROM (
            SELECT doi, load_id FROM ops.reversals
            WHERE event = 'removed' AND load_id > {since_load:d}
            UNION ALL BY NAME ({maybe_held})
        ) ANTI JOIN {chosen.works} USING (doi)
        GROUP BY doi""")


def _find_sent(
    db: duckdb.DuckDBPyConnection,
    chosen: ChosenWorks,
    since_load: int,
    differences: dict[Table, str],
) -> None:
    reasons = [f"load_id > {since_load:d}", f"doi IN ({_reversed('restored', since_load)})"]
    reasons += [
        f"hash(doi) IN (SELECT {work_of_entry(table)} FROM {found})"
        for table, found in differences.items()
        if not is_replaced_by_key(table)
    ]
    works = chosen.rows(WORKS, " OR ".join(reasons))
    db.execute(f"CREATE TEMP TABLE export_sent AS SELECT doi FROM ({works})")


def _changes(
    db: duckdb.DuckDBPyConnection,
    table: Table,
    chosen: ChosenWorks,
    since_load: int,
    differences: str | None,
) -> str | None:
    """The condition for the rows to send. None when only the whole table makes the copy right."""
    dropped = f"{table.doi_column} IN {_DROPPED}" if table.doi_column else "false"
    if table is WORKS or not is_noted(table):
        return dropped
    if differences is None:
        # Without the ledger, only a registry that has lost no row can tell what is new.
        is_remade = any(_has_run(db, command, since_load) for command in ("undo", "upgrade"))
        if table.name in REGISTRY_TABLES and not (table.edition or chosen.cuts(table) or is_remade):
            return f"load_id > {since_load:d} OR {dropped}"
        return None
    differs = f"{entry_of(table)} IN (SELECT entry FROM {differences})"
    if is_replaced_by_key(table):
        # A row can be replaced, but not taken back. Those about a dropped DOI go along, in case
        # the copy has dropped them too.
        beyond_reach = "is_gone"
    else:
        # A row about a DOI that is no work here, such as the retraction of one that is not
        # loaded, can only be added.
        is_kept = f"{work_of_entry(table)} NOT IN (SELECT hash(doi) FROM {_DROPPED})"
        beyond_reach = f"{is_kept} AND NOT is_new"
    is_beyond_reach = count(db, f"SELECT count(*) FROM {differences} WHERE {beyond_reach}") > 0
    if is_beyond_reach:
        return None
    return dropped if table.parent else f"{differs} OR {dropped}"
