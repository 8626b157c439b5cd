"""Links that Crossref leaves unmade: DOIs and arXiv ids that stand in a reference's text."""

import polars as pl

from crossduck.transforms.cleaning.arxiv_ids import ARXIV_DOI_PREFIX, ARXIV_HINT, mine_arxiv_ids
from crossduck.transforms.cleaning.doi_mining import DOI_HINT, mine_dois
from crossduck.transforms.cleaning.finding import rows_matching

# The structured fields into which publishers put identifiers for want of a better place.
_FIELDS = ("journal_title", "volume_title", "series_title", "article_title", "volume", "first_page")


def link_references(frame: pl.DataFrame) -> pl.DataFrame:
    """Fill cited_doi where none was deposited, its source, and arxiv_id."""
    frame = frame.with_columns(
        cited_doi_source=pl.when(pl.col("cited_doi").is_not_null()).then("cited_doi_source"),
        arxiv_id=pl.lit(None, pl.String),
    )
    # As deposited: a DOI may stand in a link's address, or hold what looks like a tag.
    texts = frame.select(
        "cited_doi",
        "cited_doi_source",
        *_FIELDS,
        unstructured=pl.coalesce("^unstructured_raw$", "unstructured"),
    )
    rows = _rows_that_may_hold_an_id(texts)
    if rows.is_empty():
        return frame
    links = _links(texts[rows])
    return frame.with_columns(frame[found.name].clone().scatter(rows, found) for found in links)


def _rows_that_may_hold_an_id(texts: pl.DataFrame) -> pl.Series:
    """Mining is costly, and about one reference in a hundred is worth it."""
    deposited, unstructured = texts["cited_doi"], texts["unstructured"]
    unlinked = deposited.is_null().arg_true()
    found = [
        deposited.str.starts_with(ARXIV_DOI_PREFIX).arg_true(),
        unlinked.gather(rows_matching(unstructured.gather(unlinked), DOI_HINT)),
        rows_matching(unstructured, ARXIV_HINT),
        *(rows_matching(texts[name], f"{DOI_HINT}|{ARXIV_HINT}") for name in _FIELDS),
    ]
    return pl.concat(found).unique().sort()


def _links(references: pl.DataFrame) -> pl.DataFrame:
    deposited = pl.col("cited_doi")
    texts = references.select(
        unstructured=pl.when(deposited.is_null()).then("unstructured"),
        field=pl.coalesce(
            pl.when(pl.col(name).str.contains(DOI_HINT)).then(name) for name in _FIELDS
        ),
        all=pl.concat_str(deposited, "unstructured", *_FIELDS, separator=" ", ignore_nulls=True),
    )
    mined = pl.coalesce(
        mine_dois(texts["unstructured"]),
        # A bare DOI in a title is as often that of another work: "Erratum to ... 10.1002/x.1".
        mine_dois(texts["field"], labelled_only=True),
    )
    arxiv_id = pl.lit(mine_arxiv_ids(texts["all"]))
    return references.select(
        cited_doi=pl.coalesce(deposited, mined, pl.lit(ARXIV_DOI_PREFIX) + arxiv_id),
        cited_doi_source=pl.when(deposited.is_not_null())
        .then("cited_doi_source")
        .when(mined.is_not_null())
        .then(pl.lit("text"))
        .when(arxiv_id.is_not_null())
        .then(pl.lit("arxiv")),
        arxiv_id=arxiv_id,
    )
