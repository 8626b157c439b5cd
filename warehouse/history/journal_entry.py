"""What the journal records. These structures are part of the home's format."""

from datetime import datetime
from typing import Any, Literal

import msgspec

from crossduck.warehouse.history.check_result import CheckResult

Status = Literal["loaded", "blocked", "failed"]
# The role of a compaction's record list among its attachments.
RECORD_LIST = "ledger"
# The roles of lists of DOIs: those that a condition chose, that a plain sync left removed, and that
# an upgrade corrected.
SELECTION, STILL_REMOVED, CORRECTED = "selection", "still removed", "corrected"


class RawFile(msgspec.Struct, frozen=True, omit_defaults=True):
    sha256: str
    size: int
    # The path or URL it came from.
    name: str
    copied: bool = True
    # Damaged archive members that the load went on without.
    skipped_members: tuple[str, ...] = ()
    # Each CSV in it, as its member ("" for the file itself) and the encoding that it was read in.
    encodings: tuple[tuple[str, str], ...] = ()


class LoadRequest(msgspec.Struct, frozen=True, omit_defaults=True):
    """The inputs and options of one load."""

    command: str
    # In order of precedence: on a tie, a record in a later file wins.
    files: list[RawFile] = []
    # Damaged files and members that --skip-damaged left out, each with the reason.
    left_out: list[str] = []
    where: str | None = None
    accept: list[str] = []
    # What a sync or fetch records in the same transaction as the merge; see harvest.py.
    harvest: dict[str, Any] | None = None
    # What --encoding named.
    encoding: str | None = None


class JournalEntry(msgspec.Struct, omit_defaults=True):
    """One load, removal, undo, upgrade or compaction."""

    format: int
    load_id: int
    status: Status
    started_at: datetime
    request: LoadRequest
    finished_at: datetime | None = None
    # The columns of ops.loads that count records and works.
    counts: dict[str, int] = {}
    message: str | None = None
    checks: list[CheckResult] = []
    # Parquet files in raw/ that hold what the options alone cannot tell, by role.
    attachments: dict[str, RawFile] = {}
    # The load that an undo took back.
    undoes: int | None = None
    # The registries of which the load held records.
    registries: list[str] = []
    # Those of which it held a whole edition. A replay deletes rows of no other.
    replaced_registries: list[str] = []
    # The number of the rules that its rows were cleaned by.
    rules: int = 0
