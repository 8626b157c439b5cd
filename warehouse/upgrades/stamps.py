"""Reading the stamp of a database file of any format."""

import json
from importlib.resources import files

import duckdb

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.warehouse.queries import records
from crossduck.warehouse.rules import RULES
from crossduck.warehouse.schema.stamp import FORMAT_VERSION, Stamp


def read_stamp(db: duckdb.DuckDBPyConnection, home: Home, catalog: str) -> Stamp:
    """Refuses a newer home, and a file that is no warehouse."""
    try:
        (row,) = records(db, f"FROM {catalog}.ops.format")
        version = row["version"]
    except (duckdb.CatalogException, duckdb.BinderException, KeyError, ValueError):
        raise CrossduckError(
            f"{home.database} is not a crossduck warehouse. Move it away or choose another --home."
        ) from None
    refuse_newer(home, version, row.get("rules") or 0)
    if version >= 3:
        return Stamp(**{name: row[name] for name in Stamp.__dataclass_fields__})
    # These did not list their objects and comments, nor number their rules.
    released = json.loads(files(__package__).joinpath("released.json").read_text(encoding="utf-8"))
    objects = [name for name, first in released["objects"].items() if first <= version]
    return Stamp(version, "", 0, objects, released["comments"].split())


def refuse_newer(home: Home, version: int, rules: int) -> None:
    if version > FORMAT_VERSION or rules > RULES:
        raise CrossduckError(
            f"{home.root} has format {version} and cleaning rules {rules}, and this crossduck "
            f"knows up to {FORMAT_VERSION} and {RULES}. Nothing was changed. Upgrade crossduck."
        )
