"""Decoded work records to the declared tables."""

from collections.abc import Collection

import polars as pl

from crossduck.transforms.works import children
from crossduck.transforms.works.columns import LOST, frame_schema
from crossduck.transforms.works.doi_tails import doi_tails
from crossduck.transforms.works.history import history_events
from crossduck.transforms.works.signals import signals
from crossduck.transforms.works.work_rows import flatten_works
from crossduck.warehouse.tables import WORK_TABLES

_LOST_SCHEMA = {"doi": pl.String, "path": pl.String, "value": pl.String}
_STEPS = (
    flatten_works,
    children.references,
    children.funders,
    children.assertions,
    children.contributors,
    children.updates,
    children.relations,
    children.standard_numbers,
    children.projects,
    children.simple_tables,
)


def flatten(records: pl.DataFrame) -> tuple[dict[str, pl.DataFrame], pl.DataFrame]:
    """Give every table's rows, and the values (doi, path, value) that no column could hold.

    `records` has the decoder's schema and a clean, distinct `doi`.
    """
    lost = [pl.DataFrame(schema=_LOST_SCHEMA)]
    if records.is_empty():
        return {t.name: pl.DataFrame(schema=frame_schema(t)) for t in WORK_TABLES}, lost[0]
    tables = {name: frame for step in _STEPS for name, frame in step(records).items()}
    tables["work_history"] = history_events(tables["work_assertions"], tables["works"])
    tables["work_signals"] = signals(tables["works"], tables["work_assertions"])
    tables["work_doi_tails"] = doi_tails(tables["work_references"], tables["work_updates"])
    for table in WORK_TABLES:
        frame, schema = tables[table.name], frame_schema(table)
        lost += [
            frame.select("doi", path=pl.lit(name.removeprefix(LOST)), value=name).drop_nulls()
            for name in frame.columns
            if name.startswith(LOST) and frame[name].null_count() < frame.height
        ]
        tables[table.name] = frame.select(schema.names()).cast(schema)
    return tables, pl.concat(lost)


# Tables that declare no JSON paths, and those that each is made from or with.
MADE_FROM_TABLES = {
    "work_other_titles": ("works",),
    "work_history": ("works", "work_assertions"),
    "work_signals": ("works", "work_assertions"),
    "work_doi_tails": ("work_references", "work_updates"),
}


def flatten_some(records: pl.DataFrame, names: Collection[str]) -> dict[str, pl.DataFrame]:
    """At least the named tables, as `flatten` gives them, without the other steps."""
    if records.is_empty() or not MADE_FROM_TABLES.keys().isdisjoint(names):
        return flatten(records)[0]
    tables: dict[str, pl.DataFrame] = {}
    for step in _STEPS:
        if step not in _TABLES_OF_STEP or not _TABLES_OF_STEP[step].isdisjoint(names):
            given = step(records)
            _TABLES_OF_STEP[step] = set(given)
            tables |= given
    schemas = {table.name: frame_schema(table) for table in WORK_TABLES if table.name in names}
    return {name: tables[name].select(s.names()).cast(s) for name, s in schemas.items()}


# Learnt as each step first runs.
_TABLES_OF_STEP: dict[object, set[str]] = {}
