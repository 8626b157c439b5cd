"""Finding the few values of a column that need work."""

import polars as pl


def rows_matching(values: pl.Series, pattern: str, *, matches: bool = True) -> pl.Series:
    """Row numbers, never of a null. polars tries a pattern on nulls too, so they go first."""
    if values.null_count() * 3 < len(values):
        return (values.str.contains(pattern) == matches).arg_true()
    present = values.is_not_null().arg_true()
    return present.filter(values.drop_nulls().str.contains(pattern) == matches)
