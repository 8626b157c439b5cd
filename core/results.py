"""What a load, an export, a sync and a fetch tell their caller. Importable without Prefect."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from crossduck.core.errors import CrossduckError, GateBlockedError


@dataclass(frozen=True)
class LoadResult:
    load_id: int
    # By the names of the columns of ops.loads, such as records_read and works_new.
    counts: dict[str, int]


@dataclass(frozen=True)
class ExportResult:
    # An s3:// address is text.
    folder: Path | str
    # The last load that the export reflects: the next export's since_load.
    load_id: int
    # By table.
    rows: dict[str, int]


@dataclass(frozen=True)
class NetworkResult:
    file: Path
    nodes: int
    links: int


@dataclass
class FeedResult:
    feed: str
    outcome: Literal["succeeded", "failed", "blocked"] = "succeeded"
    reason: str | None = None
    load_ids: list[int] = field(default_factory=list)
    # The counts of ops.loads, summed over those loads.
    counts: dict[str, int] = field(default_factory=dict)
    expected: int = 0
    received: int = 0
    # Works that --full found to have left the feed.
    works_dropped: int = 0
    exported_to: Path | str | None = None
    # A sentence for each span in which the feed goes on without works that Crossref counts.
    gaps: list[str] = field(default_factory=list)
    # A line for each work that was retracted, withdrawn, put in doubt or reinstated, up to 20.
    retractions: list[str] = field(default_factory=list)


_OUTCOMES = {
    "loaded": "loaded",
    "alias": "loaded under another DOI",
    "not_in_crossref": "not in Crossref",
    "not_a_doi": "not a DOI",
    "quarantined": "quarantined",
    "failed": "failed",
}


@dataclass
class FetchResult:
    # Under "work" and "funder", the number of entries with each of _OUTCOMES.
    outcomes: dict[str, Counter[str]] = field(default_factory=dict)
    repeats: int = 0
    load_ids: list[int] = field(default_factory=list)
    # The counts of ops.loads, summed over those loads.
    counts: Counter[str] = field(default_factory=Counter)
    misses_file: Path | None = None

    def describe(self) -> str:
        lines = []
        for kind, counted in self.outcomes.items():
            parts = [
                f"{counted[key]:,} {label}" for key, label in _OUTCOMES.items() if counted[key]
            ]
            noun = ("DOI" if kind == "work" else "funder") + "s" * (counted.total() != 1)
            lines.append(f"{counted.total():,} {noun}: {', '.join(parts) or 'nothing to fetch'}.")
        if self.repeats:
            lines.append(f"Repeats left out: {self.repeats:,}.")
        if self.misses_file:
            lines.append(f"Misses and aliases: {self.misses_file}")
        return "\n".join(lines)


class SyncFailedError(CrossduckError):
    """At least one feed failed. `results` has every feed, also those that succeeded."""

    results: list[FeedResult]


class SyncBlockedError(SyncFailedError, GateBlockedError):
    """The gate blocked at least one feed."""


def require_success(results: list[FeedResult]) -> None:
    if failed := [result for result in results if result.outcome != "succeeded"]:
        is_blocked = any(result.outcome == "blocked" for result in failed)
        reasons = "\n".join(f"Feed {result.feed}: {result.reason}" for result in failed)
        error = SyncBlockedError(reasons) if is_blocked else SyncFailedError(reasons)
        error.results = results
        raise error
