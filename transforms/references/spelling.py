"""One spelling for what references and records write in many ways."""

from collections.abc import Callable

import polars as pl

from crossduck.transforms.cleaning.finding import rows_matching

_LETTERS = {"ß": "ss", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe"}
# One side often has the letter, and the other its name.
_LETTERS |= {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "κ": "kappa"}
_MARKS = {"&amp;": "and", "&": "and", "№": "no"}
_MARKS |= dict.fromkeys("‐‑‒–—―−", "-") | dict.fromkeys("‘’ʼ", "'") | dict.fromkeys("“”", '"')
# Accents that a PDF has set beside their letters.
_MARKS |= dict.fromkeys("\u00ad¨´˜¸ˇ˘˚ˆ", "")
_UNPLAIN = r"[^\x00-\x7f]|[<&\\]"
_MARKUP = r"</?[a-z][\w:-]*(?:\s[^<>]*)?/?>|\\[a-z]+|\p{Mn}"
# Of a folded text, in which all that is not ASCII is a letter.
LETTER = r"[a-z\x80-\x{10ffff}]"
_NO_LETTER_OR_DIGIT = r"[\x00-/:-`{-\x7f]+"
_ROMAN = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx"
_ARABIC = {word: str(n) for n, word in enumerate(_ROMAN.split(), 1)}
_ARABIC |= {"one": "1", "two": "2", "three": "3", "four": "4"}


def folded(texts: pl.Expr) -> pl.Expr:
    """In lower case, without accents and markup, and with ASCII's punctuation only."""
    return texts.map_batches(_fold, pl.String, is_elementwise=True)


def with_folded(frame: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """In one pass, which compiles the patterns once."""
    texts = _fold(pl.concat([frame[name] for name in columns], rechunk=True))
    return frame.with_columns(
        texts.slice(place * len(frame), len(frame)).alias(name)
        for place, name in enumerate(columns)
    )


def _fold(texts: pl.Series) -> pl.Series:
    """Each step is dearer than the one before, and fewer texts need it."""
    return _where(texts.str.to_lowercase(), _UNPLAIN, _with_plain_marks)


def _with_plain_marks(texts: pl.Series) -> pl.Series:
    return _where(texts.str.replace_many(_MARKS, leftmost=True), _UNPLAIN, _without_accents)


def _without_accents(texts: pl.Series) -> pl.Series:
    return (
        texts.str.normalize("NFKD")
        .str.replace_many(_LETTERS)
        .str.replace_all(_MARKUP, "")
        .str.replace_all(r"[^\x00-\x7f\pL\pM]", ",")
    )


def _where(texts: pl.Series, pattern: str, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    rows = rows_matching(texts, pattern)
    return texts.scatter(rows, change(texts.gather(rows))) if len(rows) else texts


def squashed(texts: pl.Expr) -> pl.Expr:
    """Letters and digits alone, since hyphens and line ends part words in different places."""
    return texts.str.replace_all(_NO_LETTER_OR_DIGIT, "")


def phrases(texts: pl.Expr) -> pl.Expr:
    """Squashed, but with one | wherever punctuation or a number parts the text."""
    parted = texts.str.replace_all(r"\s-+\s|--|[!-&(-,./:-@\[-`{-~]| '|' ", "|")
    joined = parted.str.replace_all(r"[\s'-]+", "").str.replace_all(r"\d+", "|$0|")
    return pl.format("|{}|", joined).str.replace_all(r"\|\|+", "|")


def words(texts: pl.Expr) -> pl.Expr:
    return texts.str.replace_all(r"-\s+|'", "").str.extract_all(f"{LETTER}+")


def long_words(texts: pl.Expr) -> pl.Expr:
    return texts.str.extract_all(f"{LETTER}{{4,}}").list.unique()


def first_number(texts: pl.Expr) -> pl.Expr:
    """Of `vol. 09` or `e1234-e1240`. Null for `000`, which stands for a page to come."""
    return texts.str.extract(r"[1-9][0-9]*", 0)


def numerals(texts: pl.Expr) -> pl.Expr:
    """The numbers in a text, Roman ones too, in Arabic digits."""
    found = texts.str.extract_all(r"[1-9][0-9]*|(?-u:\b)[ivx]{1,5}(?-u:\b)")
    return found.list.eval(arabic(pl.element()))


def arabic(numeral: pl.Expr) -> pl.Expr:
    return numeral.replace(_ARABIC)


def is_latin(texts: pl.Expr) -> pl.Expr:
    """Mostly: a title in another script may hold a Latin name or formula."""
    return texts.str.len_bytes() * 2 < texts.str.len_chars() * 3
