"""The strings to be matched, as terms that the registry knows where a slip can be mended."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from crossduck.transforms.matching import words
from crossduck.transforms.matching.forms import CODE, LONGEST_NAME
from crossduck.transforms.matching.index import Index
from crossduck.transforms.matching.tokens import END, tokenise

# Nobody's affiliation is longer; what is, is an abstract in the wrong field.
_LONGEST_TEXT = 4000
_SHORTEST_SLIP = 6
_COLUMNS = ("written", "word", "term", "gap", "code", "mended")
_JOINT = re.compile(r"(?<=[a-z]{3})(?=[A-ZÀ-Þ])|(?<=[A-Z]{2})(?=[A-Z][a-z]{3})")
# States whose abbreviations would be taken for the small words in, la, de and on.
_STATES = {"IN": "Indiana", "LA": "Louisiana", "DE": "Delaware", "ON": "Ontario"}
_STATE = re.compile(r", ?(IN|LA|DE|ON)\b(?=,? +(?:\d{5}\b|[A-Z]\d[A-Z]|US|U\.S|United St|Canada))")
_MAY_BE_UNTIDY = r"&\S|[a-z]{3}[A-ZÀ-Þ]|[A-Z]{3}[a-z]{3}|, ?(?:IN|LA|DE|ON)"
_MAY_BE_A_NAME = ~pl.col("term").is_in(words.COMMON) & (pl.col("word").str.len_chars() > 2)
_IS_FOLLOWED = pl.col("row") == pl.col("row").shift(-1)
_IS_ABBREVIATED = pl.col("written").str.ends_with(".") & _IS_FOLLOWED
_IS_BEFORE_UNIVERSITY = (pl.col("term").shift(-1) == "university") & _IS_FOLLOWED
_UMLAUT = re.compile(r"(?<=[aou])e(?=\w)")
_WORD = re.compile(r"[^\W\d]+")


class Text(NamedTuple):
    """Parallel lists, with one item for each term."""

    written: list[str]
    words: list[str]
    terms: list[str]
    gaps: list[int]
    codes: list[int]
    mended: list[bool]
    # Bit n is set when the n terms from here on are those of some name.
    name_lengths: list[int]


def read_texts(texts: pl.Series, index: Index) -> Iterator[tuple[int, Text]]:
    """Each text that has a term, with its place in texts."""
    texts = texts.cast(pl.String).str.head(_LONGEST_TEXT)
    untidy = texts.str.contains(_MAY_BE_UNTIDY).arg_true()
    tokens = tokenise(texts.scatter(untidy, [_tidied(text, index) for text in texts[untidy]]))
    term = pl.col("term")
    meant = pl.coalesce(
        pl.when(_IS_ABBREVIATED).then(
            term.replace_strict(_written_out(tokens, index), default=None)
        ),
        # Williamstown is no slip for Williamston, but a university may be spelt unlike its town.
        pl.when(~term.is_in(index.place_words) | _IS_BEFORE_UNIVERSITY).then(
            term.replace_strict(_mended(tokens, index), default=None)
        ),
    )
    tokens = tokens.with_columns(term=pl.coalesce(meant, term), mended=meant.is_not_null())
    tokens = tokens.with_columns(code=CODE)
    columns = [tokens[name].to_list() for name in _COLUMNS]
    columns.append(_name_lengths(tokens, index).tolist())
    start = 0
    for length, row in tokens["row"].rle().struct.unnest().iter_rows():
        yield row, Text(*[column[start : start + length] for column in columns])
        start += length


def _name_lengths(tokens: pl.DataFrame, index: Index) -> NDArray[np.int64]:
    """Tries every run of terms at once, by the sum of its codes. A semicolon ends a run."""
    clauses = ((tokens["gap"] == END).cum_sum() + tokens["row"]).to_numpy()
    sums = np.concatenate([[0], tokens["code"].to_numpy().cumsum()])
    lengths = np.zeros(tokens.height, np.int64)
    for length in range(1, min(LONGEST_NAME, tokens.height) + 1):
        starts = np.flatnonzero(clauses[length - 1 :] == clauses[: tokens.height - length + 1])
        if length == 1:
            starts = starts[tokens.select(_MAY_BE_A_NAME).to_series().to_numpy()]
        lengths[starts[index.which_are_keys(sums[starts + length] - sums[starts])]] |= 1 << length
    return lengths


def _tidied(text: str, index: Index) -> str:
    """Some publishers run an address's parts together: "Department of PhysicsYale University"."""

    def unglued(word: re.Match[str]) -> str:
        lower = _UMLAUT.sub("", word[0].lower())
        is_known = index.counts[lower] or index.counts[lower.removesuffix("s")]
        return word[0] if is_known else _JOINT.sub(" ", word[0])

    text = html.unescape(text)
    text = _STATE.sub(lambda code: f", {_STATES[code[1]]}", text)
    return _WORD.sub(unglued, text) if _JOINT.search(text) else text


def _mended(tokens: pl.DataFrame, index: Index) -> dict[str, str]:
    """For each term that no name has, the commonest term that is one slip away."""
    term = pl.col("term")
    known = index.vocabulary.filter(term.str.len_chars() >= _SHORTEST_SLIP)
    unknown = (
        tokens.select(term.unique())
        .filter(term.str.len_chars().is_between(_SHORTEST_SLIP, 30), term.str.contains(r"^\pL+$"))
        .join(known, on="term", how="anti")
    )
    start = term.str.head(2)
    known = known.filter(start.is_in(unknown.select(start).to_series().implode()))
    pairs = _with_a_letter_dropped(unknown).join(
        _with_a_letter_dropped(known), on="shorter", suffix="_known"
    )
    best = pairs.sort("count", "term_known").unique("term", keep="last")
    return {
        slip: meant
        for slip, meant in best.select("term", "term_known").iter_rows()
        if slip not in words.COMMON
    }


def _written_out(tokens: pl.DataFrame, index: Index) -> dict[str, str]:
    """For each abbreviation that hardly any name has, the commonest term that begins so."""
    term, short, count = pl.col("term"), pl.col("short"), pl.col("count")
    abbreviations = (
        tokens.filter(_IS_ABBREVIATED, term.str.len_chars().is_between(4, 10))
        .select(short=term.unique())
        .join(index.vocabulary.select(short=term, own=count), on="short", how="left")
        .fill_null(0)
        .filter(pl.col("own") < 10)
    )
    pairs = abbreviations.join(
        index.vocabulary, left_on=short.str.head(4), right_on=term.str.head(4)
    )
    best = pairs.filter(term.str.starts_with(short), count > 2 + 5 * pl.col("own")).sort(
        "count", "term"
    )
    return dict(best.select("short", "term").iter_rows())


def _with_a_letter_dropped(terms: pl.DataFrame) -> pl.DataFrame:
    """Each term whole, and less each letter after its second. Terms a slip apart share one."""
    term, at = pl.col("term"), pl.col("at")
    return (
        terms.with_columns(at=pl.int_ranges(2, term.str.len_chars() + 1))
        .explode("at")
        .with_columns(shorter=term.str.head(at) + term.str.slice(at + 1))
        .drop("at")
    )
