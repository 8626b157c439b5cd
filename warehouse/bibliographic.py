"""Works and references in the columns that the reference matcher takes."""

REFERENCE_COLUMNS = """
    article_title AS title, author, year, coalesce(journal_title, series_title) AS journal,
    volume_title AS book, volume, issue, first_page AS page, unstructured AS text
"""
# Enough to find an author whom a reference wrongly names first.
_MOST_NAMES = 10


def described_works(dois: str) -> str:
    """The query for the works whose DOIs the query `dois` gives."""
    # Sorted afterwards, since an aggregate with an order cannot spill to disk.
    return f"""
        WITH names AS (
            SELECT doi, list({{
                is_no_author: kind <> 'author', kind: kind, position: position,
                text: coalesce(family, name, given)
            }}) AS names
            FROM work_contributors
            WHERE doi IN ({dois}) AND position <= {_MOST_NAMES}
                AND coalesce(family, name, given) IS NOT NULL
            GROUP BY doi
        ), others AS (
            SELECT doi, list({{kind: kind, position: position, text: title}}) AS others
            FROM work_other_titles WHERE doi IN ({dois}) GROUP BY doi
        )
        SELECT
            doi, type, volume, issue,
            [each.text FOR each IN list_sort(names)] AS names,
            list_concat(
                [title, title || ': ' || subtitle, original_title],
                [each.text FOR each IN list_sort(others) IF each.kind IN ('title', 'original_title')]
            ) AS titles,
            [
                published_year, year(published_print_date), year(published_online_date),
                year(issue_print_date), year(approved_date)
            ] AS years,
            list_concat(
                [container_title, short_container_title],
                [each.text FOR each IN others IF each.kind LIKE '%container_title']
            ) AS containers,
            [page, article_number] AS pages
        FROM works LEFT JOIN names USING (doi) LEFT JOIN others USING (doi)
        WHERE doi IN ({dois})
    """
