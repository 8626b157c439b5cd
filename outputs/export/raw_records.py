"""The current record of each work, as Crossref sent it."""

from collections.abc import Iterator
from pathlib import Path

from crossduck.core.errors import CrossduckError
from crossduck.core.messages import log, report_progress
from crossduck.outputs.export.job import ExportJob
from crossduck.outputs.export.plan import Resource
from crossduck.staging.raw_store import require_intact
from crossduck.staging.stored_records import stored_records
from crossduck.warehouse.history import journal
from crossduck.warehouse.queries import count
from crossduck.warehouse.replays import record_lists
from crossduck.warehouse.tables import REGISTRY_TABLES


def write_raw_records(job: ExportJob, works: Resource, path: Path) -> int:
    expected = count(job.db, f"SELECT count(*) FROM ({works.query})")
    written = 0
    with path.open("wb") as out:
        for text in _texts(job, works):
            out.write(text.strip() + b"\n")
            written += 1
    if written != expected:
        raise CrossduckError(
            f"Only {written:,} of {expected:,} records are where the warehouse says. Nothing was "
            "exported. Run `crossduck rebuild` first."
        )
    names = [table.name for table in REGISTRY_TABLES.values()]
    if filled := [name for name in names if count(job.db, f"SELECT count(*) FROM {name}")]:
        log.info("JSON lines hold works only. These are not in them: %s.", ", ".join(filled))
    return written


def _texts(job: ExportJob, works: Resource) -> Iterator[bytes]:
    home, db = job.home, job.db
    record_lists.open_record_list(
        db,
        f"FROM ({record_lists.in_use()}) WHERE table_name = 'works' "
        f"AND record_key IN (SELECT doi FROM ({works.query}))",
    )
    files = record_lists.listed_files(
        db, "record_list", journal.files_of(journal.read_entries(home))
    )
    require_intact(home, files, "Nothing was exported. Put the files back, and run again.")
    for done, file in enumerate(files):
        report_progress("Exporting", done, len(files))
        picked = record_lists.Picked(db, file)
        for record in stored_records(home, file, "Nothing was exported.", picked):
            yield record.text
