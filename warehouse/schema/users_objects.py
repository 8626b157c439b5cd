"""What users have made in the database file comes through every write."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import duckdb

from crossduck.core.messages import log
from crossduck.warehouse.queries import count, single_value
from crossduck.warehouse.schema.catalog import (
    DECLARED_NAME,
    CatalogObject,
    columns_of,
    indexes_of,
    objects_of,
)
from crossduck.warehouse.schema.stamp import Stamp, comment_digest, declared_names
from crossduck.warehouse.sqltext import identifier, literal
from crossduck.warehouse.tables import STORED_TABLES, Table

# Ends the name of a user's object once a release needs the name that it had.
_OWN = "_own"
# Each of the users' tables, with its path in the file that it comes from.
UsersTables = dict[CatalogObject, str]


def added_columns(db: duckdb.DuckDBPyConnection, table: Table) -> list[str]:
    return [name for name in db.sql(f"FROM {table.name}").columns if name not in table.column_names]


def restore_values(
    db: duckdb.DuckDBPyConnection, table: Table, columns: list[str], earlier: str
) -> None:
    values = ", ".join(f"{name} = e.{name}" for name in map(identifier, columns))
    same = " AND ".join(f"t.{name} = e.{name}" for name in table.key)
    db.execute(f"UPDATE {table.name} AS t SET {values} FROM {earlier} AS e WHERE {same}")


def copy_definitions(db: duckdb.DuckDBPyConnection, held: str, stamp: Stamp) -> UsersTables:
    """Give the empty database in use the users' objects of `held`, without their rows."""
    catalog = single_value(db, "SELECT current_database()")
    db.execute(f"COPY FROM DATABASE {held} TO {catalog} (SCHEMA)")
    for each in objects_of(db, catalog):
        if each.name in stamp.objects:
            db.execute(f"DROP {each.kind} {each.path}")
    earlier = {each.name + _OWN: each.path for each in make_way(db, stamp)}
    tables = [each for each in objects_of(db, catalog) if each.kind == "TABLE"]
    return {each: f"{held}.{earlier.get(each.name, each.path)}" for each in tables}


def make_way(db: duckdb.DuckDBPyConnection, stamp: Stamp) -> list[CatalogObject]:
    """Rename the users' objects whose names this release needs, and give them as they were."""
    catalog = single_value(db, "SELECT current_database()")
    needed = set(declared_names()) - set(stamp.objects)
    clashing = [each for each in objects_of(db, catalog) if each.name.lower() in needed]
    for each in clashing:
        (_rename_macro if each.kind.startswith("MACRO") else _rename_table)(db, catalog, each)
        _announce(each.name)
    return clashing


@cache
def _announce(name: str) -> None:
    """Once, however often a command opens the older file."""
    log.warning("crossduck now uses the name %s. Yours is called %s.", name, name + _OWN)


@contextmanager
def carrying_over(db: duckdb.DuckDBPyConnection, held: str, stamp: Stamp) -> Iterator[None]:
    """Round the transaction that fills a successor, which is in use. The caller commits."""
    successor = single_value(db, "SELECT current_database()")
    # COPY FROM DATABASE takes all or nothing, so the users' share is first picked out in memory.
    db.execute("ATTACH ':memory:' AS users_share; USE users_share")
    tables = copy_definitions(db, held, stamp)
    db.execute(f"USE {successor}")
    yield
    db.execute(f"COPY FROM DATABASE users_share TO {successor} (SCHEMA)")
    db.execute("SET preserve_insertion_order = true")
    _copy_rows(db, tables)
    db.execute("SET preserve_insertion_order = false")
    _carry_columns(db, held, stamp)
    for statement in users_comments(db, held, stamp):
        db.execute(statement)


