"""Deposited text as plain text: without tags, entities, garbled UTF-8 or stray spacing.

Nearly all values are clean already. A cheap test finds the others, and Python sees only those that
need more than their paragraphs and spacing removed.
"""

import html
import html.entities
import re
from collections.abc import Callable
from functools import lru_cache, partial

import polars as pl

from crossduck.transforms.cleaning.finding import rows_matching
from crossduck.transforms.cleaning.tags import BLOCK_END, BLOCKS, HEADING, TAG_END, without_tags

_ENTITY = re.compile(r"&([A-Za-z][A-Za-z0-9]{1,31}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});")
# Lippincott's "not available", deposited as an author's name or as an abstract.
_PLACEHOLDER = re.compile(r"&(?<!\w&)[Nn][Aa];")
# Escaped brackets are markup only with such evidence; `&lt;b&gt;` alone may be a mean.
_SURELY_TAGGED = re.compile(r"<(?:/[A-Za-z]|(?i:br)>|[^<>]*/>)")
_OPENS_WITH_A_BLOCK = re.compile(r"(?i)\s*<(?:p|div)[\s>]")
# Real records are escaped up to three times over.
_ESCAPE_LEVELS = 4

# A UTF-8 sequence as Latin-1 or Windows-1252 shows it, or a byte of one read as the other.
_FOLLOWING = "[\xa0-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_GARBLED = f"[\x80-\x9f]|[Â-ß]{_FOLLOWING}|[à-ô]{_FOLLOWING}{{2}}|[a-z ]Ã |â€"
_IS_GARBLED = re.compile(_GARBLED)
# Sound text that ftfy can take for garbled: “AMANHÃ”, NESTLÉ®, „groß“, Å², « été ».
_SOUND = re.compile(
    r"(?:(?<=[A-Z])[Ã-Þ]|(?<=[a-z])ß)(?:[’\xa0]|[”“»«…®™–—](?!\w))|Å[²³]|×\xa0|[àèé][\xa0…»«”’]{2}"
)
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f]")
_SPACING = r"[\s\p{Cc}]{2,}|[[\s\p{Cc}]--[ ]]"
_SUSPECT = rf"^$|^ | $|  |[<&[[\s\p{{Cc}}]--[ ]]]|{_GARBLED}"
_SUSPECT_CITATION = rf"^$|^\s|\s$|  |[<&[[\s\p{{Cc}}]--[ \xa0]]]|{_GARBLED}"
_MARKUP = r"<[A-Za-z/!?]|&#?[A-Za-z0-9]+;"
_JATS_BLOCKS = re.compile(rf"</?jats:(?:{BLOCKS}){TAG_END}")
# A vectorised pass has a fixed cost, which this many values repay.
_MANY = 200


def plain_text(value: pl.Expr) -> pl.Expr:
    return value.map_batches(_plain_texts, return_dtype=pl.String, is_elementwise=True)


def plain_citation(value: pl.Expr) -> pl.Expr:
    """A typeset reference is no dirtier for its no-break spaces, if that is all it has."""
    cleaning = partial(_plain_texts, suspicion=_SUSPECT_CITATION)
    return value.map_batches(cleaning, return_dtype=pl.String, is_elementwise=True)


def plain_string(text: str) -> str | None:
    """The same cleaning for one value."""
    if "<" in text:
        text = _JATS_BLOCKS.sub(BLOCK_END, HEADING.sub("", text))
    text = _without_markup(text)
    if not text.isascii() and _IS_GARBLED.search(text):
        text = _ungarbled(text)
    return " ".join(_CONTROLS.sub(" ", text).split()) or None


def _plain_texts(values: pl.Series, suspicion: str = _SUSPECT) -> pl.Series:
    if values.null_count() == len(values):
        return values
    suspect = rows_matching(values, suspicion)
    if suspect.is_empty():
        return values
    found = values.gather(suspect)
    cleaned = _in_bulk(found) if len(found) >= _MANY else _one_by_one(found, plain_string)
    return values.clone().scatter(suspect, cleaned)


def _in_bulk(values: pl.Series) -> pl.Series:
    """Most abstracts hold no tags but paragraphs."""
    texts = values.str.replace(HEADING.pattern, "").str.replace_all(_JATS_BLOCKS.pattern, BLOCK_END)
    for sign, cleaning in ((_MARKUP, _without_markup), (_GARBLED, _ungarbled)):
        rows = texts.str.contains(sign).arg_true()
        if not rows.is_empty():
            texts = texts.scatter(rows, _one_by_one(texts.gather(rows), cleaning))
    return texts.str.replace_all(_SPACING, " ").str.strip_chars().replace("", None)


def _one_by_one(values: pl.Series, cleaning: Callable[[str], str | None]) -> pl.Series:
    texts = values.to_list()
    cleaned = {text: cleaning(text) for text in set(texts)}
    return pl.Series([cleaned[text] for text in texts], dtype=pl.String)


def _without_markup(text: str) -> str:
    if "<" in text:
        text = without_tags(text)
    for _ in range(_ESCAPE_LEVELS):
        if "&" not in text or (unescaped := _ENTITY.sub(_unescaped, text)) == text:
            break
        is_tagged = _SURELY_TAGGED.search(unescaped) or _OPENS_WITH_A_BLOCK.match(unescaped)
        text = without_tags(unescaped) if is_tagged else unescaped
    return _PLACEHOLDER.sub(" ", text) if "&" in text else text


def _unescaped(entity: re.Match[str]) -> str:
    return _character(entity[0])


@lru_cache(maxsize=4096)
def _character(entity: str) -> str:
    """Tools that change a title's case change its entities' too: `&Amp;`, `&EACUTE;`."""
    name = entity[1:-1]
    if name[0] == "#":
        return html.unescape(entity)
    spellings = [name.lower()] if name in ("Lt", "Gt") else [name]
    if len(name) > 2:
        spellings += name.capitalize(), name.lower()
    known = html.entities.html5
    return next((known[f"{each};"] for each in spellings if f"{each};" in known), entity)


def _ungarbled(text: str) -> str:
    if not _IS_GARBLED.search(_SOUND.sub("", text)):
        return text
    import ftfy

    return ftfy.fix_encoding(text)
