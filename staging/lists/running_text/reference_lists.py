"""Which passages of a document are its references. No other text leaves this module as one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

from crossduck.staging.lists.doi_spellings import begins_with_doi, holds_doi
from crossduck.staging.lists.entry import Bibliography
from crossduck.staging.lists.running_text import wording
from crossduck.staging.lists.running_text.citations import entries_of_citation
from crossduck.staging.lists.running_text.lines import Line
from crossduck.staging.lists.running_text.splitting import Passage, split_passages

_ORNAMENT = re.compile(
    r"^(?:\\\w+\*?\{|[#*_= ]|[\dIVX]{1,4}[.)]? )+| \(\d+\)$|\{[-#.].*|(?<![*_=#:} ])[*_=#:} ]+$"
)
_REFERENCES = re.compile(
    r"(?:(?:list of|supplement\w+|additional|selected|cited|methods?|notes and|online) )?"
    r"(?:references?|bibliography|citations?|literature|works cited|sources|further reading)"
    r"(?: (?:list|cited|and notes))?|end ?notes"
    r"|literatur(?:verzeichnis|a|e|lijst)?|quellen(?:verzeichnis)?|referen[sz]e[nr]|referenties"
    r"|r[ée]f[ée]rences(?: bibliographiques)?|bibliogra(?:phie|f[ií][ae])|riferimenti.{0,20}"
    r"|refer[eê]ncias(?: bibliogr[aá]ficas)?|piśmiennictwo|kaynak(?:ça|lar)|daftar pustaka"
    r"|(?:список )?(?:использованной )?л[иі]тератур[аыи]|библиография"
    r"|(?:参考|參考|引用)?文 ?[献獻]|참고 ?문헌",
    re.IGNORECASE,
)
_BACK_MATTER = re.compile(
    r"(?:(?i:acknowledge?ments?|funding|author contributions?|abbreviations|highlights|footnotes"
    r"|(?:conflicts? of|competing|declarations? of) interests?|(?:data|code) availability"
    r"|(?:figures?|tables?)(?: (?:legends?|captions?|and \w+))?|legends? (?:to|for) figures"
    r"|(?:supplement\w+|supporting) \w+|appendi(?:x|ces)(?: \w{1,3})?|cover letter)"
    r"(?: [Ss]tatement)?(?:$|[:.] )|(?i:fig(?:ure|\.)|table) S?\d{1,2}(?:$|[.:] | [A-Z|]))"
)
_RUN_IN = re.compile(r"([^\d:\[]{2,30}?):? (?=\[1\]|1\. )")
# So many citations in a row are a list, even under no heading.
_RUN = 3


@dataclass
class _Section:
    is_headed: bool
    lines: list[Line] = field(default_factory=list)


def is_references_heading(text: str) -> bool:
    name = _ORNAMENT.sub("", text[:80]).strip("：【】[] ")
    return not name[:1].islower() and _REFERENCES.fullmatch(name) is not None


def references_in(lines: list[Line]) -> Bibliography:
    sections = [(each.is_headed, split_passages(each.lines)) for each in _sections(lines)]
    passages = [passage for _, each in sections for passage in each]
    first = next(
        (n for n, (headed, each) in enumerate(sections) if headed and _is_list(each)), None
    )
    is_only_a_list = not any(wording.is_prose(each.text) for each in passages)
    found = Bibliography([])
    for number, (is_headed, section) in enumerate(sections):
        if (is_headed or (first is None and is_only_a_list)) and _is_list(section, is_headed):
            _add(found, _under_heading(section), section)
        elif first is None:
            _add(found, _among_other_text(section, takes_dois=True), section)
        elif number > first or (len(section) >= _RUN and _is_mostly_cited(section)):
            chosen = _rest_of_list(section, sections[first][1])
            _add(found, chosen, chosen)
    return found


def _sections(lines: list[Line]) -> Iterator[_Section]:
    section = _Section(is_headed=False)
    for line in lines:
        if (run_in := _RUN_IN.match(line.text)) and is_references_heading(run_in[1]):
            yield section
            section, line = _Section(is_headed=True), replace(line, text=line.text[run_in.end() :])
        is_headed = is_references_heading(line.text)
        is_back_matter = line.text[0].isupper() and _BACK_MATTER.match(line.text) is not None
        if is_headed or line.is_heading or is_back_matter:
            yield section
            section = _Section(is_headed)
        else:
            section.lines.append(line)
    yield section


def _is_list(section: list[Passage], is_headed: bool = True) -> bool:
    """A chapter that is called "Literature" is none."""
    cited = sum(wording.is_citation(each.text) or begins_with_doi(each.text) for each in section)
    return cited > 0 or (not is_headed and any(holds_doi(each.text) for each in section))


def _is_mostly_cited(passages: list[Passage], share: float = 0.75) -> bool:
    return sum(wording.is_citation(each.text) for each in passages) >= share * len(passages)


def _under_heading(section: list[Passage]) -> list[Passage]:
    def is_entry(passage: Passage) -> bool:
        text = passage.text
        if passage.marker or wording.is_citation(text) or begins_with_doi(text):
            return True
        is_linked = (holds_doi(text) or "://" in text) and not wording.is_prose(text)
        return not is_numbered and (is_linked or wording.is_named_work(text))

    def is_subheading_or_note(text: str) -> bool:
        is_brief = wording.count_words(text) < 6 and not wording.is_dated(text)
        return not holds_doi(text) and (is_brief or not wording.may_be_citation(text))

    is_numbered = any(passage.marker for passage in section)
    chosen = [index for index, passage in enumerate(section) if is_entry(passage)]
    between = section[chosen[0] : chosen[-1] + 1] if chosen else []
    return [each for each in between if is_entry(each) or not is_subheading_or_note(each.text)]


def _among_other_text(section: list[Passage], *, takes_dois: bool) -> list[Passage]:
    """Runs of citations, and those that cannot be anything else."""

    def is_candidate(passage: Passage) -> bool:
        text = passage.text
        is_named = wording.start_of(text) == wording.PERSON
        is_linked = holds_doi(text) and (is_named or not wording.is_prose(text))
        return wording.is_citation(text) or (takes_dois and is_linked)

    def is_certain(text: str) -> bool:
        is_located = holds_doi(text) or (wording.has_locator(text) and wording.is_dated(text))
        return begins_with_doi(text) or (is_located and wording.start_of(text) >= wording.AUTHOR)

    runs = (list(run) for is_run, run in groupby(section, is_candidate) if is_run)
    return [
        passage
        for run in runs
        if len(run) >= _RUN or any(is_certain(each.text) for each in run)
        for passage in run
    ]


def _rest_of_list(section: list[Passage], headed: list[Passage]) -> list[Passage]:
    """A subheading or a figure can cut a list. But a table of studies is no part of it."""

    def has_titles(passages: list[Passage]) -> bool:
        return 2 * sum(wording.count_words(each.text) >= 9 for each in passages) > len(passages)

    chosen = _among_other_text(section, takes_dois=False)
    if any(each.marker for each in headed):
        marked = [index for index, each in enumerate(chosen) if each.marker]
        return chosen[marked[0] : marked[-1] + 1] if marked else []
    return chosen if has_titles(chosen) or not has_titles(headed) else []


def _add(found: Bibliography, chosen: list[Passage], around: list[Passage]) -> None:
    is_trusted = _is_mostly_cited(chosen, 0.5)
    label = ""
    for passage in chosen:
        text = passage.text
        label = passage.marker.label if passage.marker else label
        is_cited = wording.is_citation(text) or (is_trusted and wording.may_be_citation(text))
        for entry in entries_of_citation(passage.lines[0].place, label, text):
            is_cited &= wording.may_name_a_work(entry.text)
            found.entries.append(entry if is_cited else replace(entry, text="", remark=entry.text))
    if found.entries or chosen:
        found.doubts.extend(_doubts(chosen, around))


def _doubts(chosen: list[Passage], around: list[Passage]) -> Iterator[str]:
    taken = set(map(id, chosen))
    neighbours = {
        id(a) for pair in pairwise(around) for a, b in (pair, pair[::-1]) if id(b) in taken
    }
    for passage in around:
        text, place = passage.text, passage.lines[0].place
        is_located = wording.has_locator(text) and wording.is_dated(text)
        if id(passage) not in taken:
            is_next = id(passage) in neighbours and wording.is_dated(text) and text.count(". ") > 1
            is_next = is_next and not wording.is_prose(text) and wording.has_title(text)
            if holds_doi(text) or is_next or (is_located and wording.is_finished(text)):
                yield f"The text in {place} may hold a reference, and was left out."
        elif passage.unsure:
            yield f"An entry may or may not begin in {passage.unsure[0].place}."
        elif wording.holds_two_citations(text):
            yield f"The entry in {place} seems to be two."
        elif not holds_doi(text) and is_located and not wording.may_be_citation(text):
            yield f"The entry in {place} runs on into other text, and was not looked for."
    numbered = [each for each in chosen if each.marker and each.marker.number is not None]
    # With one entry on each line, a number that is left out hides nothing.
    if any(len(each.lines) > 1 or not each.marker for each in chosen):
        for one, other in pairwise(numbered):
            before, after = (each.marker.number or 0 for each in (one, other) if each.marker)
            if after > before + 1:
                yield f"The numbers jump from {before} to {after} in {other.lines[0].place}."
