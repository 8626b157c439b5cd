"""Blocking keys: a reference is compared only with the works that share one with it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl

from crossduck.transforms.references.descriptions import initials, journal_words, name_words

# A key that more works share, such as the title "Editorial", proposes none of them.
MOST_WORKS_FOR_A_KEY = 20
# Only so much of a key counts, so a title may end in any way.
_KEY_BYTES = 32
# Longer than most names, so that a list of authors gives no key.
_PHRASE = r"[a-z]{14,}|[^\x00-\x7f]{5,}"


@dataclass(frozen=True)
class Key:
    """There is one for each combination of its parts' values."""

    parts: tuple[str, ...]
    # A reference that has one of these parts has a better key.
    unless: tuple[str, ...] = ()


KEYS = {
    "t": Key(("title",)),
    "j": Key(("volume", "page", "journal")),
    "a": Key(("volume", "page", "surname")),
    "v": Key(("year", "volume", "surname"), unless=("title", "page")),
    "p": Key(("year", "page", "surname"), unless=("title", "volume")),
}
# For each part, its values, and the row that each belongs to.
_Parts = dict[str, pl.DataFrame]
_VALUE = pl.col("value")


def reference_keys(references: pl.DataFrame) -> pl.DataFrame:
    """`id` and `key`, for references that `descriptions` has read."""
    rows = references.with_row_index("row")
    placed = rows.filter(pl.any_horizontal(pl.col("volume", "page").is_not_null()))
    first_author = pl.coalesce("author", "text").str.extract(r"[^,;:()\[\]0-9]{2,40}", 0)
    journals = _values(placed, pl.coalesce("journal", "journal_end"))
    texts = _closed(_values(rows.filter(pl.col("title").is_null()), "text"))
    parts = {
        **{name: _values(placed, name) for name in ("year", "volume", "page")},
        "title": pl.concat([_title_starts(rows, "title"), _values(texts, _phrases())]),
        "journal": _of_each_distinct(journals, _journal_ending(_main_words().list.last())),
        "surname": _values(_values(placed, first_author), name_words(_VALUE).list.head(2)),
    }
    return _owned(_keys(parts, are_references=True), references["id"])


def work_keys(works: pl.DataFrame) -> pl.DataFrame:
    """`doi` and `key`, for works that `descriptions` has read."""
    rows = works.with_row_index("row")
    last_word = _main_words().list.last()
    endings = (
        _journal_ending(last_word),
        last_word.str.head(1),
        initials(_main_words()).str.head(3),
    )
    parts = {
        "year": _values(rows, "years").unique(),
        "volume": _values(rows, "volume"),
        "page": _values(rows, "pages"),
        "title": _title_starts(rows, "titles"),
        "journal": _of_each_distinct(_values(rows, "containers"), pl.concat_list(endings)).unique(),
        "surname": _values(rows, name_words(pl.col("names").list.first()).list.head(2)),
    }
    return _owned(_keys(parts, are_references=False), works["doi"])


def candidates(of_references: pl.DataFrame, of_works: pl.DataFrame) -> pl.DataFrame:
    """The pairs of `id` and `doi` that share a key."""
    telling = of_works.filter(pl.len().over("key") <= MOST_WORKS_FOR_A_KEY)
    return of_references.join(telling, on="key").select("id", "doi").unique()


def _values(rows: pl.DataFrame, values: str | pl.Expr) -> pl.DataFrame:
    found = rows.select("row", value=values)
    return (found.explode("value") if found["value"].dtype == pl.List else found).drop_nulls()


def _of_each_distinct(part: pl.DataFrame, values: pl.Expr) -> pl.DataFrame:
    made = part.select("value").unique().with_columns(made=values)
    return _values(part.join(made, on="value"), "made")


def _closed(texts: pl.DataFrame) -> pl.DataFrame:
    closed = _VALUE.str.replace_all(" ", "", literal=True).str.replace_all(r"[\t\n\r'-]", "")
    return _values(texts, closed)


def _phrases() -> pl.Expr:
    return _VALUE.str.extract_all(_PHRASE)


def _title_starts(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    """Its own start, and its first long phrase, by which it is found in a text."""
    closed = _closed(_values(_values(rows, column), _VALUE.str.head(100)))
    whole = _values(closed, _VALUE.str.replace_all("[[:punct:]]+", "")).filter(_VALUE != "")
    return pl.concat([whole, _values(closed, _VALUE.str.extract(_PHRASE, 0))])


def _main_words() -> pl.Expr:
    return journal_words(_VALUE)


def _journal_ending(last_word: pl.Expr) -> pl.Expr:
    """What abbreviations keep of a journal's last word. In a text, only that word is certain."""
    return last_word.str.head(pl.when(last_word.str.len_chars() < 3).then(1).otherwise(3))


def _keys(parts: _Parts, *, are_references: bool) -> Iterator[pl.DataFrame]:
    for name, key in KEYS.items():
        first, *others = (parts[part].rename({"value": part}) for part in key.parts)
        for part in key.unless if are_references else ():
            first = first.join(parts[part], on="row", how="anti")
        rows = reduce(lambda found, part: found.join(part, on="row"), others, first)
        padding = pl.lit(" " * _KEY_BYTES)
        yield rows.select(
            "row", key=pl.concat_str(pl.lit(name), *key.parts, padding, separator=" ")
        )


def _owned(keys: Iterator[pl.DataFrame], owners: pl.Series) -> pl.DataFrame:
    found = pl.concat(keys)
    found = found.with_columns(key=_numbered(found["key"])).unique().sort("row")
    return pl.DataFrame([owners.gather(found["row"]), found["key"]])


def _numbered(keys: pl.Series) -> pl.Series:
    """A hash that is spelt out: keys are stored, and polars' own changes with its version."""
    quarters = pl.Array(pl.UInt64, _KEY_BYTES // 8)
    words = keys.cast(pl.Binary).bin.head(_KEY_BYTES).bin.reinterpret(dtype=quarters).to_numpy()
    mixed = np.zeros(len(keys), np.uint64)
    for word in words.T:
        mixed = (mixed ^ word) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(32)
    return pl.Series(mixed.view(np.int64))
