"""Whether the places beside a name fit the registry's record of it."""

from functools import lru_cache
from typing import NamedTuple

from crossduck.transforms.matching import words
from crossduck.transforms.matching.countries import PART_OF, TERRITORIES
from crossduck.transforms.matching.forms import ACRONYM
from crossduck.transforms.matching.index import Countries, Index, Name, Organization
from crossduck.transforms.matching.mentions import Mention, is_generic
from crossduck.transforms.matching.tokens import AND, DASH, NOTHING, OF

# Below the numbers of the CNRS, each French agency numbers its own joint units.
_FIRST_CNRS_UNIT = 5000
_ONE_SITE = frozenset(("education", "facility"))


class Agreement(NamedTuple):
    city: bool
    region: bool
    country: bool
    # Its country is attached to the name.
    is_national: bool
    # Its address names another city of its country, and that city is in another region.
    other_city: bool
    other_region: bool
    # A city of its country is named.
    at_home: bool
    # No country is stated, and the cities that are lie abroad.
    foreign_city: bool


_SILENT = Agreement(*[False] * len(Agreement._fields))


def possible_countries(mention: Mention) -> Countries:
    """The countries that the rest of the string allows; None when it states none.

    Of several addresses in one string, each speaks for the names before it.
    """
    if attached := _attached_country(mention):
        return frozenset((None, attached))
    where = mention.where
    if not where.countries:
        return None
    if not (where.parts[-1] or mention.has_a_place()):
        return _with_territories(*where.countries)
    part = where.parts[mention.end - 1]
    outside = [place for place in where.places if not mention.holds(place)]
    stated = {place.country for place in outside if place.country and place.part == part}
    if not stated:
        stated = {place.country for place in outside if place.country}
        if not stated:
            return None
        if _is_one_of_several(mention):
            own = (place for place in outside if place.is_address and place.part == part)
            stated.update(*(place.meaning.mostly_in for place in own))
    stated.update(place.country for place in where.places if place.country and mention.holds(place))
    return _with_territories(*stated)


@lru_cache
def _with_territories(*countries: str) -> Countries:
    return frozenset((None, *countries)).union(*(TERRITORIES.get(each, ()) for each in countries))


def _is_one_of_several(mention: Mention) -> bool:
    """Whether a country is stated before it, or another affiliation follows its own."""
    text, where, start, end = mention
    return any(place.country and place.start < start for place in where.places) or any(
        where.parts[at] != where.parts[at - 1] for at in range(end, len(text.terms))
    )


def _attached_country(mention: Mention) -> str | None:
    """As in "Spanish Ministry", "Singapore Ministry" and "Ministry of Japan"."""
    text, where, start, end = mention
    if (not start or text.gaps[start] != NOTHING) and text.gaps[end : end + 1] != [OF]:
        return None
    for place in where.places:
        is_before = place.end == start and text.gaps[start] == NOTHING and not place.is_address
        is_after = place.start == end and text.gaps[end] == OF
        if (is_before or is_after) and place.meaning.country and not place.meaning.states:
            return place.meaning.country
    is_attached = start and text.gaps[start] == NOTHING
    return words.NATIONALITIES.get(text.words[start - 1]) if is_attached else None


def agreement(mention: Mention, organization: Organization) -> Agreement:
    text, where, start, end = mention
    home, seat, province = organization.country_code, organization.city, organization.region
    if not where.places and not start:
        return _SILENT
    city = region = country = at_home = abroad = False
    others = []
    # In "A and B, Boston" the city may be B's alone.
    part = None if text.gaps[end : end + 1] == [AND] else where.parts[end - 1]
    for first, last, phrase, meaning, is_address, its_part, stated in where.places:
        country = country or home == stated
        if start <= first and last <= end:
            continue
        city = city or phrase == seat
        is_region = phrase == province
        region = region or is_region or (home, province) in meaning.states
        country = country or home == meaning.country
        is_own = is_address and its_part == part
        if home in meaning.mostly_in or (where.countries and home in meaning.regions):
            at_home = True
            country = country or (is_own and not where.countries and meaning.mostly_in == {home})
            # Lyngby is Kongens Lyngby.
            is_same = phrase == seat[-len(phrase) :]
            if is_own and not (meaning.states or meaning.country or is_region or is_same):
                others.append(meaning.regions[home])
        elif meaning.regions and is_own:
            is_the_rest = (first, last) == (end, len(text.terms))
            abroad = abroad or is_the_rest or first == 0 or text.gaps[first] >= DASH
    is_national = home is not None and _attached_country(mention) == home
    country = country or is_national or (not abroad and PART_OF.get(home or "") in where.countries)
    other_city = bool(others and seat) and not city
    other_region = other_city and not region and bool(province)
    other_region = other_region and not any(province in each for each in others)
    foreign_city = abroad and not (at_home or city or region or country)
    return Agreement(
        city, region, country, is_national, other_city, other_region, at_home, foreign_city
    )


