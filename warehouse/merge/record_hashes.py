"""The digests of the records behind the held works, in a file that any shard can search."""

from pathlib import Path

import duckdb
import numpy as np
import xxhash

from crossduck.warehouse.queries import count
from crossduck.warehouse.rules import RULES

RECORD_HASH = np.dtype("S16")
# Sorting this many digests costs about what flattening one work does.
_MOST_HELD_FOR_ONE_INCOMING = 100


def write_record_hashes(
    db: duckdb.DuckDBPyConnection, path: Path, hasher: int, incoming_works: int
) -> str:
    """Sorted, of the works that today's rules made. Gives the file's digest, or "" for no file."""
    if count(db, "SELECT count(*) FROM works") >= incoming_works * _MOST_HELD_FOR_ONE_INCOMING:
        return ""
    query = f"""
        SELECT record_hash FROM ops.work_sources SEMI JOIN works USING (doi)
        WHERE rules = {RULES} AND hasher = {hasher} AND record_hash IS NOT NULL ORDER BY 1
    """
    digest = xxhash.xxh3_128()
    with path.open("wb") as file:
        for batch in db.sql(query).to_arrow_reader():
            file.write(hashes := b"".join(batch[0].to_pylist()))
            digest.update(hashes)
        return digest.hexdigest() if file.tell() else ""
