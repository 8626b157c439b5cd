"""The quality gate, as the flows see it. Every function may be called from any thread.

Great Expectations is imported by warm_up, or else by the first check that needs it.
"""

from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from crossduck.core.settings import GateSettings
from crossduck.expectations.columns import SUITE_TABLES
from crossduck.expectations.engine import warm_up
from crossduck.expectations.explain import (
    as_markdown,
    explain_block,
    explain_warnings,
    write_report,
)
from crossduck.expectations.integrity import check_integrity
from crossduck.expectations.results import apply_accept, blocking, combine, validate_names
from crossduck.expectations.running import RunnableCheck, check_suites, judge
from crossduck.expectations.suite_files import built_in, read_user_suites
from crossduck.expectations.tallies import TALLIES, faulty_works, kept_checks, tally
from crossduck.expectations.whole_load import check_load
from crossduck.warehouse.history.check_result import CheckResult

__all__ = [
    "TALLIES",
    "RunnableCheck",
    "apply_accept",
    "as_markdown",
    "blocking",
    "check_load",
    "check_shard",
    "check_user_suites",
    "combine",
    "explain_block",
    "explain_warnings",
    "faulty_works",
    "kept_checks",
    "read_user_suites",
    "screen_records",
    "validate_accept",
    "warm_up",
    "write_report",
]

check_user_suites = check_suites


def screen_records(keys: pl.Series, unreadable: int) -> tuple[pl.Series, list[CheckResult]]:
    """Which readable records may go on. `keys` is null for those without a usable DOI or key."""
    runnables = built_in("load/records")
    readable = pl.repeat(True, len(keys), eager=True).alias("is_readable")
    _, read = judge(
        runnables["unreadable_record"], readable.extend_constant(False, unreadable).to_frame()
    )
    _, keyed = judge(runnables["missing_doi"], keys.cast(pl.String).to_frame("key"))
    return readable.scatter(keyed.failed_rows, False).alias("passed"), [
        runnable.check.result(verdict.success, verdict.rows_checked, verdict.rows_failed)
        for runnable, verdict in zip(runnables.values(), (read, keyed), strict=True)
    ]


def check_shard(
    tables: Mapping[str, pl.DataFrame], settings: GateSettings, known: pl.DataFrame | None = None
) -> tuple[list[CheckResult], pl.DataFrame]:
    """The results, and the frame to save as TALLIES. Tables that are absent count as empty.

    `known` has a few columns of more works, whose other values have passed before.
    """

    def read(name: str, columns: list[str]) -> list[pl.DataFrame]:
        frames = [tables[name].select(columns)] if name in tables else []
        if name == "works" and known is not None:
            more = known.select(pl.selectors.by_name(columns, require_all=False))
            frames = [pl.concat([*frames, more], how="diagonal_relaxed")]
        return [frame for frame in frames if len(frame)]

    runnables = [
        runnable for name in SUITE_TABLES for runnable in built_in(name, settings).values()
    ]
    tallies: list[pl.DataFrame] = []
    results = check_suites(runnables, read, lambda *judged: tallies.append(tally(*judged)))
    return check_integrity(tables) + results, pl.concat(tallies or [pl.DataFrame()])


def validate_accept(names: Iterable[str], suites: Sequence[RunnableCheck]) -> None:
    validate_names(names, [each.check.name for each in suites])
