"""Verdicts on the matcher's comparisons, for a bibliography: slow to call a DOI wrong.

References and works are frames with the columns of `descriptions.REFERENCE` and `WORK`.
"""

import polars as pl

from crossduck.transforms.references import blocking
from crossduck.transforms.references.comparisons import compare
from crossduck.transforms.references.descriptions import (
    initials,
    journal_words,
    read_references,
    read_works,
)
from crossduck.transforms.references.spelling import folded

# Titles that are more alike than this are one title, loosely cited.
_CLOSE_TITLE, _LOOSE_TITLE = 0.85, 0.5
_BOOKS = "book|monograph|proceedings$"


def verdicts(pairs: pl.DataFrame, references: pl.DataFrame, works: pl.DataFrame) -> pl.DataFrame:
    """For each pair of `id` and `doi`: `is_another_work`, and the parts in which it `differs`."""
    references, works = read_references(references), read_works(works)
    found = compare(pairs, references, works).with_columns(is_another_work=_is_another_work())
    # A chapter is cited with its book's DOI, or by its book's title.
    doubted = found.filter("is_another_work")
    in_books = works.filter(pl.col("type").str.contains(_BOOKS))
    by_book = references.filter(pl.col("journal").is_not_null()).with_columns(title="journal")
    as_book = pl.concat(
        [
            compare(doubted, by_book, in_books),
            compare(
                doubted,
                references.filter(pl.col("journal").is_null(), pl.col("title").is_not_null()),
                in_books.with_columns(titles="containers", containers="titles"),
            ).filter(~_differs("author")),
        ]
    ).filter(_agrees("title"), ~_differs("year"))
    parts = ("title", "author", "year")
    return found.join(
        as_book.select("id", "doi", is_book=True).unique(), ["id", "doi"], "left"
    ).select(
        "id",
        "doi",
        pl.col("is_another_work") & pl.col("is_book").is_null(),
        differs=pl.concat_list(
            pl.when(_differs(part)).then(pl.lit(part)) for part in parts
        ).list.drop_nulls(),
    )


def resembling(references: pl.DataFrame, works: pl.DataFrame) -> pl.DataFrame:
    """The pairs of `id` and `doi` with one title, or one place in a journal.

    A pair `fits` when nothing speaks against it, though that may be too little for a match. It
    `is_borne_out` when title, author and year, give or take one, all speak for it.
    """
    references, works = read_references(references), read_works(works)
    pairs = blocking.candidates(blocking.reference_keys(references), blocking.work_keys(works))
    is_placed = _agrees("volume") & _agrees("page") & _agrees("journal")
    is_titled = _is("title", "same") | (_agrees("title") & _agrees("author"))
    against = ("title", "author", "year", "journal", "part", "notice", "form")
    is_elsewhere = _differs("volume") & _differs("page")
    return (
        compare(pairs, references, works)
        .filter(is_titled | is_placed)
        .select(
            "id",
            "doi",
            fits=~pl.any_horizontal(*map(_differs, against), is_elsewhere),
            is_borne_out=_is("title", "same") & _is("author", "same") & _agrees("year"),
        )
        .sort("id", "doi")
    )


def known_journals(cited: list[str], journals: list[str]) -> dict[str, str]:
    """For each cited name, a journal that it spells out or abbreviates."""

    def keyed(names: list[str], column: str) -> pl.DataFrame:
        frame = pl.DataFrame({column: names}, {column: pl.String}).unique()
        return frame.with_columns(key=initials(journal_words(folded(pl.col(column)))))

    pairs = keyed(cited, "id").join(keyed(journals, "doi"), on="key")
    references = read_references(pairs.select("id", journal="id").unique())
    works = read_works(pairs.select("doi", containers=pl.concat_list("doi")).unique("doi"))
    same = compare(pairs, references, works).filter(_is("journal", "same"))
    return dict(same.sort("doi").select("id", "doi").iter_rows())


def _is_another_work() -> pl.Expr:
    author, year = _agrees("author"), _agrees("year")
    is_placed = _agrees("volume") & _agrees("page")
    is_elsewhere = _differs("volume") & _differs("page")
    against = pl.sum_horizontal(_differs("author"), _differs("year"), is_elsewhere)
    is_near = _agrees("volume") | _agrees("page")
    likeness = pl.col("title_likeness")
    return (
        # Its title may be translated, or left out as the style demands.
        pl.when(is_placed & (author | (year & ~(_differs("author") & _differs("title")))))
        .then(False)
        .when(pl.col("title").is_null())
        .then(
            pl.sum_horizontal(map(_differs, ("author", "year", "journal", "volume", "page"))) >= 2
        )
        .when(_differs("part") | (_differs("notice") & is_elsewhere))
        .then(True)
        .when(_is("title", "same"))
        .then(against >= 2)
        .when(_is("title", "near"))
        .then((against >= 2) | (_differs("author") & ~_agrees("page")))
        .when(_is("title", "related"))
        .then(
            (against > 0)
            | (
                (likeness < _CLOSE_TITLE)
                & ~(author & year & (is_near | (likeness >= _LOOSE_TITLE)))
            )
        )
        .otherwise(True)
    )


def _is(part: str, *levels: str) -> pl.Expr:
    return pl.col(part).is_in(levels).fill_null(False)


def _agrees(part: str) -> pl.Expr:
    return _is(part, "same", "near")


def _differs(part: str) -> pl.Expr:
    return _is(part, "other")
