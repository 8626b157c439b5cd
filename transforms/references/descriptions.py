"""What the matcher takes as a reference and as a work, and how it reads each."""

from string import ascii_lowercase

import polars as pl

from crossduck.transforms.references.spelling import (
    LETTER,
    first_number,
    folded,
    with_folded,
    words,
)

_TEXTS, _YEARS = pl.List(pl.String), pl.List(pl.Int32)
# Beside a column `id` of any type. A column may be left out, and any value may be null.
REFERENCE = pl.Schema(
    {
        "title": pl.String,
        # The first author or all of them, as written.
        "author": pl.String,
        "year": pl.Int32,
        "journal": pl.String,
        # The book or proceedings, which is the cited work itself when no part of it is named.
        "book": pl.String,
        "volume": pl.String,
        "issue": pl.String,
        "page": pl.String,
        # The whole citation as one string.
        "text": pl.String,
    }
)
WORK = pl.Schema(
    {
        "doi": pl.String(),
        "type": pl.String(),
        # The main one first; also with its subtitle, and in other languages.
        "titles": _TEXTS,
        # Family names, or an organisation's name, in order.
        "names": _TEXTS,
        # Of print, of online publication and so on.
        "years": _YEARS,
        # Its journal or book, also abbreviated.
        "containers": _TEXTS,
        "volume": pl.String(),
        "issue": pl.String(),
        # Its page range, and its article number.
        "pages": _TEXTS,
    }
)

YEAR = r"(?:1[6-9]|20)[0-9]{2}"
SUBTITLE = r"(?s)(?:[:?!.]\s|\s-+\s|:|--|\s\().*"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|spring|summer|fall|winter)[a-z]*"
_GAP = r"[\s.,:;()\"]"
# As in "Lancet 351, 637", "Mov Disord 2008 May;23(4):e474" and "Lett. B, vol. 716 (2012), p. 30".
PLACE = rf"""(?x)
    (?P<source>{LETTER}+?(?:-\s+{LETTER}+)?) (?:\.?\su\.?\s?s\.?\s?a)? {_GAP}+
    (?: {YEAR}[a-z]? (?:\s{_MONTH}(?:-{_MONTH})?(?:\s[0-9]{{1,2}})?)? {_GAP}+ )?
    (?: (?:vol|volume|v|bd|т) {_GAP}+ )?
    (?P<volume>[0-9]{{1,3}}|1[0-7][0-9]{{2}}|2[1-9][0-9]{{2}}|[3-9][0-9]{{3}}) [a-z]?
    (?: [\s.,]* (?:
        \( (?P<issue>[1-9][0-9]?) \) | \( [^()]{{1,25}} \)
        | (?:no|nos|n|nr|num|number|issue|iss|suppl|pt) [\s.]* [0-9][-/0-9]*
        | {_MONTH} (?:[\s.]+{YEAR})?
    ) )*
    {_GAP}+ (?: (?:pp?|pages?|s|с|art|article) [\s.]+ )? [a-z]{{0,4}} (?P<page>[0-9]+)
"""
_ADDRESS = r"https?:\S+|www\.\S+|(?-u:\b)10\.[0-9]{4,}/\S+"
# What a publisher puts before the title of a work that it has taken back.
_LABEL = r"^\W*(?:retracted(?: article| chapter)?|withdrawn|removed|temporary removal)\s*[:\]-]\s*"
# As in a library's catalogue: "Circulation : a journal of the American Heart Association".
_CATALOGUED = r" : .*"
# Abbreviations leave these out.
_NOT_IN_A_JOURNAL = (
    "the of and for in on at to de des du la le les et der die fur und y del di da do usa"
)
# As in "Part B", but not in "Nucl. Part. Sci."
_BEFORE_A_SERIES = r"(?-u:\b)(?:section|sect|series|ser|part)\W+([a-z]|[ivx]+|\d+)(?-u:\b)"
# Inside a name only: Xue is not Xu.
_UMLAUTS = {f"{vowel}e{after}": vowel + after for vowel in "aou" for after in ascii_lowercase}
_NOT_A_NAME = "and et al others anonymous anon the of for van von de der den da di del la le jr"


def read_references(references: pl.DataFrame) -> pl.DataFrame:
    """Folded, with the volume, page and end of the journal's name read from the text if need be."""
    given = _conformed(references, REFERENCE, "id")
    given = with_folded(given, "title", "author", "journal", "book", "text").with_columns(
        first_number(pl.col("volume", "issue", "page")),
        text=pl.col("text").str.replace_all(_ADDRESS, ""),
    )
    is_whole_book = pl.all_horizontal(pl.col("title", "journal", "page").is_null())
    place = pl.when(pl.col("page").is_null()).then("text").str.extract_groups(PLACE)
    return (
        given.with_columns(place=place, is_book=is_whole_book & pl.col("book").is_not_null())
        .with_columns(
            *(
                pl.coalesce(name, first_number(pl.col("place").struct[name]))
                for name in ("volume", "issue", "page")
            ),
            title=pl.when("is_book").then("book").otherwise("title").str.replace(_LABEL, ""),
            journal=pl.coalesce("journal", pl.when(~pl.col("is_book")).then("book")).str.replace(
                _CATALOGUED, ""
            ),
            journal_end=pl.col("place").struct["source"],
        )
        .drop("place", "book")
    )


def read_works(works: pl.DataFrame) -> pl.DataFrame:
    each = pl.element()
    containers = pl.col("containers")
    given = _conformed(works, WORK).with_columns(containers.list.eval(folded(each)))
    return given.with_columns(
        first_number(pl.col("volume", "issue")),
        titles=pl.col("titles").list.eval(folded(each).str.replace(_LABEL, "")),
        names=pl.col("names").list.eval(folded(each)),
        containers=containers.list.concat(
            containers.list.eval(each.str.replace(r"(?:\s*[:(=]|\s-\s).*", ""))
        ).list.unique(),
        pages=pl.col("pages").list.eval(first_number(each)).list.filter(each.is_not_null()),
    )


def journal_words(journal: pl.Expr) -> pl.Expr:
    plain = journal.str.replace(r"\su\.?\s?s\.?\s?a\.?$", "").str.replace(_BEFORE_A_SERIES, "$1")
    return _without(words(plain), _NOT_IN_A_JOURNAL)


def initials(word_lists: pl.Expr) -> pl.Expr:
    return word_lists.list.eval(pl.element().str.head(1)).list.join("")


def name_words(names: pl.Expr) -> pl.Expr:
    """Without initials and particles, and with Mueller as Müller."""
    plain = names.str.replace_many(_UMLAUTS)
    found = words(plain).list.filter(pl.element().str.len_bytes() > 1)
    return _without(found, _NOT_A_NAME)


def _without(word_lists: pl.Expr, unwanted: str) -> pl.Expr:
    return word_lists.list.filter(~pl.element().is_in(unwanted.split()))


def _conformed(frame: pl.DataFrame, schema: pl.Schema, *kept: str) -> pl.DataFrame:
    def column(name: str, kind: pl.DataType) -> pl.Expr:
        values = (pl.col(name) if name in frame.columns else pl.lit(None)).cast(kind)
        if kind == pl.String:
            values = pl.when(values != "").then(values)
        elif isinstance(kind, pl.List):
            values = values.fill_null([]).list.filter(pl.element().is_not_null())
        return values.alias(name)

    return frame.with_columns(column(*each) for each in schema.items()).select(*kept, *schema)
