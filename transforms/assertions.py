"""What each Crossmark assertion is about."""

import polars as pl

_CONFLICT = r"conflicts?.of.interest|conflicting.interest|competing.(?:\w+.)?interest"

# The first match wins. Ethics comes late because publishers file every declaration under that
# name, and only a label tells them apart.
_CATEGORIES = {
    "conflict of interest": (
        r"conflict|conflit|konflikt|competing|disclos|\bcoi\b|duality|(?:financial|of).interest"
        r"|liens?.d.int[ée]r[êe]t|belangen"
    ),
    "data availability": (
        r"(?:data|code|materials?).{0,25}(?:availab|sharing|access)|availab.{0,25}(?:data|code)"
    ),
    "funding": r"fund(?:ing|er|ed)|\bgrants?\b|financial.support|sponsorship|förderung",
    "peer review": r"peer.?review|referee|review.(?:process|status|method|type)",
    "history": (
        r"history|publication.dates?|receiv|\brevis(?:ed|ion)|accept(?:ed|ance)|submi(?:tted|ssion)"
        r"|\bpublished|first.online|\bepub\b|(?:online|print).(?:publication|date)"
    ),
    "copyright": r"copyright|licen[cs]|open.access",
    "other": r"contribut|acknowledg|publisher.s.note|disclaimer|authors?.{0,2}.information",
    "ethics": r"ethi[ck]|consent|animal|human.(?:rights|participants|subjects)|\birb\b",
}
# Under these labels only the statement itself can tell.
_VAGUE_LABEL = (
    r"^(?:|declarations?|statements?(?: and declarations)?|compliance with .*|einhaltung .*)$"
)


def heading() -> pl.Expr:
    """An assertion's name and label as lower-case words."""
    return _words("name", "label")


def category() -> pl.Expr:
    words = _words("name", "label", "group_name", "group_label")
    by_labels = pl.coalesce(
        *(
            pl.when(words.str.contains(pattern)).then(pl.lit(name))
            for name, pattern in _CATEGORIES.items()
        ),
        pl.lit("other"),
    )
    declares_conflicts = (
        pl.col("name").str.contains("(?i)^(?:ethics|declarations?)$")
        & _words("label", "group_label").str.contains(_VAGUE_LABEL)
        & pl.col("value").str.contains(f"(?i){_CONFLICT}")
    )
    return pl.when(declares_conflicts).then(pl.lit("conflict of interest")).otherwise(by_labels)


def _words(*columns: str) -> pl.Expr:
    joined = pl.concat_str(columns, separator=" ", ignore_nulls=True)
    return joined.str.to_lowercase().str.replace_all("_", " ", literal=True)
