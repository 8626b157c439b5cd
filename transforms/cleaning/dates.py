"""Crossref's partial dates and moments."""

import polars as pl

# Milliseconds of 0001-01-01 and 10000-01-01: what every client can show.
_EARLIEST, _LATEST = -62_135_596_800_000, 253_402_300_800_000
# As milliseconds, a timestamp below this would fall within four months of New Year 1970.
_MOST_SECONDS = 10**10
# Below this, which is 1973 in seconds, only the record's own year can show that they are meant.
_FEWEST_SECONDS = 10**8
_MOMENT_PARTS = (
    r"(?i)^\s*([0-9]{4}-[0-9]{2}-[0-9]{2})(?:(?:t|\s+)([0-9]{2}:[0-9]{2})(:[0-9]{2}(?:\.[0-9]+)?)?)?"
    r"\s*(?:z|utc|gmt)?([+-][0-9]{2}(?::?[0-9]{2})?)?\s*$"
)


def date_parts(parts: pl.Series) -> pl.Series:
    """Read `[[year, month, day]]` as a struct of date, precision and what could not be kept.

    An impossible day leaves the month, and an impossible month the year.
    """
    first = parts.list.get(0, null_on_oob=True)
    year, month, day = pl.col("year"), pl.col("month"), pl.col("day")
    deposited = pl.DataFrame(
        {name: first.list.get(i, null_on_oob=True) for i, name in enumerate(("y", "m", "d"))}
    ).with_columns(extra=(parts.list.len() > 1) | (first.list.len() > 3))
    leap = (year % 4 == 0) & ((year % 100 != 0) | (year % 400 == 0))
    month_length = pl.when(month == 2).then(28 + leap).otherwise(30 + (month + month // 8) % 2)
    y, m, d = pl.col("y"), pl.col("m"), pl.col("d")
    lost = y.ne_missing(year) | m.ne_missing(month) | d.ne_missing(day) | pl.col("extra")
    return (
        deposited.lazy()
        .with_columns(year=pl.when(y.is_between(1, 9999)).then(y))
        .with_columns(month=pl.when(year.is_not_null() & m.is_between(1, 12)).then(m))
        .with_columns(day=pl.when(d.is_between(1, month_length)).then(d))
        .select(
            date=pl.date(year, month.fill_null(1), day.fill_null(1)),
            precision=pl.when(day.is_not_null())
            .then(pl.lit("day"))
            .when(month.is_not_null())
            .then(pl.lit("month"))
            .when(year.is_not_null())
            .then(pl.lit("year")),
            lost=pl.when(lost).then(pl.concat_str(y, m, d, separator="-", ignore_nulls=True)),
        )
        .collect(engine="in-memory")
        .to_struct()
    )


_PARTIAL_DATE = pl.Struct({"date": pl.Date, "precision": pl.String, "lost": pl.String})
_MOMENT = pl.Struct({"at": pl.Datetime("us"), "lost": pl.String})


def partial_date(value: pl.Expr) -> pl.Expr:
    def read(parts: pl.Series) -> pl.Series:
        # Most kinds of date are absent from most shards.
        if parts.null_count() == len(parts):
            return pl.Series(dtype=_PARTIAL_DATE).extend_constant(None, len(parts))
        return date_parts(parts)

    return value.map_batches(read, return_dtype=_PARTIAL_DATE)


def moment(value: pl.Expr) -> pl.Expr:
    """A struct of the UTC time and what could not be kept: timestamp, else date-time, else day."""
    return value.map_batches(_read_moments, return_dtype=_MOMENT)


def _read_moments(values: pl.Series) -> pl.Series:
    stamp, written = pl.col("timestamp"), pl.col("date-time")
    sound = stamp.is_between(_EARLIEST, _LATEST, closed="left")
    frame = values.struct.unnest()
    if frame["timestamp"].is_between(-_MOST_SECONDS, _MOST_SECONDS).any():
        frame = frame.with_columns(timestamp=_milliseconds())
    frame = frame.with_columns(
        at=(pl.when(sound).then(stamp) * 1000).cast(pl.Datetime("us")),
        lost=pl.when(~sound).then(stamp.cast(pl.String)),
    )
    if (frame["at"].is_null() & values.is_not_null()).any():
        parsed = _date_time(written)
        day = date_parts(frame["date-parts"]).struct.unnest()
        unread = pl.when(parsed.is_null() & (written != "")).then(written)
        frame = frame.with_columns(
            at=pl.coalesce("at", parsed, day["date"].cast(pl.Datetime("us"))),
            lost=pl.coalesce(
                "lost", pl.when(pl.col("at").is_null()).then(pl.coalesce(unread, day["lost"]))
            ),
        )
    return frame.select("at", "lost").to_struct()


def _milliseconds() -> pl.Expr:
    """Other programs write seconds. A licence can truly start in 1970, and its record says so."""
    stamp = pl.col("timestamp")
    small = pl.when(stamp.is_between(-_MOST_SECONDS, _MOST_SECONDS)).then(stamp)
    year = pl.coalesce(
        pl.col("date-time").str.head(4).cast(pl.Int32, strict=False),
        pl.col("date-parts").list.get(0, null_on_oob=True).list.get(0, null_on_oob=True),
    )
    is_seconds = ~year.is_between(1969, 1970).fill_null(False) & (
        (small.abs() >= _FEWEST_SECONDS) | (pl.from_epoch(small, "s").dt.year() == year)
    )
    return pl.when(is_seconds).then(small * 1000).otherwise(stamp)


def _date_time(written: pl.Expr) -> pl.Expr:
    """ISO 8601 as Crossref, databases and data frames write it. No zone means UTC."""
    day, minute, second, zone = (
        written.str.extract_groups(_MOMENT_PARTS).struct[number] for number in range(4)
    )
    whole = day + "T" + minute.fill_null("00:00") + second.fill_null(":00") + zone.fill_null("Z")
    parsed = whole.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%#z", time_unit="us", strict=False)
    parsed = parsed.dt.replace_time_zone(None)
    return pl.when(parsed.dt.year().is_between(1, 9999)).then(parsed)
