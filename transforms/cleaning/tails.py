"""What gets stuck to the end of a typed DOI. Registered DOIs end in all of these too."""

import re

import polars as pl

_PAGES = (
    "abstract|abs|full|fulltext|full-text|e?pdf|epub|html?|meta|metrics|short|long|summary"
    "|references|figures|tables|suppinfo|download"
)
_TAILS = (
    r"[.,;:!?)\]}>/'\"’”»。，；]$",
    rf"[/.](?:{_PAGES})(?:\+html)?$",
    r"/(?:asset|attachment|suppl_file|tables|figures)/.*$",
    r"[ (\[]*(?:(?:pubmed ?)?pmc?id|pubmed:).*$",
    r" ?(?:\((?:1[89]|20)[0-9]{2}[a-z]?\)|\[(?:1[89]|20)[0-9]{2}[a-z]?\])$",
    r"[ (\[<]*(?:https?:/|www\.).*$",
    r"[?#;][a-z_]+=.*$",
)
_WORDS = r"pmc?id|pubmed|http|www\.|=|/(?:asset|attachment|suppl_file|tables|figures)"
_PATTERNS = [re.compile(tail) for tail in _TAILS]
# A bracket that closes one within the DOI is not the punctuation of the first pattern.
_OPENING = {")": "(", "]": "[", ">": "<"}
_IS_DOI = re.compile(r"10\.[0-9.]+/.")
# Bounds the rows that a run of punctuation could make.
_MOST_READINGS = 12


def has_tail(dois: pl.Series) -> pl.Series:
    """Nearly all DOIs end in a digit and hold no word of a tail, which is quick to see."""
    is_suspect = dois.str.contains("[^0-9]$") | dois.str.contains(_WORDS)
    suspects = is_suspect.arg_true()
    return is_suspect.scatter(suspects, dois.gather(suspects).str.contains("|".join(_TAILS)))


def shorter_dois(dois: pl.Series) -> pl.Series:
    """For each DOI its readings without one or more tails, longest first; null for none."""
    tailed = dois.filter(has_tail(dois)).unique()
    readings = pl.Series([_readings(doi) or None for doi in tailed], dtype=pl.List(pl.String))
    found = pl.DataFrame({"doi": tailed, "readings": readings})
    return dois.to_frame("doi").join(found, on="doi", how="left", maintain_order="left")["readings"]


def _readings(doi: str) -> list[str]:
    found = [doi]
    for longer in found:
        opening = _OPENING.get(longer[-1])
        is_paired = opening and longer.count(opening) >= longer.count(longer[-1])
        for pattern in _PATTERNS[1:] if is_paired else _PATTERNS:
            shorter = pattern.sub("", longer).rstrip()
            if shorter not in found and _IS_DOI.match(shorter) and len(found) <= _MOST_READINGS:
                found.append(shorter)
    return sorted(found[1:], key=len, reverse=True)
