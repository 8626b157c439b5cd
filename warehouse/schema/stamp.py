"""What a database file says of the release that made its objects and rows."""

import hashlib
from dataclasses import astuple, dataclass
from functools import cache

import duckdb

from crossduck.warehouse.tables import STORED_TABLES
from crossduck.warehouse.views import MACROS, VIEWS, view_query

FORMAT_VERSION = 3


@dataclass(frozen=True)
class Stamp:
    """The row of ops.format, which describes each field."""

    version: int
    declarations: str
    rules: int
    objects: list[str]
    comments: list[str]
    predecessor: str | None = None

    @property
    def is_as_declared(self) -> bool:
        return self.version == FORMAT_VERSION and self.declarations == declarations_digest()


def write_stamp(db: duckdb.DuckDBPyConnection, rules: int) -> None:
    tables = (*STORED_TABLES, *VIEWS)
    texts = [t.description for t in tables] + [c.description for t in tables for c in t.columns]
    comments = sorted(set(map(comment_digest, texts)))
    stamp = Stamp(FORMAT_VERSION, declarations_digest(), rules, declared_names(), comments)
    db.execute("DELETE FROM ops.format")
    db.execute(
        "INSERT INTO ops.format (version, declarations, rules, objects, comments, predecessor) "
        "VALUES (?, ?, ?, ?, ?, ?)",
        astuple(stamp),
    )


def declared_names() -> list[str]:
    return [table.name for table in (*STORED_TABLES, *VIEWS)] + [macro.name for macro in MACROS]


@cache
def declarations_digest() -> str:
    """Changes with any table, column, view, macro or description."""
    queries = [view_query(view.name) for view in VIEWS] + [macro.sql for macro in MACROS]
    return hashlib.sha256(repr((STORED_TABLES, VIEWS, queries)).encode()).hexdigest()[:16]


def comment_digest(comment: str) -> str:
    return hashlib.sha256(comment.encode()).hexdigest()[:8]
