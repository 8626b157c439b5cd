"""What `crossduck search` shows of each work."""

from crossduck.warehouse.sqltext import literal


def best_matches_query(words: str, limit: int) -> str:
    return f"""
        WITH best AS (FROM search({literal(words)}) ORDER BY score DESC, doi LIMIT {limit:d})
        SELECT doi, round(best.score, 2) AS score, plausible_year(published_year) AS year,
            title, container_title AS journal, retractions.status
        FROM best JOIN works USING (doi) LEFT JOIN retractions USING (doi)
        ORDER BY best.score DESC, doi"""
