"""The child tables of a work."""

from collections.abc import Iterable

import polars as pl

from crossduck.transforms.cleaning import clean
from crossduck.transforms.cleaning.markup import plain_citation
from crossduck.transforms.cleaning.updates import update_type
from crossduck.transforms.works.assertions import category
from crossduck.transforms.works.columns import Rule, field, identifiers, list_rows, texts, to_table
from crossduck.transforms.works.reference_links import link_references
from crossduck.warehouse.tables import Table, grants, people, publishing, scholarship

Tables = dict[str, pl.DataFrame]

_ITEM = pl.col("item")
_NO_TEXT = pl.lit(None, pl.String)


def references(records: pl.DataFrame) -> Tables:
    rows = list_rows(records, pl.col("reference"), "doi")
    by_crossref = pl.col("doi-asserted-by").str.to_lowercase() == "crossref"
    deposited = to_table(
        rows,
        scholarship.REFERENCES,
        cited_doi=clean.doi,
        cited_doi_source=pl.when(by_crossref)
        .then(pl.lit("crossref"))
        .otherwise(pl.lit("publisher")),
        arxiv_id=_NO_TEXT,
        year=clean.reference_year,
        issn=clean.issn,
        isbn=clean.isbn,
        unstructured=plain_citation,
    ).with_columns(
        _unless_only_trimmed("unstructured"),
        cited_doi_source=pl.when(pl.col("cited_doi").is_not_null()).then("cited_doi_source"),
    )
    return {scholarship.REFERENCES.name: link_references(deposited)}


def funders(records: pl.DataFrame) -> Tables:
    rows = list_rows(records, pl.col("funder"), "doi")
    listed = pl.col("award").fill_null([])
    detailed = pl.col("award-info").list.eval(
        pl.element().struct.field("award-number").explode().drop_nulls()
    )
    awards = list_rows(
        rows.rename({"position": "funder_position"}).with_columns(listed=listed),
        pl.col("listed").list.concat(detailed.fill_null([])),
        "doi",
        "funder_position",
        "listed",
    ).filter(
        clean.text(_ITEM).is_not_null(),
        (pl.col("position") <= pl.col("listed").list.len())
        | ~pl.col("listed").list.contains(_ITEM),
    )
    is_extra = pl.col("position") > pl.col("listed").list.len()
    after_listed = pl.col("listed").list.len() + is_extra.cum_sum().over("doi", "funder_position")
    awards = awards.with_columns(
        position=pl.when(is_extra).then(after_listed).otherwise("position")
    )
    awards = awards.with_columns(award=clean.text(_ITEM)).join(
        _grant_dois(rows), on=["doi", "funder_position", "award"], how="left", maintain_order="left"
    )
    return {
        scholarship.FUNDERS.name: to_table(
            rows,
            scholarship.FUNDERS,
            award_ids=identifiers(_all_ids(pl.col("award-info"))),
            **_funder_rules(""),
        ),
        scholarship.AWARDS.name: to_table(awards, scholarship.AWARDS, award=pl.col("award")),
    }


def _grant_dois(funder_rows: pl.DataFrame) -> pl.DataFrame:
    """The DOI that award-info gives beside each award number."""
    key = ("doi", "funder_position")
    infos = list_rows(funder_rows.rename({"position": key[1]}), pl.col("award-info"), *key)
    infos = infos.with_columns(grant_doi=clean.doi(_first_id(pl.col("id"), "DOI")))
    return (
        list_rows(infos.drop_nulls("grant_doi"), pl.col("award-number"), *key, "grant_doi")
        .select(*key, "grant_doi", award=clean.text(_ITEM))
        .unique([*key, "award"], keep="first", maintain_order=True)
    )


def assertions(records: pl.DataFrame) -> Tables:
    rows = list_rows(records, pl.col("assertion"), "doi")
    table = to_table(rows, scholarship.ASSERTIONS, category=_NO_TEXT)
    return {
        scholarship.ASSERTIONS.name: table.with_columns(
            _unless_only_trimmed("value"), category=category()
        )
    }


def contributors(records: pl.DataFrame) -> Tables:
    rows = _rows_of_kinds(records, people.CONTRIBUTOR_KINDS, "kind", "doi")
    affiliations = list_rows(
        rows.rename({"position": "contributor_position"}),
        pl.col("affiliation"),
        "doi",
        "kind",
        "contributor_position",
    )
    institutions = list_rows(records, pl.col("institution"), "doi")
    ror = _first_ror(pl.col("id"))
    return {
        people.CONTRIBUTORS.name: to_table(rows, people.CONTRIBUTORS, orcid=clean.orcid),
        people.AFFILIATIONS.name: to_table(affiliations, people.AFFILIATIONS, ror_id=ror),
        people.INSTITUTIONS.name: to_table(institutions, people.INSTITUTIONS, ror_id=ror),
    }


def updates(records: pl.DataFrame) -> Tables:
    rows = _rows_of_kinds(records, ("update-to", "updated-by"), "direction", "doi")
    table = to_table(rows, scholarship.UPDATES, other_doi=clean.doi, type=update_type)
    return {scholarship.UPDATES.name: table}


def relations(records: pl.DataFrame) -> Tables:
    kinds = list_rows(records, pl.col("relation"), "doi").rename({"key": "relation"})
    rows = list_rows(kinds, pl.col("value"), "doi", "relation")
    is_doi = pl.col("id-type").str.to_lowercase() == "doi"
    related = pl.when(is_doi).then(clean.doi(pl.col("id"))).otherwise(clean.text(pl.col("id")))
    table = to_table(rows, scholarship.RELATIONS, related_id=related)
    return {scholarship.RELATIONS.name: table}


