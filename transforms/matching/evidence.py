"""Weighs a name found in a string. Points are roughly the log of the odds that it is meant."""

from crossduck.transforms.matching import mentions, words
from crossduck.transforms.matching.addresses import Agreement
from crossduck.transforms.matching.forms import (
    ACRONYM,
    ALIAS,
    FAMILIAR,
    LABEL,
    STATELESS,
    TOWNLESS,
    TRIMMED,
    UNBRANDED,
)
from crossduck.transforms.matching.index import Name
from crossduck.transforms.matching.mentions import Mention, Vagueness
from crossduck.transforms.matching.tokens import AND, COMMA, DASH, NOTHING, OF

IMPOSSIBLE = -99.0
FORM_POINTS = {LABEL: 3.0, ALIAS: 2.5, TRIMMED: 2.4, ACRONYM: -1.4}
# The National Rice Research Institute is not the Rice Research Institute.
_LEVELS = frozenset(("national", "central", "federal", "international"))
_AUTHORITIES = frozenset(("commission", "bureau", "administration", "agency"))
_KINDS_OF_SCHOOL = ("school", "graduate", "business", "law", "medical", "management")
_STATE_BODIES = frozenset(("ministry", "council", "national"))
_UNITS = ("department", "faculty", "division", "school", "graduate")


def edge_points(mention: Mention) -> float:
    """What is lost when the words on either side may belong to the name."""
    text, where, start, end = mention
    terms, gaps = text.terms, text.gaps
    has_body = not words.BODIES.isdisjoint(terms[start:end]) or terms[end - 1] in "学學院所"
    points = 0.0
    if start and gaps[start] < DASH:
        before = terms[start - 1]
        if gaps[start] == AND or before[0].isdigit() or before in words.NATIONALITIES:
            points -= 0.3 if has_body else 1.5
        elif terms[start] == "university" and before in words.KINDS_OF_UNIVERSITY:
            is_first = start == 1 or gaps[start - 1] >= DASH
            points -= 4.0 if is_first and gaps[start] == NOTHING else 0.8
        elif before in _LEVELS and gaps[start] == NOTHING:
            points -= 2.5
        elif start - 1 in where.positions and gaps[start] == NOTHING:
            points -= 0.6
        elif not has_body:
            points -= 2.5
        else:
            points -= 0.4 if gaps[start] == OF else 0.8
    if end < len(terms) and gaps[end] < DASH:
        after = terms[end]
        if after in words.LEGAL_FORMS:
            points += 0.0 if has_body else 1.0
        elif end in where.positions and (has_body or mentions.is_followed_by_an_address(mention)):
            points -= 0.8 if gaps[end] == OF else 0.2
        elif gaps[end] == OF and not (has_body and mentions.is_followed_by_its_owner(mention)):
            points -= 3.0
        elif gaps[end] >= OF:
            points -= 0.5 if has_body else 1.5
        elif after == "hospital" and terms[end - 1] == "university":
            points -= 4.0 if "nhs" in terms[end:] else 1.5
        elif after in words.PARTS or mentions.is_followed_by_a_unit(mention, ("school",)):
            points -= 0.4 if has_body else 1.0
        else:
            points -= 1.0 if has_body else 2.5
    return points


def has_its_capitals(mention: Mention, name: Name) -> bool:
    """An acronym, or a name as short as one, must be written as one."""
    if name.form != ACRONYM and (len(name.terms) > 1 or len(name.terms[0]) > 3):
        return True
    text, _, start, end = mention
    letters = _letters(mention)
    is_capitals = sum(map(str.isupper, letters)) >= (1 if len(letters) > 4 else 2)
    return len(letters) > 2 and is_capitals and name.spelling == " ".join(text.words[start:end])


def _letters(mention: Mention) -> str:
    return "".join(mention.text.written[mention.start : mention.end]).rstrip(".")


