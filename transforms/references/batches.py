"""The matcher's steps for a warehouse, where a reference is named by `doi` and `position`.

Each row's result depends on that row alone, so the rows can come in any batches.
"""

import polars as pl

from crossduck.transforms.references.blocking import reference_keys, work_keys
from crossduck.transforms.references.comparisons import compare
from crossduck.transforms.references.descriptions import read_references, read_works
from crossduck.transforms.references.matcher import weighed


def keyed_works(works: pl.DataFrame) -> pl.DataFrame:
    """`doi` and `keys`, for those that have any."""
    numbered = read_works(works).drop("doi").with_row_index("doi")
    return _listed(work_keys(numbered), works.select("doi"))


def keyed_references(references: pl.DataFrame) -> pl.DataFrame:
    """`doi`, `position` and `keys`, for those that have any."""
    keys = reference_keys(read_references(references.with_row_index("id")))
    return _listed(keys, references.select("doi", "position"))


def scored_pairs(pairs: pl.DataFrame) -> pl.DataFrame:
    """The structs `reference` and `work` of each row give way to `score` and `is_enough`."""
    pairs = pairs.with_row_index("id").with_columns(pl.col("id").min().over("doi", "position"))
    references = pairs.unique("id").select("id", pl.col("reference").struct.unnest())
    works = pairs.unique("cited_doi")["work"].struct.unnest()
    named = pairs.select("id", doi="cited_doi")
    compared = compare(named, read_references(references), read_works(works))
    scores = compared.select("id", *weighed(), cited_doi="doi")
    return pairs.drop("reference", "work").join(scores, on=["id", "cited_doi"]).drop("id")


def _listed(keys: pl.DataFrame, owners: pl.DataFrame) -> pl.DataFrame:
    """The first column of `keys` is a row number of `owners`, and is in order."""
    row = keys.columns[0]
    lists = keys.set_sorted(row).group_by(row, maintain_order=True).agg(keys="key")
    return owners[lists[row]].with_columns(lists["keys"])