def restore_constraints(db: duckdb.DuckDBPyConnection, held: str, stamp: Stamp) -> None:
    """Those on crossduck's tables. DuckDB indexes only committed rows, so they come last."""
    successor = single_value(db, "SELECT current_database()")
    constraints = f"""
        SELECT {DECLARED_NAME}, if(
            constraint_type = 'NOT NULL',
            format('ALTER "{{}}" SET NOT NULL', replace(constraint_column_names[1], '"', '""')),
            'ADD ' || constraint_text
        )
        FROM duckdb_constraints() WHERE database_name =
    """
    lacking = db.execute(f"{constraints} ? EXCEPT {constraints} ? ORDER BY 2", [held, successor])
    due = [(table, f"ALTER TABLE {table} {clause}") for table, clause in lacking.fetchall()]
    made = indexes_of(db, successor)
    due += [index for path, index in indexes_of(db, held).items() if path not in made]
    for table, statement in due:
        if table in stamp.objects:
            db.execute(statement)


def users_comments(db: duckdb.DuckDBPyConnection, held: str, stamp: Stamp) -> list[str]:
    """Statements that put back the comments which users have made on crossduck's objects."""
    found = [(each.name, f"{each.kind} {each.path}", each.comment) for each in objects_of(db, held)]
    found += [
        (each.table, f"COLUMN {each.table}.{identifier(each.name)}", each.comment)
        for each in columns_of(db, held)
    ]
    staying, written = set(stamp.objects) & set(declared_names()), set(stamp.comments)
    return [
        f"COMMENT ON {target} IS {literal(comment)}"
        for name, target, comment in found
        if name in staying and comment and comment_digest(comment) not in written
    ]


def _copy_rows(db: duckdb.DuckDBPyConnection, tables: UsersTables) -> None:
    if not tables:
        return
    columns = columns_of(db, "users_share")
    query = (
        f"SELECT {DECLARED_NAME} FROM duckdb_constraints() "
        "WHERE database_name = 'users_share' AND referenced_table = table_name"
    )
    referring_to_themselves = {name for (name,) in db.execute(query).fetchall()}
    for table, source in tables.items():
        listed = ", ".join(identifier(each.name) for each in columns if each.table == table.name)
        insert = f"INSERT INTO {table.path} BY NAME SELECT {listed} FROM {source}"
        if table.name not in referring_to_themselves:
            db.execute(insert)
            continue
        # A statement does not see its own rows when it checks a foreign key.
        for place in range(count(db, f"SELECT count(*) FROM {source}")):
            db.execute(f"{insert} LIMIT 1 OFFSET {place}")


def _carry_columns(db: duckdb.DuckDBPyConnection, held: str, stamp: Stamp) -> None:
    columns = columns_of(db, held)
    for table in (each for each in STORED_TABLES if each.name in stamp.objects):
        own = []
        for column in (each for each in columns if each.table == table.name):
            name, default = identifier(column.name), f"DEFAULT {column.default}"
            if column.name in table.column_names:
                if column.default:
                    db.execute(f"ALTER TABLE {table.name} ALTER {name} SET {default}")
            elif f"{table.name}.{column.name}" not in stamp.objects:
                clause = default if column.default else ""
                db.execute(f"ALTER TABLE {table.name} ADD {name} {column.type} {clause}")
                own.append(column.name)
        if own:
            restore_values(db, table, own, f"{held}.{table.name}")


def _rename_table(db: duckdb.DuckDBPyConnection, catalog: str, table: CatalogObject) -> None:
    """DuckDB renames no table that has an index."""
    indexes = {p: sql for p, (name, sql) in indexes_of(db, catalog).items() if name == table.name}
    for path in indexes:
        db.execute(f"DROP INDEX {path}")
    db.execute(f"ALTER {table.kind} {table.path} RENAME TO {identifier(table.table_name + _OWN)}")
    for statement in indexes.values():
        db.execute(statement.replace(f" ON {table.name}", f" ON {table.name}{_OWN}", 1))


def _rename_macro(db: duckdb.DuckDBPyConnection, catalog: str, macro: CatalogObject) -> None:
    query = (
        "SELECT parameters, macro_definition FROM duckdb_functions() "
        "WHERE database_name = ? AND schema_name = 'main' AND function_name = ?"
    )
    forms = ", ".join(
        f"({', '.join(map(identifier, parameters))}) AS {macro.kind.removeprefix('MACRO')} {body}"
        for parameters, body in db.execute(query, [catalog, macro.name]).fetchall()
    )
    db.execute(f"CREATE MACRO {macro.name}{_OWN}{forms}; DROP {macro.kind} {macro.path}")
