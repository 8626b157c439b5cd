"""Weighing the comparisons, and choosing a work for each reference."""

import polars as pl

from crossduck.transforms.references import blocking
from crossduck.transforms.references.comparisons import compare
from crossduck.transforms.references.descriptions import read_references, read_works

# The evidence that each level of each comparison gives. A level that is not listed gives none.
WEIGHTS = {
    "title": {"same": 8, "near": 6, "other": -8},
    "author": {"same": 4, "near": 2, "other": -5},
    "year": {"same": 2, "near": 1, "other": -5},
    "journal": {"same": 6, "related": 2, "other": -5},
    "volume": {"same": 3, "near": 2, "other": -3},
    "page": {"same": 4, "near": 2, "other": -4},
    "issue": {"other": -2},
    "part": {"other": -20},
    "notice": {"other": -10},
    "form": {"other": -10},
    "venue": {"other": -1},
}
# As much as journal, volume, page and year give, or title, author and year.
LEAST_SCORE = 14
# A second work that scores within this of the best fits too, and then neither is linked.
LEAST_LEAD = 4
_PAIRS_AT_ONCE = 50_000


def match(references: pl.DataFrame, works: pl.DataFrame) -> pl.DataFrame:
    """`id`, `doi` and `score` for each reference that exactly one of the works fits.

    The frames have the columns of `descriptions.REFERENCE` and `descriptions.WORK`.
    """
    references, works = read_references(references), read_works(works)
    pairs = blocking.candidates(blocking.reference_keys(references), blocking.work_keys(works))
    parts = [*pairs.sort("id").iter_slices(_PAIRS_AT_ONCE)] or [pairs]
    return choose(pl.concat(compare(part, references, works) for part in parts))


def choose(compared: pl.DataFrame) -> pl.DataFrame:
    score = pl.col("score")
    return (
        compared.select("id", "doi", *weighed())
        .filter(score > score.max().over("id") - LEAST_LEAD)
        .filter(pl.len().over("id") == 1, "is_enough")
        .drop("is_enough")
    )


def weighed() -> tuple[pl.Expr, pl.Expr]:
    """Of a compared pair: its `score`, and whether it `is_enough` for a link if it has no rival."""
    score = pl.sum_horizontal(
        pl.col(name).cast(pl.String).replace_strict(weights, default=0, return_dtype=pl.Float64)
        for name, weights in WEIGHTS.items()
    )
    # A column or an annual report comes back under one title, by one author, in one journal.
    is_placed = pl.any_horizontal(pl.col("year", "volume", "page").is_not_null())
    # A volume can hold many works by one surname, of which only one is loaded.
    is_singled_out = pl.any_horizontal(pl.col("title", "page", "issue").is_in(["same", "near"]))
    is_enough = (score >= LEAST_SCORE) & is_placed & is_singled_out.fill_null(value=False)
    return score.alias("score"), is_enough.alias("is_enough")
