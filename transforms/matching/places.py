"""Where a string says that it is."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from crossduck.transforms.matching import words
from crossduck.transforms.matching.countries import COUNTRIES, PART_OF, STATES
from crossduck.transforms.matching.index import Index
from crossduck.transforms.matching.texts import Text
from crossduck.transforms.matching.tokens import AND, DASH, NOTHING, OF, phrases

Phrase = tuple[str, ...]


@dataclass
class Meaning:
    """What a phrase can stand for: Georgia is a country and a state, Paris two cities."""

    country: str | None = None
    states: list[tuple[str, Phrase]] = field(default_factory=list)
    city_in: set[str] = field(default_factory=set)


class Place(NamedTuple):
    start: int
    end: int
    phrase: Phrase
    meaning: Meaning
    # Whether it stands as in an address, and not as a word of some name.
    is_address: bool


class Whereabouts(NamedTuple):
    places: list[Place]
    # The countries that the address states, by name or by a state, in order.
    countries: list[str]
    # With their territories, and the countries of the other places named.
    possible_countries: set[str | None]
    # The positions of the terms of places and postcodes.
    positions: set[int]


class Gazetteer:
    def __init__(self, index: Index) -> None:
        meanings: dict[Phrase, Meaning] = defaultdict(Meaning)
        for city, country in index.cities.iter_rows():
            meanings[index.place_terms[city]].city_in.add(country)
        for (code, _), phrase in zip(COUNTRIES, phrases([n for _, n in COUNTRIES]), strict=True):
            meanings[phrase].country = code
        for country, states in STATES.items():
            regions: dict[str, Phrase] = {}
            for (code, _), phrase in zip(states, phrases([n for _, n in states]), strict=True):
                meanings[phrase].states.append((country, regions.setdefault(code, phrase)))
            for code, region in regions.items():
                meanings[(code.lower(),)].states.append((country, region))
        self._meanings = {
            phrase: meaning
            for phrase, meaning in meanings.items()
            if phrase and not (len(phrase) == 1 and phrase[0] in words.COMMON)
        }
        self._longest: dict[str, int] = {}
        for phrase in sorted(self._meanings, key=len):
            self._longest[phrase[0]] = len(phrase)

    def locate(self, text: Text) -> Whereabouts:
        found = self._find(text)
        terms, gaps = text.terms, text.gaps
        positions = {at for at, term in enumerate(terms) if term[0].isdigit()}
        positions.update(at for start, end, _ in found for at in range(start, end))
        places = []
        for start, end, phrase in found:
            closes = end == len(terms) or gaps[end] >= AND or _is_address_part(text, end, positions)
            places.append(
                Place(start, end, phrase, self._meanings[phrase], closes and gaps[start] != OF)
            )
        countries = _stated_countries(text, places)
        possible = {None, *countries, *(part for part in PART_OF if PART_OF[part] in countries)}
        for place in places:
            possible.add(place.meaning.country)
            possible.update(place.meaning.city_in)
        return Whereabouts(places, countries, possible, positions)

    def _find(self, text: Text) -> list[tuple[int, int, Phrase]]:
        found, taken = [], 0
        for start, term in enumerate(text.terms):
            if start < taken or term not in self._longest:
                continue
            for end in range(min(start + self._longest[term], len(text.terms)), start, -1):
                phrase = tuple(text.terms[start:end])
                if phrase in self._meanings and not _is_a_small_word(text, start, end):
                    found.append((start, end, phrase))
                    taken = end
                    break
        return found


def _is_a_small_word(text: Text, start: int, end: int) -> bool:
    """US and OR are places only in capitals."""
    return end - start == 1 and len(text.words[start]) <= 2 and text.written[start][-1].islower()


def _is_address_part(text: Text, at: int, positions: set[int]) -> bool:
    is_postcode = len(text.words[at]) <= 3 and text.written[at].isupper()
    return text.gaps[at] == NOTHING and (at in positions or is_postcode)


def _stated_countries(text: Text, places: list[Place]) -> list[str]:
    address = [place for place in places if place.is_address]
    named, by_state = [], []
    for before, place, after in zip([None, *address], address, [*address[1:], None], strict=False):
        meaning = place.meaning
        cities = before.meaning.city_in if before and before.end == place.start else set()
        states = [country for country, _ in meaning.states]
        if meaning.country and states and meaning.country not in cities:
            # Georgia is the state unless a city says otherwise; alone it is either.
            if cities.intersection(states) or _has_a_zip_code(text, place):
                by_state.append(states[0])
        elif meaning.country:
            # Lebanon, New Hampshire and Mexico, Missouri are towns.
            if not (after and after.start == place.end and after.meaning.states):
                named.append(meaning.country)
        elif sure := [country for country in states if country in cities]:
            by_state.append(sure[0])
        elif states and _is_surely_a_state(text, place):
            by_state.append(states[0])
    # A territory is the finer answer: "Hong Kong, China".
    wholes = {PART_OF.get(country) for country in named}
    return list(dict.fromkeys(country for country in named or by_state if country not in wholes))


def _is_surely_a_state(text: Text, place: Place) -> bool:
    if len(place.phrase) > 1 or len(place.phrase[0]) > 3:
        stands_alone = place.start > 0 and text.gaps[place.start] >= DASH
        if stands_alone and place.meaning.city_in <= {place.meaning.states[0][0]}:
            return True
    return _has_a_zip_code(text, place)


def _has_a_zip_code(text: Text, place: Place) -> bool:
    following = text.terms[place.end] if place.end < len(text.terms) else ""
    return len(following) == 5 and following.isdigit() and place.meaning.states[0][0] == "US"
