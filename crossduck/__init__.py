"""Crossref metadata in DuckDB. The names below are the public Python API."""

from crossduck.api import connect, export, load, sync
from crossduck.warehouse.errors import CrossduckError, GateBlockedError, UsageError
from crossduck.warehouse.export_result import ExportResult
from crossduck.warehouse.load_result import LoadResult
from crossduck.warehouse.sync_result import FeedResult, SyncFailedError

__all__ = [
    "CrossduckError",
    "ExportResult",
    "FeedResult",
    "GateBlockedError",
    "LoadResult",
    "SyncFailedError",
    "UsageError",
    "connect",
    "export",
    "load",
    "sync",
]
