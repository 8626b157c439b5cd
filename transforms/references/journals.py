"""How the journal in a reference compares with each name of a work's."""

import polars as pl
from rapidfuzz import fuzz
from rapidfuzz.distance import LCSseq

from crossduck.transforms.references.descriptions import (
    initials,
    journal_words,
)
from crossduck.transforms.references.levels import OTHER, RELATED, SAME, scored
from crossduck.transforms.references.spelling import (
    is_latin,
    squashed,
)

_CONFERENCE = r"proc|conf|symp|workshop|meeting|congress"


def compare_journals(both: pl.DataFrame) -> pl.DataFrame:
    """same: also as an abbreviation or acronym. related: one name goes on where the other ends."""
    own, source = pl.col("own"), pl.col("source")
    rows = (
        both.select(
            "pair",
            "containers",
            "source",
            "source_ends_a_text",
            "source_is_one_word",
            "whole",
            "type",
        )
        .explode("containers")
        .with_columns(own=journal_words(pl.col("containers")))
        .filter(own.list.len() > 0)
        .with_columns(
            given=pl.when("source_ends_a_text")
            .then(source.list.tail(own.list.len()))
            .otherwise(source)
        )
    )
    given = pl.col("given")
    one, other = given.list.join(""), own.list.join("")
    shorter = pl.min_horizontal(one.str.len_chars(), other.str.len_chars())
    shortens = (one.str.head(1) == other.str.head(1)) & (
        scored(LCSseq.similarity, one, other) == shorter
    )
    is_acronym = (own.list.len() > 2) & (given.list.last() == initials(own))
    # "Cem. Concr. Res." does not end in the acronym of the Review of Economic Studies.
    is_acronym &= pl.col("source_is_one_word")
    # No two references name a conference alike.
    is_a_conference = pl.col("type") == "proceedings-article"
    is_its_nickname = pl.col("source_is_one_word") & own.list.contains(source.list.last())
    is_in_text = pl.col("whole").str.contains(
        squashed(pl.col("containers").str.replace("^the ", "")), literal=True
    )
    return (
        rows.select(
            "pair",
            journal=pl.when((shortens & (initials(given) == initials(own))) | is_acronym)
            .then(SAME)
            .when(is_in_text & (own.list.len() > 1))
            .then(SAME)
            .when(shortens | is_in_text | (scored(fuzz.ratio, one, other) >= 85))
            .then(RELATED)
            .when(is_a_conference & is_its_nickname)
            .then(RELATED)
            .when(is_a_conference & source.list.join(" ").str.contains(_CONFERENCE))
            .then(None)
            .when((one != "") & (is_latin(one) == is_latin(other)))
            .then(OTHER),
        )
        .group_by("pair")
        .agg(pl.col("journal").min())
    )
