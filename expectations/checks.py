"""Suites as they are written, and the built-in checks that those in suites/ declare."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import msgspec

from crossduck.warehouse.history.check_result import CheckResult

Level = Literal["warn", "quarantine", "block"]

# A suite for each table that has checks of its own; in load/, those that belong to no one table.
SUITES = Path(__file__).parent / "suites"
EXAMPLES = 5
_LONGEST_EXAMPLE = 300


class WrittenExpectation(msgspec.Struct, forbid_unknown_fields=True):
    type: str
    kwargs: dict[str, Any] = {}
    severity: str = "critical"
    description: str | None = None
    meta: dict[str, Any] | None = None
    id: Any = None
    notes: Any = None
    rendered_content: Any = None


class Suite(msgspec.Struct):
    expectations: list[WrittenExpectation]
    suite_parameters: dict[str, Any] | None = None


def parse_suite(text: str) -> Suite:
    return msgspec.convert(json.loads(text), Suite)


@dataclass(frozen=True)
class Check:
    name: str
    level: Level
    table: str | None
    description: str
    advice: str = ""
    # Its failure would leave the tables inconsistent, so --accept does not take it.
    integrity: bool = False

    def result(
        self,
        passed: bool,
        rows_checked: int,
        rows_failed: int = 0,
        dois: Iterable[str | None] = (),
        values: Iterable[str] = (),
    ) -> CheckResult:
        about = self.name, self.level, self.table, self.description
        shown = examples(map(_shortened, values))
        return CheckResult(*about, passed, rows_checked, rows_failed, examples(dois), shown)


def examples(found: Iterable[str | None]) -> list[str]:
    return list(islice(dict.fromkeys(text for text in found if text is not None), EXAMPLES))


def _shortened(text: str) -> str:
    # A file name can hold lone surrogates, which no database or page takes.
    text = text.encode("utf-8", "backslashreplace").decode()
    return text if len(text) <= _LONGEST_EXAMPLE else text[: _LONGEST_EXAMPLE - 1] + "…"


def _check(path: Path, declared: WrittenExpectation) -> Check:
    table = path.stem if path.parent == SUITES else None
    fields = {"table": table, "description": declared.description, **(declared.meta or {})}
    return msgspec.convert(fields, Check)


BUILT_IN = {
    check.name: check
    for path in sorted(SUITES.rglob("*.json"))
    for check in (
        _check(path, declared) for declared in parse_suite(path.read_text("utf-8")).expectations
    )
}
