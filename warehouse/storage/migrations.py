"""The home's format version, and the steps from each released version to the next."""

from collections.abc import Callable

import duckdb

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.warehouse.queries import single_value
from crossduck.warehouse.storage.schema import create_tables, create_views

FORMAT_VERSION = 1

# MIGRATIONS[n] alters the tables of format n into those of n + 1. New tables, descriptions and
# views need a new version but no code: they are made from their declarations afterwards.
MIGRATIONS: dict[int, Callable[[duckdb.DuckDBPyConnection], None]] = {}


def create_warehouse(db: duckdb.DuckDBPyConnection) -> None:
    """Make whatever is missing of the current format. The caller holds a transaction."""
    create_tables(db)
    create_views(db)
    db.execute(f"DELETE FROM ops.format; INSERT INTO ops.format VALUES ({FORMAT_VERSION})")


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
    return stored_format(db, home) == FORMAT_VERSION


def migrate(db: duckdb.DuckDBPyConnection, home: Home) -> None:
    """All steps or none. An error leaves the transaction open, and detaching takes it back."""
    version = stored_format(db, home)
    if version == FORMAT_VERSION:
        return
    db.begin()
    for step in range(version, FORMAT_VERSION):
        if step in MIGRATIONS:
            MIGRATIONS[step](db)
    create_warehouse(db)
    db.commit()
