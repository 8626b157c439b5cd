"""Works and references in the columns that the reference matcher takes."""

from collections.abc import Callable
from operator import attrgetter

from crossduck.warehouse.tables import Table
from crossduck.warehouse.tables.people import CONTRIBUTORS
from crossduck.warehouse.tables.publishing import OTHER_TITLES
from crossduck.warehouse.tables.works import WORKS

# A longer text is a whole list of references, and each of its many candidates would get a copy.
LONGEST_TEXT = 5000
REFERENCE_COLUMNS = f"""
    article_title AS title, author, year, coalesce(journal_title, series_title) AS journal,
    volume_title AS book, volume, issue, first_page AS page,
    if(strlen(unstructured) <= {LONGEST_TEXT}, unstructured, NULL) AS text
"""
# Enough to find an author whom a reference wrongly names first.
_MOST_NAMES = 10


def described_works(
    dois: str | None = None, rows: Callable[[Table], str] = attrgetter("name")
) -> str:
    """The query for the works whose DOIs the query `dois` gives, or for all.

    `rows` gives the relation to read for a table.
    """
    is_wanted = f"doi IN ({dois})" if dois else "true"
    # Sorted afterwards, since an aggregate with an order cannot spill to disk.
    return f"""
        WITH names AS (
            SELECT doi, list({{
                is_no_author: kind <> 'author', kind: kind, position: position,
                text: coalesce(family, name, given)
            }}) AS names
            FROM {rows(CONTRIBUTORS)}
            WHERE {is_wanted} AND position <= {_MOST_NAMES}
                AND coalesce(family, name, given) IS NOT NULL
            GROUP BY doi
        ), others AS (
            SELECT doi, list({{kind: kind, position: position, text: title}}) AS others
            FROM {rows(OTHER_TITLES)} WHERE {is_wanted} GROUP BY doi
        )
        SELECT
            doi, type, volume, issue,
            coalesce([each.text FOR each IN list_sort(names)], []) AS names,
            list_concat([title, title || ': ' || subtitle, original_title], [
                each.text FOR each IN list_sort(others) IF each.kind IN ('title', 'original_title')
            ]) AS titles,
            [
                published_year, year(published_print_date), year(published_online_date),
                year(issue_print_date), year(approved_date)
            ] AS years,
            list_concat(
                [container_title, short_container_title],
                [each.text FOR each IN others IF each.kind LIKE '%container_title']
            ) AS containers,
            [page, article_number] AS pages
        FROM {rows(WORKS)} LEFT JOIN names USING (doi) LEFT JOIN others USING (doi)
        WHERE {is_wanted}
    """
