"""The work that each reference without a DOI describes.

Both sides' blocking keys are stored, so a write reads and compares only the references that it
brings and those that share a key with a work that comes or goes.
"""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING

from crossduck.derived.job import Job
from crossduck.warehouse.bibliographic import REFERENCE_COLUMNS, described_works
from crossduck.warehouse.patches.patch import Patch, difference, stored
from crossduck.warehouse.tables.derived import REFERENCE_KEYS, REFERENCE_MATCHES, WORK_KEYS
from crossduck.warehouse.tables.scholarship import REFERENCES
from crossduck.warehouse.tables.works import WORKS

if TYPE_CHECKING:
    import polars as pl

_Maker = Callable[[Job], list[Patch]]


def _if_switched_on(make: _Maker) -> _Maker:
    return wraps(make)(lambda job: make(job) if job.settings.derive.match_references else [])


@_if_switched_on
def key_works(job: Job) -> list[Patch]:
    described = f"({described_works(rows=job.arriving)})"
    keys = job.batched("Indexing works", described, "doi", _work_keys, job.arriving(WORKS))
    return [Patch(WORK_KEYS, dropped=job.replaced, added=keys)]


@_if_switched_on
def key_references(job: Job) -> list[Patch]:
    unlinked = f"""(
        SELECT doi, position, {REFERENCE_COLUMNS} FROM {job.arriving(REFERENCES)}
        WHERE cited_doi IS NULL
    )"""
    keys = job.batched("Indexing references", unlinked, "doi, position", _reference_keys)
    return [Patch(REFERENCE_KEYS, dropped=job.replaced, added=keys)]


@_if_switched_on
def match_references(job: Job) -> list[Patch]:
    if not job.works:
        return [Patch(REFERENCE_MATCHES, added=_links(job, REFERENCE_KEYS.name))]
    both = f"(FROM {job.arriving(WORK_KEYS)} UNION ALL FROM {job.leaving(WORK_KEYS)})"
    concerned = f"FROM {job.arriving(REFERENCE_KEYS)}"
    if changed := stored(job.db, f"SELECT DISTINCT key FROM {_each_key(both)}"):
        concerned += f"""
            UNION SELECT doi, position, keys FROM {_each_key(REFERENCE_KEYS.name)}
            SEMI JOIN {changed} USING (key)"""
    due = stored(job.db, concerned)
    held = f"FROM {REFERENCE_MATCHES.name} SEMI JOIN {job.works} USING (doi)"
    if due:
        held += f" UNION FROM {REFERENCE_MATCHES.name} SEMI JOIN {due} USING (doi, position)"
    old, new = stored(job.db, held), due and _links(job, due)
    none = f"({REFERENCE_MATCHES.no_rows})"
    return [difference(job.db, REFERENCE_MATCHES, old or none, new or none)]


def _links(job: Job, references: str) -> str | None:
    """For rows of REFERENCE_KEYS. The joins are the matcher's own, in a database that can spill."""
    from crossduck.transforms.references.blocking import MOST_WORKS_FOR_A_KEY
    from crossduck.transforms.references.matcher import LEAST_LEAD

    telling = stored(
        job.db,
        f"""
        SELECT doi AS cited_doi, key FROM {_each_key(WORK_KEYS.name)}
        SEMI JOIN {_each_key(references)} USING (key)
        QUALIFY count(*) OVER (PARTITION BY key) <= {MOST_WORKS_FOR_A_KEY}
        """,
    )
    # An article's data, its preprint and its second part all resemble the article that cites them.
    pairs = telling and stored(
        job.db,
        f"""
        SELECT DISTINCT doi, position, cited_doi FROM {_each_key(references)}
        JOIN {telling} USING (key) WHERE cited_doi <> doi
        """,
    )
    if not pairs:
        return None
    both = f"""(
        SELECT p.*, reference, work FROM {pairs} AS p
        JOIN (
            SELECT doi, position, {REFERENCE_COLUMNS} FROM {job.picked(REFERENCES, pairs)}
        ) AS reference USING (doi, position)
        JOIN ({described_works(f"SELECT cited_doi FROM {pairs}")}) AS work ON work.doi = p.cited_doi
    )"""
    scores = job.batched("Matching references", both, "doi, position, cited_doi", _scores, pairs)
    return stored(
        job.db,
        f"""
        SELECT {REFERENCE_MATCHES.column_list} FROM (
            FROM {scores}
            QUALIFY score > max(score) OVER (PARTITION BY doi, position) - {LEAST_LEAD}
        ) QUALIFY is_enough AND count(*) OVER (PARTITION BY doi, position) = 1
        """,
    )


def _each_key(rows: str) -> str:
    return f"(SELECT *, unnest(keys) AS key FROM {rows})"


def _work_keys(works: "pl.DataFrame") -> "pl.DataFrame":
    from crossduck.transforms.references import batches

    return batches.keyed_works(works)


def _reference_keys(references: "pl.DataFrame") -> "pl.DataFrame":
    from crossduck.transforms.references import batches

    return batches.keyed_references(references)


def _scores(pairs: "pl.DataFrame") -> "pl.DataFrame":
    from crossduck.transforms.references import batches

    return batches.scored_pairs(pairs)
