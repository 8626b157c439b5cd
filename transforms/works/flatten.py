"""Decoded work records to the declared tables."""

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
