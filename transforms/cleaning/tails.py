"""What gets stuck to the end of a typed DOI. Registered DOIs end in all of these too."""

import re
from typing import TYPE_CHECKING

# `show` reads a typed DOI, and starts without polars.
if TYPE_CHECKING:
    import polars as pl

_PAGE = (
    r"(?:abstract|abs|full|full-?text|e?pdf|epub|html?|xml|meta|metrics|short|long|summary|cover"
    r"|references|figures|tables|suppinfo|download|bibtex|citedby|supplementary-material"
    r"|article-info)"
)
_YEAR = "(?:1[89]|20)[0-9]{2}[a-z]?"
_NEXT_PHRASE = "(?:accessed|retrieved|available|epub|pubmed)"
# Each pattern is read by both Python and polars.
_TAILS = (
    r"[.,;:!?/'\"’”»。，；*`_=~-]",
    rf"[/.]{_PAGE}|\+html",
    rf"/(?:{_PAGE}|asset|attachment|suppl_file)/.*",
    r"[?#;&][a-z_]+=.*",
    r"[ (\[]{0,3}(?:(?:pubmed ?)?pmc?id|pubmed:|https?:).*",
    r"<https?:.*|[ .,;(\[<]www\..*",
    rf" \({_YEAR}\)| ?\[{_YEAR}\]",
    rf"\.(?:(?:doi|arxiv|url):|pmc[0-9]).*|\.is[sb]n|[.(]{_NEXT_PHRASE}(?:[^a-z].*)?",
)
# These are tails only behind their first group.
_TAILS_IN_CONTEXT = (
    rf"([0-9])(?:{_NEXT_PHRASE}|crossref|www\..*)",
    # In the ASCE's "(2004)130:10(1987)", the last number is a page.
    rf"^([^()]+?|[^:]+?)\.?\({_YEAR}\)",
    # Only DOIs of the American Chemical Society, which have no other punctuation, end in a plus.
    r"([._-][^._/-]*)\+",
    # bioRxiv, medRxiv and arXiv give all versions one DOI.
    r"^(10\.1101/[0-9.]+|10\.48550/arxiv\.[0-9.]+)v[0-9]+",
    # Oxford's pages add an id of their own, and the name of a PDF.
    r"^(10\.1093/.*[a-z][0-9]{3})/[0-9]{6,9}(?:/[^/]+)?",
)
# In a page's address, any last word is one. Numbers stay: without them, it may be a journal's DOI.
_TAILS_OF_ADDRESSES = r"()/[a-z_+-]+$", r"([^./])v[0-9]+$"
_OPENING = {")": "(", "]": "[", ">": "<", "}": "{"}

_PATTERNS = [f"()(?:{tail})$" for tail in _TAILS] + [f"{tail}$" for tail in _TAILS_IN_CONTEXT]
_ANY_TAIL = "|".join([r"[)\]>}]$", *_PATTERNS])
_IS_DOI = re.compile(r"10\.[0-9.]+/.")
# Bound the rows that a run of punctuation could make, and the time that a page of text could take.
_MOST_READINGS = 12
_LONGEST_DOI = 2000


def shorter_readings(doi: str, *, is_address: bool = False) -> list[str]:
    """A lower-case DOI without one or more tails, longest first. Only a look-up can choose."""
    patterns = [*_PATTERNS, *_TAILS_OF_ADDRESSES] if is_address else _PATTERNS
    found = [doi] if 0 < len(doi) <= _LONGEST_DOI else []
    for longer in found:
        readings = [re.sub(pattern, r"\1", longer).rstrip() for pattern in patterns]
        # A bracket that closes one within the DOI is no tail.
        last = longer[-1]
        if last in _OPENING and longer.count(last) > longer.count(_OPENING[last]):
            readings.append(longer[:-1].rstrip())
        for shorter in readings:
            if shorter not in found and _IS_DOI.match(shorter) and len(found) <= _MOST_READINGS:
                found.append(shorter)
    return sorted(found[1:], key=len, reverse=True)


def without_tails(doi: "pl.Expr") -> "pl.Expr":
    """The shortest reading of a DOI whose brackets are paired, for when nothing can be asked."""
    doi = doi.str.replace(f"(?:{'|'.join(_TAILS)})+$", "")
    for tail in _TAILS_IN_CONTEXT:
        doi = doi.str.replace(f"{tail}$", "${1}")
    return doi


def has_tail(dois: "pl.Series") -> "pl.Series":
    return dois.str.contains(_ANY_TAIL)


def shorter_dois(dois: "pl.Series") -> "pl.Series":
    """The shorter readings of each DOI; null for none."""
    import polars as pl

    tailed = dois.filter(has_tail(dois)).unique()
    readings = pl.Series(
        [shorter_readings(doi) or None for doi in tailed], dtype=pl.List(pl.String)
    )
    found = pl.DataFrame({"doi": tailed, "readings": readings})
    return dois.to_frame("doi").join(found, on="doi", how="left", maintain_order="left")["readings"]
