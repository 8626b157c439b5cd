"""What each node is called, and where it leads."""

import textwrap
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import duckdb

from crossduck.core.messages import printable
from crossduck.outputs.network.kinds import Kind
from crossduck.outputs.network.reference_names import commonest, family_name, year_in
from crossduck.transforms.matching.countries import COUNTRIES
from crossduck.warehouse.queries import records

# So many of a work's references vote on its label.
_VOTERS = 25
_LONGEST_TEXT = 400
_LONGEST_NAME = 40


@dataclass(frozen=True)
class Node:
    id: str
    label: str
    weight: int | None
    title: str | None = None
    year: int | None = None
    url: str | None = None


def describe_nodes(db: duckdb.DuckDBPyConnection, kind: Kind) -> list[Node]:
    """Those of network_nodes, by rank."""
    return _DESCRIBERS[kind.nodes](db)


def _works(db: duckdb.DuckDBPyConnection) -> list[Node]:
    rows = records(
        db,
        f"""SELECT id, weight, left(title, {_LONGEST_TEXT}) AS title, author,
            plausible_year(published_year) AS year
        FROM network_nodes LEFT JOIN works ON doi = id
        LEFT JOIN (
            SELECT doi AS id, min_by(coalesce(family, name), (kind, position)) AS author
            FROM work_contributors
            WHERE kind IN ('author', 'editor') AND doi IN (SELECT id FROM network_nodes)
            GROUP BY doi
        ) USING (id)
        ORDER BY number""",
    )
    unnamed = [row["id"] for row in rows if not (row["author"] or row["title"])]
    references = _references_to(db, unnamed) if unnamed else {}
    return [_work(**row | _as_cited(references.get(row["id"]))) for row in rows]


def _references_to(db: duckdb.DuckDBPyConnection, dois: list[str]) -> dict[str, list[Any]]:
    """Those that name an author come first, and the order of loading plays no part."""
    query = f"""
        SELECT l.cited_doi, min_by(
            {{'author': left(author, {_LONGEST_TEXT}), 'year': plausible_year(year),
                'title': left(coalesce(article_title, volume_title), {_LONGEST_TEXT}),
                'text': left(unstructured, {_LONGEST_TEXT})}},
            (coalesce(author, unstructured) IS NULL, doi, position), {_VOTERS})
        FROM (FROM reference_links WHERE cited_doi IN (SELECT unnest(?::VARCHAR[]))) AS l
        JOIN work_references USING (doi, position) GROUP BY ALL"""
    return dict(db.execute(query, [dois]).fetchall())


def _as_cited(references: list[Any] | None) -> dict[str, Any]:
    if not references:
        return {}
    years = Counter(filter(None, (each["year"] or year_in(each["text"]) for each in references)))
    title = commonest(each["title"] for each in references)
    return {
        "author": commonest(family_name(each["author"], each["text"]) for each in references),
        "year": min(years, key=lambda year: (-years[year], year), default=None),
        "title": title or commonest(each["text"] for each in references),
    }


def _work(
    id: str, weight: int | None, title: str | None, author: str | None, year: int | None
) -> Node:
    if author and author.isupper():
        author = author.title()
    name = textwrap.shorten(author or title or "", _LONGEST_NAME, placeholder="…").strip("…")
    label = f"{name} ({year})" if name and year else name or id
    return _node(id, label, weight, title, year)


def _institutions(db: duckdb.DuckDBPyConnection) -> list[Node]:
    query = """SELECT id, name, weight, nullif(concat_ws(', ', city, country), '')
        FROM network_nodes LEFT JOIN organizations ON ror_id = id ORDER BY number"""
    return [_node(*row) for row in db.execute(query).fetchall()]


def _countries(db: duckdb.DuckDBPyConnection) -> list[Node]:
    names = dict(reversed(COUNTRIES))
    rows = db.execute("SELECT id, weight FROM network_nodes ORDER BY number").fetchall()
    return [_node(code, names.get(code), weight) for code, weight in rows]


def _funders(db: duckdb.DuckDBPyConnection) -> list[Node]:
    query = f"""
        SELECT id, left(coalesce(funders.name, funder_name), {_LONGEST_TEXT}), weight
        FROM network_nodes LEFT JOIN funders ON funder_doi = id
        LEFT JOIN (
            SELECT id, funder_name FROM network_rows SEMI JOIN network_nodes USING (id)
            WHERE funder_name IS NOT NULL GROUP BY id, funder_name
            QUALIFY row_number() OVER (PARTITION BY id ORDER BY count(*) DESC, funder_name) = 1
        ) USING (id)
        ORDER BY number"""
    return [_node(*row) for row in db.execute(query).fetchall()]


def _node(
    id: str,
    label: str | None,
    weight: int | None,
    title: str | None = None,
    year: int | None = None,
) -> Node:
    is_doi, is_ror = id.startswith("10."), id.startswith("https://ror.org/")
    url = f"https://doi.org/{quote(id)}" if is_doi else id if is_ror else None
    return Node(id, printable(label or id), weight, title and printable(title), year, url)


_DESCRIBERS: dict[str, Callable[[duckdb.DuckDBPyConnection], list[Node]]] = {
    "works": _works,
    "institutions": _institutions,
    "countries": _countries,
    "funders": _funders,
}
