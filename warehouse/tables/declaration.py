"""How a table is declared, and the columns that many tables share."""

import json
from dataclasses import dataclass, replace

from crossduck.warehouse.sqltext import identifier, literal

TEXT = "VARCHAR"
TEXTS = "VARCHAR[]"
INTEGER = "INTEGER"
BIGINT = "BIGINT"
DOUBLE = "DOUBLE"
BOOLEAN = "BOOLEAN"
DATE = "DATE"
# Always UTC. A zoned type would make year(created_at) depend on the client's settings.
TIMESTAMP = "TIMESTAMP"
IDS = "STRUCT(id VARCHAR, id_type VARCHAR, asserted_by VARCHAR)[]"


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    description: str
    # Space-separated JSON paths that it is read from, below the table's roots. A leaf is a
    # string unless it ends in :integer, :number or :boolean. The decoder's schema is their sum.
    source: str = ""


@dataclass(frozen=True)
class Table:
    name: str
    description: str
    key: tuple[str, ...]
    columns: tuple[Column, ...]
    # The JSON paths of the things that make its rows; "" is the work itself.
    roots: tuple[str, ...] = ("",)
    # The table that each row belongs to. Its key matches the leading columns of this key.
    parent: str | None = "works"
    # What `status` calls one row of a registry.
    noun: str = "row"
    # For a registry that is published whole: the column whose greatest value dates a file.
    edition: str | None = None
    # An export that chooses works cuts a table by the work that each row belongs to. Without a
    # parent, that is the column named here, whose work need not be loaded. A table with neither
    # is one to look things up in, and goes along whole.
    about: str | None = None
    # It sums up the whole warehouse and would mislead beside a slice, which leaves it out.
    is_summary: bool = False
    # Then an export cannot call it a primary key.
    key_has_nulls: bool = False

    @property
    def doi_column(self) -> str | None:
        """The column that names each row's work."""
        return self.key[0] if self.parent else self.about

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def column_list(self) -> str:
        """For SQL that must leave out the columns which a user has added."""
        return ", ".join(map(identifier, self.column_names))

    @property
    def no_rows(self) -> str:
        columns = ", ".join(f"NULL::{c.type} AS {identifier(c.name)}" for c in self.columns)
        return f"SELECT {columns} LIMIT 0"

    @property
    def from_json(self) -> str:
        """A SELECT clause for rows that are kept as JSON in a column `content`."""
        shape = json.dumps({column.name: column.type for column in self.columns})
        return f"SELECT unnest(from_json(content, {literal(shape)}))"

    def paths(self, column: Column) -> list[str]:
        """A column's full JSON paths."""
        return [
            f"{root}.{path}".strip(".") for root in self.roots for path in column.source.split()
        ]


DOI = Column("doi", TEXT, "The work's DOI in lower case; joins to works.")
POSITION = Column("position", INTEGER, "Place in the deposited list, from 1.")


def with_raw(column: Column) -> tuple[Column, Column]:
    description = f"{column.name} as deposited; null when cleaning changed nothing."
    return column, replace(column, name=f"{column.name}_raw", type=TEXT, description=description)


def partial_date(name: str, description: str, *paths: str) -> tuple[Column, Column]:
    source = " ".join(f"{path}.date-parts[][]:integer" for path in paths)
    return (
        Column(f"{name}_date", DATE, f"{description} A missing month or day is 1.", source),
        Column(f"{name}_precision", TEXT, f"What is known of {name}_date: year, month or day."),
    )


def descriptions(name: str, description: str, path: str) -> tuple[Column, Column]:
    return (
        Column(f"{name}_descriptions", TEXTS, description, f"{path}[].description"),
        Column(f"{name}_description_languages", TEXTS, "Language of each.", f"{path}[].language"),
    )


def moment(name: str, description: str, path: str) -> Column:
    source = f"{path}.timestamp:integer {path}.date-time {path}.date-parts[][]:integer"
    return Column(name, TIMESTAMP, f"{description} UTC.", source)


def identifiers(path: str = "id") -> tuple[Column, Column]:
    source = f"{path}[].id {path}[].id-type {path}[].asserted-by"
    return (
        Column("ror_id", TEXT, "The first ROR id, in the form https://ror.org/05dxps055."),
        Column("ids", IDS, "Every identifier as deposited, with type and who asserted it.", source),
    )