def is_elsewhere(mention: Mention, name: Name, agrees: Agreement, index: Index) -> bool:
    """Whether the string places its organisation where this one is not, so means a namesake."""
    organization = name.organization
    for place in mention.where.places:
        # "Hospital, France" is not the Hospital Francés.
        if place.country and mention.holds(place) and place.country != organization.country_code:
            written = " ".join(mention.text.words[place.start : place.end])
            if f" {written} " not in f" {name.spelling} ":
                return True
    if "ministry" in name.terms and not agrees.country and _ends_with_a_country(mention):
        return True
    if not (agrees.other_city or agrees.foreign_city):
        return False
    types, terms = organization.types, name.terms
    is_far = agrees.other_region or agrees.foreign_city
    if "university" in terms and not _has_its_city(name) and _has_a_first_name(mention):
        return True
    if _says_where_it_is(mention, name):
        return False
    if terms[-1].isdecimal() and ("umr" in terms or "mixte" in terms):
        return int(terms[-1]) < _FIRST_CNRS_UNIT
    is_ordinary = name.form == ACRONYM or index.ordinary.issuperset(terms)
    is_short = is_ordinary and len(terms) <= 3
    if "healthcare" in types and ("hospital" in terms or not organization.is_umbrella):
        return is_far or is_short or (len(terms) == 2 and not organization.region)
    if agrees.foreign_city:
        return is_ordinary or ("university" not in terms and not _ONE_SITE.isdisjoint(types))
    if organization.is_umbrella or "government" in types:
        return False
    if "company" in types:
        is_a_firm = not words.LEGAL_FORMS.isdisjoint(mention.text.terms[mention.start :])
        return not (is_a_firm or "funder" in types) and is_generic(terms, mention, index)
    if "funder" in types and "nonprofit" in types and words.BODIES.isdisjoint(terms):
        return False
    is_as_written = terms == tuple(mention.text.terms[mention.start : mention.end])
    if "university" in terms:
        return is_far and len(terms) == 2 and (is_ordinary or not is_as_written)
    if is_short and len(terms) == 2:
        return True
    return is_far and (is_short or "college" in terms or "school" in terms)


def _has_a_first_name(mention: Mention) -> bool:
    """Whether one word stands before it, as in Pan American University."""
    text, _, start, _ = mention
    if not start or text.gaps[start] != NOTHING or text.terms[start] == "university":
        return False
    is_first = start == 1 or text.gaps[start - 1] >= DASH
    return is_first and text.written[start - 1].istitle()


def _ends_with_a_country(mention: Mention) -> bool:
    """As "Ministry of Education, Culture, Science and Technology of Japan" does."""
    text, where, _, end = mention
    return any(
        place.meaning.country and end <= place.start and place.end == len(text.terms)
        for place in where.places[-1:]
    )


def _says_where_it_is(mention: Mention, name: Name) -> bool:
    organization, terms = name.organization, set(name.terms)
    countries = {place.meaning.country for place in mention.where.places if mention.holds(place)}
    countries.update(map(words.NATIONALITIES.get, terms))
    is_in_region = bool(organization.region) and terms.issuperset(organization.region)
    return _has_its_city(name) or is_in_region or organization.country_code in countries - {None}


def _has_its_city(name: Name) -> bool:
    return bool(name.organization.city) and set(name.terms).issuperset(name.organization.city)


def place_points(agrees: Agreement, name: Name) -> float:
    points = 2.0 if agrees.city else 1.0 if agrees.region else 0.5 if agrees.country else 0.0
    is_away = agrees.other_city and "government" not in name.organization.types
    if (is_away or agrees.foreign_city) and not _has_its_city(name):
        points -= 1.5 if agrees.foreign_city else 0.8
    return points
