"""What the words of a citation look like, in any style, and how they differ from a sentence."""

import re

_CAPITALS = "".join(filter(str.isupper, map(chr, [*range(0x530), *range(0x1E00, 0x1F00)])))
_UP = f"[{_CAPITALS}]"
_LOW = rf"[^\W\d_{_CAPITALS}]"
_IDEOGRAPH = "[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
_PARTICLE = r"(?:(?:v[ao]n|d[aeiou]s?|de[lnr]|della|l[ae]|te[nr]|el|al|zur?|op|'t)[ -]|[dl]['’] ?)"
_NAME = rf"{_PARTICLE}{{0,3}}{_UP}[^\s\d,.:;()\[\]]{{1,30}}+"
_FAMILY = rf"{_NAME}(?: (?:y )?{_NAME}){{0,2}}"
_FULL_NAME = rf"{_NAME}(?: {_UP}\.){{0,2}} {_FAMILY}"
_INITIALS = rf"{_UP}(?:[hu]\b)?(?:\.? ?-?{_UP}|-{_LOW}\b){{0,3}}(?!\w)"
_YEAR = r"(?<![\d/])(?:1[6-9]|20)\d\d(?!\d)"
_THEN = rf"(?: (?:Jr|Sr|II+|2nd|3rd))?(?: ?[,.:;&(]| and | et al| {_YEAR}|$)"
_DASH = r"(?:--?|[‐‑‒–—−])"
_NUMBER = r"[A-Za-z]{0,3}\d{1,8}+"

