"""Adding results up, and deciding what they mean for a load."""

import difflib
from collections.abc import Collection, Iterable

from msgspec.structs import replace

from crossduck.core.errors import UsageError
from crossduck.expectations.checks import BUILT_IN, examples
from crossduck.warehouse.history.check_result import CheckResult


def combine(results: Iterable[CheckResult]) -> list[CheckResult]:
    """One result for each check, from its results on parts of a load."""
    totals: dict[str, CheckResult] = {}
    for result in results:
        total = totals.get(result.check_name)
        totals[result.check_name] = result if total is None else _sum(total, result)
    return list(totals.values())


def _sum(first: CheckResult, second: CheckResult) -> CheckResult:
    return replace(
        first,
        table_name=first.table_name or second.table_name,
        passed=first.passed and second.passed,
        rows_checked=first.rows_checked + second.rows_checked,
        rows_failed=first.rows_failed + second.rows_failed,
        example_dois=examples(first.example_dois + second.example_dois),
        example_values=examples(first.example_values + second.example_values),
    )


def is_acceptable(name: str) -> bool:
    return name not in BUILT_IN or not BUILT_IN[name].integrity


def validate_names(names: Iterable[str], user_names: Collection[str]) -> None:
    for name in names:
        if not is_acceptable(name):
            raise UsageError(
                f"--accept {name}: an integrity check cannot be accepted, because the tables "
                "would be inconsistent. Leave it out."
            )
        if name not in BUILT_IN and name not in user_names:
            blockers = [check.name for check in BUILT_IN.values() if check.level == "block"]
            choices = [*filter(is_acceptable, blockers), *user_names]
            close = difflib.get_close_matches(name, choices, 1, cutoff=0.8)
            hint = f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(choices)}."
            raise UsageError(f"--accept {name}: there is no such check. {hint}")


def apply_accept(results: Iterable[CheckResult], names: Iterable[str]) -> list[CheckResult]:
    accepted = set(filter(is_acceptable, names))
    return [
        replace(result, accepted=True)
        if result.check_name in accepted and _blocks(result)
        else result
        for result in results
    ]


def blocking(results: Iterable[CheckResult]) -> list[CheckResult]:
    return list(filter(_blocks, results))


def _blocks(result: CheckResult) -> bool:
    return result.level == "block" and not result.passed and not result.accepted


def outcome(result: CheckResult) -> str:
    if result.passed:
        return "passed"
    if result.accepted:
        return "accepted"
    return {"warn": "warned", "quarantine": "quarantined", "block": "blocked"}[result.level]


def worst_first(results: Iterable[CheckResult]) -> list[CheckResult]:
    order = ["blocked", "accepted", "quarantined", "warned", "passed"]
    return sorted(results, key=lambda result: order.index(outcome(result)))
