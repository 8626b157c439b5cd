"""Decides which organisations a string names."""

import math
from collections import defaultdict
from typing import NamedTuple

import polars as pl

from crossduck.transforms.matching import candidates, words
from crossduck.transforms.matching.candidates import Candidate
from crossduck.transforms.matching.evidence import Span, names_a_subject
from crossduck.transforms.matching.index import Index, Organization
from crossduck.transforms.matching.places import Gazetteer, Whereabouts
from crossduck.transforms.matching.texts import Text, read_texts

_FUNDING_BODIES = frozenset(("ministry", "council", "agency", "foundation", "commission", "office"))
_ENOUGH = 1.0
_SURE = 1.6
_SURE_BESIDE_ANOTHER = 3.0
# The lead that one of several namesakes needs.
_MARGIN = 0.35


class Link(NamedTuple):
    start: int
    end: int
    organization: Organization
    points: float

    @property
    def score(self) -> float:
        return round(1 / (1 + math.exp(-self.points)), 3)


class Matcher:
    """Each answer depends on its string and the registry alone, never on the other strings."""

    def __init__(self, organizations: pl.DataFrame) -> None:
        self._index = Index(organizations)
        self._gazetteer = Gazetteer(self._index)

    def affiliations(self, texts: pl.Series) -> pl.DataFrame:
        """text, ror_id, score and country_code: a row for each organisation in each text.

        A text that names none has one row, with the country that it states.
        """
        rows: dict[int, list[tuple[str | None, float | None, str | None]]] = {}
        for row, text in read_texts(texts, self._index):
            where = self._gazetteer.locate(text)
            found = {}
            links = _without_units(self._links(text, where, False), text)
            for link in sorted(links, key=lambda link: link.points):
                found[link.organization.ror_id] = link
            country = where.countries[0] if len(where.countries) == 1 else None
            rows[row] = [(ror_id, link.score, country) for ror_id, link in sorted(found.items())]
            rows[row] = rows[row] or [(None, None, country)]
        schema = {"text": pl.String, "ror_id": pl.String, "score": pl.Float64}
        return pl.DataFrame(
            [
                (text, *answer)
                for row, text in enumerate(texts)
                for answer in rows.get(row, [(None, None, None)])
            ],
            schema={**schema, "country_code": pl.String},
            orient="row",
        )

    def funders(self, names: pl.Series) -> pl.DataFrame:
        """text, ror_id and score: one row for each name, with nulls when it names no one funder."""
        best: dict[int, tuple[str, float]] = {}
        for row, text in read_texts(names, self._index):
            where = self._gazetteer.locate(text)
            if link := _the_funder(self._links(text, where, True), text, where):
                best[row] = link.organization.ror_id, link.score
        return pl.DataFrame(
            [(name, *best.get(row, (None, None))) for row, name in enumerate(names)],
            schema={"text": pl.String, "ror_id": pl.String, "score": pl.Float64},
            orient="row",
        )

    def _links(self, text: Text, where: Whereabouts, of_funder: bool) -> list[Link]:
        found = candidates.exact(text, where, self._index)
        settled = [c for c in found if c.points >= _ENOUGH]
        explained = where.positions.union(*(range(c.start, c.end) for c in settled))
        for start, end in candidates.parts(text):
            terms = text.terms[start:end]
            is_a_name = of_funder or (
                not words.BODIES.isdisjoint(terms) and terms[0] not in ("department", "division")
            )
            if is_a_name and 2 <= len(terms) <= 14 and not explained.issuperset(range(start, end)):
                span = Span(text, where, start, end)
                if not (settled and names_a_subject(tuple(terms), span, self._index)):
                    found += candidates.near(span, self._index)
        spelt_out = [c for c in found if c.is_verbatim and c.points > -1]
        for candidate in found:
            organization = candidate.organization
            if any(
                other.organization.ror_id in organization.ancestor_ids
                and (other.end <= candidate.start or other.start >= candidate.end)
                for other in settled
            ):
                candidate.points += 2.0
            if candidate.points < _SURE and any(
                other.organization is organization
                and (other.end <= candidate.start or other.start >= candidate.end)
                for other in spelt_out
            ):
                candidate.points += 1.0
            if organization.status != "active":
                candidate.points -= 0.5
            if of_funder:
                candidate.points += 0.8 if "funder" in organization.types else -0.4
            candidate.organization = self._current(organization, of_funder)
        return _chosen(found)

    def _current(self, organization: Organization, of_funder: bool) -> Organization:
        """The record that took over from this one, when just one did."""
        ended = ("withdrawn",) if of_funder else ("withdrawn", "inactive")
        seen = set()
        while organization.status in ended and len(organization.successor_ids) == 1:
            seen.add(organization.ror_id)
            successor = self._index.find(organization.successor_ids[0])
            if successor is None or successor.ror_id in seen:
                break
            organization = successor
        return organization


