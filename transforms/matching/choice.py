"""From the weighed candidates of a string to its links. A wrong link is worse than none."""

import math
from collections import defaultdict
from operator import attrgetter
from typing import NamedTuple

from crossduck.transforms.matching.candidates import Candidate, may_own
from crossduck.transforms.matching.index import Organization
from crossduck.transforms.matching.places import Whereabouts
from crossduck.transforms.matching.texts import Text
from crossduck.transforms.matching.tokens import NOTHING, OF

# The points at which a candidate keeps others from its words, and at which it is linked.
PLAUSIBLE = 1.0
SURE = 1.6
_SURE_BESIDE_ANOTHER = 3.0
# The lead that one of several namesakes needs.
_MARGIN = 0.35
_FUNDING_BODIES = frozenset(("ministry", "council", "agency", "foundation", "commission", "office"))


class Link(NamedTuple):
    start: int
    end: int
    organization: Organization
    points: float
    is_plain: bool

    @property
    def score(self) -> float:
        return round(1 / (1 + math.exp(-self.points)), 3)


def best_readings(found: list[Candidate]) -> list[Link]:
    """The best for each stretch of the string. A stretch that fits namesakes gives no link."""
    # What is further below than the margin neither wins nor ties.
    found = [each for each in found if each.points > PLAUSIBLE - _MARGIN]
    if not found:
        return []
    by_stretch: dict[tuple[int, int], dict[str, Candidate]] = defaultdict(dict)
    for candidate in sorted(found, key=attrgetter("points", "is_verbatim")):
        # A doubtful reading must not take the words of a sure one of the same organisation.
        is_outdone = PLAUSIBLE <= candidate.points < SURE and any(
            each.organization is candidate.organization and not each.is_beside(candidate)
            for each in found
            if each.points >= SURE
        )
        if candidate.organization.status != "withdrawn" and not is_outdone:
            by_stretch[candidate.start, candidate.end][candidate.organization.ror_id] = candidate
    rankings = [
        sorted(rivals.values(), key=lambda each: (-each.points, each.organization.ror_id))
        for rivals in by_stretch.values()
    ]
    rankings.sort(key=lambda ranking: (-_claim(ranking[0]), ranking[0].start, ranking[0].end))
    links = []
    taken: set[int] = set()
    for ranking in rankings:
        best = ranking[0]
        positions = range(best.start, best.end)
        if best.points < PLAUSIBLE or not taken.isdisjoint(positions):
            continue
        taken.update(positions)
        rivals = [each.organization for each in ranking if best.points - each.points < _MARGIN]
        if best.points >= SURE and (head := _head_of(rivals) or _best_known(rivals)):
            links.append(Link(best.start, best.end, head, best.points, best.is_plain))
    return links


def _claim(candidate: Candidate) -> float:
    """Of two names that overlap, the longer explains more of the string."""
    length = candidate.end - candidate.start
    return candidate.points + (1.2 if candidate.is_verbatim else 0.5) * length


def _head_of(rivals: list[Organization]) -> Organization | None:
    """A company's branches share its name; the name alone means the head."""
    if len(rivals) == 1:
        return rivals[0]
    for head in rivals:
        if all(head is other or head.ror_id in other.ancestor_ids for other in rivals):
            return head
    return None


def _best_known(rivals: list[Organization]) -> Organization | None:
    """Of universities that share a name across countries, the one with most of their funds."""
    are_abroad = len({each.country_code for each in rivals}) == len(rivals)
    if not (are_abroad and all("education" in each.types for each in rivals)):
        return None
    first, *others = sorted(rivals, key=lambda each: -each.funder_count)
    return first if first.funder_count > 2 * sum(each.funder_count for each in others) else None


def affiliation_links(links: list[Link], found: list[Candidate], text: Text) -> list[Link]:
    if not links:
        return []
    units = [link for link in links if _is_a_unit(link, links, text)]
    kept = [link for link in links if link not in units]
    kept = [link for link in kept if not any(_is_a_prefix(link, other, text) for other in kept)]
    owners = [
        inner
        for link in links
        if link.end - link.start > 2 or link in units
        for inner in found
        if _owns(inner, link, text, is_a_unit=link in units)
    ]
    kept += best_readings(owners) if owners else []
    best = max((link.points for link in kept if link.end - link.start > 1), default=0.0)
    return [k for k in kept if k.is_plain or k.points >= min(best, _SURE_BESIDE_ANOTHER)]


def _is_a_unit(link: Link, links: list[Link], text: Text) -> bool:
    """A university's laboratory or faculty, named beside it, counts as the university."""
    universities = {k.organization.ror_id for k in links if "education" in k.organization.types}
    terms = text.terms[link.start : link.end]
    if "ministry" in terms or terms == ["moe"]:
        # It only oversees the "Key Laboratory of Optics, Ministry of Education, Peking University".
        if text.gaps[link.start] == OF or "key" in text.terms:
            return True
        if "education" in terms or terms == ["moe"]:
            return bool(universities) or "center" in text.terms or "laboratory" in text.terms
        return bool(universities) and "laboratory" in text.terms
    if "key" in terms and "laboratory" in terms:
        return len(links) > 1
    types = link.organization.types
    if "healthcare" in types or ("education" in types and "university" in terms):
        return False
    if "faculty" in terms or "graduate" in terms:
        return bool(universities - {link.organization.ror_id})
    return not universities.isdisjoint(link.organization.ancestor_ids)


def _is_a_prefix(link: Link, other: Link, text: Text) -> bool:
    """As in "CSIR-National Chemical Laboratory", which is one name."""
    return (
        link.start + 1 == link.end == other.start < other.end - 1
        and text.gaps[other.start] == NOTHING
        and link.organization.ror_id in other.organization.ancestor_ids
    )


def _owns(inner: Candidate, link: Link, text: Text, *, is_a_unit: bool) -> bool:
    """Whether a link's name holds that of its parent, which is then named too."""
    is_within = link.start <= inner.start and inner.end <= link.end
    if not is_within or not may_own(inner.organization, link.organization):
        return False
    if inner.end - inner.start == 1:
        return is_a_unit and inner.organization.is_umbrella  # UMR CNRS 8520
    is_last = link.start < inner.start and inner.end == link.end and text.gaps[inner.start] >= OF
    return is_last and "ministry" not in text.terms[inner.start : inner.end]


def funder_links(links: list[Link], text: Text, where: Whereabouts) -> list[Link]:
    """The one funder named, or the lowest of a line such as "HHS | NIH | NCI"."""
    above = {ror_id for link in links for ror_id in link.organization.ancestor_ids}
    lowest = [link for link in links if link.organization.ror_id not in above]
    if len({link.organization.ror_id for link in lowest}) != 1:
        return []
    best = max(lowest, key=lambda link: link.points)
    explained = where.positions.union(*(range(link.start, link.end) for link in links))
    rest = [term for at, term in enumerate(text.terms) if at not in explained]
    # "Board for Mathematics, Government of India" names the board, which the registry may lack.
    names_another = (
        (rest and "government" in text.terms[best.start : best.end])
        or not _FUNDING_BODIES.isdisjoint(rest)
        or len(rest) > 3 * (best.end - best.start)
    )
    return [best] if "funder" in best.organization.types and not names_another else []
