"""A write: all that one journal entry does to the tables, worked out beside the warehouse."""

from collections.abc import Callable

import duckdb
import msgspec

from crossduck.core.home import Home
from crossduck.core.settings import Settings
from crossduck.warehouse.history.journal_entry import JournalEntry
from crossduck.warehouse.merge.shard_files import Shard
from crossduck.warehouse.patches.patch import Patch

_NO_VERSIONS = """
    SELECT NULL::VARCHAR AS doi, NULL::INTEGER AS old_first_load_id,
        NULL::INTEGER AS new_first_load_id, NULL::INTEGER AS new_load_id,
        NULL::INTEGER AS old_cited_by_count, NULL::INTEGER AS new_cited_by_count,
        NULL::BOOLEAN AS is_rewritten, NULL::VARCHAR[] AS tables
    LIMIT 0
"""


class Write(msgspec.Struct):
    # The workspace, whose temporary tables the patches read.
    db: duckdb.DuckDBPyConnection
    home: Home
    settings: Settings
    entry: JournalEntry
    # Names its tasks, as in `merge tcs`.
    label: str
    shards: list[Shard] = []
    # The rows of the shards' works come first. Those in a draft are there already.
    from_shards: list[Patch] = []
    patches: list[Patch] = []
    # Bookkeeping that no derived table reads, done in the transaction after the patches.
    finally_do: list[Callable[[], object]] = []
    # See `versions`.
    versions: str = f"({_NO_VERSIONS})"


def versions(query: str) -> str:
    """A relation with a row for each work that comes, goes or is replaced.

    Columns that the query lacks are null, as are a side's load ids where the work is absent.
    `is_rewritten` says that more than its indexing differs, and `tables` where, if that is known.
    """
    return f"(({_NO_VERSIONS}) UNION ALL BY NAME ({query}))"