# Doe JA,   Doe, J. A.   J. Doe,   J Doe, A Roe   林海音,   and a rule for the same authors again.
_PERSON = re.compile(
    rf"{_FAMILY}(?:,? Jr\.?)?(?:, ?| ){_INITIALS}{_THEN}"
    rf"|(?:{_UP}{_LOW}?\.[ -]?){{1,4}}{_FAMILY}(?: ?[,.:;]| and | & | et al| \()"
    rf"|{_FAMILY},? et al\.?,? \(?{_YEAR}[a-z]?\)?[.,:]"
    rf"|{_UP}{{1,3}} {_FAMILY}(?:, {_UP}{{1,3}} {_UP}| et al)"
    rf"|{_IDEOGRAPH}{{1,4}} ?{_IDEOGRAPH}{{1,3}} ?[,，、.．・:：(（]"
    r"|[-—–_]{2,9}[.,]? "
)
# Doe, Jane.   Jane Doe and   World Health Organization (2019).
_OTHER_AUTHOR = re.compile(
    rf"{_FAMILY}, {_FAMILY}(?: {_UP}\b)?(?:[.,;]| and | \()"
    rf"|{_FAMILY}, {_FAMILY} et al\."
    rf"|{_FULL_NAME}(?:, {_FULL_NAME}[,.]| and {_NAME} {_UP}|,? et al\b|, [\"“‘]{_UP})"
    rf"|{_NAME}(?: (?:{_NAME}|of|for|on|and|the|&|\(\w+\))){{0,12}}"
    rf"(?:[.,]? \({_YEAR}[a-z]?\)|\. {_YEAR}[a-z]?(?=\.))[.,:]?(?: [\"“‘']?{_UP}|$)"
)
_DATED = re.compile(rf"{_YEAR}|\b(?:[Ii]n press|[Ff]orthcoming|n\.d\.)")
# 41(2):112   41, 112   716 (2016) 31   vol. 41   pp. 112   and the Russian Т. 41. С. 112
_LOCATOR = re.compile(
    rf"(?<![\w.])(?!{_YEAR},)[A-Z]?\d{{1,4}}[A-Z]?(?: ?\([^()]{{1,20}}\) ?[:,]?| ?:|,(?= )) ?"
    rf"(?:pp?\. ?)?(?!{_YEAR}\b(?! ?{_DASH}))(?:{_NUMBER})(?![\d%]|\.\d| {_LOW}{{3}})"
    rf"|\b(?:[Vv]ol\.?|pp\.?|[ТС]\.) ?\d|[.,:] ?{_NUMBER} ?{_DASH} ?{_NUMBER}(?:[.,]|$)"
)
_IMPRINT = re.compile(
    rf"\b(?:Press|Publish\w+|Verlag|Books|Springer|Wiley|Elsevier|Routledge|[Tt]hesis|arXiv"
    rf"|[Dd]issertation|Proceedings|Working Paper|[Pp]reprint|ISBN)\b|{_LOW}: {_NAME}[;,.]"
)
_END = re.compile(
    rf"(?:(?!{_YEAR} ?{_DASH} ?{_YEAR})(?<![\w-]){_NUMBER} ?{_DASH} ?{_NUMBER}"
    rf"|\d\)? ?[:,] ?(?:{_NUMBER} ?{_DASH} ?)?(?!{_YEAR}\)){_NUMBER}|\d \({_YEAR}\)(?: ?\d+)?"
    rf"|\b(?i:doi:? ?\.?|in press|pmid:? ?\d+|pmc\d+|crossref|pubmed|google scholar)"
    rf"|(?:https?://|\b10 ?\. ?\d{{4,9}} ?/)(?:\S|(?<=[-./_]) )*\w|[;,] {_YEAR}(?=\.))[.;)\] ]*$"
)
_RUNS_ON = re.compile(r"(?:[-‐–,&]|\b(?:and|[Ii]n:?|by|of|the|[Ee]ds?\.?:))$")
# What a style puts after the pages.
_AFTERWORD = re.compile(
    r"[(\[<]?(?:https?:|www\.|10 ?\. ?\d{4}|(?:doi|pmid|pmcid|pmc\d+|pubmed|crossref|medline|arxiv"
    r"|google scholar|isbn|url|e?pub|available|retrieved|accessed|cited|published|reprinted"
    r"|discussion|errat(?:um|a)|(?:retraction|retracted|comment|correction|update) in)\b)",
    re.IGNORECASE,
)
_SENTENCE_WORD = re.compile(
    r"\b(?:[Ww]e|[Oo]ur|was|were|is|are|has|have|had|been|[Tt]his|[Tt]hese|that|which|who"
    r"|showed|found|reported|[Hh]owever)\b"
)
# A title in quotation marks may be a sentence, and an address is no words.
_QUOTED = re.compile(r"(?<=[,.:)] )[\"“‘][^\"“”]{1,300}?[\"”’](?=[,. ])")
_ADDRESS = re.compile(r"(?:https?:|www\.)\S++")
_NAMES_AND_YEAR = re.compile(
    rf"(?:(?:{_NAME}|{_UP}|and|et al|&)[.,;]{{0,2}}+[ -]?){{1,60}}+"
    rf"\(?{_YEAR}[a-z]?\)?[.,:]? \W?{_UP}"
)
_LOWER_WORD = re.compile(rf"\b{_LOW}{{3,}}\b")
_WORD = re.compile(rf"[^\W\d_]{{2,}}(?<!{_IDEOGRAPH})|{_IDEOGRAPH}{{2}}")
_IN_NAMES = {"and", "van", "von", "der", "den", "del", "dos", "for", "the", "eds", "editors"}
_PART_END = re.compile(r"[.,;:?)][\"”’]? |[，。．]")
_TITLE_OPENING = re.compile(rf"[.:] \S|[\"“‘\[]|[\d),] {_UP}{_LOW}* ")
_JOURNAL_WORD = rf"(?:{_UP}[\w’'-]{{0,30}}+\.?|\({_UP}[\w .]{{1,20}}\))"
_JOURNAL = re.compile(
    rf"(?<![\w-])(?P<name>{_JOURNAL_WORD}(?: (?:(?:of|and|the|in|for|on|de|für|&) ){{0,2}}"
    rf"{_JOURNAL_WORD}){{0,12}})[,;]? (?:\(?{_YEAR}\)?(?: {_UP}\w\w(?: \d\d?)?)?[;,.] ?)?"
    rf"(?:vol\. ?)?\d{{1,4}}+(?: ?\([^()]{{1,20}}\)|, no\. ?\d+(?: \({_YEAR}\))?)?"
    rf"[:, ]{{1,3}}(?:pp?\. ?)?{_NUMBER}"
)
_DATED_NAME = rf"{_NAME},? {_INITIALS}[^\d()]{{0,80}}\({_YEAR}\)"
_SHORTENED = re.compile(r"\w{2,4}\.|J\.")
_ABOUT_THE_SAME = re.compile(
    r"(?i)\b(?:errat|retract|comment|correct|reprint|transl|discussion|eds?\b|edit[eo])"
)
_SOURCE_ONLY = re.compile(rf"(?:(?:{_UP}[\w.&'’-]*|of|and|the|&),? ){{1,9}}[A-Z]?\d")

_LONG_LINE = 200

# How surely a text begins as a citation does.
NO_START, CAPITAL, AUTHOR, PERSON = range(4)


def start_of(text: str) -> int:
    head = text[:200].lstrip("*†")
    if is_afterword(head):
        return NO_START
    if _PERSON.match(head):
        return PERSON
    if _OTHER_AUTHOR.match(head):
        return AUTHOR
    return CAPITAL if re.match(rf"[\"“‘'\[]?(?:{_NAME}|{_UP}|{_IDEOGRAPH})", head) else NO_START


def is_afterword(text: str) -> bool:
    return _AFTERWORD.match(text) is not None


def opens_with_names(text: str) -> bool:
    first = _PERSON.match(text)
    rest = re.sub(r"^(?:[ .,;&]|and )+", "", text[first.end() :]) if first else ""
    return rest.startswith("et al") or start_of(rest) == PERSON


def opens_with_names_and_year(text: str) -> bool:
    return _NAMES_AND_YEAR.match(text) is not None


def is_source_only(text: str) -> bool:
    """Such as "Plant J. 9, 26"."""
    return _SOURCE_ONLY.match(text) is not None


def has_imprint(text: str) -> bool:
    return _IMPRINT.search(text) is not None


