"""Links that Crossref leaves unmade: DOIs and arXiv ids that stand in a reference's text."""

from collections.abc import Callable
from functools import partial

import polars as pl

from crossduck.transforms.arxiv_ids import ARXIV_DOI_PREFIX, ARXIV_HINT, mine_arxiv_ids
from crossduck.transforms.doi_mining import DOI_HINT, mine_dois

# The structured fields into which publishers put identifiers for want of a better place.
_FIELDS = ("journal_title", "volume_title", "series_title", "article_title", "volume", "first_page")


def link_references(frame: pl.DataFrame) -> pl.DataFrame:
    """Fill cited_doi where none was deposited, its source, and arxiv_id."""
    deposited = pl.col("cited_doi")
    unlinked, unstructured = deposited.is_null(), pl.col("unstructured")
    in_text = _mine(frame, unlinked & unstructured.str.contains(DOI_HINT), unstructured, mine_dois)
    # A bare DOI in a title is as often that of another work: "Erratum to ... 10.1002/rcm.8712".
    in_fields = _mine(
        frame,
        unlinked & _any_contains(_FIELDS, DOI_HINT),
        pl.coalesce(
            pl.when(pl.col(name).str.contains(DOI_HINT)).then(pl.col(name)) for name in _FIELDS
        ),
        partial(mine_dois, labelled_only=True),
    )
    arxiv_id = _mine(
        frame,
        deposited.str.starts_with(ARXIV_DOI_PREFIX)
        | _any_contains(("unstructured", *_FIELDS), ARXIV_HINT),
        pl.concat_str(deposited, unstructured, *_FIELDS, separator=" ", ignore_nulls=True),
        mine_arxiv_ids,
    )
    mined = pl.coalesce(in_text, in_fields)
    return frame.with_columns(
        cited_doi=pl.coalesce(deposited, mined, pl.lit(ARXIV_DOI_PREFIX) + arxiv_id),
        cited_doi_source=pl.when(~unlinked)
        .then("cited_doi_source")
        .when(mined.is_not_null())
        .then(pl.lit("text"))
        .when(arxiv_id.is_not_null())
        .then(pl.lit("arxiv")),
        arxiv_id=arxiv_id,
    )


def _any_contains(names: tuple[str, ...], pattern: str) -> pl.Expr:
    return pl.any_horizontal(pl.col(name).str.contains(pattern) for name in names)


def _mine(
    frame: pl.DataFrame,
    is_candidate: pl.Expr,
    text: pl.Expr,
    miner: Callable[[pl.Series], pl.Series],
) -> pl.Expr:
    """Run a costly miner on the few rows that can hold something; the others get null."""
    rows = frame.select(is_candidate).to_series().arg_true()
    if rows.is_empty():
        return pl.lit(None, pl.String)
    found = miner(frame[rows].select(text).to_series())
    return pl.lit(pl.repeat(None, frame.height, dtype=pl.String, eager=True).scatter(rows, found))