def _chosen(found: list[Candidate]) -> list[Link]:
    """The best reading of each stretch of the string. One that fits namesakes gives no link."""
    by_span: dict[tuple[int, int], dict[str, Candidate]] = defaultdict(dict)
    for candidate in sorted(found, key=lambda c: (c.points, c.is_near)):
        if candidate.organization.status != "withdrawn":
            by_span[candidate.start, candidate.end][candidate.organization.ror_id] = candidate
    rankings = [
        sorted(rivals.values(), key=lambda c: (-c.points, c.organization.ror_id))
        for rivals in by_span.values()
    ]
    rankings.sort(key=lambda ranking: (-_claim(ranking[0]), ranking[0].start, ranking[0].end))
    links = []
    taken: set[int] = set()
    for ranking in rankings:
        best = ranking[0]
        positions = range(best.start, best.end)
        if best.points < _ENOUGH or not taken.isdisjoint(positions):
            continue
        taken.update(positions)
        rivals = [c.organization for c in ranking if best.points - c.points < _MARGIN]
        if best.points < _SURE:
            continue
        # A company's branches share its name; the name alone means the head.
        for head in rivals:
            if all(head is other or head.ror_id in other.ancestor_ids for other in rivals):
                links.append(Link(best.start, best.end, head, best.points))
                break
    return links


def _claim(candidate: Candidate) -> float:
    """Of two names that overlap, the longer explains more of the string."""
    return candidate.points + (1.2 if candidate.is_verbatim else 0.5) * (candidate.end - candidate.start)


def _without_units(links: list[Link], text: Text) -> list[Link]:
    """A university's laboratory or faculty, named beside it, counts as the university."""
    universities = {k.organization.ror_id for k in links if "education" in k.organization.types}

    def is_unit(link: Link) -> bool:
        terms = text.terms[link.start : link.end]
        if "ministry" in terms:
            # As in "Key Laboratory of Optics, Ministry of Education, Peking University".
            return bool(universities)
        if "healthcare" in link.organization.types or "university" in terms:
            return False
        return not universities.isdisjoint(link.organization.ancestor_ids)

    kept = [link for link in links if not is_unit(link)]
    best = max((link.points for link in kept), default=0.0)
    return [link for link in kept if link.points >= min(best, _SURE_BESIDE_ANOTHER)]


def _the_funder(links: list[Link], text: Text, where: Whereabouts) -> Link | None:
    """The one organisation named, or the lowest of a line such as "HHS | NIH | NCI"."""
    above = {ror_id for link in links for ror_id in link.organization.ancestor_ids}
    lowest = [link for link in links if link.organization.ror_id not in above]
    if len({link.organization.ror_id for link in lowest}) != 1:
        return None
    best = max(lowest, key=lambda link: link.points)
    if "funder" not in best.organization.types:
        return None
    explained = where.positions.union(*(range(link.start, link.end) for link in links))
    rest = [term for at, term in enumerate(text.terms) if at not in explained]
    # "Board for Mathematics, Government of India" names the board, which the registry may lack.
    if rest and "government" in text.terms[best.start : best.end]:
        return None
    if not _FUNDING_BODIES.isdisjoint(rest) or len(rest) > 3 * (best.end - best.start):
        return None
    return best
