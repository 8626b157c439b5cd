"""Where a string says that it is."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import compress, groupby
from typing import NamedTuple

from crossduck.transforms.matching import words
from crossduck.transforms.matching.countries import COUNTRIES, PART_OF, STATES
from crossduck.transforms.matching.index import Index
from crossduck.transforms.matching.texts import Text
from crossduck.transforms.matching.tokens import AND, DASH, NOTHING, OF, phrases

Phrase = tuple[str, ...]
_HEADS = words.BODIES | {"department", "division", "faculty"}


@dataclass
class Meaning:
    """What a phrase can stand for: Georgia is a country and a state, Paris two cities."""

    country: str | None = None
    states: list[tuple[str, Phrase]] = field(default_factory=list)
    # For each country with a city of this name, the regions that have one.
    regions: dict[str | None, set[Phrase]] = field(default_factory=dict)
    # The countries that the name means when none is stated: Cambridge is hardly Canada's.
    mostly_in: set[str] = field(default_factory=set)


class Place(NamedTuple):
    start: int
    end: int
    phrase: Phrase
    meaning: Meaning
    # Whether it stands as in an address, and not as a word of some name.
    is_address: bool
    # Which of the string's affiliations it belongs to.
    part: int
    # The country that it states, by name or by a state.
    country: str | None = None


class Whereabouts(NamedTuple):
    places: list[Place]
    countries: set[str]
    # For each term, which of the string's affiliations it belongs to.
    parts: list[int]
    # The positions of the terms of places and postcodes.
    positions: set[int]

    @property
    def sole_country(self) -> str | None:
        """A territory is the finer answer: "Hong Kong, China"."""
        finest = self.countries - {PART_OF.get(country) for country in self.countries}
        return finest.pop() if len(finest) == 1 else None


class Gazetteer:
    def __init__(self, index: Index) -> None:
        meanings: dict[Phrase, Meaning] = defaultdict(Meaning)
        terms_of = index.place_terms
        for city, country, provinces, is_main in index.cities.iter_rows():
            meaning = meanings[terms_of[city]]
            meaning.regions.setdefault(country, set()).update(terms_of[each] for each in provinces)
            if is_main:
                meaning.mostly_in.add(country)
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
        lengths = defaultdict(set)
        for phrase in self._meanings:
            lengths[phrase[0]].add(len(phrase))
        self._lengths = {first: sorted(each, reverse=True) for first, each in lengths.items()}

    def locate(self, text: Text) -> Whereabouts:
        found = self._find(text)
        terms, gaps = text.terms, text.gaps
        positions = {at for at, term in enumerate(terms) if term[0].isdigit()}
        if not found:
            return Whereabouts([], set(), [0] * len(terms), positions)
        positions.update(at for start, end, _ in found for at in range(start, end))
        in_address = [
            gaps[start] != OF and (end == len(terms) or _ends_an_address(text, end, positions))
            for start, end, _ in found
        ]
        parts = _parts(text, {end for (_, end, _) in compress(found, in_address)})
        places = [
            Place(start, end, phrase, self._meanings[phrase], is_address, parts[start])
            for (start, end, phrase), is_address in zip(found, in_address, strict=True)
        ]
        if any(place.meaning.country or place.meaning.states for place in places):
            groups = groupby(places, lambda place: place.part)
            places = [each for _, group in groups for each in _with_countries(text, list(group))]
        return Whereabouts(places, {p.country for p in places if p.country}, parts, positions)

    def _find(self, text: Text) -> list[tuple[int, int, Phrase]]:
        found, taken = [], 0
        terms = tuple(text.terms)
        for start, term in enumerate(terms):
            if start < taken or term not in self._lengths:
                continue
            for length in self._lengths[term]:
                phrase, end = terms[start : start + length], start + length
                is_known = end <= len(terms) and phrase in self._meanings
                if is_known and not _is_a_small_word(text, start, end):
                    found.append((start, end, phrase))
                    taken = end
                    break
        return found


def _parts(text: Text, place_ends: set[int]) -> list[int]:
    """A new affiliation begins where a place is followed by the name of another body."""
    parts = [0] * len(text.terms)
    since = None
    for at in range(min(place_ends, default=len(parts)), len(parts)):
        is_apart = text.gaps[at] >= AND
        if (is_apart and since is not None) or (
            at in place_ends and (is_apart or _ends_a_sentence(text, at))
        ):
            since = at
        if since is not None and text.terms[at] in _HEADS:
            parts[since:] = [parts[since] + 1] * (len(parts) - since)
            since = None
    return parts


def _is_a_small_word(text: Text, start: int, end: int) -> bool:
    """US and OR are places only in capitals."""
    return end - start == 1 and len(text.words[start]) <= 2 and text.written[start][-1].islower()


def _ends_a_sentence(text: Text, at: int) -> bool:
    """As in an author's note: "... Madrid, Spain. He is also ..."."""
    is_a_part = at > 1 and text.gaps[at - 1] >= DASH
    return is_a_part and text.written[at - 1][-1] == "."


def _ends_an_address(text: Text, at: int, positions: set[int]) -> bool:
    """Whether a place before this term is no word of some name."""
    if text.gaps[at] >= AND or _ends_a_sentence(text, at):
        return True
    is_postcode = len(text.words[at]) <= 3 and text.written[at].isupper()
    return text.gaps[at] == NOTHING and (
        at in positions or is_postcode or text.words[at] == "cedex"
    )


def _with_countries(text: Text, places: list[Place]) -> list[Place]:
    """Marks the places of one affiliation that state its country. States count if none is named."""
    address = [place for place in places if place.is_address]
    named, by_state = {}, {}
    for before, place, after in zip([None, *address], address, [*address[1:], None], strict=False):
        meaning = place.meaning
        cities = before.meaning.regions if before and before.end == place.start else {}
        states = [country for country, _ in meaning.states]
        sure = [country for country in states if country in cities]
        if meaning.country and states and meaning.country not in cities:
            # Georgia is the state unless a city says otherwise; alone it is either.
            if sure or _has_a_zip_code(text, place):
                by_state[place.start] = states[0]
        elif meaning.country:
            # Lebanon, New Hampshire and Mexico, Missouri are towns.
            if not (after and after.start == place.end and after.meaning.states):
                named[place.start] = meaning.country
        elif sure or (states and _is_surely_a_state(text, place)):
            by_state[place.start] = (sure or states)[0]
    stated = named or by_state
    return [Place(*p[:-1], stated[p.start]) if p.start in stated else p for p in places]


def _is_surely_a_state(text: Text, place: Place) -> bool:
    if len(place.phrase) > 1 or len(place.phrase[0]) > 3:
        stands_alone = place.start > 0 and text.gaps[place.start] >= DASH
        if stands_alone and place.meaning.regions.keys() <= {place.meaning.states[0][0]}:
            return True
    return _has_a_zip_code(text, place)


def _has_a_zip_code(text: Text, place: Place) -> bool:
    following = text.terms[place.end] if place.end < len(text.terms) else ""
    return len(following) == 5 and following.isdigit() and place.meaning.states[0][0] == "US"
