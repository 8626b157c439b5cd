"""Verdicts on the matcher's comparisons, for a bibliography: slow to call a DOI wrong.

References and works are frames with the columns of `descriptions.REFERENCE` and `WORK`.
"""

import polars as pl

from crossduck.transforms.references import blocking
from crossduck.transforms.references.comparisons import compare
from crossduck.transforms.references.descriptions import (
    initials,
    journal_words,
    name_words,
    read_references,
    read_works,
)
from crossduck.transforms.references.matcher import choose
from crossduck.transforms.references.spelling import folded

# Titles that are more alike than this are one title, loosely cited.
_CLOSE_TITLE, _LOOSE_TITLE = 0.85, 0.5
# About as many names as the matcher has of a work.
_LONGEST_LEAD = 120
_BOOKS = "book|monograph|proceedings$"


def verdicts(pairs: pl.DataFrame, references: pl.DataFrame, works: pl.DataFrame) -> pl.DataFrame:
    """For each pair of `id` and `doi`: `is_another_work`, and the parts in which it `differs`."""
    references, works = read_references(references), read_works(works)
    found = _without_absent_titles(compare(pairs, references, works), references, works)
    found = found.with_columns(is_another_work=_is_another_work())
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


def resembling(
    references: pl.DataFrame, works: pl.DataFrame, proposed: pl.DataFrame | None = None
) -> pl.DataFrame:
    """The pairs of `id` and `doi` that have much in common, of the blocked and the `proposed`.

    A pair `may_be_it` when nothing speaks against it, though that is too little for a match, or
    when title and author are its own and only year or journal is not. It `is_match` when the
    matcher chooses it, or when it alone may be it and has the title, author and year.
    """
    references, works = read_references(references), read_works(works)
    pairs = blocking.candidates(blocking.reference_keys(references), blocking.work_keys(works))
    pairs = pairs if proposed is None else pl.concat([pairs, proposed]).unique()
    # In the entry's very place, a record that is titled as a notice is the work, retitled.
    is_there = _is("volume", "same") & _is("page", "same")
    found = compare(pairs, references, works).with_columns(notice=pl.when(~is_there).then("notice"))
    chosen = choose(found).select("id", "doi", is_chosen=True)
    is_named = _is("title", "same") & _is("author", "same")
    is_titled = _is("title", "same") | (_is_close_title() & _agrees("author"))
    is_placed = _agrees("journal") & (
        (_agrees("volume") & _agrees("page") & (_agrees("author") | ~_differs("title")))
        | (pl.col("title").is_null() & _is("author", "same") & _is("year", "same"))
    )
    is_elsewhere = _differs("volume") & _differs("page")
    is_a_relative = pl.any_horizontal(*map(_differs, ("part", "notice", "form")), is_elsewhere)
    slips = pl.sum_horizontal(map(_differs, ("title", "author", "year", "journal")))
    is_singled_out = is_titled | _agrees("page")
    may_be_it, is_chosen = pl.col("may_be_it"), pl.col("is_chosen").is_not_null()
    is_alone = may_be_it & (may_be_it.sum().over("id") == 1) & ~is_chosen.any().over("id")
    return (
        found.join(chosen, ["id", "doi"], "left")
        .filter(is_chosen | is_titled | is_placed)
        .with_columns(may_be_it=is_chosen | (is_singled_out & ~is_a_relative & (slips <= is_named)))
        .select(
            "id",
            "doi",
            may_be_it,
            is_match=is_chosen | (is_alone & is_named & _agrees("year") & (slips == 0)),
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


def _without_absent_titles(
    found: pl.DataFrame, references: pl.DataFrame, works: pl.DataFrame
) -> pl.DataFrame:
    """Where only the work's authors stand before its journal or book, that name is no title."""
    position = pl.col("text").str.find(pl.col("containers"), literal=True)
    lead = pl.col("text").str.head(pl.min_horizontal(position, _LONGEST_LEAD))
    others = name_words(lead.str.replace(r"\w*$", "")).list.set_difference(
        name_words(pl.col("names").list.join(" ") + " in")
    )
    untitled = (
        found.filter(pl.col("title").is_in(["related", "other"]))
        .select("id", "doi")
        .join(references.select("id", "text"), on="id")
        .join(works.select("doi", "names", "containers").explode("containers"), on="doi")
        .filter(position.is_not_null(), others.list.len() == 0)
        .select("id", "doi", is_untitled=True)
        .unique()
    )
    return found.join(untitled, ["id", "doi"], "left").with_columns(
        title=pl.when(pl.col("is_untitled").is_null()).then("title")
    )


def _is_another_work() -> pl.Expr:
    author, year = _agrees("author"), _agrees("year")
    is_in_book = pl.col("volume").is_null() & _is("journal", "same") & author
    is_placed = (_agrees("volume") | is_in_book) & _agrees("page")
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


def _is_close_title() -> pl.Expr:
    return _agrees("title") | (pl.col("title_likeness") >= _CLOSE_TITLE).fill_null(False)


def _is(part: str, *levels: str) -> pl.Expr:
    return pl.col(part).is_in(levels).fill_null(False)


def _agrees(part: str) -> pl.Expr:
    return _is(part, "same", "near")


def _differs(part: str) -> pl.Expr:
    return _is(part, "other")
