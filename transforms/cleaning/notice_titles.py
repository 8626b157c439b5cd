"""What a title says of retraction: that the work is affected, or that it is a notice."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

from crossduck.transforms.cleaning import notice_words as words

# A hyphen between words makes a compound, as in "withdrawn-depressed".
_MARK = r"\s*(?:$|[:.–—―|]|-[\s-]|(?<=\s)[-/])"
# Before a label or a notice's name that ends a title.
_LAST_MARK = r"(?:[:(\[–—]|\s-)\s*"
_QUOTE = "[\"“‘'«„]"
_AUTHORITY = (
    r"(?:(?:editorial|editor['’]?s?['’]?|publisher['’]?s?|authors?['’]?s?|article|makale"
    r"|temporary|updated?) )?"
)
_GONE = ("retraction", "withdrawal", "removal")
# Behind a label, these say why it is there, and are no part of the labelled title.
_LABEL_AGAIN = (
    r"(?i)^(?:duplicate[ \w]{0,12}:\s*|.{0,20}(?:retract(?:ed|ion no)|withdraw(?:n|al no)).*)"
)


class Signal(NamedTuple):
    type: str
    # None when the title is given both to notices and to the works that they are about.
    is_notice: bool | None
    # What a label is put on, or the response that a notice is about.
    labelled_title: str | None = None
    # That is the title of a corrigendum, letter or reply.
    is_response: bool = False


def title_signal(title: str) -> Signal | None:
    title = _without_accents(title)
    for rule, kind, is_notice in _rules():
        if found := rule.search(title):
            rest = (title[: found.start()] + title[found.end() :]).strip(" :.–—-")
            if is_notice:
                subject = re.sub(rf"^(?:(?:{words.ABOUT})\b)?\W*", "", rest)
                if kind in _GONE and _is_response(subject):
                    return Signal(kind, True, subject, True)
                return Signal(kind, True)
            rest = re.sub(_LABEL_AGAIN, "", rest)
            is_response = _is_response(rest)
            # "Retracted: Reply to ..." may still be the notice for that reply.
            if is_response and kind != "retraction":
                is_notice = False
            return Signal(kind, is_notice, rest or None, is_response)
    return None


def _is_response(title: str) -> bool:
    for rule, kind, is_notice in _rules():
        if is_notice and rule.search(title):
            return kind not in _GONE
    return re.search(words.RESPONSES, title, re.IGNORECASE) is not None


def _without_accents(title: str) -> str:
    if title.isascii():
        return title
    parts = unicodedata.normalize("NFKD", title).replace("ı", "i").replace("‐", "-")
    return unicodedata.normalize("NFC", re.sub("(?i)(?<!retire)[\u0300-\u036f]", "", parts))


@cache
def _rules() -> list[tuple[re.Pattern[str], str, bool | None]]:
    """The first that fits decides."""
    return [
        *((_affected(label), kind, False) for kind, label in words.LABELS.items()),
        *((_notice(kind, name), kind, True) for kind, name in words.NOTICES.items()),
        *((_either(kind), kind, None) for kind in _GONE),
    ]


def _affected(state: str) -> re.Pattern[str]:
    label = rf"(?:{words.WORK} )?(?:{state})(?: {words.WORK})?"
    return re.compile(
        rf"^\W{{0,3}}{label}(?:{_MARK}|\s*[\])*])"
        # Without a mark, the change of case shows where the label ends.
        rf"|^(?!REMOVED|RETIR){label}(?=-[A-Z][a-z]| (?:[A-Z][a-z]|A [a-z]|{_QUOTE}))"
        rf"|{_LAST_MARK}{label}[\])]?\.?$"
        r"|^(?i:th(?:is|e) (?:article|paper|chapter|manuscript|preprint) (?:has been|was|is) "
        rf"(?:{state}))\b"
        # As the Royal Society of Chemistry's "Retracted Article:". No notice bears such a label.
        rf"|^\W?(?i:(?:{state}) {words.WORK}|{words.WORK} (?:{state}))\s*[:\]]"
    )


def _notice(kind: str, names: str) -> re.Pattern[str]:
    """Surgeons retract, and patients withdraw, so the bare word needs a mark or a quotation."""
    name, about = f"(?:{names})", f"(?:{words.ABOUT})"
    formal = rf"(?:(?:{words.FORMAL_BEFORE}) {name}|{name} (?:{words.FORMAL_AFTER}))"
    work = rf"(?:{about}[ '’])?(?:(?:the|an?|published) ){{0,2}}{words.WORK}\b"
    target = rf"(?:{about}(?:\s*:|\s+{_QUOTE})|{work})"
    forms = [
        rf"^\W?{_AUTHORITY}{formal}(?:{_MARK}| {about}\b| {work}|\s*(?:[(\]]|{_QUOTE}))",
        rf"^{name} (?:for |of (?-i:[A-Z])).{{1,40}} et al\b",
        rf"^{name}(?:$| {target})",
        rf"^{words.WORK} {name}{_MARK}",
        rf" [–—-] (?-i:(?=[A-Z]{{6}})){name}\.?$",
    ]
    # "Withdrawal: ..." is as often about a drug.
    if kind not in ("withdrawal", "removal"):
        forms += (
            rf"^\W?{_AUTHORITY}{name}(?:{_MARK}|\]| to | {target}| {_QUOTE})",
            rf"{_LAST_MARK}{name}[)\]]?\.?$",
            rf"(?:^|\(){name} (?:of |\()vol\b",
        )
    if kind == "expression_of_concern":
        forms.append(rf"^{_AUTHORITY}{name} (?:for|on|regarding|about) ")
    return re.compile("|".join(forms), re.IGNORECASE)


def _either(kind: str) -> re.Pattern[str]:
    state = f"(?:{words.LABELS[kind]})"
    label = f"(?:{state}|(?:{words.NOTICES[kind]})s?)"
    return re.compile(rf"^\W?{label}(?:{_MARK}|[\])])|[\[(]{state}[\])]\.?$", re.IGNORECASE)
