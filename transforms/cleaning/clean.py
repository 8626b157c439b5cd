"""One form for text and identifiers."""

from collections.abc import Callable

import polars as pl

from crossduck.transforms.cleaning.finding import rows_matching
from crossduck.transforms.cleaning.markup import plain_string, plain_text

__all__ = [
    "DOI_PATTERN",
    "doi",
    "funder_doi",
    "isbn",
    "issn",
    "member_id",
    "orcid",
    "plain_string",
    "plain_text",
    "prefix",
    "raw_if_changed",
    "reference_year",
    "ror_id",
    "text",
    "work_doi",
]

DOI_PATTERN = r"^10\.[0-9]{4,9}(?:\.[0-9]+)*/\S+$"

_DOI_LEAD = r"^(?:(?:https?://)?(?:www\.|dx\.)?doi\.org/|(?:urn:|info:)?doi\s*[:/]?\s*)+"
_DASHES = "[\u2010-\u2015\u2212\ufe58\ufe63\uff0d]"
_INVISIBLE = "[\u00ad\u200b-\u200f\u2060\ufeff]"
_ESCAPES = {
    **{f"%{ord(sign):02x}": sign for sign in "<>()[]:;/#+,"},
    "&lt;": "<",
    "&gt;": ">",
    "&amp;": "&",
}


def text(value: pl.Expr) -> pl.Expr:
    """Trimmed, and null when nothing is left."""
    trimmed = value.str.strip_chars()
    return pl.when(trimmed.str.len_bytes() > 0).then(trimmed)


def raw_if_changed(raw: pl.Expr, clean: pl.Expr) -> pl.Expr:
    return pl.when(raw.ne_missing(clean.cast(pl.String)) & (raw.str.len_bytes() > 0)).then(raw)


def work_doi(value: pl.Expr) -> pl.Expr:
    """A record's own DOI, or null. It is never repaired: that could make two works one."""
    bare = value.str.strip_chars().str.to_lowercase().str.replace(_DOI_LEAD, "")
    return pl.when(bare.str.contains(r"^10\.[0-9][0-9.]*/\P{Cc}+$")).then(bare)


def doi(value: pl.Expr) -> pl.Expr:
    """A DOI that someone typed, with the usual slips mended. It may still be malformed."""
    return _mend(value.str.to_lowercase(), r"^10\.[!-$'-~]+$", _repair_doi)


def _repair_doi(value: pl.Expr) -> pl.Expr:
    mended = (
        value.str.replace_all(_INVISIBLE, "")
        .str.strip_chars()
        .str.replace_all(_DASHES, "-")
        .str.replace_many(_ESCAPES)
        .str.replace(_DOI_LEAD, "")
        .str.replace(r"^(10\.[0-9]+)\s*/\s*", "$1/")
    )
    # After a space comes either the rest of the DOI or other text. Cut only where that is plain.
    before_text = mended.str.extract(
        r"^(10\.[0-9]{4,9}/\S*[^\s.,;/_-])[.,;]?\s+(?:10\.[0-9]{4,9}/|[(\[]?[a-z]{3,}(?:[:\s]|$))"
    )
    return text(pl.coalesce(before_text, mended))


def funder_doi(value: pl.Expr) -> pl.Expr:
    """Deposits hold bare registry numbers, and whole URLs behind a second prefix."""
    clean = doi(value)
    number = clean.str.extract(r"(?:^|10\.13039/)([0-9]{9,12})$")
    return pl.coalesce(pl.lit("10.13039/") + number, clean)


def orcid(value: pl.Expr) -> pl.Expr:
    groups = r"([0-9]{4})-?([0-9]{4})-?([0-9]{4})-?([0-9]{3}[0-9X])"
    bare = _compact(value).str.replace(r"^.*ORCID\.ORG/", "").str.strip_chars_end("/")
    return pl.when(bare.str.contains(f"^{groups}$")).then(bare.str.replace(groups, "$1-$2-$3-$4"))


def issn(value: pl.Expr) -> pl.Expr:
    def repair(odd: pl.Expr) -> pl.Expr:
        found = _compact(odd).str.extract(r"(?:^|/|ISSN:?)([0-9]{4}-?[0-9]{3}[0-9X])$")
        return found.str.head(4) + "-" + found.str.tail(4)

    return _mend(value, r"^[0-9]{4}-[0-9]{3}[0-9X]$", repair)


def isbn(value: pl.Expr) -> pl.Expr:
    def repair(odd: pl.Expr) -> pl.Expr:
        digits = _compact(odd).str.replace_all("-", "", literal=True)
        return digits.str.extract(r"(?:^|/|ISBN:?)([0-9]{13}|[0-9]{9}[0-9X])$")

    return _mend(value, r"^[0-9]{13}$", repair)


def ror_id(value: pl.Expr) -> pl.Expr:
    code = text(value).str.to_lowercase().str.extract(r"(?:^|ror\.org/)(0[a-z0-9]{6}[0-9]{2})/?$")
    return pl.lit("https://ror.org/") + code


def member_id(value: pl.Expr) -> pl.Expr:
    return text(value).str.extract(r"(?:^|/member/)([0-9]+)$").cast(pl.Int32, strict=False)


def prefix(value: pl.Expr) -> pl.Expr:
    return text(value.str.replace(r"^.*/prefix/", ""))


def reference_year(value: pl.Expr) -> pl.Expr:
    """The first year in `2020a`, `2006–2007` or `Aug 1990`."""

    def first_year(odd: pl.Expr) -> pl.Expr:
        return odd.str.extract(r"(?:^|[^0-9])([12][0-9]{3})(?:[^0-9]|$)")

    return _mend(value, r"^[12][0-9]{3}$", first_year).cast(pl.Int32)


def _compact(value: pl.Expr) -> pl.Expr:
    return value.str.to_uppercase().str.replace_all(_DASHES, "-").str.replace_all(r"\s", "")


def _mend(value: pl.Expr, sound: str, repair: Callable[[pl.Expr], pl.Expr]) -> pl.Expr:
    """Repair only the values that do not match `sound`. Most do, and a match is cheap."""

    def mend_batch(values: pl.Series) -> pl.Series:
        odd = rows_matching(values, sound, matches=False)
        if odd.is_empty():
            return values
        mended = values.gather(odd).to_frame("odd").select(repair(pl.col("odd"))).to_series()
        return values.clone().scatter(odd, mended)

    return value.map_batches(mend_batch, return_dtype=pl.String)
