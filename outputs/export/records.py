"""An export of whole works: Crossref's own records, or the entries of a bibliography."""

from pathlib import Path

from crossduck.outputs.export.bibliography import bibtex, ris, wos
from crossduck.outputs.export.bibliography.works import CHOSEN, listed_works
from crossduck.outputs.export.job import ExportedFile, ExportJob
from crossduck.outputs.export.plan import Resource
from crossduck.outputs.export.request import SUFFIXES
from crossduck.outputs.export.text_files import write_csv_file
from crossduck.warehouse.queries import count

# How each writes its entries, and the further lists that it needs of a work.
_BIBLIOGRAPHIES = {
    "ris": (ris.entries, {}),
    "bibtex": (bibtex.entries, {}),
    "wos": (wos.entries, wos.LISTS),
}


def write_records(job: ExportJob) -> list[list[ExportedFile]]:
    """The plan's first resource is the works. After --since-load, the removed DOIs follow."""
    works, *others = job.plan.resources
    path = job.path_for(works, SUFFIXES[job.request.format][0])
    if job.request.format in _BIBLIOGRAPHIES:
        written = _write_bibliography(job, works, path)
    else:
        # It brings Arrow and polars, which no other format needs.
        from crossduck.outputs.export.raw_records import write_raw_records

        written = write_raw_records(job, works, path)
    return [[job.describe(path, written)], *([write_csv_file(job, each)] for each in others)]


def _write_bibliography(job: ExportJob, works: Resource, path: Path) -> int:
    entries, lists = _BIBLIOGRAPHIES[job.request.format]
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(entries(listed_works(job.db, works.query, lists)))
    return count(job.db, f"SELECT count(*) FROM {CHOSEN}")
