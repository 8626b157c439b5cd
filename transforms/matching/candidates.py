"""The names that are made of just the terms of a run in a string."""

from dataclasses import dataclass, replace

from crossduck.transforms.matching import addresses, evidence, mentions
from crossduck.transforms.matching.forms import ALIAS, LABEL, TOWNLESS
from crossduck.transforms.matching.index import Index, Organization
from crossduck.transforms.matching.mentions import Mention, Vagueness
from crossduck.transforms.matching.places import Whereabouts
from crossduck.transforms.matching.texts import Text
from crossduck.transforms.matching.tokens import AND, COMMA, OF

# Below this a candidate can neither win nor cast doubt on another.
_HOPELESS = -2.5
# From here, no form of a name and no address brings it back.
_PAST_HELP = _HOPELESS * 1.5
_SETTLING = 2.0
_UNITS = frozenset(("school", "faculty", "institute", "laboratory", "department"))


@dataclass(slots=True)
class Candidate:
    start: int
    end: int
    organization: Organization
    points: float
    # Whether the string has the name's terms, in their order.
    is_verbatim: bool = False
    # Whether it is also a whole name of the registry's, with words of its own or a known acronym.
    is_plain: bool = False
    # Whether it is a university whose name lacks only its city, which the address gives.
    is_campus: bool = False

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
            is_a_place = where.positions.issuperset(range(start, end))
            if is_a_place and "school" not in text.terms[end : end + 3]:
                continue
            mention = Mention(text, where, start, end)
            if not (weighed := _weighed(mention, index)):
                continue
            found += _without_systems(weighed) if len(weighed) > 1 else weighed
            if any(each.is_verbatim and each.points >= _SETTLING for each in weighed):
                if end - start > 2:
                    found += _universities_within(mention, weighed, index)
                    found += _owners_within(mention, weighed, index)
                settled_to = end
                break
    return found


def _without_systems(rivals: list[Candidate]) -> list[Candidate]:
    """In Madison, the University of Wisconsin is the campus and not the system."""
    systems = [up for each in rivals if each.is_campus for up in each.organization.ancestor_ids]
    return [each for each in rivals if each.organization.ror_id not in systems]


def _universities_within(mention: Mention, units: list[Candidate], index: Index) -> list[Candidate]:
    """The parent in "X University School of Medicine", which takes the place of its unit."""
    text, where, start, end = mention
    terms = text.terms[start:end]
    best = max(units, key=lambda unit: unit.points).organization
    if "university" not in terms or _UNITS.isdisjoint(terms) or "healthcare" in best.types:
        return []
    stretches = [(start, at) for at in range(start + 2, end) if text.terms[at] in _UNITS]
    stretches += [(at, end) for at in range(start + 2, end - 1) if text.gaps[at] >= COMMA]
    parents = [
        parent
        for first, last in stretches
        for parent in _weighed(Mention(text, where, first, last), index)
        if parent.is_verbatim
        and (parent.organization.ror_id in best.ancestor_ids or "education" not in best.types)
        and parent.organization.country_code == best.country_code
    ]
    parents = _without_systems(parents)
    lead = max(k.points for k in units) + 1 - max((k.points for k in parents), default=0)
    return [replace(each, start=start, end=end, points=each.points + lead) for each in parents]


def _owners_within(mention: Mention, units: list[Candidate], index: Index) -> list[Candidate]:
    """The academy in "Institute of Physics, Polish Academy of Sciences", which is one name."""
    text, where, start, end = mention
    best = max(units, key=lambda unit: unit.points)
    if "education" in best.organization.types:
        return []
    return [
        replace(owner, points=min(owner.points, best.points))
        for at in range(start + 2, end - 1)
        if text.gaps[at] >= OF and text.name_lengths[at] >> (end - at) & 1
        for owner in _weighed(Mention(text, where, at, end), index)
        if owner.is_verbatim and may_own(owner.organization, best.organization)
    ]


def may_own(owner: Organization, unit: Organization) -> bool:
    """The registry seldom makes a hospital its university's child, though its name says so."""
    is_teaching = "healthcare" in unit.types and "education" in owner.types
    return is_teaching or owner.ror_id in unit.ancestor_ids


def _weighed(mention: Mention, index: Index) -> list[Candidate]:
    if (edges := evidence.edge_points(mention)) <= _PAST_HELP:
        return []
    text, _, start, end = mention
    terms = tuple(text.terms[start:end])
    is_generic = mentions.is_generic(terms, mention, index)
    edges *= 1 + is_generic
    if edges <= _PAST_HELP or mentions.is_numbered_otherwise(mention, index):
        return []
    names = index.named(sum(text.codes[start:end]), addresses.possible_countries(mention))
    if not names:
        return []
    is_ordinary = is_generic or (index.ordinary.issuperset(terms) and not mention.has_a_place())
    vague = Vagueness(
        is_generic,
        is_ordinary and mentions.names_a_subject(terms, mention, index),
        is_ordinary,
        is_shared=names[0].organization is not names[-1].organization,
    )
    is_mended = any(text.mended[start:end])
    is_bounded = edges > -1 or (not is_ordinary and mention.is_set_off(AND))
    is_distinct = is_bounded and not is_mended and _is_distinct(mention, vague)
    in_order: list[Candidate] = []
    reordered: list[Candidate] = []
    is_settled, organization, agrees = False, None, None
    for name in names:
        is_in_order = name.terms == terms
        if (is_settled and not is_in_order) or not evidence.has_its_capitals(mention, name):
            continue
        wording = evidence.wording_points(mention, name, in_order=is_in_order)
        if wording + edges <= _PAST_HELP:
            continue
        if agrees is None or name.organization is not organization:
            organization = name.organization
            agrees = addresses.agreement(mention, organization)
        points = wording - 1.2 * is_mended + addresses.place_points(agrees, name)
        points += evidence.form_points(mention, name, agrees, vague, edges)
        if points <= _HOPELESS or addresses.is_elsewhere(mention, name, agrees, index):
            continue
        is_plain = is_distinct and wording >= 0 and name.form <= ALIAS
        candidate = Candidate(start, end, name.organization, points, wording >= -0.3, is_plain)
        (in_order if is_in_order else reordered).append(candidate)
        if not is_in_order or points < _SETTLING:
            continue
        if name.form == LABEL:
            is_settled = is_settled or not (agrees.other_city or agrees.foreign_city)
        elif name.form == TOWNLESS and agrees.city:
            candidate.is_campus = "education" in name.organization.types
    # Shizuoka University is not the University of Shizuoka, unless its address says so.
    return in_order if is_settled else in_order + reordered


def _is_distinct(mention: Mention, vague: Vagueness) -> bool:
    """Before a comma and a university, an Institute of Social Research is likely its unit."""
    text, _, start, end = mention
    if end - start <= 3:
        return end - start > 1 and not (vague.is_generic or vague.names_a_subject)
    return not vague.names_a_subject or AND in (text.gaps[start], *text.gaps[end : end + 1])
