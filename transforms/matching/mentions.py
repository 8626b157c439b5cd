"""A run of a string's terms that may be a name, and what it and the words beside it say."""

from typing import NamedTuple

from crossduck.transforms.matching import words
from crossduck.transforms.matching.index import Index, Name
from crossduck.transforms.matching.places import Place, Whereabouts
from crossduck.transforms.matching.texts import Text
from crossduck.transforms.matching.tokens import DASH, NOTHING, OF

# A term in more names than this tells little.
_COMMON_COUNT = 150
_OWNERS = frozenset(("academy", "university", "council"))


class Mention(NamedTuple):
    """A run of a string's terms that may be a name."""

    text: Text
    where: Whereabouts
    start: int
    end: int

    def is_set_off(self, by: int = DASH) -> bool:
        """Whether punctuation, or at least this gap, stands on both sides."""
        gaps, start, end = self.text.gaps, self.start, self.end
        return (start == 0 or gaps[start] >= by) and (end == len(gaps) or gaps[end] >= by)

    def is_whole(self) -> bool:
        """Whether the string has nothing else, but perhaps a country."""
        rest = len(self.text.terms) - (self.end - self.start)
        if not rest or self.start:
            return not rest
        return rest == sum(
            p.end - p.start for p in self.where.places if p.country and p.start >= self.end
        )

    def has_a_place(self) -> bool:
        return not self.where.positions.isdisjoint(range(self.start, self.end))

    def holds(self, place: Place) -> bool:
        return self.start <= place.start and place.end <= self.end


class Vagueness(NamedTuple):
    """How little a mention's terms tell."""

    is_generic: bool
    names_a_subject: bool
    # None of its terms is a place or a word of its own.
    is_ordinary: bool
    # Several organisations have these terms.
    is_shared: bool


def is_generic(terms: tuple[str, ...], mention: Mention, index: Index) -> bool:
    """Whether the name could be anyone's, like Institute of Physics or Ministry of Health."""
    if not index.ordinary.issuperset(terms) or mention.has_a_place():
        return False
    return all(
        term in words.COMMON or (index.counts[term] > _COMMON_COUNT and not _is_a_realm(term))
        for term in terms
    )


def names_a_subject(terms: tuple[str, ...], mention: Mention, index: Index) -> bool:
    """Like Institute of Robotics: one in the registry, and many that are not."""
    return (
        (terms[0] in words.PARTS or terms[-1] in words.PARTS)
        and index.ordinary.issuperset(terms)
        and not (mention.has_a_place() or any(map(_is_a_realm, terms)))
    )


def _is_a_realm(term: str) -> bool:
    """There is one World Bank, and one Polish Academy of Sciences."""
    return term in words.NATIONALITIES or term in ("world", "european")


def is_numbered_otherwise(mention: Mention, index: Index) -> bool:
    """Paris VI and Paris 12 are not the University of Paris."""
    text, where, start, end = mention
    number = text.terms[end] if end < len(text.terms) and text.gaps[end] == NOTHING else ""
    if not number.isdigit() or "university" not in text.terms[start:end]:
        return False
    if not text.written[end].isdigit():
        return text.written[end].isalpha() or text.gaps[end + 1 : end + 2] != [NOTHING]
    # Digits may be a house number, unless the town has a university that bears them.
    town = text.terms[end - 1]
    is_a_town = any(place.end == end and not place.meaning.country for place in where.places)
    if len(number) > 2 or not (is_a_town and index.counts[number]):
        return False
    numbered = index.rows_with(number, among=index.rows_with("university"))
    return bool(index.counts[town] and len(index.rows_with(town, among=numbered)))


def is_followed_by_an_address(mention: Mention) -> bool:
    """Rutherford is a town, but not in "Lord Rutherford Memorial Fellowship"."""
    following = [place for place in mention.where.places if place.start == mention.end]
    return all(place.is_address or place.meaning.country for place in following)


def is_followed_by_its_owner(mention: Mention) -> bool:
    """As in "of the Ministry of Health" and "of the Polish Academy of Sciences"."""
    text, _, _, end = mention
    longest = text.name_lengths[end].bit_length() - 1
    following = text.terms[end : end + max(longest, 0)]
    return "ministry" in text.terms[end : end + 4] or not _OWNERS.isdisjoint(following)


def is_followed_by_a_unit(mention: Mention, units: tuple[str, ...]) -> bool:
    """As in "Harvard Business School" and "MIT Department of Economics"."""
    text, _, start, end = mention
    if start and text.gaps[start] < OF:
        return False
    for at in range(end, min(end + 3, len(text.terms))):
        if text.gaps[at] != NOTHING or text.terms[at] in words.SCHOOLS_FOR_CHILDREN:
            break
        if text.terms[at] in units:
            return True
    return False


def names_an_arm(mention: Mention, name: Name) -> bool:
    """Whether only words of a trade follow a company, or any follow a large one's initials."""
    text, where, start, end = mention
    if (start and text.gaps[start] < DASH) or text.gaps[end] != NOTHING:
        return False
    at = end
    while at < len(text.terms) and text.gaps[at] < DASH and _is_a_trade(text, at):
        at += 1
    is_over = at == len(text.terms) or text.gaps[at] >= DASH or at in where.positions
    return (at > end and is_over) or (
        name.organization.is_umbrella and text.written[start].isupper()
    )


def _is_a_trade(text: Text, at: int) -> bool:
    is_a_lab = text.terms[at - 1 : at + 1] == ["research", "center"]
    is_listed = not words.TRADES.isdisjoint((text.terms[at], text.words[at]))
    return is_a_lab or is_listed or text.terms[at] in words.LEGAL_FORMS


def is_followed_by_its_kind(mention: Mention, name: Name) -> bool:
    """As Penn State does in "Penn State University"."""
    text, _, start, end = mention
    return (
        text.terms[end : end + 1] == ["university"]
        and text.gaps[end] == NOTHING
        and end - start > 1
        and mention._replace(end=end + 1).is_set_off()
        and "education" in name.organization.types
        and words.BODIES.isdisjoint(name.terms)
    )
