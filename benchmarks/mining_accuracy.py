"""How often the DOI mined from a reference's text is the one that was deposited beside it.

    python -m benchmarks.mining_accuracy HOME [--misses]

Takes the references of a loaded warehouse whose deposited DOI stands in their text, give or take
case, spaces, dashes and percent-encoding, hides the deposited DOI and mines the text.
"""

import argparse
import re
from pathlib import Path
from urllib.parse import unquote

import duckdb
import polars as pl

from crossduck.transforms.works.reference_links import link_references

BARE_PATTERN = r"(10\.[0-9]{4,9}/[-._;()/:a-z0-9]+)"


def squeezed(text: str) -> str:
    """Shares no code with the miner, so that the miner does not choose its own test."""
    return re.sub(r"[\s\u00ad\u2010-\u2015\u2212-]", "", unquote(text).lower())


def compare(db: duckdb.DuckDBPyConnection) -> pl.DataFrame:
    """One row for each testable reference: unstructured, deposited, mined and bare."""
    references = db.sql(
        "SELECT * EXCLUDE (arxiv_id) FROM work_references "
        "WHERE cited_doi_source IN ('publisher', 'crossref') AND unstructured LIKE '%10%'"
    ).pl()
    pairs = references.select("cited_doi", "unstructured").iter_rows()
    testable = references.filter([squeezed(doi) in squeezed(text) for doi, text in pairs])
    hidden = testable.with_columns(deposited="cited_doi", cited_doi=pl.lit(None, pl.String))
    bare = pl.col("unstructured").str.to_lowercase().str.extract(BARE_PATTERN)
    return link_references(hidden).select(
        "unstructured", "deposited", mined="cited_doi", bare=bare.str.strip_chars_end(".;")
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("--misses", action="store_true", help="list the disagreements")
    arguments = parser.parse_args()
    with duckdb.connect(arguments.home / "crossref.duckdb", read_only=True) as db:
        results = compare(db)
    if results.is_empty():
        parser.exit(1, "No reference in this warehouse has its deposited DOI in its text.\n")
    for method in ("bare", "mined"):
        agreed = (results[method] == results["deposited"]).sum()
        print(f"{method}: {agreed:,} of {results.height:,} ({agreed / results.height:.2%})")
    if arguments.misses:
        for row in results.filter(pl.col("mined").ne_missing(pl.col("deposited"))).iter_rows():
            print(ascii(row[:3]))


if __name__ == "__main__":
    main()
