"""Working out what a write does to the derived tables, so that their rows commit with its own."""

import hashlib
import shutil
from collections.abc import Callable, Collection
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from crossduck.core.settings import Settings
from crossduck.derived import aliases, names, organizations, references
from crossduck.derived.job import Job
from crossduck.warehouse.patches.patch import Patch, apply_patch, difference, stored
from crossduck.warehouse.patches.preview import Preview, previewing
from crossduck.warehouse.queries import single_value
from crossduck.warehouse.sqltext import literal
from crossduck.warehouse.tables import WORK_TABLES, Table, ops
from crossduck.warehouse.tables import derived as declared
from crossduck.warehouse.tables.derived import DERIVED, Derived
from crossduck.warehouse.tables.works import WORKS

MAKERS: dict[Table, Callable[[Job], list[Patch]]] = {
    declared.ALIASES: aliases.follow_aliases,
    declared.ORGANIZATIONS: organizations.add_ancestors,
    declared.NAME_MATCHES: names.match_names,
    declared.CORRECTED_NAMES: names.correct_names,
    declared.FUNDER_MATCHES: names.combine_funders,
    declared.WORK_KEYS: references.key_works,
    declared.REFERENCE_KEYS: references.key_references,
    declared.REFERENCE_MATCHES: references.match_references,
}


def add_derived(
    preview: Preview,
    settings: Settings,
    batches: Path,
    write_key: str,
    wanted: Collection[Derived] = DERIVED,
) -> None:
    """Add their patches to the preview. `write_key` is the same in a rerun of the same write."""
    db = preview.db
    noted = db.execute("SELECT table_name, code, settings FROM ops.derived").fetchall()
    states = {each.table.name: (each.code, _chosen(each, settings)) for each in DERIVED}
    # A condition of the same write wants fewer tables, and makes them from other rows.
    folder = _own_folder(batches, repr((write_key, states))) / f"{len(wanted)}-tables"
    remade: set[Table] = set()
    for each in wanted:
        table, name = each.table, each.table.name
        changed = [source for source in each.inputs if preview.patches_of(source)]
        is_outdated = (name, *states[name]) not in noted
        if is_outdated or any(source in remade or not follows_works(source) for source in changed):
            _make_whole(each, Job(preview, settings, None, folder / name))
            remade.add(table)
        elif changed and (works := _touched_works(preview)):
            preview.add(MAKERS[table](Job(preview, settings, works, folder / name)))
        if is_outdated:
            code, chosen = states[name]
            row = f"(SELECT '{name}' AS table_name, {code} AS code, {literal(chosen)} AS settings)"
            preview.add([Patch(ops.DERIVED, ops.DERIVED.key, row, row)])


def derive_in_place(db: duckdb.DuckDBPyConnection, *patches: Patch) -> None:
    """Apply patches to a database that nobody else sees, with all that follows from them."""
    with TemporaryDirectory() as folder, previewing(db, patches) as preview:
        add_derived(preview, Settings(), Path(folder), "")
        with preview.suspended():
            for patch in preview.patches:
                apply_patch(db, patch)


def follows_works(table: Table) -> bool:
    inputs = next((each.inputs for each in DERIVED if each.table is table), ())
    return table in WORK_TABLES or any(map(follows_works, inputs))


def _make_whole(each: Derived, job: Job) -> None:
    """Only what differs is written, so a table that comes out the same remakes nothing further."""
    preview, table = job.preview, each.table
    before = preview.before(table)
    if not single_value(job.db, f"SELECT EXISTS (FROM {before})"):
        preview.add(MAKERS[table](job))
        return
    preview.forget(table)
    preview.add(MAKERS[table](job))
    patch = difference(job.db, table, before, table.name)
    preview.recall(table)
    preview.add([patch])


def _touched_works(preview: Preview) -> str | None:
    sides = [rows for p in preview.patches_of(WORKS) for rows in (p.dropped, p.added) if rows]
    listed = " UNION ALL ".join(f"SELECT doi FROM {rows}" for rows in sides)
    return stored(preview.db, f"SELECT DISTINCT doi FROM ({listed})") if sides else None


def _chosen(each: Derived, settings: Settings) -> str:
    return ", ".join(f"{key} = {getattr(settings.derive, key)}" for key in each.settings)


def _own_folder(batches: Path, key: str) -> Path:
    """The batches of any other write are of no more use."""
    folder = batches / hashlib.sha256(key.encode()).hexdigest()[:16]
    for other in batches.glob("*"):
        if other != folder:
            shutil.rmtree(other)
    return folder
