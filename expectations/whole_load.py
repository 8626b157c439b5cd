"""Checks of a load as a whole: suites/load/totals.json judges one row of its totals."""

from collections.abc import Mapping, Sequence

import msgspec
import polars as pl

from crossduck.core.settings import GateSettings
from crossduck.expectations.running import judge
from crossduck.expectations.suite_files import built_in
from crossduck.warehouse.history.check_result import CheckResult, LoadFacts

# What a result tells beside the verdict: among how many, how many faults, example DOIs and values.
_Evidence = tuple[int, int, Sequence[str | None], Sequence[str]]
_FATES = ("kept", "superseded", "filtered", "quarantined")


def check_load(facts: LoadFacts, settings: GateSettings) -> list[CheckResult]:
    named, read = msgspec.structs.asdict(facts), facts.records_read
    fates = {fate: named[f"records_{fate}"] for fate in _FATES}
    sums = f"{read:,} read, but " + " + ".join(f"{n:,} {fate}" for fate, n in fates.items())
    quarantine = read, facts.records_quarantined, (), facts.quarantine_examples
    evidence: dict[str, _Evidence] = {
        "unaccounted_records": (read, abs(read - sum(fates.values())), (), [sums]),
        "repeated_doi": (facts.records_kept, len(facts.repeated_dois), facts.repeated_dois, ()),
        "all_quarantined": quarantine,
        "quarantined_share": quarantine,
        "new_fields": _paths(facts.new_fields, read),
        "odd_values": _paths(facts.odd_values, read),
    }
    # A list or a map stands in the row as the number of its entries.
    totals = {name: each if isinstance(each, int) else len(each) for name, each in named.items()}
    shares = {"quarantined_share": facts.records_quarantined / max(read, 1)}
    for rows in ("references", "funders"):
        before, lost = named[f"{rows}_before"], named[f"{rows}_vanishing"]
        story = f"{facts.works_replaced:,} works would lose {lost:,} of {before:,} {rows}"
        evidence[f"vanishing_{rows}"] = before, lost, named[f"dois_losing_{rows}"], [story]
        shares[f"vanishing_share_of_{rows}"] = lost / max(before, 1)
    row = pl.DataFrame([totals | shares | {"records_accounted_for": sum(fates.values())}])
    return [
        runnable.check.result(True, *evidence[name][:2])
        if judge(runnable, row)[1].success
        else runnable.check.result(False, *evidence[name])
        for name, runnable in built_in("load/totals", settings).items()
    ]


def _paths(paths: Mapping[str, tuple[int, str | None]], read: int) -> _Evidence:
    """A record counts once for each such path that it has."""
    commonest = sorted(paths.items(), key=lambda item: (-item[1][0], item[0]))
    return (
        read,
        sum(records for records, _ in paths.values()),
        [doi for _, (_, doi) in commonest],
        [f"{path} ({records:,})" for path, (records, _) in commonest],
    )
