"""A small warehouse, made by the real decoder and transforms without the flow around them."""

import json
import shutil
import tempfile
from functools import cache
from pathlib import Path

import duckdb
import polars as pl

from crossduck.derived.making import derive_in_place
from crossduck.staging.decoding.decode import decode_works
from crossduck.transforms.registries.corrections import flatten_corrections
from crossduck.transforms.registries.funder_registry import flatten_funders
from crossduck.transforms.registries.retraction_watch import flatten_retractions
from crossduck.transforms.registries.ror import flatten_ror
from crossduck.transforms.works.flatten import flatten
from crossduck.warehouse.schema.creation import create_tables, create_views


def warehouse_of(
    *works, retraction_rows=(), funders=(), ror=(), corrections=None, db=None, may_be_odd=False
):
    decoded, odd_values, _ = decode_works([json.dumps(w).encode() for w in works])
    assert may_be_odd or not odd_values
    records = pl.from_arrow(decoded).with_columns(doi=pl.col("DOI").str.to_lowercase())
    frames, _ = flatten(records)
    frames["retraction_watch"] = flatten_retractions(list(retraction_rows))
    frames["funders"] = flatten_funders(list(funders))
    frames["ror_records"] = flatten_ror(list(ror), [""] * len(ror))
    answers = [{"text": text, "ror_ids": ids} for text, ids in (corrections or {}).items()]
    frames["corrections"] = flatten_corrections(answers)
    db = _declared(db) if db else _copy_of_an_empty_one()
    for name, frame in frames.items():
        if frame.height:
            db.register("frame", frame.to_arrow())
            db.execute(f"INSERT INTO {name} BY NAME FROM frame")
            db.unregister("frame")
    derive_in_place(db)
    return db


def _declared(db):
    create_tables(db)
    create_views(db)
    return db


@cache
def _folder_with_an_empty_one():
    """Declaring everything takes a second, and copying the result a moment."""
    folder = tempfile.TemporaryDirectory()
    _declared(duckdb.connect(Path(folder.name, "small.duckdb"))).close()
    return folder


def _copy_of_an_empty_one():
    folder = _folder_with_an_empty_one().name
    return duckdb.connect(shutil.copy(Path(folder, "small.duckdb"), tempfile.mkdtemp(dir=folder)))


def rows(db, sql):
    return db.execute(sql).fetchall()


def on(*parts):
    return {"date-parts": [list(parts)]}


def cites(*dois):
    return [{"key": f"r{number}", "DOI": doi} for number, doi in enumerate(dois)]


def dated(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


def licence(url, version, day="2022-01-01", delay=0):
    start = {"date-time": f"{day}T00:00:00Z"}
    return {"URL": url, "content-version": version, "start": start, "delay-in-days": delay}


def update(doi, kind, day="2020-06-15", **fields):
    moment = {"updated": {"date-time": f"{day}T00:00:00Z"}} if day else {}
    return [{"DOI": doi, "type": kind, **moment, **fields}]


def watch_row(record_id, doi, nature="Retraction", day="6/15/2020 0:00", notice="unavailable"):
    return {
        "Record ID": str(record_id),
        "OriginalPaperDOI": doi,
        "RetractionDOI": notice,
        "RetractionNature": nature,
        "RetractionDate": day,
    }
