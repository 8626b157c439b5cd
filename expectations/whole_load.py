"""Checks of a load as a whole: each is a count that must stay within a limit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import polars as pl

from crossduck.core.settings import GateSettings
from crossduck.expectations import checks
from crossduck.expectations.checks import Check
from crossduck.expectations.stacking import failing_rows
from crossduck.warehouse.history.check_result import CheckResult, LoadFacts


class _Count(NamedTuple):
    check: Check
    faults: int
    among: int
    limit: int = 0
    dois: Sequence[str | None] = ()
    values: Sequence[str] = ()


def check_load(facts: LoadFacts, settings: GateSettings) -> list[CheckResult]:
    repeated = facts.repeated_dois
    counts = [
        _accounting(facts),
        _Count(checks.REPEATED_DOI, len(repeated), facts.records_kept, dois=repeated),
        *_quarantine(facts, settings),
        *_vanishing(facts, settings),
        _paths(checks.NEW_FIELDS, facts.new_fields, facts.records_read),
        _paths(checks.ODD_VALUES, facts.odd_values, facts.records_read),
    ]
    excesses = [pl.Series([count.faults - count.limit], dtype=pl.Int64) for count in counts]
    failures = failing_rows(excesses, "expect_column_values_to_be_between", max_value=0)
    return [
        count.check.result(False, count.among, count.faults, count.dois, count.values)
        if failed
        else count.check.result(True, count.among, count.faults)
        for count, failed in zip(counts, failures, strict=True)
    ]


def _accounting(facts: LoadFacts) -> _Count:
    fates = {
        "kept": facts.records_kept,
        "superseded": facts.records_superseded,
        "filtered": facts.records_filtered,
        "quarantined": facts.records_quarantined,
    }
    sums = " + ".join(f"{records:,} {fate}" for fate, records in fates.items())
    return _Count(
        checks.UNACCOUNTED_RECORDS,
        abs(facts.records_read - sum(fates.values())),
        facts.records_read,
        values=[f"{facts.records_read:,} read, but {sums}"],
    )


def _quarantine(facts: LoadFacts, settings: GateSettings) -> list[_Count]:
    read, records, share = (
        facts.records_read,
        settings.quarantined_records,
        settings.quarantined_share,
    )
    description = f"At most {records:,} records, or at most {share * 100:g}%, are quarantined."
    limits = {
        checks.ALL_QUARANTINED: max(read - 1, 0),
        replace(checks.QUARANTINED_SHARE, description=description): max(
            records, _share_of(read, share)
        ),
    }
    return [
        _Count(check, facts.records_quarantined, read, limit, values=facts.quarantine_examples)
        for check, limit in limits.items()
    ]


def _vanishing(facts: LoadFacts, settings: GateSettings) -> list[_Count]:
    def count(check: Check, rows: str, vanishing: int, before: int, dois: list[str]) -> _Count:
        description = (
            f"When {settings.replaced_works:,} or more works are replaced, at most "
            f"{settings.vanished_share * 100:g}% of their {rows} vanish."
        )
        applies = facts.works_replaced >= settings.replaced_works
        limit = _share_of(before, settings.vanished_share) if applies else vanishing
        story = f"{facts.works_replaced:,} works would lose {vanishing:,} of {before:,} {rows}"
        return _Count(
            replace(check, description=description), vanishing, before, limit, dois, [story]
        )

    return [
        count(
            checks.VANISHING_REFERENCES,
            "references",
            facts.references_vanishing,
            facts.references_before,
            facts.dois_losing_references,
        ),
        count(
            checks.VANISHING_FUNDERS,
            "funders",
            facts.funders_vanishing,
            facts.funders_before,
            facts.dois_losing_funders,
        ),
    ]


def _paths(check: Check, paths: Mapping[str, tuple[int, str | None]], read: int) -> _Count:
    """A record counts once for each such path that it has."""
    commonest = sorted(paths.items(), key=lambda item: (-item[1][0], item[0]))
    return _Count(
        check,
        sum(records for records, _ in paths.values()),
        read,
        dois=[doi for _, (_, doi) in commonest],
        values=[f"{path} ({records:,})" for path, (records, _) in commonest],
    )


def _share_of(total: int, share: float) -> int:
    """Exactly: in floating point, 29% of 100 is under 29."""
    return int(total * Fraction(str(share)))
