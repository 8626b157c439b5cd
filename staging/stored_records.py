"""Reading back what a load has read. No limit or newer refusal applies: it passed in its day."""

from collections.abc import Container, Iterator

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.staging.files.reader import read_records
from crossduck.staging.limits import NO_LIMITS
from crossduck.staging.raw_store import stored_path
from crossduck.staging.records import Damage, Record
from crossduck.warehouse.history.journal_entry import RawFile


def stored_records(
    home: Home, file: RawFile, outcome: str, picked: Container[object] | None = None
) -> Iterator[Record]:
    """Those whose (member, number) is picked, or all. `outcome` ends the message for a fault."""
    path = stored_path(home, file)
    for found in read_records(path, file.name, NO_LIMITS, file.skipped_members, file.encodings):
        if isinstance(found, Damage):
            raise CrossduckError(f"{file.name}: {found.reason.rstrip('.')}. {outcome}")
        if isinstance(found, Record) and (picked is None or (found.member, found.number) in picked):
            yield found