def standard_numbers(records: pl.DataFrame) -> Tables:
    return {
        publishing.ISSNS.name: _numbers(records, "issn", clean.issn(pl.col("value"))),
        publishing.ISBNS.name: _numbers(records, "isbn", clean.isbn(pl.col("value"))),
    }


def projects(records: pl.DataFrame) -> Tables:
    rows = list_rows(records, pl.col("project"), "doi")
    parents = rows.rename({"position": "project_position"})
    funding = list_rows(parents, pl.col("funding"), "doi", "project_position")
    persons = _rows_of_kinds(parents, grants.INVESTIGATOR_KINDS, "kind", "doi", "project_position")
    rors = pl.col("affiliation").list.eval(_first_ror(pl.element().struct.field("id")))
    return {
        grants.PROJECTS.name: to_table(rows, grants.PROJECTS),
        grants.PROJECT_FUNDING.name: to_table(
            funding, grants.PROJECT_FUNDING, **_funder_rules("funder.")
        ),
        grants.INVESTIGATORS.name: to_table(
            persons,
            grants.INVESTIGATORS,
            orcid=clean.orcid,
            ror_ids=texts(rors),
            affiliation_ids=identifiers(_all_ids(pl.col("affiliation"))),
        ),
    }


def simple_tables(records: pl.DataFrame) -> Tables:
    def strings(key: str) -> pl.DataFrame:
        return list_rows(records, pl.col(key), "doi").filter(clean.text(_ITEM).is_not_null())

    alias = clean.work_doi(_ITEM).fill_null(clean.text(_ITEM))
    tables = {
        publishing.SUBJECTS.name: to_table(
            strings("subject"), publishing.SUBJECTS, subject=clean.plain_text(_ITEM)
        ),
        publishing.ALIASES.name: to_table(
            strings("aliases"),
            publishing.ALIASES,
            alias=alias,
            alias_raw=clean.raw_if_changed(_ITEM, alias),
        ),
    }
    for table in (
        publishing.LICENSES,
        publishing.LINKS,
        publishing.RESOURCES,
        publishing.CLINICAL_TRIALS,
        publishing.EVENTS,
        publishing.REVIEWS,
    ):
        tables[table.name] = to_table(_root_rows(records, table), table)
    return tables


def _unless_only_trimmed(name: str) -> pl.Expr:
    """A second copy of a long text is not worth a space at its end."""
    raw = pl.col(f"{name}_raw")
    return pl.when(clean.text(raw).ne_missing(pl.col(name))).then(raw)


def _root_rows(records: pl.DataFrame, table: Table) -> pl.DataFrame:
    (root,) = table.roots
    if root.endswith("[]"):
        return list_rows(records, field(root), "doi")
    return records.select("doi", root).drop_nulls(root).unnest(root)


def _rows_of_kinds(
    frame: pl.DataFrame, kinds: Iterable[str], kind_column: str, *carried: str
) -> pl.DataFrame:
    return pl.concat(
        list_rows(frame, pl.col(kind), *carried).with_columns(pl.lit(kind).alias(kind_column))
        for kind in kinds
    )


def _numbers(records: pl.DataFrame, name: str, cleaned: pl.Expr) -> pl.DataFrame:
    typed = list_rows(records, pl.col(f"{name}-type"), "doi")
    plain = list_rows(records, pl.col(name.upper()), "doi").rename({"item": "value"})
    typed, plain = (
        rows.filter(clean.text(pl.col("value")).is_not_null())
        .with_columns(cleaned.alias(name))
        .with_columns(same=pl.coalesce(name, "value"))
        for rows in (typed, plain)
    )
    extra = plain.join(typed, on=["doi", "same"], how="anti", maintain_order="left")
    return pl.concat([typed, extra], how="diagonal").select(
        "doi",
        pl.col("position").cum_count().over("doi").cast(pl.Int32),
        name,
        clean.raw_if_changed(pl.col("value"), pl.col(name)).alias(f"{name}_raw"),
        clean.text(pl.col("type")).alias("type"),
    )


def _all_ids(holders: pl.Expr) -> pl.Expr:
    return holders.list.eval(pl.element().struct.field("id").explode().drop_nulls())


def _first_id(ids: pl.Expr, id_type: str) -> pl.Expr:
    entry = pl.element().struct
    wanted = pl.when(entry.field("id-type").str.to_uppercase() == id_type).then(entry.field("id"))
    return ids.list.eval(wanted).list.drop_nulls().list.first()


def _first_ror(ids: pl.Expr) -> pl.Expr:
    return clean.ror_id(_first_id(ids, "ROR"))


def _funder_rules(below: str) -> dict[str, Rule]:
    ids = field(f"{below}id[]")
    deposited = pl.coalesce(clean.text(field(f"{below}DOI")), _first_id(ids, "DOI"))
    cleaned = clean.funder_doi(deposited)
    first_asserter = ids.list.first().struct.field("asserted-by")
    return {
        "funder_doi": cleaned,
        "funder_doi_raw": clean.raw_if_changed(deposited, cleaned),
        "ror_id": _first_ror(ids),
        "asserted_by": clean.text(pl.coalesce(field(f"{below}doi-asserted-by"), first_asserter)),
    }
