"""Weighs a name found in a string. Points are roughly the log of the odds that it is meant."""

from typing import NamedTuple

from crossduck.transforms.matching import words
from crossduck.transforms.matching.countries import PART_OF
from crossduck.transforms.matching.index import (
    ACRONYM,
    ALIAS,
    FAMILIAR,
    LABEL,
    STATELESS,
    TOWNLESS,
    TRIMMED,
    Index,
    Name,
    Organization,
)
from crossduck.transforms.matching.places import Whereabouts
from crossduck.transforms.matching.texts import Text
from crossduck.transforms.matching.tokens import AND, COMMA, DASH, NOTHING, OF

IMPOSSIBLE = -99.0
_FORM_POINTS = {
    LABEL: 3.0,
    ALIAS: 2.5,
    TRIMMED: 2.4,
    TOWNLESS: 0.0,
    STATELESS: 0.0,
    FAMILIAR: 0.0,
    ACRONYM: -1.4,
}
# A term in more names than this tells little.
_COMMON_COUNT = 150
_RARE_COUNT = 25
# The National Rice Research Institute is not the Rice Research Institute.
_LEVELS = frozenset(("national", "central", "federal", "international"))


class Span(NamedTuple):
    text: Text
    where: Whereabouts
    start: int
    end: int


class Agreement(NamedTuple):
    """How the places beside a name agree with its record."""

    city: bool
    region: bool
    country: bool
    other_city: bool
    other_country: bool
    # No country is stated, and the cities that are lie abroad.
    foreign_city: bool
    # Its country is attached to the name.
    is_national: bool


def agreement(span: Span, organization: Organization) -> Agreement:
    text, where, start, end = span
    home = organization.country_code
    city = region = country = other_city = within = False
    abroad = at_home = False
    for place in where.places:
        if place.start >= start and place.end <= end:
            within = within or place.phrase == organization.city
            continue
        meaning = place.meaning
        if place.phrase == organization.city:
            city = True
        elif place.is_address and home in meaning.city_in and not meaning.states:
            other_city = other_city or place.phrase != organization.region
        region = region or place.phrase == organization.region
        region = region or (home, organization.region) in meaning.states
        if meaning.country:
            country = country or home == meaning.country
        if home in meaning.city_in:
            at_home = True
        elif meaning.city_in and place.is_address:
            abroad = abroad or place.start == 0 or text.gaps[place.start] >= DASH
    country = (
        country
        or home in where.countries
        or (not abroad and PART_OF.get(home or "") in where.countries)
    )
    attached = _attached_country(span)
    is_national = attached is not None and attached == home
    country = country or is_national
    other_country = not country and (attached is not None or possible_countries(span) is not None)
    other_city = other_city and bool(organization.city) and not (city or within)
    foreign_city = abroad and not (at_home or within or region or country)
    return Agreement(city, region, country, other_city, other_country, foreign_city, is_national)


def _attached_country(span: Span) -> str | None:
    """As in "Spanish Ministry", "Singapore Ministry" and "Ministry of Japan"."""
    text, where, start, end = span
    for place in where.places:
        is_before = place.end == start and text.gaps[start] == NOTHING
        is_after = place.start == end and text.gaps[end] == OF
        if (is_before or is_after) and place.meaning.country and not place.meaning.states:
            return place.meaning.country
    is_attached = start and text.gaps[start] == NOTHING
    return words.NATIONALITIES.get(text.words[start - 1]) if is_attached else None


def possible_countries(span: Span) -> set[str | None] | None:
    """The countries that the rest of the string allows; None when it states none."""
    _, where, start, end = span
    if where.countries:
        for place in where.places:
            if place.is_address and (place.start < start or place.end > end):
                return where.possible_countries
    return None


def place_points(agrees: Agreement) -> float:
    if agrees.other_country:
        return -1.0 if agrees.city else -4.5
    points = 2.0 if agrees.city else 1.0 if agrees.region else 0.5 if agrees.country else 0.0
    return points - 0.8 * agrees.other_city - 1.5 * agrees.foreign_city


def is_generic(terms: tuple[str, ...], span: Span, index: Index) -> bool:
    """Whether the name could be anyone's, like Institute of Physics or Ministry of Health."""
    if not span.where.positions.isdisjoint(range(span.start, span.end)):
        return False
    return all(
        term in words.COMMON
        or (index.count(term) > _COMMON_COUNT and term not in words.NATIONALITIES)
        for term in terms
    )


