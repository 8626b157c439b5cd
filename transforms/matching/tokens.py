"""Cuts names and addresses into terms, in the same way for the registry and for what is sought."""

import polars as pl

from crossduck.transforms.matching import words

# What stands between a term and the one before it.
NOTHING, OF, AND, DASH, COMMA, END = range(6)

_LETTERS = {"ß": "ss", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "đ": "d", "Đ": "D", "ı": "i"}
_LETTERS |= {"æ": "ae", "Æ": "Ae", "œ": "oe", "#TAB#": " ", "#N#": " "}
_ACCENT = r"[\u0300-\u036f\u00ad]"
_REWRITES = (
    (r"['’‘`ʼ?]s\b", ""),
    (r"\S+@\S+|https?://\S+|</?\w+>|\b[Ee]-?mail\b", ","),
    (r"(?i)\b(xi|tai|huai|lu|ya|yan|chang)['’ ] ?an\b", "${1}an"),
    (
        r"\b(\p{Lu})\. ?(\p{Lu})\. ?(\p{Lu})(?:\.(\p{Lu}))?(?:\.(\p{Lu}))?(?:\.(\p{Lu}))?\b",
        "$1$2$3$4$5$6",
    ),
    (r"\bS\.p\.A\b", "SpA"),
    (r"\bMember,? (?:of )?[A-Z]{3,5}\b", ","),
    # Some journal software deposits a name as PHP stores it.
    (r'\ba:\d+:\{|\bs:\d+:(?:"[a-z]{2}(?:_[A-Z]{2})?")?', ","),
    (r"\b(\p{Lu})(?:\. ?| ?& ?)(\p{Lu})\b", "$1$2"),
    (r"\b([A-Z]{2})&([A-Z])\b", "$1$2"),
    # These numerals would be taken for initials.
    *(
        (rf"([a-z])[ -]{numeral}( ?[,;()]| \d|$)", f"$1 {number}$2")
        for numeral, number in (("I", "1st"), ("V", "5th"), ("X", "10th"))
    ),
    (r"\b(Universit\w+ (?:of |de )?\w+) I ([A-Z][a-z])", "$1 1st $2"),
    (r" \p{Pd}+ |—", "/"),
    (r"(?i)\b(?:United States(?: of America)?|USA)\b", "US"),
    (r"(?i)\bUnited Kingdom\b", "UK"),
    (r"New York City(,|\.?$)", "New York$1"),
    (r"(?i)\b(?:universitae?ts|uni-?)klinik(?:um)?\b", "University Hospital"),
    (r"\bVeterans'? (?:Affairs|Administration) (Med|Health|Hosp)", "VA $1"),
    (r"\bU\.? of\b", "University of"),
    (r" of([A-Z][a-z])", " of $1"),
    (r"([a-z]) U\.(,|$)", "$1 University$2"),
    (r"\bMPI (for|fu?e?r|of)\b", "Max Planck Institute $1"),
    (r"\bTU ([A-Z][a-z])", "Technical University $1"),
    (r"\bUniversit\w*['’]? degli [Ss]tudi\b", "University"),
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


def plain(texts: pl.Series) -> pl.Series:
    """Without accents, markup, e-mail addresses and the dots between initials."""
    texts = (
        texts.str.replace_all("[¨´˜¸ˇ˘˚ˆʻ]", "").str.normalize("NFKD").str.replace_many(_LETTERS)
    )
    texts = texts.str.replace_all(_ACCENT, "")
    # Few texts need any of these, and one search for all is cheaper than one for each.
    due = texts.str.contains(_quick("|".join(f"(?:{each})" for each, _ in _REWRITES))).arg_true()
    rewritten = texts.gather(due)
    for pattern, replacement in _REWRITES:
        rewritten = rewritten.str.replace_all(_quick(pattern), replacement)
    return texts.scatter(due, rewritten)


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
        plain(texts)
        .str.extract_all(_quick(_TOKEN))
        .to_frame("written")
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
