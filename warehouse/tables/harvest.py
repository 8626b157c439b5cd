"""What syncs and fetches record beside the works."""

from crossduck.warehouse.tables.declaration import (
    BIGINT,
    BOOLEAN,
    DOI,
    INTEGER,
    TEXT,
    TEXTS,
    TIMESTAMP,
    Column,
    Table,
)
from crossduck.warehouse.tables.lookups import LOOKUPS

_FEED = Column("feed", TEXT, "The feed's name.")

FEED_WORKS = Table(
    "feed_works",
    "Which feeds hold a work.",
    key=("doi", "feed"),
    columns=(
        DOI,
        _FEED,
        Column("last_seen_load_id", INTEGER, "The last load in which the feed listed the work."),
    ),
)

FEED_CHECKPOINTS = Table(
    "ops.feed_checkpoints",
    "How far each feed has been synced.",
    key=("feed",),
    parent=None,
    columns=(
        _FEED,
        Column("definition", TEXT, "The filter, query and start that it was synced with."),
        Column("checkpoint_at", TIMESTAMP, "Every window up to this index time is complete. UTC."),
        Column("load_id", INTEGER, "The feed's last load."),
        Column("synced_at", TIMESTAMP, "When the sync behind that load began. UTC."),
        Column("full_load_id", INTEGER, "The first load of a --full that has not finished."),
        Column("full_started_at", TIMESTAMP, "When that --full began. UTC."),
    ),
)

FEED_WINDOWS = Table(
    "ops.feed_windows",
    "The spans of index time that each feed has listed, with the proof of completeness.",
    key=("feed", "load_id", "position"),
    parent=None,
    columns=(
        _FEED,
        Column("load_id", INTEGER, "The load that merged the window; joins to ops.loads."),
        Column("position", INTEGER, "Order within the load, from 1."),
        Column("indexed_from", TIMESTAMP, "Its first second; null for no lower bound. UTC."),
        Column("indexed_until", TIMESTAMP, "Its last second, and the next window's first. UTC."),
        Column("expected", BIGINT, "Crossref's total for it."),
        Column("received", BIGINT, "Distinct works that arrived, quarantined ones included."),
        Column("is_complete", BOOLEAN, "Nothing was missing. If false, it is listed again."),
        Column("is_settled", BOOLEAN, "Too old to gain works. If false, it is listed again."),
        Column("missing_dois", TEXTS, "Works that Crossref named but did not deliver."),
        Column("gap_since", TIMESTAMP, "When the feed stopped waiting for them; else null. UTC."),
    ),
)

FEED_DEPARTURES = Table(
    "ops.feed_departures",
    "Works that a feed brought and holds no more. It still takes their new versions.",
    key=("feed", "doi"),
    parent=None,
    columns=(_FEED, DOI, Column("load_id", INTEGER, "The load in which it first left the feed.")),
)

# Tables in ops that harvest.py fills inside a merge, and so a rebuild makes again.
HARVEST_OPS_TABLES = (FEED_CHECKPOINTS, FEED_WINDOWS, FEED_DEPARTURES, LOOKUPS)