def names_a_subject(terms: tuple[str, ...], span: Span, index: Index) -> bool:
    """Like Institute of Robotics: one in the registry, and many that are not."""
    return (
        (terms[0] in words.PARTS or terms[-1] in words.PARTS)
        and span.where.positions.isdisjoint(range(span.start, span.end))
        and all(index.count(term) > _RARE_COUNT for term in terms)
        and words.NATIONALITIES.keys().isdisjoint(terms)
    )


def edge_points(span: Span) -> float:
    """What is lost when the words on either side may belong to the name."""
    text, where, start, end = span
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
        elif after.isdigit() and text.written[end].isalpha() and gaps[end] == NOTHING:
            points -= 4.5  # Paris VI
        elif end in where.positions:
            points -= 0.8 if gaps[end] == OF else 0.2
        elif gaps[end] == OF:
            points -= 3.0
        elif gaps[end] == AND:
            points -= 0.5 if has_body else 1.5
        elif after == "hospital" and terms[end - 1] == "university":
            points -= 1.5
        elif after in words.PARTS:
            points -= 0.4 if has_body else 1.0
        else:
            points -= 1.0 if has_body else 2.5
    return points


def _is_a_part(span: Span) -> bool:
    """Whether punctuation sets it off on both sides."""
    gaps, start, end = span.text.gaps, span.start, span.end
    return (start == 0 or gaps[start] >= DASH) and (end == len(gaps) or gaps[end] >= DASH)


def wording_points(span: Span, name: Name) -> float:
    """For the order, spelling and punctuation of a name that has the span's terms."""
    text, where, start, end = span
    in_order = name.terms == tuple(text.terms[start:end])
    if name.spelling == " ".join(text.words[start:end]):
        points = 0.9
    elif in_order:
        points = 0.0
    elif len(name.terms[0]) == 1 and not name.terms[0].isdigit():
        return IMPOSSIBLE  # Chinese and Japanese names are cut into characters.
    elif end - start == 2 and text.words[start] == "university" and text.gaps[end - 1] == NOTHING:
        points = -2.7  # University Park
    elif _is_a_part(span):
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


def form_points(
    span: Span, name: Name, agrees: Agreement, generic: bool, is_subject: bool
) -> float:
    """For how much the name tells: a whole name more than a part of one, or an acronym."""
    text, _, start, end = span
    points = _FORM_POINTS[name.form]
    is_whole = end - start == len(text.terms)
    is_part = _is_a_part(span)
    if name.form == ACRONYM or (len(name.terms) == 1 and len(name.terms[0]) <= 3):
        letters = "".join(text.written[start:end]).rstrip(".")
        is_capitals = sum(map(str.isupper, letters)) >= (1 if len(letters) > 4 else 2)
        if len(letters) < 3 or not is_capitals or name.spelling != " ".join(text.words[start:end]):
            return IMPOSSIBLE
        if name.form == ACRONYM:
            length = min(len(letters) - 3, 2)
            return points + 0.6 * length + 1.0 * is_whole + 0.5 * bool(length and agrees.country)
    is_firm = end < len(text.terms) and text.terms[end] in words.LEGAL_FORMS
    if is_firm and "company" in name.organization.types and name.form <= TRIMMED:
        return points - 1.0 - 1.5 * generic
    if "company" in name.organization.types and (generic or is_subject) and not is_whole:
        points -= 1.5
    if name.form == FAMILIAR and "institute" in name.terms:
        points = _FORM_POINTS[TRIMMED]
    elif name.form == FAMILIAR:
        is_school = "school" in text.terms[end : end + 2] and text.gaps[end] == NOTHING
        return 1.5 if is_school and not generic and agrees.country + agrees.city else IMPOSSIBLE
    if name.form == TOWNLESS:
        return points + (1.5 if agrees.city else 0.5 if is_whole else -1.0) - 2.5 * generic
    if name.form == STATELESS:
        is_long = len(name.terms) >= 3 and is_part
        return points + (2.0 if agrees.country else 0.6 if is_long else -0.5) - 2.0 * generic
    if generic and is_part and "university" in name.terms and len(name.terms) >= 3:
        points -= 1.5
    elif generic and agrees.is_national:
        points -= 1.0
    elif generic:
        points -= 3.5 if len(name.terms) <= 2 else 2.6 if len(name.terms) == 3 else 1.0
        if text.terms[start] in ("department", "faculty", "division", "school", "graduate"):
            points -= 2.0
    elif is_subject and not (agrees.city or is_whole):
        points -= 3.0 if len(name.terms) <= 3 else 1.5
    elif len(name.terms) == 1:
        points -= 1.0 if is_whole or (is_part and agrees.country) else 2.0
        # Late in an address, a word alone is more likely a town that the registry lacks.
        if start and name.form == ALIAS and not text.written[start].isupper():
            points -= 1.5
    return points
