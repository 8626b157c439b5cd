"""Planning and reading shards without a flow."""

from msgspec.structs import replace

from crossduck.core.home_lock import home_lock
from crossduck.core.settings import LoadSettings, Settings
from crossduck.staging.raw_store import store_bytes
from crossduck.staging.shards.batches import read_batches
from crossduck.staging.shards.plan import plan_shards, reading_for


def stored(home, *contents, name="works.jsonl"):
    with home_lock(home):
        return [store_bytes(home, content, name) for content in contents]


def planned(home, files, megabytes=1, where=None, **reading):
    settings = Settings(load=LoadSettings(shard_megabytes=megabytes))
    return plan_shards(home, files, replace(reading_for(settings, where), **reading))


def read(planned_shard):
    """Its batches, and what else was found."""
    remarks = []
    return list(read_batches(planned_shard, remarks)), [remark for _, remark in remarks]


def rows(batches):
    """(member, number, text) of each record."""
    return [
        (*place, bytes(text))
        for batch in batches
        for place, text in zip(
            batch.places["member", "record_number"].rows(), batch.texts, strict=True
        )
    ]
