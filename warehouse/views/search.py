"""The search macro: BM25 over titles and abstracts, with no index.

Folding the case and accents of every abstract would take far longer than reading it. So the query
is unfolded instead, into one regular expression that finds its words however they are written.
"""

import unicodedata
from collections import defaultdict

from crossduck.warehouse.sqltext import literal
from crossduck.warehouse.tables.declaration import DOI, DOUBLE, Column, Table
from crossduck.warehouse.views.folding import PLAIN_FORMS, folded

SEARCH = Table(
    "search",
    "search('words') is a table macro: the works whose title, subtitle or abstract holds any of "
    "the words, best first; with all_words := true, all of them. Quotes make a phrase, and AND, "
    "OR, NOT and brackets combine. Case and accents are ignored.",
    key=("doi",),
    columns=(DOI, Column("score", DOUBLE, "BM25; it compares works within one search only.")),
)

_STOP_WORDS = "a an and are as at be by for from in is it of on or that the this to was were with"
# Scripts that put no space between words. A run of them is found anywhere in a text.
_UNSPACED = r"\x{e00}-\x{e7f}\x{3040}-\x{9fff}"
# Spaces, punctuation and symbols. Ranges, because with classes such as \pP the automaton of a
# long query outgrows its memory, and runs far slower.
_BETWEEN_WORDS = (
    r"\x00-/:-@\[-`{-\xbf\xd7\xf7\x{60c}\x{61b}\x{61f}\x{6d4}\x{964}\x{2000}-\x{20ff}"
    r"\x{2190}-\x{303f}\x{fe00}-\x{ffff}\x{1f000}-\x{1faff}" + _UNSPACED
)
_WORD = f"[^{_BETWEEN_WORDS}]+|[{_UNSPACED}]+"
_FIELDS = ("title", "subtitle", "abstract")
# Word processors curl quotes, and put in spaces that do not break.
_QUERY = r"""regexp_replace(
    regexp_replace($words, '[“”„‟«»＂]', '"', 'g'), '[\pZ\s]+', ' ', 'g'
)"""
# A phrase, a bracket, or what stands between spaces. The quote of 3.5" opens no phrase.
_TOKEN = r'"[^"]*"?|[()]|(?:\d"|[^ ()"])+'
_TOKENS = f"regexp_extract_all({_QUERY}, '{_TOKEN}')"
_WITHOUT_OPERATORS = f"""coalesce(array_to_string(
    list_filter({_TOKENS}, lambda token: token NOT IN ('AND', 'OR', 'NOT')), ' '
), '')"""
_ACCENTS = r"[\x{300}-\x{36f}]*"
# From Hebrew to Myanmar, scripts have marks of their own, which folding strips too.
_OWN_MARKS = r"[\x{590}-\x{109f}]"
_ACCENTED_RANGES = (range(0xC0, 0x500), range(0x1E00, 0x2000), range(0x3040, 0x3100))


def search_fragments() -> dict[str, str]:
    """The expressions that search.sql names. Those of `words` alone are worked out once a query."""
    typed = f"list_distinct({_words_of(_WITHOUT_OPERATORS)})"
    is_telling = f"NOT contains(' {_STOP_WORDS} ', ' ' || word || ' ')"
    terms = f"coalesce(nullif(list_filter({typed}, lambda word: {is_telling}), []), {typed})"
    fields = (f"array_to_string({_words_of(f'w.{name}')}, '  ')" for name in _FIELDS)
    return {
        "terms": terms,
        "pattern": _pattern(terms),
        "term_of_spelling": f"regexp_extract({folded('spelling')}, '(?:{_WORD})$')",
        "tokens": _TOKENS,
        "words_of_token": _words_of("token"),
        "words_of_work": f"' ' || concat_ws(' | ', {', '.join(fields)}) || ' '",
        "unspaced": _UNSPACED,
    }


def _words_of(text: str) -> str:
    return f"regexp_extract_all({folded(text)}, '{_WORD}')"


def _pattern(terms: str) -> str:
    """Matches each word that starts as a term does, with the character before it."""
    pairs = "|".join(plain for plain in PLAIN_FORMS.values() if len(plain) > 1)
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
        plain = PLAIN_FORMS.get(base, base)
        if plain != letter.lower() and letter.isalpha():
            forms[plain] += letter
    patterns = {plain: f"[{plain}{others}]" for plain, others in forms.items() if len(plain) == 1}
    for letter, plain in PLAIN_FORMS.items():
        if len(plain) > 1:
            apart = _ACCENTS.join(patterns[each] for each in plain)
            patterns[plain] = f"(?:{apart}|{letter})"
    patterns["ffi"] = f"(?:{patterns['ffi']}|fﬁ|ﬀi)"
    return "".join(f" {plain}={pattern}" for plain, pattern in patterns.items())


def search_body(query: str) -> str:
    """DuckDB 1.4.0 loses the CTEs of a macro that a later version stored, so it is kept as text.

    A macro looks for tables in the caller's database and not in its own, hence `works`.
    """
    text = f"replace({literal(query)}, '$all_words', CAST(CAST(all_words AS BOOLEAN) AS VARCHAR))"
    for name in ("works", "words"):
        # In hexadecimal, nothing that a user types can be taken for SQL.
        digits = f"hex(coalesce(CAST({name} AS VARCHAR), ''))"
        text = f"replace({text}, '${name}', 'decode(unhex(''' || {digits} || '''))')"
    return f"TABLE FROM query({text})"
