"""What the gate hands to the warehouse."""

from typing import Literal

import msgspec


class CheckResult(msgspec.Struct, frozen=True):
    """A row of ops.checks, without its load."""

    check_name: str
    level: Literal["warn", "quarantine", "block"]
    table_name: str | None
    description: str
    passed: bool
    rows_checked: int
    rows_failed: int
    example_dois: list[str] = []
    example_values: list[str] = []
    accepted: bool = False


class LoadFacts(msgspec.Struct, frozen=True):
    """What is known of a load as a whole, just before the merge. Each is counted on its own."""

    records_read: int
    records_kept: int
    records_superseded: int
    records_filtered: int
    records_quarantined: int
    # DOIs that the merge would write more than once.
    repeated_dois: list[str] = []
    # Works whose rows would be replaced, and the child rows that they have now.
    works_replaced: int = 0
    references_before: int = 0
    funders_before: int = 0
    # Summed over the works that would have fewer; one work's gain hides no other's loss.
    references_vanishing: int = 0
    funders_vanishing: int = 0
    dois_losing_references: list[str] = []
    dois_losing_funders: list[str] = []
    # "file, line 3: reason", for a few quarantined records.
    quarantine_examples: list[str] = []
    # Unknown paths that no earlier load has met, each with (records, example DOI).
    new_fields: dict[str, tuple[int, str | None]] = {}
    # Paths with odd values, each with (records, example DOI).
    odd_values: dict[str, tuple[int, str | None]] = {}
