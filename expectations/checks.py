"""The built-in checks: their names, levels and meanings."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from crossduck.warehouse.history.check_result import CheckResult

Level = Literal["warn", "quarantine", "block"]

EXAMPLES = 5
_LONGEST_EXAMPLE = 300


@dataclass(frozen=True)
class Check:
    name: str
    level: Level
    table: str | None
    description: str
    # What to do when it blocks a load.
    advice: str = ""
    # Its failure would leave the tables inconsistent, so --accept does not take it.
    is_integrity: bool = False

    def result(
        self,
        passed: bool,
        rows_checked: int,
        rows_failed: int = 0,
        dois: Iterable[str | None] = (),
        values: Iterable[str] = (),
    ) -> CheckResult:
        return CheckResult(
            self.name,
            self.level,
            self.table,
            self.description,
            passed,
            rows_checked,
            rows_failed,
            examples(dois),
            examples(_shortened(value) for value in values),
        )


def examples(found: Iterable[str | None]) -> list[str]:
    return list(islice(dict.fromkeys(text for text in found if text is not None), EXAMPLES))


def _shortened(text: str) -> str:
    # A file name can hold lone surrogates, which no database or page takes.
    text = text.encode("utf-8", "backslashreplace").decode()
    return text if len(text) <= _LONGEST_EXAMPLE else text[: _LONGEST_EXAMPLE - 1] + "…"


def _integrity(name: str, description: str) -> Check:
    advice = "This is a fault in crossduck, not in your data: please report it, with the input."
    return Check(name, "block", None, description, advice, is_integrity=True)


PUBLISHED_YEAR = Check(
    "impossible_published_year", "warn", "works", "A work is published from {} to {}."
)
REFERENCE_YEAR = Check(
    "impossible_reference_year", "warn", "work_references", "A cited year is from {} to {}."
)
ORCID = Check(
    "invalid_orcid", "warn", "work_contributors", "An ORCID iD has the right form and check digit."
)
INVESTIGATOR_ORCID = Check(
    "invalid_investigator_orcid", "warn", "work_investigators", ORCID.description
)
ISSN = Check("invalid_issn", "warn", "work_issns", "An ISSN has the right form and check digit.")
ISBN = Check("invalid_isbn", "warn", "work_isbns", "An ISBN has the right form and check digit.")
CITED_DOI = Check(
    "malformed_cited_doi", "warn", "work_references", "A cited DOI has the form of a DOI."
)
FUNDER_DOI = Check(
    "malformed_funder_doi", "warn", "work_funders", "A funder's DOI has the form of a DOI."
)
UPDATE_DOI = Check(
    "malformed_update_doi", "warn", "work_updates", "An update's other DOI has the form of a DOI."
)
ACCEPTED_BEFORE_RECEIVED = Check(
    "accepted_before_received", "warn", "work_history", "A work is received before it is accepted."
)
RETRACTION_DATE = Check(
    "unreadable_retraction_date",
    "warn",
    "retraction_watch",
    "A notice's date can be read, with day and month in a known order.",
)
NEW_FIELDS = Check(
    "new_fields", "warn", None, "Every field has a column, or was met in an earlier load."
)
ODD_VALUES = Check("odd_values", "warn", None, "Every value has the type that its column needs.")

UNREADABLE_RECORD = Check("unreadable_record", "quarantine", None, "A record is readable JSON.")
MISSING_DOI = Check(
    "missing_doi", "quarantine", None, "A record has a usable DOI, or its registry's own key."
)

UNACCOUNTED_RECORDS = _integrity(
    "unaccounted_records", "Every record read is kept, superseded, filtered or quarantined."
)
NULL_KEY = _integrity("null_key", "No part of a row's key is null.")
REPEATED_KEY = _integrity("repeated_key", "No two rows of a table have the same key.")
REPEATED_DOI = _integrity("repeated_doi", "The load writes each work once.")
ORPHAN_ROW = _integrity("orphan_row", "Every child row has its parent row.")

_CHECK_THE_INPUT = "Check that the input is Crossref metadata, and undamaged."
_CHECK_THE_SOURCE = (
    "Check whether the input was cut down, or comes from a source that leaves these lists out."
)
ALL_QUARANTINED = Check(
    "all_quarantined", "block", None, "Some record escapes quarantine.", _CHECK_THE_INPUT
)
QUARANTINED_SHARE = Check(
    "quarantined_share", "block", None, "Few records are quarantined.", _CHECK_THE_INPUT
)
VANISHING_REFERENCES = Check(
    "vanishing_references",
    "block",
    "work_references",
    "Replaced works keep most of their references.",
    _CHECK_THE_SOURCE,
)
VANISHING_FUNDERS = Check(
    "vanishing_funders",
    "block",
    "work_funders",
    "Replaced works keep most of their funders.",
    _CHECK_THE_SOURCE,
)

BUILT_IN = {check.name: check for check in list(globals().values()) if isinstance(check, Check)}
