"""What a title says of retraction: that the work is affected, or that it is a notice."""

import re

# A cheap test that every title with a signal passes.
TITLE_HINT = (
    r"(?i-u)retra[ct]|withdraw|remov(?:ed|al)|of concern|correction|erratum|errata|corrigend"
    r"|(?u:РЕТРАГ|ОТОЗВАН)"
)

_STATES = {
    "retraction": "RETRACTED|RETRACTAD[OA]|RETRATAD[OA]|РЕТРАГИРОВАН[АО]?|ОТОЗВАН[АО]?",
    "withdrawal": "WITHDRAWN",
    "removal": "REMOVED|TEMPORARY REMOVAL",
}
_THING = "(?:ARTICLE|PAPER|CHAPTER|BOOK|MANUSCRIPT|ABSTRACT|PREPRINT|ARTIGO|ARTÍCULO|СТАТЬЯ)"
# A hyphen between words makes a compound, as in "withdrawn-depressed".
_MARK = r"\s*(?:$|[:：.–—|]|-[\s-]|(?<=\s)-)"
_NOTICES = {
    "retraction": "retraction",
    "withdrawal": "withdrawal",
    "removal": "removal",
    "expression_of_concern": "expression of concern",
    "correction": "(?:correction|erratum|errata|corrigendum)",
}
_AUTHORITY = r"(?:(?:editorial|editor['’]?s?['’]?|publisher['’]?s?|authors?['’]?s?) )?"
_QUOTE = "[\"“‘'«„]"


def _affected(state: str) -> re.Pattern[str]:
    label = rf"(?:{_THING} )?(?:{state})(?: {_THING})?"
    return re.compile(
        rf"^\W{{0,3}}{label}(?:{_MARK}|\s*[\])*])"
        # Without a mark, the change of case shows where the label ends.
        rf"|^(?!REMOVED){label}(?:-[A-Z][a-z]| (?:[A-Z][a-z]|A [a-z]|{_QUOTE}))"
        rf"|[\[(]{label}[\])]\.?$"
        # The Royal Society of Chemistry's label. Unlike "Retracted:", no notice bears it.
        rf"|^(?i:(?:{state}) article):"
    )


def _notice(name: str) -> re.Pattern[str]:
    """Surgeons retract, and patients withdraw, so the bare word needs a mark or a quotation."""
    formal = rf"(?:(?:notice|statement|note) of {name}|{name} (?:notice|note|statement))"
    target = rf"(?:to|of|for|on|regarding)(?: (?:the )?(?:article|paper))?(?:\s*:|\s+{_QUOTE})"
    forms = [
        rf"^\W?{_AUTHORITY}{formal}(?:{_MARK}| (?:to|of|for|on|regarding)\b|\s*(?:\(|{_QUOTE}))",
        rf"^{name} for .{{1,40}} et al\b",
    ]
    # "Withdrawal: ..." is as often about a drug.
    if name in ("withdrawal", "removal"):
        forms.append(rf"^{name}(?:$| {target})")
    else:
        forms += (
            rf"^\W?{_AUTHORITY}{name}(?:{_MARK}|\]| to | {target}| {_QUOTE})",
            rf"[:(\[]\s*{name}[)\]]?\.?$",
        )
    if " " in name:
        forms.append(rf"^{_AUTHORITY}{name} (?:for|on|regarding) ")
    return re.compile("|".join(forms), re.IGNORECASE)


_RULES: list[tuple[re.Pattern[str], str, bool | None]] = [
    *((_affected(state), kind, False) for kind, state in _STATES.items()),
    *((_notice(name), kind, True) for kind, name in _NOTICES.items()),
    (re.compile(rf"(?i)^\W?retracted(?:{_MARK}|[\])])"), "retraction", None),
    (re.compile(rf"(?i)^\W?(?:withdrawn(?:{_MARK}|[\])])|withdrawal:)"), "withdrawal", None),
]


def title_signal(title: str) -> tuple[str, bool | None] | None:
    """The type of update, and whether the work is the notice: None when it could be either."""
    return next(((kind, is_notice) for rule, kind, is_notice in _RULES if rule.search(title)), None)