def _is_spelt_alike(mention: Mention, name: Name) -> bool:
    """In full or cut short, but not in another language, and with "and" only if it has one."""
    text, _, start, end = mention
    gaps = text.gaps[start + 1 : end]
    if name.has_and != (AND in gaps) and not (name.is_divided or max(gaps, default=0) > AND):
        return False
    return name.spelling == " ".join(text.words[start:end]) or all(
        word == full or {word, full} == {"center", "centre"} or full[:-2].startswith(word)
        for word, full in zip(text.words[start:end], name.spelling.split(), strict=True)
    )


def wording_points(mention: Mention, name: Name, *, in_order: bool) -> float:
    """For the order, spelling and punctuation of a name that has the mention's terms."""
    text, where, start, end = mention
    if in_order and _is_spelt_alike(mention, name):
        points = 0.9
    elif in_order:
        points = 0.0
    elif len(name.terms[0]) == 1 and not name.terms[0].isdigit():
        return IMPOSSIBLE  # Chinese and Japanese names are cut into characters.
    elif end - start == 2 and text.words[start] == "university" and text.gaps[end - 1] == NOTHING:
        points = -2.7  # University Park
    elif mention.is_set_off(AND if end - start == 2 and "university" in name.terms else DASH):
        points = -0.3
    else:
        # Words that run on from those before are no name of their own in another order.
        points = -1.0 if start == 0 or text.gaps[start] >= OF else -2.0
    commas = [at for at in range(start + 1, end) if text.gaps[at] >= COMMA]
    if commas and name.form == ALIAS and text.terms[commas[0]] in words.PARTS:
        return points - 2.5
    if commas and not (name.is_divided and in_order):
        if where.positions.issuperset(range(commas[0], end)):
            # "Stellenbosch University, Cape Town" does not name the University of Cape Town.
            return points - (0.3 if start == 0 or text.gaps[start] >= AND else 3.5)
        return points - (5.0 if not in_order else 1.1 if name.form == LABEL else 2.5)
    return points


def _is_its_school(mention: Mention, name: Name, agrees: Agreement) -> bool:
    """The Yale School of Management is Yale's, but many a school bears a donor's name."""
    text, where, start, end = mention
    if not mentions.is_followed_by_a_unit(mention, ("school",)):
        return False
    if name.organization.is_umbrella:
        return True
    if start in where.positions and text.terms[end] not in _KINDS_OF_SCHOOL:
        return False
    is_alone = "university" not in text.terms and "college" not in text.terms
    return agrees.city or (agrees.country and is_alone)


def _is_a_donor(mention: Mention, name: Name) -> bool:
    """The Robert Wood Johnson Medical School is no part of the foundation."""
    is_bare = "education" not in name.organization.types and words.BODIES.isdisjoint(name.terms)
    return is_bare and mentions.is_followed_by_a_unit(mention, ("school",))


def _is_the_only_one(mention: Mention, name: Name, agrees: Agreement, vague: Vagueness) -> bool:
    """A country has one Open University and one Ministry of Health, but many a School of Law."""
    terms, types = name.terms, name.organization.types
    is_set_off = mention.is_set_off()
    if name.form == LABEL and "government" in types and is_set_off:
        is_a_state_body = agrees.country and not _STATE_BODIES.isdisjoint(terms)
        if is_a_state_body or (not _AUTHORITIES.isdisjoint(terms) and len(terms) > 2):
            return True
    if vague.is_shared or name.form > ALIAS or words.COMMON.issuperset(terms):
        return False
    if "university" in terms:
        return agrees.city or (agrees.country and is_set_off)
    is_known = "funder" in types and agrees.country and is_set_off
    return words.PARTS.isdisjoint(terms) and (is_known or mention.is_whole())


