"""From the weighed candidates of a string to its links. A wrong link is worse than none."""

import math
from collections import defaultdict
from typing import NamedTuple

from crossduck.transforms.matching.candidates import Candidate
from crossduck.transforms.matching.index import Organization
from crossduck.transforms.matching.places import Whereabouts
from crossduck.transforms.matching.texts import Text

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

    @property
    def score(self) -> float:
        return round(1 / (1 + math.exp(-self.points)), 3)


def best_readings(found: list[Candidate]) -> list[Link]:
    """The best for each stretch of the string. A stretch that fits namesakes gives no link."""
    by_span: dict[tuple[int, int], dict[str, Candidate]] = defaultdict(dict)
    for candidate in sorted(found, key=lambda each: (each.points, each.is_verbatim)):
        if candidate.organization.status != "withdrawn":
            by_span[candidate.start, candidate.end][candidate.organization.ror_id] = candidate
    rankings = [
        sorted(rivals.values(), key=lambda each: (-each.points, each.organization.ror_id))
        for rivals in by_span.values()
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
        if best.points >= SURE and (head := _head_of(rivals)):
            links.append(Link(best.start, best.end, head, best.points))
    return links


def _claim(candidate: Candidate) -> float:
    """Of two names that overlap, the longer explains more of the string."""
    length = candidate.end - candidate.start
    return candidate.points + (1.2 if candidate.is_verbatim else 0.5) * length


def _head_of(rivals: list[Organization]) -> Organization | None:
    """A company's branches share its name; the name alone means the head."""
    for head in rivals:
        if all(head is other or head.ror_id in other.ancestor_ids for other in rivals):
            return head
    return None


def affiliation_links(links: list[Link], text: Text) -> list[Link]:
    """A university's laboratory or faculty, named beside it, counts as the university."""
    universities = {k.organization.ror_id for k in links if "education" in k.organization.types}

    def is_unit(link: Link) -> bool:
        terms = text.terms[link.start : link.end]
        if "ministry" in terms:
            # As in "Key Laboratory of Optics, Ministry of Education, Peking University".
            return bool(universities) and "laboratory" in text.terms
        if "key" in terms and "laboratory" in terms:
            return len(links) > 1
        types = link.organization.types
        if "healthcare" in types or ("education" in types and "university" in terms):
            return False
        if "faculty" in terms or "graduate" in terms:
            return bool(universities - {link.organization.ror_id})
        return not universities.isdisjoint(link.organization.ancestor_ids)

    kept = [link for link in links if not is_unit(link)]
    best = max((link.points for link in kept), default=0.0)
    return [link for link in kept if link.points >= min(best, _SURE_BESIDE_ANOTHER)]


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
