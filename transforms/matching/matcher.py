"""Says which organisations a string names: read it, find candidates, weigh them, choose."""

import polars as pl
import pyarrow as pa

from crossduck.transforms.matching import acronyms, candidates, choice, words
from crossduck.transforms.matching.addresses import possible_countries
from crossduck.transforms.matching.candidates import Candidate
from crossduck.transforms.matching.index import Index, Organization
from crossduck.transforms.matching.mentions import Mention, names_a_subject
from crossduck.transforms.matching.near import near, parts, shortened
from crossduck.transforms.matching.places import Gazetteer, Whereabouts
from crossduck.transforms.matching.texts import Text, read_texts

_Answer = tuple[list[str] | None, list[float] | None, str | None]
_ANSWER = pa.struct(
    {
        "ror_ids": pa.list_(pa.string()),
        "scores": pa.list_(pa.float64()),
        "country_code": pa.string(),
    }
)
_LONGEST_NEAR_NAME = 14


class Matcher:
    """Each answer depends on its string and the registry alone, never on the other strings."""

    def __init__(self, organizations: pl.DataFrame) -> None:
        self._index = Index(organizations)
        self._gazetteer = Gazetteer(self._index)

    def match(self, names: pl.DataFrame) -> pl.DataFrame:
        """To role (affiliation or funder) and text, add ror_ids, scores and country_code."""
        roles = names["role"].to_list()
        answers: list[_Answer] = [(None, None, None)] * names.height
        for row, text in read_texts(names["text"], self._index):
            answers[row] = self._answer(text, of_funder=roles[row] == "funder")
        # Arrow takes Python's lists many times faster than polars does.
        found = pa.Table.from_struct_array(pa.array(answers, _ANSWER))
        return names.select("role", "text").hstack(pl.DataFrame(found))

    def _answer(self, text: Text, *, of_funder: bool) -> _Answer:
        where = self._gazetteer.locate(text)
        found = self._candidates(text, where, of_funder=of_funder)
        for candidate in found:
            organization = candidate.organization
            if organization.status != "active":
                candidate.points -= 0.5
                successor = self._successor(organization, of_funder=of_funder)
                allowed = possible_countries(Mention(text, where, candidate.start, candidate.end))
                if allowed is None or successor.country_code in allowed:
                    candidate.organization = successor
            if of_funder:
                candidate.points += 0.9 if "funder" in organization.types else -0.4
        links = choice.best_readings(found)
        if of_funder:
            links = choice.funder_links(links, text, where)
        else:
            links = choice.affiliation_links(links, found, text)
        links.sort(key=lambda link: (link.organization.ror_id, link.points))
        scores = {link.organization.ror_id: link.score for link in links}
        country = None if of_funder else where.sole_country
        return list(scores) or None, list(scores.values()) or None, country

    def _candidates(self, text: Text, where: Whereabouts, *, of_funder: bool) -> list[Candidate]:
        found = candidates.exact(text, where, self._index)
        if not of_funder:
            found += acronyms.well_known(text, where, self._index)
        plausible = [each for each in found if each.points >= choice.PLAUSIBLE]
        explained = where.positions.union(*(range(each.start, each.end) for each in plausible))
        for start, end in parts(text, where):
            if not 1 < end - start <= _LONGEST_NEAR_NAME:
                continue
            terms = tuple(text.terms[start:end])
            is_a_unit = terms[0] in ("department", "division") or words.BODIES.isdisjoint(terms)
            if (is_a_unit and not of_funder) or explained.issuperset(range(start, end)):
                continue
            mention = Mention(text, where, start, end)
            if plausible and ("faculty" in terms or names_a_subject(terms, mention, self._index)):
                continue
            found += near(mention, self._index)
            if where.places and all(k.end <= start or end <= k.start for k in plausible):
                found += shortened(mention, self._index)
        if len(found) > 1:
            _add_support(found, plausible)
        return found

    def _successor(self, organization: Organization, *, of_funder: bool) -> Organization:
        """The one record that took over. A funder that has ended keeps its own awards."""
        ended = ("withdrawn",) if of_funder else ("withdrawn", "inactive")
        seen = set()
        while organization.status in ended and len(organization.successor_ids) == 1:
            seen.add(organization.ror_id)
            successor = self._index.find(organization.successor_ids[0])
            if successor is None or successor.ror_id in seen:
                break
            organization = successor
        return organization


def _add_support(found: list[Candidate], plausible: list[Candidate]) -> None:
    """A candidate gains when the string also names its parent, or names it a second time."""
    verbatim = [each for each in found if each.is_verbatim and each.points > -1]
    for candidate in found:
        organization = candidate.organization
        if organization.ancestor_ids and _is_beside_its_parent(candidate, plausible):
            candidate.points += (
                2.7 if candidate.is_verbatim and candidate.end - candidate.start > 1 else 1.5
            )
        if candidate.points < choice.SURE and any(
            other.organization is organization and other.is_beside(candidate) for other in verbatim
        ):
            candidate.points += 1.0


def _is_beside_its_parent(candidate: Candidate, plausible: list[Candidate]) -> bool:
    above = candidate.organization.ancestor_ids
    if not (parents := [each for each in plausible if each.organization.ror_id in above]):
        return False
    # A parent with the same name, named twice, speaks for itself and not for its branch.
    namesakes = {k.organization.ror_id for k in parents if k.has_words_of(candidate)}
    return any(k.is_beside(candidate) and k.organization.ror_id not in namesakes for k in parents)
