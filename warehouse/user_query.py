"""A query that a user typed: checked to be one that reads, and with errors of one line."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import duckdb

from crossduck.core.errors import CrossduckError, UsageError, gist
from crossduck.warehouse.sqltext import literal

# MULTI is a PIVOT that has to find its own columns.
_READING_STATEMENTS = {"SELECT", "EXPLAIN", "PRAGMA", "CALL", "MULTI"}


@dataclass(frozen=True)
class UserQuery:
    # Stands after FROM. Address its columns by number, as #1: their names may repeat.
    source: str
    names: list[str]
    types: list[str]
    is_plan: bool


def checked_query(db: duckdb.DuckDBPyConnection, text: str) -> UserQuery:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise UsageError("The query is not valid UTF-8. Check the terminal's encoding.") from None
    statements = db.extract_statements(text)
    if len(statements) != 1:
        raise UsageError(f"Give one query; this text holds {len(statements)} statements.")
    kind = statements[0].type.name
    if kind not in _READING_STATEMENTS:
        raise CrossduckError(
            f"Queries are read-only, so {kind} statements are not run. To write files, use "
            "crossduck export; to change the database, open it in a DuckDB client."
        )
    # Otherwise a mistyped table name could be taken for one of this function's variables.
    db.execute("SET SESSION python_enable_replacements = false")
    relation = db.sql(text)
    if relation is None:
        raise CrossduckError("The statement returns no rows. Give a query, such as a SELECT.")
    if kind == "SELECT":
        # query() streams, and copes with a closing semicolon or comment.
        source = f"query({literal(text)})"
    else:
        # The others have run by now, and their rows last only as long as the relation.
        source = "temp.user_result"
        db.execute(f"CREATE OR REPLACE TEMP TABLE user_result AS {relation.sql_query()}")
    return UserQuery(source, relation.columns, list(map(str, relation.types)), kind == "EXPLAIN")


def distinct_names(names: Sequence[str]) -> list[str]:
    """doi, doi becomes doi, doi_1. A name that stands once is never changed."""
    taken = {name.lower() for name in names}
    seen: set[str] = set()
    result = []
    for name in names:
        candidate, number = name, 0
        if name.lower() in seen:
            while candidate.lower() in taken:
                number += 1
                candidate = f"{name}_{number}"
            taken.add(candidate.lower())
        seen.add(name.lower())
        result.append(candidate)
    return result


@contextmanager
def one_line_errors() -> Iterator[None]:
    """DuckDB's message and its hint, without the copy of the statement that it appends."""
    try:
        yield
    except duckdb.OutOfMemoryException:
        raise CrossduckError(
            "The database ran out of memory or temporary space. Free some disk, or raise "
            "load.database_megabytes in crossduck.toml."
        ) from None
    except duckdb.Error as error:
        raise CrossduckError(gist(error)) from None
