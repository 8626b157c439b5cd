"""The quality gate, as the flows see it. Every function may be called from any thread.

Great Expectations is imported by warm_up, or else by the first check that needs it.
"""

from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from crossduck.core.settings import GateSettings
from crossduck.expectations import checks
from crossduck.expectations.engine import warm_up
from crossduck.expectations.explain import (
    as_markdown,
    explain_block,
    explain_warnings,
    write_report,
)
from crossduck.expectations.integrity import check_integrity
from crossduck.expectations.results import apply_accept, blocking, combine, validate_names
from crossduck.expectations.stacking import failing_rows
from crossduck.expectations.suite_files import read_user_suites
from crossduck.expectations.user_checks import UserCheck, check_user_suites
from crossduck.expectations.values import check_values
from crossduck.expectations.whole_load import check_load
from crossduck.warehouse.history.check_result import CheckResult

__all__ = [
    "UserCheck",
    "apply_accept",
    "as_markdown",
    "blocking",
    "check_load",
    "check_shard",
    "check_user_suites",
    "combine",
    "explain_block",
    "explain_warnings",
    "read_user_suites",
    "screen_records",
    "validate_accept",
    "warm_up",
    "write_report",
]


def screen_records(keys: pl.Series, unreadable: int) -> tuple[pl.Series, list[CheckResult]]:
    """Which readable records may go on. `keys` is null for those without a usable DOI or key."""
    keys = keys.cast(pl.String)
    records = pl.repeat("read", len(keys), eager=True).extend_constant(None, unreadable)
    unread, keyless = failing_rows([records, keys], "expect_column_values_to_not_be_null")
    passed = pl.repeat(True, len(keys), eager=True).alias("passed")
    return passed.scatter(keyless, False) if keyless else passed, [
        checks.UNREADABLE_RECORD.result(not unread, len(records), len(unread)),
        checks.MISSING_DOI.result(not keyless, len(keys), len(keyless)),
    ]


def check_shard(tables: Mapping[str, pl.DataFrame], settings: GateSettings) -> list[CheckResult]:
    """Tables that are absent count as empty."""
    return [*check_integrity(tables), *check_values(tables, settings)]


def validate_accept(names: Iterable[str], suites: Sequence[UserCheck]) -> None:
    validate_names(names, [each.check.name for each in suites])
