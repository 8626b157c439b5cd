"""The names that may be in a string: those with just its terms, and those with nearly its terms."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

from crossduck.transforms.matching import evidence, words
from crossduck.transforms.matching.evidence import Span
from crossduck.transforms.matching.index import Index, Organization
from crossduck.transforms.matching.places import Whereabouts
from crossduck.transforms.matching.texts import Text
from crossduck.transforms.matching.tokens import COMMA

# Below this a candidate can neither win nor cast doubt on another.
_HOPELESS = -2.5
_SETTLING = 2.0
_MOST_NEAR_NAMES = 15
_COMMONEST_NEAR_TERM = 1000
_LEAST_LIKENESS = 0.7
_UNITS = frozenset(("school", "faculty", "institute", "laboratory", "department"))
_IDLE = ("province", "municipal", "people", "republic")


@dataclass(slots=True)
class Candidate:
    start: int
    end: int
    organization: Organization
    points: float
    # Whether the string has the name's terms, in their order.
    is_verbatim: bool = False

    def is_beside(self, other: "Candidate") -> bool:
        return self.end <= other.start or other.end <= self.start

    def has_words_of(self, other: "Candidate") -> bool:
        return (self.start, self.end) == (other.start, other.end)


def exact(text: Text, where: Whereabouts, index: Index) -> list[Candidate]:
    """Names made of a run of the string's terms, in any order, less those inside a longer one."""
    found: list[Candidate] = []
    settled_to = 0
    for start, lengths in enumerate(text.name_lengths):
        while lengths and (end := start + lengths.bit_length() - 1) > settled_to:
            lengths ^= 1 << (end - start)
            weighed = list(_weighed(Span(text, where, start, end), index))
            found += weighed
            if any(each.is_verbatim and each.points >= _SETTLING for each in weighed):
                found += _universities_within(Span(text, where, start, end), weighed, index)
                settled_to = end
                break
    return found


def _universities_within(span: Span, units: list[Candidate], index: Index) -> list[Candidate]:
    """The parent in "X University School of Medicine", which takes the place of its unit."""
    text, where, start, end = span
    terms = text.terms[start:end]
    best = max(units, key=lambda unit: unit.points).organization
    if "university" not in terms or _UNITS.isdisjoint(terms) or "healthcare" in best.types:
        return []
    stretches = [(start, at) for at in range(start + 2, end) if text.terms[at] in _UNITS]
    stretches += [(at, end) for at in range(start + 2, end - 1) if text.gaps[at] >= COMMA]
    return [
        replace(parent, start=start, end=end, points=max(unit.points for unit in units) + 1)
        for first, last in stretches
        for parent in _weighed(Span(text, where, first, last), index)
        if parent.is_verbatim
        and (parent.organization.ror_id in best.ancestor_ids or "education" not in best.types)
        and parent.organization.country_code == best.country_code
    ]


def _weighed(span: Span, index: Index) -> Iterator[Candidate]:
    text, where, start, end = span
    if where.positions.issuperset(range(start, end)) and "school" not in text.terms[end : end + 2]:
        return
    terms = tuple(text.terms[start:end])
    if len(terms) == 1 and terms[0] in words.COMMON:
        return
    generic = evidence.is_generic(terms, span, index)
    edges = evidence.edge_points(span) * (1 + generic)
    if edges <= _HOPELESS * 1.5:
        return
    names = index.named(sum(text.codes[start:end]), evidence.possible_countries(span))
    is_subject = bool(names) and evidence.names_a_subject(terms, span, index)
    for name in names:
        wording = evidence.wording_points(span, name)
        if wording + edges <= _HOPELESS * 1.5:
            continue
        agrees = evidence.agreement(span, name.organization)
        points = wording + edges - 1.2 * any(text.mended[start:end]) + evidence.place_points(agrees)
        points += evidence.form_points(span, name, agrees, generic, is_subject)
        if points > _HOPELESS:
            yield Candidate(start, end, name.organization, points, is_verbatim=wording >= -0.3)


def near(span: Span, index: Index) -> Iterator[Candidate]:
    """Names that differ from a whole part of the string by a word or so."""
    text, where, start, end = span
    terms = set(text.terms[start:end])
    rarest = sorted((count, term) for term in terms if (count := index.count(term)))[:3]
    rows: set[int] = set()
    for (count, one), (_, other) in combinations(rarest, 2):
        if count > _COMMONEST_NEAR_TERM:
            break
        both = index.rows_with(other, among=index.rows_with(one))
        if len(both) > _MOST_NEAR_NAMES and other != rarest[-1][1]:
            both = index.rows_with(rarest[-1][1], among=both)
        if len(both) <= _MOST_NEAR_NAMES:
            rows.update(both.tolist())
    if not rows:
        return
    weights = {term: _weight(term, index) for term in terms}
    for name in index.names(rows, evidence.possible_countries(span)):
        organization = name.organization
        if len(terms.intersection(name.terms)) * 2 < max(len(terms), len(name.terms)):
            continue
        own_places = {*organization.city, *organization.region}
        shared = sum(weights[term] for term in terms.intersection(name.terms))
        extra = terms.difference(name.terms, own_places, words.LEGAL_FORMS, _IDLE)
        missing = set(name.terms).difference(terms, own_places.intersection(text.terms), _IDLE)
        lacking = sum(_weight(term, index) for term in missing)
        likeness = shared / (shared + lacking + sum(weights[term] for term in extra))
        if likeness < _LEAST_LIKENESS:
            continue
        # Another place in its name makes it another organisation.
        if missing and any(text.terms[at] in extra for at in where.positions):
            continue
        points = 2.5 - 9.0 * (1 - likeness) - 1.0 * bool(extra and missing)
        if not words.BODIES.isdisjoint(extra | missing):
            points -= 1.0
        common = tuple(term for term in text.terms[start:end] if term in name.terms)
        if evidence.is_generic(common, span, index) or evidence.names_a_subject(
            common, span, index
        ):
            points -= 2.5
        points += evidence.place_points(evidence.agreement(span, organization))
        yield Candidate(start, end, organization, points)


def _weight(term: str, index: Index) -> float:
    return max(math.log(100_000 / (index.count(term) + 5)), 1.0)


def parts(text: Text) -> Iterator[tuple[int, int]]:
    """The stretches between commas."""
    starts = [at for at, gap in enumerate(text.gaps) if at == 0 or gap >= COMMA]
    yield from zip(starts, [*starts[1:], len(text.gaps)], strict=True)
