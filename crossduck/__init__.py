"""Crossref metadata in DuckDB. The names below are the public Python API."""

from crossduck.api import check, connect, export, fetch, load, network, report, sync
from crossduck.core.check_results import CheckedEntry, CheckResult
from crossduck.core.errors import CrossduckError, GateBlockedError, UsageError
from crossduck.core.results import (
    ExportResult,
    FeedResult,
    FetchResult,
    LoadResult,
    NetworkResult,
    SyncFailedError,
)

__all__ = [
    "CheckResult",
    "CheckedEntry",
    "CrossduckError",
    "ExportResult",
    "FeedResult",
    "FetchResult",
    "GateBlockedError",
    "LoadResult",
    "NetworkResult",
    "SyncFailedError",
    "UsageError",
    "check",
    "connect",
    "export",
    "fetch",
    "load",
    "network",
    "report",
    "sync",
]
