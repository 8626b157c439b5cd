"""Which version of a work wins. Shards, loads and merges all take the rule from here."""

# SQL that polars and DuckDB both read. The terms are compared in this order; the greatest wins,
# and a null is the least.
STANDING = ("NOT is_partial", "indexed_at", "reference_rows > 0")
# Within one load, a tie goes to the later record.
PRECEDENCE = (*STANDING, "file_position", "member", "record_number")
# Columns of works that Crossref changes without a new deposit. They are updated in place.
INDEXING_COLUMNS = ("indexed_at", "indexed_version", "cited_by_count")


def rank(terms: tuple[str, ...]) -> str:
    """DuckDB's SQL for one value that is greater for the better version."""
    return "create_sort_key(" + ", ".join(f"{term}, 'ASC NULLS FIRST'" for term in terms) + ")"
