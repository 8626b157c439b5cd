"""Crossref metadata in DuckDB. The names below are the public Python API."""

from crossduck.api import connect, export, load, sync
from crossduck.core.errors import CrossduckError, GateBlockedError, UsageError
from crossduck.core.results import ExportResult, FeedResult, LoadResult, SyncFailedError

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