def form_points(
    mention: Mention, name: Name, agrees: Agreement, vague: Vagueness, edges: float
) -> float:
    """For how much the name tells, with its edges' points unless it explains the words there."""
    text, _, start, end = mention
    form = name.form
    if edges and _is_a_donor(mention, name):
        return IMPOSSIBLE
    if form == UNBRANDED:
        form = TOWNLESS if vague.is_ordinary else TRIMMED
    if form == ACRONYM:
        length = min(len(_letters(mention)) - 3, 2)
        support = 1.0 * mention.is_whole() + 0.5 * bool(length and agrees.country)
        return edges + FORM_POINTS[form] + 0.6 * length + support
    if "company" in name.organization.types:
        if form <= TRIMMED and end < len(text.terms):
            is_firm = text.terms[end] in words.LEGAL_FORMS
            is_placed = (agrees.city or agrees.country) and not vague.is_generic
            if is_firm or (is_placed and mentions.names_an_arm(mention, name)):
                return edges * is_firm + FORM_POINTS[form] - 1.0 - 1.5 * vague.is_generic
        if form <= TRIMMED and (vague.is_generic or vague.names_a_subject):
            edges -= 1.5 * (not mention.is_whole())
    if form == FAMILIAR and "institute" in name.terms:
        form = TRIMMED
    elif form == FAMILIAR:
        is_meant = not vague.is_generic and _is_its_school(mention, name, agrees)
        return FORM_POINTS[TRIMMED] if is_meant else IMPOSSIBLE
    if form == TOWNLESS:
        is_placed = agrees.city or _needs_no_town(mention, name, agrees, vague)
        points = 1.5 if is_placed else 0.5 if end - start == len(text.terms) else -1.0
        return edges + points - 2.5 * vague.is_generic
    if form == STATELESS:
        is_long = len(name.terms) >= 3 and mention.is_set_off()
        return (
            edges + (2.0 if agrees.country else 0.6 if is_long else -0.5) - 2.0 * vague.is_generic
        )
    if not vague.is_generic and mentions.is_followed_by_its_kind(mention, name):
        return FORM_POINTS[form]
    return edges + FORM_POINTS[form] - _doubt(mention, name, agrees, vague)


def _is_its_department(mention: Mention, name: Name) -> bool:
    """As in "Division of Biology, Caltech", which names nothing else."""
    terms, types = mention.text.terms, name.organization.types
    is_last = mention.end == len(terms) and terms[0] in _UNITS and "university" not in terms
    return is_last and "education" in types and "funder" in types


def _needs_no_town(mention: Mention, name: Name, agrees: Agreement, vague: Vagueness) -> bool:
    """There is one Radboud University."""
    is_open = vague.is_ordinary or vague.is_shared or agrees.other_city or agrees.foreign_city
    is_a_university = "university" in name.terms and mention.is_set_off()
    return is_a_university and not (is_open or mention.has_a_place())


def _doubt(mention: Mention, name: Name, agrees: Agreement, vague: Vagueness) -> float:
    """What a whole name loses for being one that others could have."""
    text, _, start, _ = mention
    organization, terms = name.organization, name.terms
    # The Max Planck Society's own institutes have made its words common.
    is_a_society = organization.is_umbrella and "nonprofit" in organization.types
    if vague.is_generic and (not is_a_society or words.COMMON.issuperset(terms)):
        is_part = mention.is_set_off()
        if is_part and "university" in terms and len(terms) >= 3:
            return 1.5
        if agrees.is_national or _is_the_only_one(mention, name, agrees, vague):
            return 1.0
        is_a_unit = text.terms[start] in _UNITS and "polytechnic" not in terms
        return (3.5 if len(terms) <= 2 else 2.6 if len(terms) == 3 else 1.0) + 2.0 * is_a_unit
    if vague.names_a_subject and not (agrees.city or mention.is_whole()):
        return 3.0 if len(terms) <= 3 else 1.5
    if len(terms) > 1:
        return 0.0
    # Late in an address, a word alone is more likely a town that the registry lacks.
    is_a_town = start > 0 and name.form == ALIAS and not text.written[start].isupper()
    if mention.is_set_off() and _is_its_department(mention, name):
        return 1.0
    is_alone = mention.is_whole() or (mention.is_set_off() and agrees.country)
    return (1.0 if is_alone else 2.0) + 1.5 * is_a_town
