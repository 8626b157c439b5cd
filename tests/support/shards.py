"""Planning and reading shards without a flow."""

import pyarrow as pa
from msgspec.structs import replace

from crossduck.core.home_lock import home_lock
from crossduck.core.settings import LoadSettings, Settings
from crossduck.staging.decoding.shard_input import ShardInput, blocks_of
from crossduck.staging.raw_store import store_bytes
from crossduck.staging.shards.plan import plan_shards, reading_for


def stored(home, *contents, name="works.jsonl"):
    with home_lock(home):
        return [store_bytes(home, content, name) for content in contents]


def planned(home, files, megabytes=1, where=None, **reading):
    settings = Settings(load=LoadSettings(shard_megabytes=megabytes))
    return plan_shards(home, settings, files, replace(reading_for(settings, where), **reading))


def rows(items):
    """(member, number, text) of each record in the items' shard inputs."""
    blocks = [block for item in items if isinstance(item, ShardInput) for block in blocks_of(item)]
    if not blocks:
        return []
    table = pa.Table.from_batches(blocks).to_pydict()
    texts = [text.rstrip(b"\n") for text in table["text"]]
    return list(zip(table["member"], table["record_number"], texts, strict=True))
