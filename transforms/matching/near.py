"""The names that differ from a whole part of a string by a word or so."""

import math
from collections.abc import Iterator

from crossduck.transforms.matching import addresses, mentions, words
from crossduck.transforms.matching.candidates import Candidate
from crossduck.transforms.matching.choice import PLAUSIBLE
from crossduck.transforms.matching.evidence import FORM_POINTS
from crossduck.transforms.matching.forms import TRIMMED
from crossduck.transforms.matching.index import Index, Name
from crossduck.transforms.matching.mentions import Mention
from crossduck.transforms.matching.places import Whereabouts
from crossduck.transforms.matching.texts import Text
from crossduck.transforms.matching.tokens import COMMA, OF

_LEAST_LIKENESS = 0.7
# With one of these, a town's university is another of its bodies.
_OTHER_BODIES = frozenset(("technology", "medical", "agriculture", "catholic", "hospital"))
# The common words that a name can lose and still be no other body's.
_GENERAL = frozenset(("national", "federal", "research", "university", "general", "center"))
# Too little without the support of an address.
_SHORTENED = FORM_POINTS[TRIMMED] - PLAUSIBLE
_IDLE = ("province", "municipal", "people", "republic")


def near(mention: Mention, index: Index) -> Iterator[Candidate]:
    text, where, start, end = mention
    terms = set(text.terms[start:end])
    rarest = sorted([(count, term) for term in terms if (count := index.counts[term])])[:3]
    if not (rows := index.rows_with_two_of(tuple(rarest))):
        return
    own_words = {text.terms[at] for at in range(start, end) if at not in where.positions}
    weights = {term: _weight(term, index) for term in terms}
    for name in index.names(rows, addresses.possible_countries(mention)):
        organization = name.organization
        if len(terms.intersection(name.terms)) * 2 < max(len(terms), len(name.terms)):
            continue
        own_places = {*organization.city, *organization.region}
        shared = sum(weights[term] for term in terms.intersection(name.terms))
        extra = terms.difference(name.terms, own_places, words.LEGAL_FORMS, _IDLE)
        missing = set(name.terms).difference(terms, own_places.intersection(text.terms), _IDLE)
        if not index.ordinary.issuperset(own_words.intersection(name.terms)):
            spare = _spare_terms(mention, name)
            missing, extra = missing - spare, extra - spare
        elif not index.ordinary.issuperset(missing):
            continue  # It lacks its one telling word.
        elif "university" in terms and (extra | missing) & _OTHER_BODIES:
            continue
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
        if mentions.is_generic(common, mention, index) or mentions.names_a_subject(
            common, mention, index
        ):
            points -= 2.5
        agrees = addresses.agreement(mention, organization)
        if not addresses.is_elsewhere(mention, name, agrees, index):
            yield Candidate(start, end, organization, points + addresses.place_points(agrees, name))


def shortened(mention: Mention, index: Index) -> list[Candidate]:
    """The one university or hospital whose name has all these terms: Ben-Gurion University."""
    text, where, start, end = mention
    terms = set(text.terms[start:end])
    if not ("university" in terms or "hospital" in terms) or not terms <= index.counts.keys():
        return []
    kind = "healthcare" if "hospital" in terms else "education"
    telling = [at for at in range(start, end) if text.terms[at] not in index.ordinary]
    if not telling:
        return []
    rarest, *others = sorted(terms, key=lambda term: index.counts[term])
    rows = index.rows_with(rarest)
    for term in others:
        rows = index.rows_with(term, among=rows)
    names = {
        name.organization: name
        for name in index.names(rows.tolist(), addresses.possible_countries(mention))
        if kind in name.organization.types and name.organization.status != "withdrawn"
        if words.COMMON.intersection(name.terms) - terms <= _GENERAL
    }
    if len(names) != 1:
        return []
    [(organization, name)] = names.items()
    agrees = addresses.agreement(mention, organization)
    own_words = sum(at not in where.positions for at in telling)
    is_unsure = kind == "healthcare" and own_words + agrees.city * bool(own_words) < 2
    if is_unsure or agrees.other_city or agrees.foreign_city:
        return []
    return [Candidate(start, end, organization, _SHORTENED + addresses.place_points(agrees, name))]


def _spare_terms(mention: Mention, name: Name) -> set[str]:
    """What a name with a word of its own can do without: the Weizmann Institute's "of Science"."""
    written = tuple(mention.text.terms[mention.start : mention.end])
    if "hospital" in name.terms and "hospital" in written:
        return {"university", "general", "clinical"}
    if "nhs" in written:
        return {"foundation"}
    if written[-1] in words.BODIES and name.terms[: len(written)] == written:
        return set(name.terms[len(written) :]) & (words.COMMON - words.BODIES)
    return set()


def _weight(term: str, index: Index) -> float:
    return max(math.log(100_000 / (index.counts[term] + 5)), 1.0)


def parts(text: Text, where: Whereabouts) -> Iterator[tuple[int, int]]:
    """The stretches between commas, also less an address that ends them."""
    starts = [at for at, gap in enumerate(text.gaps) if at == 0 or gap >= COMMA]
    for start, end in zip(starts, [*starts[1:], len(text.gaps)], strict=True):
        yield start, end
        last = end
        while last > start and last - 1 in where.positions and text.gaps[last - 1] != OF:
            last -= 1
        if start < last < end:
            yield start, last
