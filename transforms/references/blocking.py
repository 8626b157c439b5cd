"""Blocking keys: a reference is compared only with the works that share one with it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl

from crossduck.transforms.references.descriptions import initials, journal_words, name_words

# A key that more works share, such as the title "Editorial", proposes none of them.
MOST_WORKS_FOR_A_KEY = 20
# Only so much of a part counts, so a title may end in any way.
_KEY_BYTES = 32
# Keys are stored, so they are short. Two that collide cost a comparison, and make no link.
_KEY_BITS, _ROW_BITS = 40, 24
# Longer than most names, so that a list of authors gives no key.
_PHRASE = r"[a-z]{14,}|[^\x00-\x7f]{5,}"


@dataclass(frozen=True)
class Key:
    """There is one for each combination of its parts' values."""

    parts: tuple[str, ...]
    # A reference that has one of these parts has a better key.
    unless: tuple[str, ...] = ()


KEYS = (
    Key(("title",)),
    # For a title that begins as many others do.
    Key(("title", "year"), unless=("page",)),
    Key(("volume", "page", "journal")),
    Key(("volume", "page", "surname")),
    Key(("year", "page", "surname"), unless=("title", "volume")),
    Key(("volume", "issue", "surname"), unless=("title", "page")),
)
# For each part, its values, and the row that each belongs to.
_Parts = dict[str, pl.DataFrame]
_Numbers = np.typing.NDArray[np.uint64]
_VALUE, _WORDS = pl.col("value"), pl.col("words")


def reference_keys(references: pl.DataFrame) -> pl.DataFrame:
    """`id` and `key`, for references that `descriptions` has read."""
    rows = references.with_row_index("row")
    placed = rows.filter(pl.any_horizontal(pl.col("volume", "page").is_not_null()))
    first_author = pl.coalesce("author", "text").str.extract(r"[^,;:()\[\]0-9]{2,40}", 0)
    journals = _values(placed, pl.coalesce("journal", "journal_end"))
    texts = _closed(_values(rows.filter(pl.col("title").is_null()), "text"))
    parts = {
        **{name: _numbers(_values(placed, name)) for name in ("volume", "issue", "page")},
        "year": _values(rows, "year"),
        "title": pl.concat([_title_starts(rows, "title"), _values(texts, _phrases())]),
        "journal": _of_journals(journals, _journal_ending(_WORDS.list.last())),
        "surname": _values(_values(placed, first_author), name_words(_VALUE).list.head(2)),
    }
    return _keys(parts, references["id"], are_references=True)


def work_keys(works: pl.DataFrame) -> pl.DataFrame:
    """`doi` and `key`, for works that `descriptions` has read."""
    rows = works.with_row_index("row")
    last_word = _WORDS.list.last()
    endings = (
        _journal_ending(last_word),
        last_word.str.head(1),
        initials(_WORDS).str.head(3),
    )
    parts = {
        "year": _values(rows, "years").unique(),
        "volume": _numbers(_values(rows, "volume")),
        "issue": _numbers(_values(rows, "issue")),
        "page": _numbers(_values(rows, "pages")),
        "title": _title_starts(rows, "titles"),
        "journal": _of_journals(_values(rows, "containers"), pl.concat_list(endings).list.unique()),
        "surname": _values(rows, name_words(pl.col("names").list.first()).list.head(2)),
    }
    return _keys(parts, works["doi"], are_references=False)


def candidates(of_references: pl.DataFrame, of_works: pl.DataFrame) -> pl.DataFrame:
    """The pairs of `id` and `doi` that share a key."""
    telling = of_works.filter(pl.len().over("key") <= MOST_WORKS_FOR_A_KEY)
    return of_references.join(telling, on="key").select("id", "doi").unique()


def _values(rows: pl.DataFrame, values: str | pl.Expr) -> pl.DataFrame:
    found = rows.select("row", value=values)
    return (found.explode("value") if found["value"].dtype == pl.List else found).drop_nulls()


def _numbers(part: pl.DataFrame) -> pl.DataFrame:
    return _values(part, _VALUE.cast(pl.UInt64, strict=False))


def _of_journals(part: pl.DataFrame, values: pl.Expr) -> pl.DataFrame:
    """`values` are made from the words of each distinct name."""
    names = part.select("value").unique().with_columns(words=journal_words(_VALUE))
    made = names.select("value", made=values)
    return _values(part.join(made, on="value"), "made")


def _closed(texts: pl.DataFrame) -> pl.DataFrame:
    closed = _VALUE.str.replace_all(" ", "", literal=True).str.replace_all(r"[\t\n\r'-]", "")
    return _values(texts, closed)


def _phrases() -> pl.Expr:
    return _VALUE.str.extract_all(_PHRASE)


def _title_starts(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    """Its own start, and its first long phrase, by which it is found in a text."""
    closed = _closed(_values(_values(rows, column), _VALUE.str.head(100)))
    # Most titles are one phrase.
    parted = closed.filter(_VALUE.str.contains(r"[!-@\[-`{-~\x80-\x{10ffff}]"))
    whole = _values(parted, _VALUE.str.replace_all("[[:punct:]]+", "")).filter(_VALUE != "")
    plain = closed.filter(_VALUE.str.contains("^[a-z]+$"))
    return pl.concat([plain, whole, _values(parted, _VALUE.str.extract(_PHRASE, 0))])


def _journal_ending(last_word: pl.Expr) -> pl.Expr:
    """What abbreviations keep of a journal's last word. In a text, only that word is certain."""
    return last_word.str.head(pl.when(last_word.str.len_chars() < 3).then(1).otherwise(3))


def _keys(parts: _Parts, owners: pl.Series, *, are_references: bool) -> pl.DataFrame:
    """In the order of their owners, and of their values."""
    if len(owners) >> _ROW_BITS:
        raise ValueError("These are too many rows for one batch.")
    numbered = {
        name: pl.DataFrame({"row": part["row"], name: _numbered(part["value"])})
        for name, part in parts.items()
    }
    found = []
    for number, key in enumerate(KEYS):
        first, *others = (numbered[part] for part in key.parts)
        for part in key.unless if are_references else ():
            first = first.join(numbered[part], on="row", how="anti")
        rows = reduce(lambda joined, part: joined.join(part, on="row"), others, first)
        values = _mixed((rows[part].to_numpy() for part in key.parts), number)
        row = rows["row"].to_numpy().astype(np.uint64)
        found.append(row << np.uint64(_KEY_BITS) | values >> np.uint64(_ROW_BITS))
    # Each with its row in one number, which sorts many times faster than two columns.
    ordered = np.sort(np.concatenate(found))
    row, value = np.divmod(ordered[np.diff(ordered, prepend=~ordered[:1]) != 0], 1 << _KEY_BITS)
    return pl.DataFrame([owners.gather(row), pl.Series("key", value, pl.Int64)])


def _numbered(values: pl.Series) -> pl.Series:
    if values.dtype.is_integer():
        return values.cast(pl.UInt64, wrap_numerical=True)
    padded = (values + " " * _KEY_BYTES).cast(pl.Binary).bin.head(_KEY_BYTES)
    words = padded.bin.reinterpret(dtype=pl.Array(pl.UInt64, _KEY_BYTES // 8))
    return pl.Series(_mixed(words.to_numpy().T), dtype=pl.UInt64)


def _mixed(columns: Iterable[_Numbers], seed: int = 0) -> _Numbers:
    """A hash that is spelt out: keys are stored, and polars' own changes with its version."""
    mixed = np.array([(seed + 1) << 48], np.uint64)
    for column in columns:
        mixed = (mixed ^ column) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(32)
    return mixed
