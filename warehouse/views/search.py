"""The search macro: BM25 over titles and abstracts, with no index.

Folding the case and accents of every abstract would take far longer than reading it. So the query
is unfolded instead, into one regular expression that finds its words however they are written.
"""

import unicodedata
from collections import defaultdict

from crossduck.warehouse.sqltext import literal
from crossduck.warehouse.tables.declaration import DOI, DOUBLE, Column, Table

SEARCH = Table(
    "search",
    "search('words') is a table macro: the works whose title, subtitle or abstract holds any of "
    "the words, best first. Case and accents are ignored.",
    key=("doi",),
    columns=(DOI, Column("score", DOUBLE, "BM25; it compares works within one search only.")),
)
# A macro looks for tables in the caller's database, not in its own.
SEARCH_PARAMETERS = "words, works := 'works'"

_STOP_WORDS = "a an and are as at be by for from in is it of on or that the this to was were with"
# Scripts that put no space between words. A run of them is found anywhere in a text.
_UNSPACED = r"\x{e00}-\x{e7f}\x{3040}-\x{9fff}"
# Spaces, punctuation and symbols. Ranges, because with classes such as \pP the automaton of a
# long query outgrows its memory, and runs far slower.
_BETWEEN_WORDS = (
    r"\x00-/:-@\[-`{-\xbf\xd7\xf7\x{60c}\x{61b}\x{61f}\x{6d4}\x{964}\x{2000}-\x{20ff}"
    r"\x{2190}-\x{303f}\x{fe00}-\x{ffff}\x{1f000}-\x{1faff}" + _UNSPACED
)
_ACCENTS = r"[\x{300}-\x{36f}]*"
# From Hebrew to Myanmar, scripts have marks of their own, which folding strips too.
_OWN_MARKS = r"[\x{590}-\x{109f}]"
# Letters that have no accent to strip, and that people type as plainer ones all the same.
_PLAIN_FORMS = {
    **dict(zip("øłđıς", "oldiσ", strict=True)),
    "ß": "ss",
    "ﬃ": "ffi",
    "ﬀ": "ff",
    "ﬁ": "fi",
    "ﬂ": "fl",
}
_ACCENTED_RANGES = (range(0xC0, 0x500), range(0x1E00, 0x2000), range(0x3040, 0x3100))


def search_fragments() -> dict[str, str]:
    """The expressions that search.sql names. Those of `words` alone are worked out once a query."""
    word = f"[^{_BETWEEN_WORDS}]+|[{_UNSPACED}]+"
    typed = f"list_distinct(regexp_extract_all({_folded('CAST(words AS VARCHAR)')}, '{word}'))"
    is_telling = f"NOT contains(' {_STOP_WORDS} ', ' ' || word || ' ')"
    terms = f"coalesce(nullif(list_filter({typed}, lambda word: {is_telling}), []), {typed})"
    return {
        "terms": terms,
        "pattern": _pattern(terms),
        "term_of_spelling": f"regexp_extract({_folded('spelling')}, '(?:{word})$')",
    }


def _folded(text: str) -> str:
    text = f"strip_accents(lower({text}))"
    for letter, plain in _PLAIN_FORMS.items():
        text = f"replace({text}, '{letter}', '{plain}')"
    return text


def _pattern(terms: str) -> str:
    """Matches each word that starts as a term does, with the character before it."""
    pairs = "|".join(plain for plain in _PLAIN_FORMS.values() if len(plain) > 1)
    written = rf"""coalesce(
        nullif(regexp_extract({literal(_written_forms())}, ' ' || unit || '=(\S+)', 1), ''), unit
    ) || CASE WHEN regexp_matches(unit, '{_OWN_MARKS}') THEN '\pM*' ELSE '{_ACCENTS}' END"""
    unfolded = f"""array_to_string(
        list_transform(regexp_extract_all(term, '{pairs}|.'), lambda unit: {written}), ''
    )"""

    def either(condition: str) -> str:
        chosen = f"list_filter({terms}, lambda term: {condition})"
        # In falling order a longer term comes before its own start. The last choice never matches.
        choices = f"list_transform(list_sort({chosen}, 'DESC'), lambda term: {unfolded})"
        return rf"array_to_string(list_append({choices}, '\z.'), '|')"

    is_unspaced = f"regexp_matches(term, '[{_UNSPACED}]')"
    return (
        f"concat('(?i)(?:^|[{_BETWEEN_WORDS}])(?:', {either(f'NOT {is_unspaced}')}, "
        f"')[^{_BETWEEN_WORDS}]*|', {either(is_unspaced)})"
    )


def _written_forms() -> str:
    """` c=[cçć] ss=(?:[sś][sś]|ß)`: a pattern for each plain form that has others."""
    forms: dict[str, str] = defaultdict(str)
    for letter in (chr(code) for codes in _ACCENTED_RANGES for code in codes):
        base = unicodedata.normalize("NFD", letter.lower())[0]
        plain = _PLAIN_FORMS.get(base, base)
        if plain != letter.lower() and letter.isalpha():
            forms[plain] += letter
    patterns = {plain: f"[{plain}{others}]" for plain, others in forms.items() if len(plain) == 1}
    for letter, plain in _PLAIN_FORMS.items():
        if len(plain) > 1:
            apart = _ACCENTS.join(patterns[each] for each in plain)
            patterns[plain] = f"(?:{apart}|{letter})"
    patterns["ffi"] = f"(?:{patterns['ffi']}|fﬁ|ﬀi)"
    return "".join(f" {plain}={pattern}" for plain, pattern in patterns.items())
