"""The works table, and the titles that do not fit in it."""

import polars as pl

from crossduck.transforms.cleaning import clean, dates
from crossduck.transforms.works.columns import LOST, Rule, field, list_rows, to_table
from crossduck.transforms.works.versions import is_partial
from crossduck.warehouse.tables.publishing import OTHER_TITLES
from crossduck.warehouse.tables.works import STATUS_DATES, TITLE_KINDS, WORKS


def flatten_works(records: pl.DataFrame) -> dict[str, pl.DataFrame]:
    titles = pl.concat(
        list_rows(records, pl.col(key), "doi").with_columns(kind=pl.lit(kind))
        for kind, key in TITLE_KINDS.items()
    ).with_columns(title=clean.plain_text(pl.col("item")))
    titles = titles.with_columns(
        title_raw=clean.raw_if_changed(pl.col("item"), pl.col("title"))
    ).filter(clean.text(pl.col("item")).is_not_null())
    # A title of nothing but markup gives way to a later one that has words.
    rank = pl.col("position") + pl.col("title").is_null().cast(pl.Int32) * 1_000_000_000
    titles = titles.with_columns(is_first=rank == rank.min().over("doi", "kind"))
    others = titles.filter(~pl.col("is_first")).select(OTHER_TITLES.column_names)
    return {WORKS.name: _works(records, titles.filter("is_first")), OTHER_TITLES.name: others}


def _works(records: pl.DataFrame, first_titles: pl.DataFrame) -> pl.DataFrame:
    title_rules: dict[str, Rule] = {}
    for kind in TITLE_KINDS:
        found = records.select("doi").join(
            first_titles.filter(kind=kind), on="doi", how="left", maintain_order="left"
        )
        title_rules[kind] = pl.lit(found["title"])
        title_rules[f"{kind}_raw"] = pl.lit(found["title_raw"])
    works = to_table(
        records,
        WORKS,
        doi=pl.col("doi"),
        member_id=clean.member_id,
        prefix=clean.prefix,
        published_year=pl.lit(None, pl.Int32),
        is_partial=is_partial(),
        **title_rules,
    )
    published = pl.coalesce("published_date", "issued_date")
    member = clean.text(pl.lit(records["member"]))
    return _with_status_day(works, records).with_columns(
        pl.when(pl.col("member_id").is_null()).then(member).alias(f"{LOST}member"),
        published_date=published,
        published_precision=pl.coalesce("published_precision", "issued_precision"),
        published_year=published.dt.year(),
    )


def _with_status_day(works: pl.DataFrame, records: pl.DataFrame) -> pl.DataFrame:
    """A status may be dated by a moment without its date-parts."""
    if records["status"].null_count() == records.height:
        return works
    moments = (dates.moment(field(path)).struct.field("at") for path in STATUS_DATES)
    day = pl.lit(records.select(pl.coalesce(moments).dt.date()).to_series())
    return works.with_columns(
        status_date=pl.coalesce("status_date", day),
        status_precision=pl.coalesce(
            "status_precision", pl.when(day.is_not_null()).then(pl.lit("day"))
        ),
    )
