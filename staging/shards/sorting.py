"""Sorting a shard's records into those that go on, those beaten, and those set aside."""

from typing import NamedTuple

import polars as pl

from crossduck.staging.kinds import KINDS
from crossduck.staging.kinds.works import KIND as WORK
from crossduck.staging.records import UNREADABLE
from crossduck.staging.shards.batches import LOCATION
from crossduck.staging.shards.contents import Contents
from crossduck.transforms.works.versions import best_rows, standings

_NO_PLACES = pl.DataFrame(
    schema=dict.fromkeys(("source", "member", "reason", "record", "key", "doi"), pl.String)
    | {"record_number": pl.Int64, "record_hash": pl.Binary, "is_wanted": pl.Boolean}
)


class Sorted(NamedTuple):
    # The best version of each work, and where each was found.
    works: pl.DataFrame
    places: pl.DataFrame
    # Those best versions that needed no full decoding.
    undecoded: pl.DataFrame
    # Rows by table name, with their locations.
    registries: dict[str, pl.DataFrame]
    quarantine: pl.DataFrame
    superseded: int


def record_keys(contents: Contents) -> tuple[pl.Series, int]:
    """The DOI or other key of each readable record, and the number of unreadable ones."""
    keys = [each["key"] for kind in KINDS for each in contents.places.get(kind, ())]
    keys = [_NO_PLACES["key"], *keys, *(each["doi"] for each in contents.undecoded)]
    return pl.concat(keys), sum(map(len, contents.places.get(UNREADABLE, ())))


def sort_records(contents: Contents, usable: pl.Series) -> Sorted:
    """`usable` is the gate's verdict on each of the `record_keys`."""
    set_aside = [_NO_PLACES, *contents.places.get(UNREADABLE, ())]
    works, work_places, registries, offset = contents.take_works(), _NO_PLACES, {}, 0
    for name, kind in KINDS.items():
        if name not in contents.places:
            continue
        places = pl.concat(contents.places[name])
        rows = works if kind is WORK else pl.concat(contents.registries[name])
        passed, offset = usable.slice(offset, rows.height), offset + rows.height
        if not passed.all():
            reason = pl.col("reason").fill_null(kind.without_key)
            set_aside.append(places.filter(~passed).with_columns(reason))
            rows, places = rows.filter(passed), places.filter(passed)
        if kind is WORK:
            works, work_places = rows, places
        else:
            located = rows.hstack(places.select(*LOCATION, "file_position"))
            in_order = located.sort("file_position", "member", "record_number")
            latest = in_order.filter(pl.col(kind.table.key[0]).is_last_distinct())
            registries[kind.table.name] = latest.drop("file_position")
    undecoded = pl.concat(contents.undecoded or [_NO_PLACES])
    works, work_places, undecoded = _best_versions(works, work_places, undecoded)
    quarantine = pl.concat(each.select(*LOCATION, "reason", "record") for each in set_aside)
    left = sum(map(len, (works, undecoded, quarantine, *registries.values())))
    superseded = contents.records_read - left
    return Sorted(works, work_places, undecoded, registries, quarantine, superseded)


def _best_versions(
    works: pl.DataFrame, places: pl.DataFrame, undecoded: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    dois = pl.concat([works["doi"], undecoded["doi"]])
    if dois.n_unique() == len(dois):
        return works, places, undecoded
    decoded = standings(works).hstack(places.drop("doi", strict=False))
    best = best_rows(pl.concat([decoded, undecoded], how="diagonal_relaxed"))
    own, others = best.filter(best < works.height), best.filter(best >= works.height)
    return works[own], places[own], undecoded[others - works.height]
