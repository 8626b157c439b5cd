"""Cuts names and addresses into terms, in the same way for the registry and for what is sought."""

import polars as pl

from crossduck.transforms.matching import words

# What stands between a term and the one before it.
NOTHING, OF, AND, DASH, COMMA, END = range(6)

_LETTERS = {"ß": "ss", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "đ": "d", "Đ": "D", "ı": "i"}
_LETTERS |= {"æ": "ae", "Æ": "Ae", "œ": "oe", "#TAB#": " ", "#N#": " "}
_REWRITES = (
    (r"[\u0300-\u036f\u00ad]|['’‘`ʼ?]s\b", ""),
    (r"\S+@\S+|https?://\S+|</?\w+>", ","),
    (r"\b(\p{Lu})\. ?(\p{Lu})\. ?(\p{Lu})\b", "$1$2$3"),
    (r"\b(\p{Lu})(?:\. ?| ?& ?)(\p{Lu})\b", "$1$2"),
    (r" \p{Pd}+ |—", "/"),
    (r"(?i)\b(?:United States(?: of America)?|USA)\b", "US"),
    (r"(?i)\bUnited Kingdom\b", "UK"),
    (r"New York City(,|\.?$)", "New York$1"),
    (r"(?i)\b(?:universitae?ts|uni-?)klinik(?:um)?\b", "University Hospital"),
    (r"\bVeterans'? (?:Affairs|Administration) (Med|Health|Hosp)", "VA $1"),
    (r"\bU\.? of\b", "University of"),
    (r"\bUniversit\w* degli [Ss]tudi\b", "University"),
    (r"\bUniversity (?:Park(?:way)?|Road|Rd|Ave(?:nue)?|Drive|Blvd|Boulevard|Street)\b", ","),
)
_TOKEN = r"\p{Han}|[\pL\pM--\p{Han}]+\.?|\d+(?:st|nd|rd|th)?\b|\d+|[,;:()\[\]|/&\n]|  "
_GAPS = {
    **dict.fromkeys(words.OF, OF),
    **dict.fromkeys((*words.AND, "&"), AND),
    **dict.fromkeys(("/", "  "), DASH),
    **dict.fromkeys(",:()[]|\n", COMMA),
    ";": END,
}
_STARTS = f"^({'|'.join(words.SAME_BY_START)})"


def plain(texts: pl.Expr) -> pl.Expr:
    """Without accents, markup, e-mail addresses and the dots between initials."""
    texts = texts.str.replace_all("[¨´˜¸ˇ˘˚ˆ]", "").str.normalize("NFKD").str.replace_many(_LETTERS)
    for pattern, replacement in _REWRITES:
        texts = texts.str.replace_all(_quick(pattern), replacement)
    return texts


def _quick(pattern: str) -> str:
    """Word boundaries by ASCII alone keep the regular expression engine on its fast path."""
    return pattern.replace(r"\b", r"(?-u:\b)")


def term(word: pl.Expr) -> pl.Expr:
    """One spelling for a lower-case word's languages, abbreviations, plurals and umlauts."""
    by_start = word.str.extract(_STARTS).replace(words.SAME_BY_START)
    stem = (
        word.str.replace(r"ae([cdmo]|st)", "e$1")
        .str.replace_all(r"([aou])e(\w)", "$1$2")
        .str.replace(r"^(\w{3,})ies$", "${1}y")
        .str.replace(r"^(\w{3,}[^su])s$", "$1")
    )
    return pl.coalesce(
        word.replace_strict(words.SAME, default=None),
        by_start,
        pl.when(word.is_in(words.COMMON)).then(word),
        stem.replace({word.removesuffix("s"): word for word in words.COMMON if word[-1] == "s"}),
    )


def tokenise(texts: pl.Series) -> pl.DataFrame:
    """One row for each term, in order: row (of texts), written, word, term and the gap before."""
    pieces = (
        texts.to_frame("text")
        .select(written=plain(pl.col("text")).str.extract_all(_quick(_TOKEN)))
        .with_row_index("row")
        .explode("written")
        .drop_nulls()
    )
    written, word = pl.col("written"), pl.col("word")
    is_initial = word.str.contains(r"^[\p{Latin}\p{Cyrillic}]$")
    vocabulary = (
        pieces.select(written.unique())
        .with_columns(word=written.str.to_lowercase().str.strip_suffix("."))
        .with_columns(
            term=term(word),
            filler=pl.coalesce(
                word.replace_strict(_GAPS, default=None, return_dtype=pl.UInt8),
                pl.when(is_initial).then(pl.lit(NOTHING, pl.UInt8)),
            ),
        )
    )
    filler = pl.col("filler")
    tokens = pieces.join(vocabulary, on="written", how="left", maintain_order="left")
    row = pl.col("row")
    # The strongest of the fillers since the last term, by a running maximum that each term resets.
    starts = filler.is_null().shift(1, fill_value=True) | (row != row.shift(1)).fill_null(True)
    floor = starts.cum_sum().cast(pl.Int64) * 8
    gap = (floor + filler.fill_null(NOTHING)).cum_max() - floor
    return (
        tokens.with_columns(gap=gap.cast(pl.UInt8))
        .filter(filler.is_null())
        .select("row", "written", "word", "term", "gap")
    )


def phrases(texts: list[str]) -> list[tuple[str, ...]]:
    """The terms of each text."""
    grouped = tokenise(pl.Series(texts, dtype=pl.String)).group_by("row").agg("term")
    found = dict(grouped.iter_rows())
    return [tuple(found.get(row, ())) for row in range(len(texts))]
