"""The home's format version, and the steps from each released version to the next."""

from collections.abc import Callable

import duckdb

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.warehouse.changes.journalled import infer_from_bookkeeping
from crossduck.warehouse.derived.refreshing import refresh_derived
from crossduck.warehouse.queries import single_value
from crossduck.warehouse.storage.schema import create_tables, create_views, declarations_digest

FORMAT_VERSION = 2


def _infer_changes(db: duckdb.DuckDBPyConnection) -> None:
    create_tables(db)
    infer_from_bookkeeping(db, single_value(db, "SELECT coalesce(max(load_id), 0) FROM ops.loads"))


# Added tables, columns and views follow from their declarations. MIGRATIONS[n] is for the rest:
# it renames, retypes or refills what format n has, before those are added for format n + 1.
MIGRATIONS: dict[int, Callable[[duckdb.DuckDBPyConnection], None]] = {1: _infer_changes}


def create_warehouse(db: duckdb.DuckDBPyConnection) -> None:
    """Make whatever is missing of the current format. The caller holds a transaction."""
    create_tables(db)
    create_views(db)
    db.execute("DELETE FROM ops.derived; DELETE FROM ops.format")
    db.execute("INSERT INTO ops.format VALUES (?, ?)", [FORMAT_VERSION, declarations_digest()])


def stored_format(db: duckdb.DuckDBPyConnection, home: Home) -> int:
    try:
        version = single_value(db, "SELECT max(version) FROM ops.format")
    except (duckdb.CatalogException, duckdb.BinderException):
        version = None
    if version is None:
        raise CrossduckError(
            f"{home.database} is not a crossduck warehouse. Move it away or choose another --home."
        )
    refuse_newer(version, home)
    return int(version)


def refuse_newer(version: int, home: Home) -> None:
    if version > FORMAT_VERSION:
        raise CrossduckError(
            f"{home.root} has format {version}, and this crossduck knows formats up to "
            f"{FORMAT_VERSION}. Nothing was changed. Upgrade crossduck."
        )


def is_current(db: duckdb.DuckDBPyConnection, home: Home) -> bool:
    if stored_format(db, home) < FORMAT_VERSION:
        return False
    return bool(single_value(db, "SELECT declarations FROM ops.format") == declarations_digest())


def migrate(db: duckdb.DuckDBPyConnection, home: Home) -> None:
    """All steps or none. An error leaves the transaction open, and detaching takes it back."""
    if is_current(db, home):
        return
    db.begin()
    for step in range(stored_format(db, home), FORMAT_VERSION):
        if step in MIGRATIONS:
            MIGRATIONS[step](db)
    create_warehouse(db)
    refresh_derived(db, {})
    db.commit()
