"""The strings to be matched, as terms that the registry knows where a slip can be mended."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from crossduck.transforms.matching import words
from crossduck.transforms.matching.index import CODE, LONGEST_NAME, Index
from crossduck.transforms.matching.tokens import END, tokenise

# Nobody's affiliation is longer; what is, is an abstract in the wrong field.
_LONGEST_TEXT = 4000
_SHORTEST_SLIP = 6
_COLUMNS = ("written", "word", "term", "gap", "code", "mended")
_JOINT = re.compile(r"(?<=[a-z]{3})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{3})")
# States whose abbreviations would be taken for the small words in, la, de and on.
_STATES = {"IN": "Indiana", "LA": "Louisiana", "DE": "Delaware", "ON": "Ontario"}
_STATE = re.compile(r", ?(IN|LA|DE|ON)\b(?=,? +(?:\d{5}\b|[A-Z]\d[A-Z]|US|U\.S|United St|Canada))")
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
    tokens = tokenise(pl.Series([_tidied(text, index) for text in texts], dtype=pl.String))
    term, slips = pl.col("term"), _mended(tokens, index)
    tokens = tokens.with_columns(term.replace(slips), mended=term.is_in(list(slips)))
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
        lengths[starts[index.which_are_keys(sums[starts + length] - sums[starts])]] |= 1 << length
    return lengths


def _tidied(text: str, index: Index) -> str:
    """Some publishers run an address's parts together: "Department of PhysicsYale University"."""

    def unglued(word: re.Match[str]) -> str:
        return word[0] if index.count(word[0].lower()) else _JOINT.sub(" ", word[0])

    text = html.unescape(text[:_LONGEST_TEXT])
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


def _with_a_letter_dropped(terms: pl.DataFrame) -> pl.DataFrame:
    """Each term whole, and less each letter after its second. Terms a slip apart share one."""
    term, at = pl.col("term"), pl.col("at")
    return (
        terms.with_columns(at=pl.int_ranges(2, term.str.len_chars() + 1))
        .explode("at")
        .with_columns(shorter=term.str.head(at) + term.str.slice(at + 1))
        .drop("at")
    )
