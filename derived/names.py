"""What each distinct affiliation and funder name stands for: as matched, and as corrected."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from crossduck.derived.job import Job
from crossduck.warehouse.patches.patch import Patch, difference, stored
from crossduck.warehouse.queries import count
from crossduck.warehouse.tables import Table, grants, people, scholarship
from crossduck.warehouse.tables.derived import CORRECTED_NAMES, FUNDER_MATCHES, NAME_MATCHES

if TYPE_CHECKING:
    from crossduck.transforms.matching.matcher import Matcher

# As text_key in transforms/registries/corrections.py.
_TEXT_KEY = r"""lower(ltrim(trim(
    regexp_replace(nfc_normalize(name), '[\s\pZ\x0b\x1c-\x1f\x85]+', ' ', 'g')
), ''' '))"""


def match_names(job: Job) -> list[Patch]:
    db = job.db
    if not count(db, "SELECT count(*) FROM organizations"):
        return []
    new, unused = _new_and_unused(job, NAME_MATCHES)
    matches = new and job.batched("Matching names", new, "role, text", _matcher(job).match)
    return [Patch(NAME_MATCHES, NAME_MATCHES.key, unused, matches)]


def correct_names(job: Job) -> list[Patch]:
    if not count(job.db, "SELECT count(*) FROM corrections"):
        return []
    new, unused = _new_and_unused(job, CORRECTED_NAMES)
    corrected = f"SELECT name, ror_ids FROM {new} JOIN corrections ON text_key = {_TEXT_KEY}"
    return [Patch(CORRECTED_NAMES, CORRECTED_NAMES.key, unused, new and stored(job.db, corrected))]


def combine_funders(job: Job) -> list[Patch]:
    """A funder is one organisation, so a correction with several ids leaves it without."""
    both = f"(FROM {_names(job.arriving)} UNION ALL FROM {_names(job.leaving)})"
    if not (touched := stored(job.db, f"SELECT DISTINCT name FROM {both} WHERE role = 'funder'")):
        return []
    due = f"""(
        WITH corrected AS MATERIALIZED (FROM ops.corrected_names SEMI JOIN {touched} USING (name))
        SELECT name, if(len(ror_ids) = 1, ror_ids[1], NULL) AS ror_id, NULL AS score,
            'corrected' AS source
        FROM corrected SEMI JOIN (FROM {_ALL_NAMES} WHERE role = 'funder') USING (name)
        UNION ALL
        SELECT text, ror_ids[1], scores[1], 'matched' FROM ops.name_matches
        WHERE role = 'funder' AND ror_ids IS NOT NULL
            AND text IN (SELECT name FROM {touched} EXCEPT SELECT name FROM corrected)
    )"""
    held = f"(FROM funder_matches SEMI JOIN {touched} USING (name))"
    return [difference(job.db, FUNDER_MATCHES, held, due)]


def _new_and_unused(job: Job, table: Table) -> tuple[str | None, str | None]:
    """The keys that the table lacks, and those that no work calls for any more.

    The warehouse is only ever scanned against the write's few names, never gathered itself.
    """
    db, key = job.db, ", ".join(table.key)

    def distinct(rows: Callable[[Table], str]) -> str:
        return f"SELECT DISTINCT {key} FROM {_names(rows)} WHERE {table.key[-1]} IS NOT NULL"

    def lacking_in(rows: str, keys: str | None) -> str | None:
        found = f"(SELECT {key} FROM {rows} SEMI JOIN {keys} USING ({key}))"
        return keys and stored(db, f"FROM {keys} ANTI JOIN {found} USING ({key})")

    arriving = stored(db, distinct(job.arriving))
    leaving = stored(db, distinct(job.leaving) + (f" EXCEPT FROM {arriving}" if arriving else ""))
    return lacking_in(table.name, arriving), lacking_in(_ALL_NAMES, leaving)


def _names(rows: Callable[[Table], str]) -> str:
    """affiliations.sql builds the same text."""
    return f"""(
        SELECT 'affiliation' AS role, name,
            nullif(concat_ws(', ', name, array_to_string(places, ', ')), '') AS text
        FROM {rows(people.AFFILIATIONS)}
        UNION ALL
        SELECT 'affiliation', name, name
        FROM (SELECT unnest(affiliations) AS name FROM {rows(grants.INVESTIGATORS)})
        UNION ALL
        SELECT 'funder', name, name FROM {rows(scholarship.FUNDERS)}
        UNION ALL
        SELECT 'funder', name, name FROM {rows(grants.PROJECT_FUNDING)}
    )"""


_ALL_NAMES = _names(lambda table: table.name)


def _matcher(job: Job) -> "Matcher":
    # Imported late, so that a removal starts without polars.
    from crossduck.transforms.matching.matcher import Matcher

    return Matcher(job.db.sql("FROM organizations ORDER BY ror_id").pl())
