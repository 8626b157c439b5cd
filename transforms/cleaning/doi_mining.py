"""Finding the DOI in a reference that a person typed or a converter mangled."""

import polars as pl

from crossduck.transforms.cleaning.tails import without_tails

# A cheap test that every text with a DOI passes.
DOI_HINT = r"10\. ?[0-9][0-9 ]{3}"

_ESCAPES = {
    **{f"%{code:02x}": chr(code) for code in range(0x20, 0x7F)},
    **{f"%e2%80%9{digit}": "-" for digit in range(6)},
    **dict.fromkeys(("%e2%80%8b", "%c2%ad", "&shy;", "<wbr>", "<wbr/>", "<wbr />"), ""),
    **dict.fromkeys(("&lt;", "&#60;", "&#x3c;", "&#x0003c;"), "<"),
    **dict.fromkeys(("&gt;", "&#62;", "&#x3e;", "&#x0003e;"), ">"),
    **dict.fromkeys(
        ("&hyphen;", "&ndash;", "&mdash;", "&#8208;", "&#8211;", "&#x2010;", "&#x2013;"), "-"
    ),
    **dict.fromkeys(("&sol;", "&#47;", "&#x2f;", "\u2044", "\u2215", "\uff0f"), "/"),
    **dict.fromkeys(("\\_", "{\\_}", "{_}", "&lowbar;", "&#95;", "&#x5f;"), "_"),
    "&nbsp;": " ",
    "&quot;": '"',
    "\ufb00": "ff",
    "\ufb01": "fi",
    "\ufb02": "fl",
}

_PREFIX = r"10\.[0-9]{4,5}(?:\.[0-9]+)?/"
# Brackets belong to a DOI only in pairs, and ; only in the tail of a SICI.
_PIECE = (
    r"(?:co;2(?:-[0-9a-z#])?|[0-9a-zß-öø-ÿ._/:+=~*-]|\([0-9a-z._/:-]+\)"
    r"|\[[0-9a-z._-]*:[0-9a-z._:-]*\]|<[^\s<>/]*:[^\s<>]*>)"
)
_DOI = rf"{_PREFIX}{_PIECE}+"
_LABEL = r"(?:doi\.org ?/|\bdoi\b[ :.]*) ?"
_SICI = (
    rf"({_PREFIX} ?(?:\( ?sici ?\) ?)?[0-9]{{4}} ?- ?[0-9]{{3}}[0-9x] ?\([^,]{{8,80}}?"
    r"\. ?co ?; ?2(?: ?- ?[0-9a-z#])?)"
)

# A word with digits that is neither a year nor a page number.
_CODE = r"[0-9a-z._/-]*(?:[0-9]{5}|[a-z._/-][0-9]|[0-9][._/-][a-z]+[0-9])"
# A line break in print becomes a space. Each pair is what stands before and after such a space;
# one of the two sides must be something that cannot end a DOI or start the next phrase.
_BREAKS = (
    (_PREFIX, r"[0-9a-z._/()-]*[0-9]"),
    (rf"{_PREFIX}(?:[a-z]+\.)?", r"[a-z]+\."),
    (rf"{_PREFIX}[a-z._()-]+", _CODE),
    (rf"{_DOI}[_-]", r"[0-9a-z]"),
    (rf"{_DOI}/", _CODE),
    (rf"{_DOI}[0-9a-z]", r"[._-][0-9]"),
    (rf"{_DOI}\.(?:19|20)[0-9]{{2}}\.", r"(?:[0-9]{5,7}\b|[0-9]{1,4}\.?$|[0-9]{1,5}\.[0-9x])"),
    (rf"{_DOI}[0-9]\.", r"(?:x\b\.?$|[a-z]+\.[0-9]{4,}\.[0-9])"),
    (_DOI, r"0[0-9]{2,}(?:[ .,;]|$)"),
    (r"10\.1016/j\.[a-z]+\.[0-9]{4}\.[0-9]{2}\.", r"[0-9]{3}\b"),
)

# The stump of a DOI that was cut off would link unrelated references to each other.
_STUMP = (
    r"/(?:[a-z]?|j\.[a-z]*|journal\.p[a-z]+|arxiv)$"
    # Elsevier, the ASCE and Springer Nature start with the journal and the year.
    r"|^10\.(?:1016/s?|1061/\(asce\))[0-9]{4}-[0-9]{3}[0-9x](?:\([0-9]{2}\))?$"
    r"|^10\.(?:1007|1038|1186)/s[0-9]{5}(?:-[0-9]{3})?$"
)


def unmangled(text: pl.Expr) -> pl.Expr:
    """Lower case, with escapes undone, invisible characters dropped and plain dashes and spaces."""
    return (
        text.str.to_lowercase()
        .str.replace_many({"%25": "%", "&amp;": "&"})
        .str.replace_many(_ESCAPES)
        .str.replace_all(r"[\u00ad\u200b-\u200f\u2060\ufeff]", "")
        .str.replace_all(r"[\u2010-\u2015\u2212\ufe63\uff0d]", "-")
        .str.replace_all(r"\s{2,}|[\s&&[^ ]]", " ")
    )


def mine_dois(texts: pl.Series, *, labelled_only: bool = False) -> pl.Series:
    """The DOI in each text. One announced by "doi" wins over a bare one, then the first."""
    text, found, sici = pl.col("text"), pl.col("found"), pl.col("sici")
    labelled = text.str.extract(rf"(?:^|{_LABEL})({_DOI})")
    bare = text.str.extract(rf"({_DOI})")
    return (
        texts.to_frame("text")
        .select(_rejoined(unmangled(text)))
        .select(
            found=labelled if labelled_only else pl.coalesce(labelled, bare),
            sici=text.str.extract(_SICI).str.replace_all(" ", "", literal=True),
        )
        .select(found=pl.when(sici.str.starts_with(found)).then(sici).otherwise(_trimmed(found)))
        .select(
            # TeX doubles the hyphens of an ISBN. Elsewhere a double hyphen can be real.
            pl.when(found.str.contains("/97[89]-"))
            .then(found.str.replace_all("--", "-", literal=True))
            .otherwise(found)
        )
        .select(pl.when(~found.str.contains(_STUMP)).then(found))
        .to_series()
    )


def _rejoined(text: pl.Expr) -> pl.Expr:
    # A day in October, as in 22.10.2008/15, is no prefix.
    text = text.str.replace_all(r"\b[0-3]?[0-9]\.10\.(?:19|20)[0-9]{2}\b", " ")
    text = text.str.replace_all(r"\b10\. ?([0-9]{4,5}) ?/", "10.${1}/")
    text = text.str.replace_all(r"\b10\.([1-9][0-9]{0,2}) ([0-9]{1,3}/)", "10.${1}${2}")
    # Twice, for a DOI that is broken in several places.
    for before, after in _BREAKS * 2:
        text = text.str.replace_all(f"({before}) ({after})", "${1}${2}")
    return text


def _trimmed(doi: pl.Expr) -> pl.Expr:
    return without_tails(doi).str.extract(f"^({_PREFIX}.+)")
