"""The levels of a comparison, and measures of likeness."""

from collections.abc import Callable
from typing import Any

import polars as pl
from rapidfuzz import process

# Best first. What `near` and `related` mean is said at each comparison.
LEVEL = pl.Enum(["same", "near", "related", "other"])
SAME, NEAR, RELATED, OTHER = (pl.lit(level, LEVEL) for level in LEVEL.categories)


def scored(scorer: Callable[..., float], one: pl.Expr, other: pl.Expr) -> pl.Expr:
    """One of rapidfuzz's measures, on the rows that have both values."""

    def score(both: pl.Series) -> Any:
        rows = both.struct.unnest().with_row_index().drop_nulls()
        scores = process.cpdist(rows["one"].to_list(), rows["other"].to_list(), scorer=scorer)
        blank = pl.repeat(None, len(both), dtype=pl.Float64, eager=True)
        return blank.scatter(rows["index"], scores.ravel().astype(float)) if rows.height else blank

    return pl.struct(one=one, other=other).map_batches(score, pl.Float64, is_elementwise=True)
