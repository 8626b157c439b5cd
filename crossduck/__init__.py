"""Crossref metadata in DuckDB. The names below are the public Python API."""

from crossduck.api import check, connect, export, load, report, sync
from crossduck.core.check_results import CheckedEntry, CheckResult
from crossduck.core.errors import CrossduckError, GateBlockedError, UsageError
from crossduck.core.results import ExportResult, FeedResult, LoadResult, SyncFailedError

__all__ = [
    "CheckResult",
    "CheckedEntry",
    "CrossduckError",
    "ExportResult",
    "FeedResult",
    "GateBlockedError",
    "LoadResult",
    "SyncFailedError",
    "UsageError",
    "check",
    "connect",
    "export",
    "load",
    "report",
    "sync",
]
