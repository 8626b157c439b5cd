"""Reading works one by one, each with the lists that its entry in a bibliography needs."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from operator import itemgetter
from typing import Any

import duckdb
import msgspec

from crossduck.core.messages import report_progress
from crossduck.warehouse.queries import count

Row = dict[str, Any]
# The DOIs of the works to write, which the queries of their lists may use.
CHOSEN = "export_listed"

PERSON = "family, given, suffix, name"
HAS_A_NAME = "coalesce(family, name, given) IS NOT NULL"
_WORKS = f"""
    SELECT
        doi, 0 AS position, type, subtype, coalesce(w.title, p.titles[1], original_title) AS title,
        subtitle, container_title, short_container_title, abstract, language, publisher,
        publisher_location, volume, issue, page, article_number, edition_number, status,
        plausible_year(published_year) AS year,
        if(year IS NULL OR published_precision = 'year', NULL, month(published_date)) AS month,
        if(year IS NULL OR published_precision <> 'day', NULL, day(published_date)) AS day,
        plausible_citations(cited_by_count) AS cited_by_count
    FROM works w
    LEFT JOIN (SELECT doi, titles FROM work_projects WHERE position = 1) p USING (doi)
    LEFT JOIN (SELECT doi, status FROM retractions) USING (doi)
    WHERE doi IN (FROM {CHOSEN})"""
_LISTS = {
    **{
        f"{kind}s": f"SELECT doi, position, {PERSON}, orcid FROM work_contributors "
        f"WHERE kind = '{kind}' AND {HAS_A_NAME}"
        for kind in ("author", "editor")
    },
    "issns": "SELECT doi, position, issn, type FROM work_issns WHERE issn IS NOT NULL",
    "isbns": "SELECT doi, position, isbn FROM work_isbns WHERE isbn IS NOT NULL",
    "subjects": "SELECT doi, position, subject FROM work_subjects WHERE subject IS NOT NULL",
    "institutions": "SELECT doi, position, name FROM work_institutions WHERE name IS NOT NULL",
}
_WARNINGS = {
    "retracted": "Retracted",
    "withdrawn": "Withdrawn",
    "concern": "Has an expression of concern",
}
_BATCH_ROWS = 2000
_CONTROL = re.compile(r"[\0-\x1f\x7f]")
_PAGES = re.compile(r"([^\s,–—-]+)\s*[–—-]+\s*([^\s,–—-]+)")


def listed_works(
    db: duckdb.DuckDBPyConnection, works: str, further_lists: Mapping[str, str]
) -> Iterator[Row]:
    """In the order of their DOIs. The query of a list gives doi, position and what else it likes.

    One sorted stream holds the rows of all lists, since a sort can spill and list() cannot.
    """
    lists = {**_LISTS, **further_lists}
    total = count(db, f"CREATE TEMP TABLE {CHOSEN} AS SELECT doi FROM ({works})")
    db.execute("CREATE TEMP TABLE export_parts (doi TEXT, list TEXT, position INT, content TEXT)")
    # One at a time, since each needs memory of its own.
    for name, query in {"": _WORKS, **lists}.items():
        db.execute(f"""
            INSERT INTO export_parts SELECT doi, '{name}', position, to_json(part)
            FROM ({query}) part WHERE doi IN (FROM {CHOSEN})""")
    db.execute("SELECT doi, list, content FROM export_parts ORDER BY doi, list, position, content")
    rows = (row for batch in iter(lambda: db.fetchmany(_BATCH_ROWS), []) for row in batch)
    for done, (_, its_rows) in enumerate(groupby(rows, itemgetter(0))):
        if done % _BATCH_ROWS == 0:
            report_progress("Exporting", done, total)
        (_, _, own_row), *listed = its_rows
        work = msgspec.json.decode(own_row) | {name: [] for name in lists}
        for _, name, content in listed:
            work[name].append(msgspec.json.decode(content))
        yield work


def one_line(value: object) -> str:
    return "" if value is None else " ".join(_CONTROL.sub(" ", str(value)).split())


def full_title(work: Row) -> str:
    title, subtitle = work["title"] or "", work["subtitle"] or ""
    if subtitle.casefold() in title.casefold():
        return title
    return f"{title}{' ' if title[-1:] in ':.?!' else ': '}{subtitle}".strip()


def page_range(page: str | None) -> tuple[str | None, str | None]:
    found = _PAGES.fullmatch(page or "")
    return (found[1], found[2]) if found else (page, None)


def issuer(work: Row) -> str | None:
    """The university of a thesis and the server of a preprint say more than their publisher."""
    is_issued = work["type"] in ("dissertation", "report", "posted-content")
    return str(work["institutions"][0]["name"]) if is_issued and work["institutions"] else None


def warning(work: Row) -> str | None:
    return _WARNINGS.get(work["status"])


def distinct(rows: list[Row], column: str) -> list[str]:
    return list(dict.fromkeys(row[column] for row in rows if row[column]))
