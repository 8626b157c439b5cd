"""How the title in a reference compares with each of a work's."""

from string import digits

import polars as pl
from rapidfuzz import fuzz

from crossduck.transforms.references.descriptions import (
    SUBTITLE,
)
from crossduck.transforms.references.levels import NEAR, OTHER, RELATED, SAME, scored
from crossduck.transforms.references.spelling import (
    is_latin,
    long_words,
    numerals,
    phrases,
    squashed,
)

# How alike two titles are, from 0 to 1.
_NEAR_TITLE, _RELATED_TITLE = 0.92, 0.7
# Shorter titles, such as "Introduction", are shared by many works. In UTF-8.
_DISTINCTIVE_BYTES = 16


def compare_titles(both: pl.DataFrame) -> pl.DataFrame:
    """near: a few letters apart, short, or without a subtitle. related: much the same words."""
    own, given, is_text = pl.col("own"), pl.col("wording"), pl.col("is_text")
    rows = (
        both.select(
            "pair",
            "titles",
            "wording",
            "phrases",
            "main_title",
            "numerals",
            "long_words",
            "is_text",
            "has_title",
        )
        .explode("titles")
        .with_columns(
            own=squashed(pl.col("titles")),
            own_main=squashed(pl.col("titles").str.replace(SUBTITLE, "")),
        )
        .filter(own != "", given != "", is_latin(own) == is_latin(given))
        .with_columns(
            is_whole=_stands_in_reference(pl.col("titles")),
            is_main=_stands_in_reference(pl.col("titles").str.replace(SUBTITLE, "")),
        )
    )
    is_distinctive = own.str.len_bytes() >= _DISTINCTIVE_BYTES
    unequal = pl.when(~pl.col("is_whole")).then(own)
    likeness = pl.coalesce(
        scored(fuzz.ratio, pl.when(~is_text).then(unequal), given),
        scored(fuzz.partial_ratio, pl.when(is_text, is_distinctive).then(unequal), given),
        pl.when("is_whole").then(100).otherwise(0),
    )
    own_numerals = numerals(pl.col("titles"))
    has_its_numerals = (own_numerals.list.set_difference("numerals").list.len() == 0) & (
        is_text | (pl.col("numerals").list.set_difference(own_numerals).list.len() == 0)
    )
    is_cut = (pl.col("is_main") & (pl.col("own_main").str.len_bytes() >= _DISTINCTIVE_BYTES)) | (
        (pl.col("main_title") == own) & is_distinctive
    )
    own_words = long_words(pl.col("titles"))
    shared = own_words.list.set_intersection("long_words").list.len()
    shares_words = shared * 2 > pl.min_horizontal(
        own_words.list.len(), pl.col("long_words").list.len()
    )
    is_inside = pl.col("is_main") | given.str.contains(own, literal=True)
    alike = pl.col("title_likeness")
    return (
        rows.with_columns(title_likeness=likeness / 100)
        .select(
            "pair",
            title=pl.when(pl.col("is_whole") & is_distinctive)
            .then(SAME)
            .when("is_whole")
            .then(NEAR)
            .when((alike >= _NEAR_TITLE) & has_its_numerals)
            .then(NEAR)
            .when(is_cut)
            .then(NEAR)
            .when((alike >= _RELATED_TITLE) | shares_words | is_inside)
            .then(RELATED)
            .when("has_title")
            .then(OTHER),
            title_likeness=alike,
            ends_the_text=is_text & given.str.strip_chars_end(digits).str.ends_with(own),
        )
        .group_by("pair")
        .agg(pl.col("title").min(), alike.max(), pl.col("ends_the_text").any())
    )


def _stands_in_reference(title: pl.Expr) -> pl.Expr:
    """As its title, or in its text between two punctuation marks."""
    given, marked, parts = pl.col("wording"), pl.col("phrases"), phrases(title)
    is_in_text = (
        given.str.contains(squashed(title), literal=True)
        & marked.str.contains(parts.str.extract(r"^\|[^|]{1,8}", 0), literal=True)
        & marked.str.contains(parts.str.extract(r"[^|]{1,8}\|$", 0), literal=True)
    )
    return pl.when("is_text").then(is_in_text).otherwise(given == squashed(title))
