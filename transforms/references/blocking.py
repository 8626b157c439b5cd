"""Blocking keys: a reference is compared only with the works that share one with it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import polars as pl

from crossduck.transforms.references.descriptions import initials, journal_words, name_words

# A key that more works share, such as the title "Editorial", proposes none of them.
MOST_WORKS_FOR_A_KEY = 20
_TITLE_LETTERS = 28
# Longer than most names, so that a list of authors gives no key.
_PHRASE = r"[a-z]{14,}|[^\x00-\x7f]{5,}"


@dataclass(frozen=True)
class Key:
    parts: tuple[str, ...]
    # A reference that has one of these has a better key.
    unless: tuple[str, ...] = ()


KEYS = {
    "t": Key(("title",)),
    "j": Key(("journal", "volume", "page")),
    "a": Key(("surname", "volume", "page")),
    "v": Key(("surname", "year", "volume"), unless=("title", "page")),
    "p": Key(("surname", "year", "page"), unless=("title", "volume")),
}


def reference_keys(references: pl.DataFrame) -> pl.DataFrame:
    """`id` and `key`, for references that have been read."""
    last_word = pl.coalesce(journal_words(pl.col("journal")).list.last(), "journal_end")
    is_placed = pl.col("volume").is_not_null() | pl.col("page").is_not_null()
    first_author = pl.coalesce("author", "text").str.extract(r"[^,;:()\[\]0-9]{2,40}", 0)
    parts = {
        "title": pl.when(pl.col("title").is_null())
        .then(_long_phrases(_closed(pl.col("text"))))
        .otherwise(_title_starts(pl.col("title"))),
        "journal": _journal_key(last_word),
        "surname": name_words(pl.when(is_placed).then(first_author)).list.head(2),
    }
    parted = references.select("id", "volume", "page", "year", **parts)
    return _keys(parted, "id", {name: (key.parts, key.unless) for name, key in KEYS.items()})


def work_keys(works: pl.DataFrame) -> pl.DataFrame:
    """`doi` and `key`, for works that have been read."""
    names = journal_words(pl.element())
    last_word = names.list.last()
    endings = [_journal_key(last_word), last_word.str.head(1), _journal_key(initials(names))]
    parted = works.select(
        "doi",
        "volume",
        page="pages",
        year="years",
        title=_of_each("titles", _title_starts(pl.element())),
        journal=_of_each("containers", pl.concat_list(endings)),
        surname=name_words(pl.col("names").list.first()).list.head(2),
    )
    return _keys(parted, "doi", {name: (key.parts, ()) for name, key in KEYS.items()})


def candidates(of_references: pl.DataFrame, of_works: pl.DataFrame) -> pl.DataFrame:
    """The pairs of `id` and `doi` that share a key."""
    telling = of_works.filter(pl.len().over("key") <= MOST_WORKS_FOR_A_KEY)
    return of_references.join(telling, on="key").select("id", "doi").unique()


def _closed(texts: pl.Expr) -> pl.Expr:
    return texts.str.replace_all(r"[\s'-]+", "")


def _long_phrases(closed: pl.Expr) -> pl.Expr:
    return closed.str.extract_all(_PHRASE).list.eval(pl.element().str.head(_TITLE_LETTERS))


def _title_starts(titles: pl.Expr) -> pl.Expr:
    """Its first long phrase, by which it is found in a text, and its own start."""
    closed = _closed(titles)
    whole = closed.str.replace_all(r"[[:punct:]]+", "")
    starts = (closed.str.extract(_PHRASE, 0), pl.when(whole != "").then(whole))
    return pl.concat_list(start.str.head(_TITLE_LETTERS) for start in starts).list.drop_nulls()


def _journal_key(last_word: pl.Expr) -> pl.Expr:
    """What abbreviations keep of a journal's last word. In a text, only that word is certain."""
    return last_word.str.head(pl.when(last_word.str.len_chars() < 3).then(1).otherwise(3))


def _of_each(column: str, lists: pl.Expr) -> pl.Expr:
    return pl.col(column).list.eval(lists).list.eval(pl.element().explode()).list.unique()


def _keys(
    parted: pl.DataFrame, owner: str, keys: Mapping[str, tuple[Iterable[str], Iterable[str]]]
) -> pl.DataFrame:
    """One key for each combination of its parts' values."""

    def lacks(part: str) -> pl.Expr:
        is_list = isinstance(parted.schema[part], pl.List)
        return (pl.col(part).list.first() if is_list else pl.col(part)).is_null()

    found = []
    for name, (parts, unless) in keys.items():
        rows = parted.filter(*(~lacks(part) for part in parts), *map(lacks, unless))
        rows = rows.select(owner, *parts)
        for part in parts:
            if isinstance(rows.schema[part], pl.List):
                rows = rows.explode(part)
        key = pl.concat_str(pl.lit(name), *parts, separator=" ")
        found.append(rows.select(owner, key=key).drop_nulls().unique())
    return pl.concat(found)
