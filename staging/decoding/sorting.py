"""Sorting a shard's records into those that go on, those beaten, and those set aside."""

from typing import NamedTuple

import polars as pl

from crossduck.staging.decoding.input_decoding import LOCATION, Decoded
from crossduck.staging.kinds import KINDS
from crossduck.staging.kinds.works import KIND as WORK
from crossduck.transforms.works.versions import winning_rows


class Sorted(NamedTuple):
    # The best version of each work, and where each was found.
    works: pl.DataFrame
    locations: pl.DataFrame
    # Rows by table name, with their locations.
    registries: dict[str, pl.DataFrame]
    quarantine: pl.DataFrame
    superseded: int


def sort_records(decoded: Decoded, usable: pl.Series) -> Sorted:
    """`usable` is the gate's verdict on each of `decoded.keys()`."""
    set_aside = [decoded.places.filter(kind="unreadable")]
    registries, superseded, offset = {}, 0, 0
    for kind, frame in decoded.records.items():
        places, passed = decoded.places.filter(kind=kind), usable.slice(offset, frame.height)
        offset += frame.height
        if not passed.all():
            reason = pl.col("reason").fill_null(KINDS[kind].without_key)
            set_aside.append(places.filter(~passed).with_columns(reason))
            frame, places = frame.filter(passed), places.filter(passed)
        if KINDS[kind].flatten is None:
            winners = winning_rows(frame, places)
            works = frame if len(winners) == frame.height else frame[winners]
            locations = places.select(LOCATION)[winners]
            superseded += frame.height - works.height
        else:
            table = KINDS[kind].table
            rows = frame.hstack(places).sort("file_position", "member", "record_number")
            latest = rows.filter(pl.col(table.key[0]).is_last_distinct())
            registries[table.name] = latest.select(*frame.columns, *LOCATION)
            superseded += frame.height - latest.height
    rejected = pl.concat(set_aside)
    texts = pl.Series("record", [decoded.keyless_texts[row] for row in rejected["row"]], pl.String)
    quarantine = rejected.select(*LOCATION, "reason").with_columns(texts)
    return Sorted(works, locations, registries, quarantine, superseded)


def all_odd_values(decoded: Decoded, lost: pl.DataFrame) -> pl.DataFrame:
    """What the decoder and the transforms could not take: record, doi, path, outcome, value."""
    dois = decoded.records[WORK.name]["doi"]
    decoding = decoded.odd_values.with_columns(doi=dois.gather(decoded.odd_values["row"]))
    return pl.concat(
        [
            decoding.select(
                "doi", "path", "outcome", "value", record=pl.col("row").cast(pl.String)
            ),
            lost.with_columns(outcome=pl.lit("dropped"), record="doi"),
        ],
        how="diagonal",
    )
