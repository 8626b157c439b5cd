"""Works that the warehouse holds as they come, but for their index time and citation count.

They are told by a digest of their text, and only those two fields are decoded.
"""

import msgspec
import numpy as np
import polars as pl

from crossduck.staging.decoding.decode import decode_some
from crossduck.staging.decoding.fields import digests
from crossduck.staging.shards.batches import Batch
from crossduck.staging.shards.plan import Reading
from crossduck.transforms.works.versions import INDEXING_KEYS, indexing, standings
from crossduck.warehouse.merge.record_hashes import RECORD_HASH


def with_hashes(batch: Batch, reading: Reading) -> Batch:
    """The gate's settings count, as what passed under some may fail under others."""
    found = digests(batch.fields, batch.texts, INDEXING_KEYS, msgspec.json.encode(reading.gate))
    column = pl.Series("record_hash", found, pl.Binary)
    return batch._replace(places=batch.places.with_columns(column))


def take_known(batch: Batch, held_hashes: str) -> tuple[Batch, pl.DataFrame | None]:
    """The works to decode in full, and the versions of the others."""
    held = np.memmap(held_hashes, RECORD_HASH, "r")
    own = np.array(batch.places["record_hash"].to_list(), RECORD_HASH)
    is_held = pl.Series(held.take(held.searchsorted(own), mode="clip") == own)
    if not is_held.any():
        return batch, None
    known = batch.only(is_held)
    records = decode_some(known.fields, INDEXING_KEYS)
    values, is_whole = indexing(records)
    versions = standings(records).with_columns(*values, *known.places, is_wanted=True)
    # The full path alone says what becomes of a record that is odd in these fields.
    is_known = is_whole & versions["doi"].is_not_null() & ~versions["is_partial"]
    goes_on = (~is_held).scatter(is_held.arg_true(), ~is_known)
    return batch.only(goes_on), versions.filter(is_known)
