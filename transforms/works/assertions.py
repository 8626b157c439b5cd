"""What each Crossmark assertion is about."""

import polars as pl

_CONFLICT = "conflict of interest"

# The first match wins. Ethics comes late because publishers file every declaration under that
# name, and only a label tells them apart.
_RULES = (
    # An assertion named for an editorial event is history in whatever group it stands.
    ("history", r"^(?:date.?)?(?:received|submitted|revised|accepted)\b"),
    (
        _CONFLICT,
        r"conflict|conflit|konflikt|competing|disclos|\bcoi\b|duality"
        r"|(?:financial|declarations?.of).interest|liens?.d.int[ée]r[êe]t",
    ),
    (
        "data availability",
        r"(?:data|code|materials?).{0,25}(?:availab|sharing|access)|availab.{0,25}(?:data|code)",
    ),
    ("funding", r"fund(?:ing|er|ed)|\bgrants?\b|financial.support|sponsorship|förderung"),
    ("peer review", r"peer.?review|referee|review.(?:process|status|method|type)"),
    ("copyright", r"copyright|licen[cs]|open.access"),
    ("other", r"contribut|acknowledg|publisher.s.note|disclaimer|authors?.{0,2}.information"),
    ("ethics", r"ethi[ck]|consent|animal|human.(?:rights|participants|subjects)|\birb\b"),
    (
        "history",
        r"history|publication.date|recei(?:v|pt)|\brev(?:ised|ision|.rec)|accept(?:ed|ance)"
        r"|submi(?:tted|ssion)|\bpublished|first.online|^online\b|\b[ep]pub\b"
        r"|(?:online|print).(?:publication|date)|rec[ei]bido|ace[ip]t[ao]|eingegangen|angenommen",
    ),
)
# Under these labels only the statement itself can tell.
_VAGUE_LABEL = r"^(?:|(?:statements? and |ethics )?declarations?|compliance with .*|einhaltung .*)$"
_CONFLICT_STATEMENT = r"(?i)conflicts?.of.interest|competing.(?:\w+.)?interest|interessenkonflikt"


def heading() -> pl.Expr:
    """An assertion's name and label as lower-case words."""
    return _words("name", "label")


def category() -> pl.Expr:
    by_labels = _words("name", "label", "group_name", "group_label").map_batches(
        _categories, return_dtype=pl.String
    )
    declares_conflicts = (
        pl.col("name").is_in(["Ethics", "ethics", "Declaration"])
        & _words("label", "group_label").str.contains(_VAGUE_LABEL)
        & pl.col("value").str.contains(_CONFLICT_STATEMENT)
    )
    return pl.when(declares_conflicts).then(pl.lit(_CONFLICT)).otherwise(by_labels)


def _categories(labels: pl.Series) -> pl.Series:
    """Labels repeat, so each distinct one is judged once."""
    distinct = labels.unique()
    matches = (
        pl.when(pl.first().str.contains(pattern)).then(pl.lit(name)) for name, pattern in _RULES
    )
    found = distinct.to_frame().select(pl.coalesce(*matches, pl.lit("other"))).to_series()
    return labels.replace_strict(distinct, found, return_dtype=pl.String)


def _words(*columns: str) -> pl.Expr:
    joined = pl.concat_str(columns, separator=" ", ignore_nulls=True)
    return joined.str.to_lowercase().str.replace_all("_", " ", literal=True)
