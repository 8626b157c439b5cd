"""Hand-made tables for the gate's tests."""

import json

import polars as pl

from crossduck.expectations import gate
from crossduck.warehouse.tables import TABLES

_TYPES = {
    "VARCHAR": pl.String,
    "VARCHAR[]": pl.List(pl.String),
    "INTEGER": pl.Int32,
    "BIGINT": pl.Int64,
    "DOUBLE": pl.Float64,
    "BOOLEAN": pl.Boolean,
    "DATE": pl.Date,
    "TIMESTAMP": pl.Datetime("us"),
}
_IDS = pl.List(pl.Struct(dict.fromkeys(["id", "id_type", "asserted_by"], pl.String)))


def table(name, rows):
    """The declared columns; those that a row leaves out are null."""
    schema = {column.name: _TYPES.get(column.type, _IDS) for column in TABLES[name].columns}
    return pl.DataFrame(rows, schema=schema).drop("first_load_id", "load_id", strict=False)


def failures(results):
    return {result.check_name: result for result in results if not result.passed}


def expect(expectation_type, **kwargs):
    return {"type": f"expect_{expectation_type}", "kwargs": kwargs}


def write_suite(folder, name, *expectations, **extras):
    folder.mkdir(parents=True, exist_ok=True)
    suite = {"name": name, "expectations": expectations, **extras}
    (folder / f"{name}.json").write_text(json.dumps(suite))


def run_suites(folder, tables, batch_rows=1000):
    def read(name, columns):
        frame = tables.get(name, table(name, []))
        return iter(frame.select(columns).to_arrow().to_batches(batch_rows))

    return gate.check_user_suites(gate.read_user_suites(folder), read)
