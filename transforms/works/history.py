"""Received, revised, accepted and published dates, read from Crossmark assertions."""

import polars as pl

from crossduck.transforms.cleaning.written_dates import DATE_PATTERN, folded, read_dates
from crossduck.transforms.works.assertions import heading
from crossduck.transforms.works.event_words import DAY_FIRST_WORDS, EVENTS, OPENS_A_HISTORY

# The work's own dates, which can tell 3 April from 4 March.
_OWN_DATES = ("accepted", "published", "published_online", "published_print")


def history_events(assertions: pl.DataFrame, works: pl.DataFrame) -> pl.DataFrame:
    """The rows of work_history. An event whose date cannot be read is kept, with a null date."""
    events = read_dates(_stated_events(assertions), "written")
    day_first, month_first = pl.col("day_first"), pl.col("month_first")
    date = pl.col("event_date")
    return (
        _with_order(events, works)
        .with_columns(
            event_date=pl.when(~_is_swappable())
            .then(pl.coalesce(day_first, month_first))
            .when(pl.col("is_day_first"))
            .then(day_first)
            .when(~pl.col("is_day_first"))
            .then(month_first)
        )
        .select(
            "doi",
            "assertion_position",
            "position",
            "event",
            "event_date",
            event_precision=pl.when(date.is_not_null()).then("precision"),
            is_ambiguous=_is_swappable() & date.is_null(),
        )
    )


def _event(words: pl.Expr) -> pl.Expr:
    return pl.coalesce(
        pl.when(words.str.contains(pattern)).then(pl.lit(event))
        for event, pattern in EVENTS.items()
    )


def _stated_events(assertions: pl.DataFrame) -> pl.DataFrame:
    """Cut each value into phrases that end in a date, and name the event of each."""
    value, phrase, lead = pl.col("value"), pl.col("phrase"), pl.col("lead")
    row = pl.col("row")
    is_history = (pl.col("category") == "history") & value.is_not_null()
    return (
        assertions.filter(is_history | value.str.contains(OPENS_A_HISTORY))
        .with_row_index("row")
        .select(
            "row",
            "doi",
            assertion_position="position",
            heading=heading(),
            value=folded(value).str.replace_all(r"\p{Pd}", "-"),
        )
        .with_columns(titled=_event(pl.col("heading")))
        .filter(pl.col("titled").ne_missing("other"))
        .with_columns(phrase=value.str.extract_all(f".*?{DATE_PATTERN}"))
        .explode("phrase", empty_as_null=True)
        .with_columns(
            written=phrase.str.extract(DATE_PATTERN),
            # Only the words since the last semicolon speak of this date.
            lead=phrase.str.replace(DATE_PATTERN, "").str.replace("^.*;", ""),
        )
        .with_columns(
            event=_event(lead),
            # After "5 Smarch" the year is the rest of an unreadable date, not a date of its own.
            written=pl.when(
                ~lead.str.contains(r"[0-9](?:\W*[^\W0-9]+)?\W*$")
                | (pl.col("written").str.len_bytes() > len("2024"))
            ).then("written"),
        )
        .with_columns(
            # Bare dates continue a list: "revised 1 May 2020, 3 June 2020 and 9 July 2020".
            event=pl.when(row != row.shift(fill_value=assertions.height))
            .then(pl.coalesce("titled", "event", pl.lit("other")))
            .when(~lead.str.contains(r"^(?:\W|and|und|et?|y|ve|и|г)*$"))
            .then(pl.col("event").fill_null("other"))
            .forward_fill()
        )
        .filter(pl.col("event") != "other")
        .select(
            "doi",
            "assertion_position",
            "event",
            "written",
            has_day_first_language=(pl.col("heading") + " " + lead).str.contains(DAY_FIRST_WORDS),
            position=pl.int_range(1, pl.len() + 1, dtype=pl.Int32).over("row"),
        )
    )


def _is_swappable() -> pl.Expr:
    return (pl.col("day_first") != pl.col("month_first")).fill_null(False)


def _with_order(events: pl.DataFrame, works: pl.DataFrame) -> pl.DataFrame:
    """Add is_day_first where a record's dates or language show one order, and not the other."""
    exact_dates = works.select(
        "doi",
        *(
            pl.when(pl.col(f"{name}_precision") == "day").then(f"{name}_date").alias(name)
            for name in _OWN_DATES
        ),
    )

    def shows(reading: str, other: str) -> pl.Expr:
        date = pl.col(reading)
        is_own_date = pl.any_horizontal(
            (date == pl.col(name)) & pl.lit(name).str.starts_with(pl.col("event"))
            for name in _OWN_DATES
        )
        return (pl.col(other).is_null() | is_own_date).any()

    orders = (
        events.filter(pl.col("day_first").ne_missing(pl.col("month_first")))
        .join(exact_dates, on="doi", how="left")
        .group_by("doi")
        .agg(
            day=shows("day_first", "month_first") | pl.col("has_day_first_language").any(),
            month=shows("month_first", "day_first"),
        )
        .filter(pl.col("day") != pl.col("month"))
        .select("doi", is_day_first="day")
    )
    return events.join(orders, on="doi", how="left", maintain_order="left")
