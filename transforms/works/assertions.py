"""What each Crossmark assertion is about."""

import polars as pl

from crossduck.transforms.cleaning.written_dates import folded
from crossduck.transforms.works.event_words import DAY_FIRST_WORDS

_CONFLICT = "conflict of interest"

# The first match wins. Ethics comes late because publishers file every declaration under that
# name, and only a label tells them apart.
_RULES = (
    # An assertion named for an editorial event is history in whatever group it stands.
    ("history", r"^(?:date.?)?(?:received|submitted|revised|accepted)\b"),
    (
        _CONFLICT,
        r"conflict|conflit|konflikt|competing|disclos|\bcoi\b|duality"
        r"|(?:financial|declarations?.of).interest|liens?.d.interet|конфликт|cikar catis",
    ),
    (
        "data availability",
        r"(?:data|code|materials?).{0,25}(?:availab|sharing|access)|availab.{0,25}(?:data|code)",
    ),
    (
        "funding",
        r"fund(?:ing|er|ed)|\bgrants?\b|financial.support|sponsorship|forderung"
        r"|finan[cz]iam|финансир",
    ),
    ("peer review", r"peer.?review|referee|review.(?:process|status|method|type)"),
    ("copyright", r"copyright|licen[cs]|open.access"),
    (
        "other",
        r"contribut|acknowledg|publisher.s.note|disclaimer|authors?.{0,2}.information"
        r"|guarantor|statistics|methodology|checklist|\bpresentation|artificial.intelligence"
        r"|trials?.regist|study.protocol$|cohorts?.overlap",
    ),
    (
        "ethics",
        r"ethi[ck]|consent|animal|human.(?:rights|participants|subjects)|\birb\b"
        r"|\beti[ck]|\bэти[кч]",
    ),
    (
        "history",
        r"histor[yi]|publication.date|recei(?:v|pt)|\brev(?:ised|ision|.rec)|accept(?:ed|ance)"
        r"|approved$|date.approved|submi(?:tted|ssion)|\bpublished|first.online|^online\b|\b[ep]pub\b"
        rf"|(?:online|print).(?:publication|date)|истори|cronologia|{DAY_FIRST_WORDS}",
    ),
)
# Under these labels only the statement itself can tell.
_VAGUE_LABEL = (
    r"^(?:\W|ethics?|ethical|statements?|and|declarations?|standards?|notes?|additional|information"
    r"|compliance with .*|einhaltung .*)*$"
)
_STATEMENTS = (
    # One that opens with approval or consent is about those, whatever else it mentions.
    ("ethics", r"^.{0,60}(?:ethic(?:s|al) (?:approval|committee)|informed consent)"),
    (
        _CONFLICT,
        r"conflicts?.(?:of.)?interest|(?:competing|conflicting).(?:\w+.){0,3}interest"
        r"|interessenkonflikt|no (?:\w+ )?conflicts?\b"
        r"|(?:nothing|interests?) to (?:disclose|declare)",
    ),
    ("funding", r"^funding\b|^th(?:is|e) \w+ (?:was|is) (?:funded|supported) by"),
    ("data availability", r"^(?:data|code) availability|^availability of (?:data|code)"),
)


def heading() -> pl.Expr:
    """An assertion's name and label as folded words."""
    return _words(_joined("name", "label"))


def category() -> pl.Expr:
    columns = ("name", "label", "group_label", "value")
    labels = _joined("name", "label", "group_name", "group_label")
    return pl.struct(*columns, labels=labels).map_batches(_categories, return_dtype=pl.String)


def _categories(assertions: pl.Series) -> pl.Series:
    """Labels repeat, so each distinct one is judged once."""
    frame = assertions.struct.unnest()
    distinct = frame["labels"].unique()
    judged = _first_match(distinct.to_frame().select(_words(pl.first())), _RULES).fill_null("other")
    found = frame["labels"].replace_strict(distinct, judged, return_dtype=pl.String)
    declared = frame["name"].is_in(["Ethics", "ethics", "Declaration"]).arg_true()
    if declared.is_empty():
        return found
    is_vague = _words(_joined("label", "group_label")).str.contains(_VAGUE_LABEL)
    statements = frame[declared].select(pl.when(is_vague).then("value").str.to_lowercase())
    stated = _first_match(statements, _STATEMENTS)
    return found.scatter(declared, stated.fill_null(found.gather(declared)))


def _first_match(texts: pl.DataFrame, rules: tuple[tuple[str, str], ...]) -> pl.Series:
    matches = (
        pl.when(pl.first().str.contains(pattern)).then(pl.lit(name)) for name, pattern in rules
    )
    return texts.select(pl.coalesce(matches)).to_series()


def _joined(*columns: str) -> pl.Expr:
    return pl.concat_str(columns, separator=" ", ignore_nulls=True)


def _words(labels: pl.Expr) -> pl.Expr:
    return folded(labels).str.replace_all("_", " ", literal=True)