def words_after_year(text: str) -> int:
    return count_words(_DATED.split(text, maxsplit=1)[-1])


def is_dated(text: str) -> bool:
    return _DATED.search(text) is not None


def has_locator(text: str) -> bool:
    """A volume and a page, or a range of pages."""
    return _LOCATOR.search(text) is not None


def is_finished(text: str) -> bool:
    """Whether it ends as only a whole citation does."""
    return _END.search(text[-150:]) is not None


def runs_on(text: str) -> bool:
    return _RUNS_ON.search(text[-12:]) is not None


def count_words(text: str) -> int:
    return len(_WORD.findall(text))


def has_title(text: str) -> bool:
    """More than names."""
    return len(set(_LOWER_WORD.findall(text)) - _IN_NAMES) >= 2


def is_prose(text: str) -> bool:
    """A title can be a sentence too, but then names stand before it and a source after it."""
    is_named, end = start_of(text) >= AUTHOR, text[-250:]
    is_framed = is_named + (is_finished(end) and (has_locator(end) or (is_named and "/" in end)))
    text = _ADDRESS.sub("", _QUOTED.sub("", text) if is_named else text)
    marks, words = len(_SENTENCE_WORD.findall(text)), len(_LOWER_WORD.findall(text))
    return marks >= (1, 3, 6)[is_framed] or words > (30, 60, 90)[is_framed]


def is_edge_of_prose(before: str, after: str) -> bool:
    """Whatever the layout says, a sentence must not be sent as part of a citation."""
    if start_of(after) == PERSON:
        return before.endswith(".") and start_of(before) < AUTHOR and is_prose(before)
    if start_of(after) != CAPITAL or not is_finished(before):
        return False
    return is_dated(before) and is_prose(after) and not is_source_only(after)


def is_edge_of_paragraph(before: str, line: str) -> bool:
    """Likewise at a paragraph's end, where a sentence may lack the words that give it away."""
    if not before.endswith(".") or not (start := start_of(line)):
        return False
    if start == PERSON:
        return len(before) > _LONG_LINE and not is_dated(before) and has_title(before)
    return len(line) > _LONG_LINE and is_dated(before) and is_prose(line[:1000])


def is_citation(text: str) -> bool:
    """Only such text is compared with a work, or sent to Crossref."""
    if is_prose(text):
        return False
    start = start_of(text)
    has_parts = len(_PART_END.findall(text)) >= 2
    if has_locator(text):
        is_whole = is_finished(text) and (has_parts or is_source_only(text))
        return is_whole or (start >= AUTHOR and is_dated(text) and not _is_subject(text))
    if start >= AUTHOR:
        return is_dated(text) and count_words(text) >= 4 and not _is_subject(text)
    return is_dated(text) and has_parts and has_imprint(text)


def may_be_citation(text: str) -> bool:
    """Enough for a passage that stands among citations."""
    marks = _SENTENCE_WORD.findall(text)
    is_titled_so = len(marks) < 3 and {"we", "our"}.isdisjoint(map(str.lower, marks))
    return not is_prose(text) or (is_titled_so and is_finished(text) and is_dated(text))


def may_name_a_work(text: str) -> bool:
    """Unlike "Ibid." and "Unpublished data"."""
    return count_words(text) > (0 if is_dated(text) or has_locator(text) else 3)


def is_named_work(text: str) -> bool:
    """Authors and some words, as of a work that has no year."""
    is_named = start_of(text) >= AUTHOR and count_words(text) > 5
    return is_named and not is_prose(text) and not _is_subject(text)


def _is_subject(text: str) -> bool:
    """Whether what looks like a name goes on as a sentence: "Vitamin D, taken in 2019, ..."."""
    first = next((word for word in _LOWER_WORD.finditer(text) if word[0] not in _IN_NAMES), None)
    return first is not None and _TITLE_OPENING.search(text, 0, first.start()) is None


def journal_names(text: str) -> list[str]:
    """What may be the journal before a citation's volume, longest first."""
    *_, last = [None, *_JOURNAL.finditer(text[-400:])]
    parts = re.split(r"(?<=\.) ", last["name"]) if last else []
    # "Int." is part of the name that follows it, and "China." may end a title.
    starts = (n for n in range(len(parts)) if not n or not _SHORTENED.fullmatch(parts[n - 1]))
    return [" ".join(parts[start:]) for start in starts]


def holds_two_citations(text: str) -> bool:
    """Names and a year again after the first year or pages, and not as an editor's or erratum's."""
    first = re.search(rf"{_YEAR}|\d: ?\d", text)
    rest = _ABOUT_THE_SAME.split(text[first.end() :][:3000] if first else "")[0]
    gaps = re.finditer(rf"(?:{_LOW}{{3}}\.|[\d)\]][.;]?) (?={_UP})|{_LOW} (?={_DATED_NAME})", rest)
    seconds = (rest[gap.end() :] for gap in gaps)
    return any(
        start_of(each) == PERSON and is_dated(each) and is_citation(each) and count_words(each) > 6
        for each in seconds
    )
