"""Which version of a work wins."""

# Compared in this order; the greatest wins, and a null is the least.
STANDING = ("is_full", "indexed_at", "has_references")
# Within one load, a tie goes to the later record.
PRECEDENCE = (*STANDING, "file_position", "member", "record_number")
# Columns of works that Crossref changes without a new deposit. They are updated in place.
INDEXING_COLUMNS = ("indexed_at", "indexed_version", "cited_by_count")


def standing_sql(works: str, reference_rows: str) -> str:
    """STANDING as a SQL row value, for the table alias `works`."""
    indexed = f"coalesce({works}.indexed_at, TIMESTAMP '-infinity')"
    return f"(NOT {works}.is_partial, {indexed}, coalesce({reference_rows}, 0) > 0)"
