"""Web of Science plain text, as bibliometrix reads it.

It finds a local citation where a CR's author, year, source and DOI equal a record's AU, PY, J9
and DI. So the same functions write both, from the same record.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from crossduck.outputs.export.bibliography.work_types import type_names
from crossduck.outputs.export.bibliography.works import (
    CHOSEN,
    HAS_A_NAME,
    PERSON,
    Row,
    distinct,
    full_title,
    one_line,
    page_range,
)

_ANONYMOUS = "[Anonymous]"
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_SOURCE = """coalesce(
    short_container_title, container_title,
    if(type = 'posted-content', publisher, title), publisher, 'Unknown')"""
_LINKS = f"FROM reference_links WHERE doi IN (FROM {CHOSEN})"
_AS_WRITTEN = "name, year, source, volume, page, text"
_REFERENCES = f"""
    WITH written AS MATERIALIZED (
        SELECT
            doi, position, l.cited_doi, author AS name, year, volume, first_page AS page,
            coalesce(journal_title, volume_title, series_title, article_title) AS source,
            if(author IS NULL OR year IS NULL, unstructured, NULL) AS text
        FROM work_references
        LEFT JOIN (SELECT doi, position, cited_doi {_LINKS}) l USING (doi, position)
        WHERE doi IN (FROM {CHOSEN}) AND l.cited_doi IS DISTINCT FROM doi
    ), first_authors AS (
        SELECT doi, {PERSON} FROM work_contributors
        WHERE kind = 'author' AND {HAS_A_NAME} AND doi IN (SELECT cited_doi FROM written)
        QUALIFY row_number() OVER (PARTITION BY doi ORDER BY position) = 1
    ), cited AS (
        SELECT
            doi AS cited_doi, {PERSON}, plausible_year(published_year) AS year,
            {_SOURCE} AS source, volume, page, true AS is_loaded
        FROM works LEFT JOIN first_authors USING (doi)
        WHERE doi IN (SELECT cited_doi FROM written)
        UNION ALL BY NAME
        -- One wording for each DOI, or its citations would be counted apart.
        SELECT cited_doi, {_AS_WRITTEN} FROM written
        WHERE cited_doi IS NOT NULL AND cited_doi NOT IN (SELECT doi FROM works)
        GROUP BY cited_doi, {_AS_WRITTEN}
        QUALIFY row_number() OVER (
            PARTITION BY cited_doi
            ORDER BY name IS NULL, year IS NULL, coalesce(source, text) IS NULL, count(*) DESC,
                {_AS_WRITTEN}
        ) = 1
    )
    SELECT doi, position, cited.* FROM written JOIN cited USING (cited_doi)
    UNION ALL BY NAME
    FROM written WHERE cited_doi IS NULL AND coalesce(name, source, text) IS NOT NULL"""
LISTS = {
    "references": _REFERENCES,
    "as_cited": f"""
        SELECT doi, 1 AS position, {_SOURCE} AS source,
            doi IN (SELECT cited_doi {_LINKS} AND contains(cited_doi, ';')) AS is_escaped
        FROM works""",
    "addresses": """
        SELECT doi, position, contributor_position, affiliation, organization, country
        FROM affiliations LEFT JOIN (
            SELECT country_code, min(country) AS country FROM organizations GROUP BY ALL
        ) USING (country_code)
        WHERE kind = 'author' AND coalesce(affiliation, organization) IS NOT NULL""",
    "funding": """
        SELECT doi, 1 AS position, coalesce(funder_name, funder_doi, ror_id) AS funder, award
        FROM funding""",
}


def entries(works: Iterable[Row]) -> Iterator[str]:
    yield "FN Crossref metadata, written by crossduck\nVR 1.0\n"
    for work in works:
        for tag, value in _fields(work).items():
            if lines := [*filter(None, map(one_line, value if type(value) is list else [value]))]:
                yield f"{tag} " + "\n   ".join(lines) + "\n"
        yield "ER\n\n"
    yield "EF\n"


def _fields(work: Row) -> dict[str, object]:
    [as_cited], kind = work["as_cited"], type_names(work["type"], work["subtype"])
    first_page, last_page = page_range(work["page"])
    issns = sorted(work["issns"], key=lambda issn: issn["type"] != "print")
    electronic = distinct([issn for issn in issns if issn["type"] == "electronic"], "issn")
    references = list(dict.fromkeys(map(_cited_reference, work["references"])))
    return {
        "PT": kind.publication,
        "AU": [_short_name(person) for person in work["authors"]] or _ANONYMOUS,
        "AF": [_full_name(person) for person in work["authors"]] or _ANONYMOUS,
        "BE": [_short_name(person) for person in work["editors"]],
        "TI": full_title(work) or "[Untitled]",
        "SO": (work["container_title"] or as_cited["source"]).upper(),
        "DT": kind.document + "; Retracted Publication" * (work["status"] == "retracted"),
        "AB": work["abstract"],
        "C1": _addresses(work),
        "C3": _listed(distinct(work["addresses"], "organization")),
        "OI": _listed(f"{_full_name(a)}/{a['orcid'][-19:]}" for a in work["authors"] if a["orcid"]),
        "FU": _listed(_funders(work["funding"])),
        "CR": references,
        "NR": len(references),
        "TC": work["cited_by_count"],
        "PU": work["publisher"],
        "SN": next((issn["issn"] for issn in issns if issn["issn"] not in electronic), None),
        "EI": next(iter(electronic), None),
        "BN": _listed(distinct(work["isbns"], "isbn")),
        "J9": _source(as_cited["source"]),
        "JI": work["short_container_title"],
        "PD": work["month"] and f"{_MONTHS[work['month'] - 1]} {work['day'] or ''}",
        "PY": work["year"],
        "VL": work["volume"],
        "IS": work["issue"],
        "BP": first_page,
        "EP": last_page,
        "AR": work["article_number"],
        "DI": _escaped(work["doi"]) if as_cited["is_escaped"] else work["doi"],
        "SC": _listed(distinct(work["subjects"], "subject")),
        "UT": f"CROSSREF:{_escaped(work['doi'])}",
    }


def _cited_reference(cited: Row) -> str:
    doi = cited["cited_doi"] and f"DOI {_escaped(cited['cited_doi'])}"
    if cited["text"]:
        return ", ".join(filter(None, (one_line(cited["text"].replace(";", ",")), doi)))
    author = _short_name(cited) if cited["is_loaded"] else _written_name(cited["name"])
    volume, page = _plain(cited["volume"]), _plain(page_range(cited["page"])[0])
    parts = (
        author.replace(",", "") or _ANONYMOUS,
        cited["year"],
        _source(cited["source"]),
        volume and f"V{volume}",
        page and f"P{page}",
        doi,
    )
    return ", ".join(map(str, filter(None, parts)))


def _escaped(doi: str) -> str:
    """A semicolon parts references. The resolver takes a DOI this way too."""
    return doi.replace(";", "%3B")


@lru_cache(maxsize=50_000)
def _plain(text: str | None) -> str:
    """Without the signs that bibliometrix splits at, or drops on one side only."""
    return one_line(re.sub(r"[][,;.]", " ", text or ""))


def _source(source: str | None) -> str:
    return _plain(source).upper()


def _short_name(person: Row) -> str:
    if not (family := _plain(person["family"])):
        return _plain(person["name"] or person["given"]) or _ANONYMOUS
    words = re.findall(r"[^\W\d_]+", person["given"] or "")
    # JA is two initials already, and JANE is not.
    initials = "".join(word if word.isupper() and len(word) < 3 else word[0] for word in words)
    return f"{family}, {initials.upper()}" if initials else family


def _full_name(person: Row) -> str:
    given = one_line(re.sub(r"[][,;]", " ", person["given"] or ""))
    family = _plain(person["family"])
    return f"{family}, {given}" if family and given else _short_name(person)


def _written_name(author: str | None) -> str:
    """References have `D Card` as often as `Card D`."""
    words = _plain(author).split()
    if len(words) > 1 and words[0].isupper() and len(words[0]) < 4 and not words[-1].isupper():
        return " ".join([*words[1:], words[0]])
    return " ".join(words)


def _addresses(work: Row) -> list[str]:
    """Each ends in its country and a full stop, by which bibliometrix finds both."""
    names = {person["position"]: _full_name(person) for person in work["authors"]}
    by_author: dict[tuple[int, int], list[Row]] = {}
    for row in work["addresses"]:
        by_author.setdefault((row["contributor_position"], row["position"]), []).append(row)
    authors: dict[str, dict[str, None]] = {}
    for (author, _), rows in sorted(by_author.items()):
        parts = re.split("[,;]", rows[0]["affiliation"] or rows[0]["organization"])
        address = ", ".join(filter(None, (_plain(re.sub(r"\.(?! )", "", each)) for each in parts)))
        if len(countries := distinct(rows, "country")) == 1 and not address.endswith(countries[0]):
            address += f", {_plain(countries[0])}"
        authors.setdefault(address, {})[names.get(author, _ANONYMOUS)] = None
    return [f"[{'; '.join(names)}] {address}." for address, names in authors.items() if address]


def _funders(funding: list[Row]) -> Iterator[str]:
    for funder in distinct(funding, "funder"):
        awards = distinct([row for row in funding if row["funder"] == funder], "award")
        yield f"{funder} [{', '.join(awards)}]" if awards else funder


def _listed(values: Iterable[str]) -> str:
    return "; ".join(value.replace(";", ",") for value in values)
