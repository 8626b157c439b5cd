"""The acronyms in an affiliation that are as good as names.

Most are not: any department may call itself CORE, and the registry knows few of those that do.
"""

import re
from collections.abc import Iterator

from crossduck.transforms.matching import addresses, evidence, mentions
from crossduck.transforms.matching.addresses import Agreement
from crossduck.transforms.matching.candidates import Candidate
from crossduck.transforms.matching.forms import ACRONYM, ALIAS
from crossduck.transforms.matching.index import Index, Name
from crossduck.transforms.matching.mentions import Mention
from crossduck.transforms.matching.places import Whereabouts
from crossduck.transforms.matching.texts import Text
from crossduck.transforms.matching.tokens import AND

_UNITS = ("school", "department", "faculty", "center", "laboratory")
# Many bodies choose initials that can be said as a word. Few share those that cannot.
_SAYABLE = re.compile(
    r"(?:s?[bcdfgkpt][hlr]?|s[hlmnw]|[^aeiou])?[aeiouy]{1,2}(?:[^aeiou]{1,3}[aeiouy]{1,2})*"
    r"(?:[lmnrs]?[^aeiou]|[cp]t|[cst]h|ck)?s?"
)


def well_known(text: Text, where: Whereabouts, index: Index) -> Iterator[Candidate]:
    for at, written in enumerate(text.written):
        if not (text.name_lengths[at] & 2 and written.isupper()):
            continue
        if at in where.positions:
            continue
        # After its own words, it is they that say who is meant.
        if "".join(word[0] for word in text.words[:at]).endswith(text.words[at]):
            continue
        mention = Mention(text, where, at, at + 1)
        holders = []
        for name in index.named(text.codes[at], addresses.possible_countries(mention)):
            if name.form == ACRONYM and name.spelling == text.words[at]:
                agrees = addresses.agreement(mention, name.organization)
                is_elsewhere = addresses.is_elsewhere(mention, name, agrees, index)
                if not is_elsewhere and _is_meant(mention, name, agrees):
                    holders.append((name, agrees))
        umbrellas = [(name, agrees) for name, agrees in holders if name.organization.is_umbrella]
        for name, agrees in umbrellas or holders:
            points = evidence.FORM_POINTS[ALIAS] + addresses.place_points(agrees, name)
            yield Candidate(at, at + 1, name.organization, points, is_verbatim=True, is_plain=True)


def _is_meant(mention: Mention, name: Name, agrees: Agreement) -> bool:
    organization = name.organization
    is_long = len(name.spelling) > 3
    is_funder = "funder" in organization.types
    is_a_university = is_funder and "education" in organization.types
    is_placed = is_long and (agrees.city or agrees.region or mention.is_whole())
    if is_a_university and (is_placed or mentions.is_followed_by_a_unit(mention, _UNITS)):
        return True
    is_unique = is_long and not _SAYABLE.fullmatch(name.spelling)
    is_national = is_unique and organization.is_umbrella and "government" in organization.types
    is_within = mention.start > 0 and mention.text.gaps[mention.start] < AND
    # Four letters that begin a name are as often a company's.
    if is_national and (len(name.spelling) > 4 or is_within):
        return True
    if not _stands_alone(mention, among_codes=organization.is_umbrella):
        return False
    if organization.is_umbrella:
        return is_long or is_a_university or agrees.country or agrees.city or agrees.at_home
    if is_a_university:
        terms = mention.text.terms
        is_its_department = "university" not in terms and not set(terms).isdisjoint(_UNITS)
        is_unplaced = not any(place.is_address for place in mention.where.places)
        is_near = is_unplaced or ((agrees.at_home or agrees.country) and not agrees.other_city)
        if agrees.city or (is_its_department and is_near):
            return True
    places = mention.where.places
    is_at_its_seat = any(each.is_address and each.phrase == organization.city for each in places)
    return is_funder and (is_at_its_seat or is_unique)


def _stands_alone(mention: Mention, *, among_codes: bool) -> bool:
    """Whether no word runs into it. A national body stands among codes: "UMR CNRS 8076"."""
    text, where, start, end = mention
    return all(
        not 0 <= at < len(text.terms)
        or text.gaps[gap] >= AND
        or at in where.positions
        or (among_codes and _is_a_code_or_name(text, at))
        for at, gap in ((start - 1, start), (end, end))
    )


def _is_a_code_or_name(text: Text, at: int) -> bool:
    is_a_code = text.written[at].isupper() and len(text.written[at]) <= 6
    return is_a_code or text.terms[at] in ("university", "unit", "unite")
