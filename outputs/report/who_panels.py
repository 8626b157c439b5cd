"""The report's panels on institutions, countries, funders and licences."""

from dataclasses import replace

import duckdb

from crossduck.core.messages import counted
from crossduck.outputs.report.panel import TOP, Figure, Panel, ranking, share
from crossduck.warehouse.queries import count, records, single_value
from crossduck.warehouse.tables.ror import ROR_DUMP_URL


def summarise(db: duckdb.DuckDBPyConnection) -> None:
    """Work out once what several figures need."""
    db.execute("""
        CREATE TEMP TABLE report_places AS
        SELECT DISTINCT doi, ror_id, country_code,
            CASE WHEN ror_id IS NOT NULL THEN coalesce(organization, affiliation) END AS name
        FROM report_affiliations;

        CREATE TEMP TABLE report_funders AS
        SELECT coalesce(funder_doi, ror_id) AS id, doi, min(funder_name) AS name
        FROM report_funding
        GROUP BY id, doi, CASE WHEN coalesce(funder_doi, ror_id) IS NULL THEN funder_name END""")


def funder_figure(db: duckdb.DuckDBPyConnection) -> Figure:
    funders, funded = db.execute(
        "SELECT count(DISTINCT id), count(DISTINCT doi) FROM report_funders WHERE id IS NOT NULL"
    ).fetchall()[0]
    return Figure("Funders with an id", funders, f"on {counted(funded, 'work')}")


def top_institutions(db: duckdb.DuckDBPyConnection) -> Panel:
    rows = records(
        db,
        f"""
        SELECT coalesce(min(name), ror_id) AS label, ror_id AS detail,
            count(DISTINCT doi) AS value
        FROM report_places WHERE ror_id IS NOT NULL
        GROUP BY ror_id ORDER BY value DESC, label, detail LIMIT {TOP}""",
    )
    caveat = _affiliation_caveat(db, "ror_id", "can be linked to an organisation")
    if _has_ror(db):
        caveat += " Links that were not deposited are matched from names, and a few are wrong."
    else:
        caveat += (
            " ROR, the registry of organisations, is not loaded, so only deposited ids count. "
            "Loading it links affiliations and funders by their names: download the dump from "
            f"{ROR_DUMP_URL} and run crossduck load on the zip."
        )
    note = f"Works with a contributor at each. Sub-units count apart from their parent. {caveat}"
    empty = f"No affiliation is linked to an organisation. {caveat}"
    return ranking("Top institutions", note, empty, ("Institution", "ROR id", "Works"), rows)


def top_countries(db: duckdb.DuckDBPyConnection) -> Panel:
    rows = records(
        db,
        f"""
        WITH top AS (
            SELECT country_code, count(DISTINCT doi) AS value FROM report_places
            WHERE country_code IS NOT NULL
            GROUP BY country_code ORDER BY value DESC, country_code LIMIT {TOP}
        )
        SELECT coalesce(mode(country ORDER BY country), country_code) AS label,
            country_code AS detail, value
        FROM top LEFT JOIN organizations USING (country_code)
        GROUP BY country_code, value ORDER BY value DESC, country_code""",
    )
    caveat = _affiliation_caveat(db, "country_code", "can be placed in a country")
    if not _has_ror(db):
        caveat += " Loading ROR adds the countries of the organisations that it links."
    note = f"Works with a contributor in each; a work counts once for each country. {caveat}"
    empty = f"No affiliation has a country. {caveat}"
    return ranking("Top countries", note, empty, ("Country", "Code", "Works"), rows)


def _has_ror(db: duckdb.DuckDBPyConnection) -> bool:
    return bool(single_value(db, "SELECT EXISTS (FROM organizations)"))


def _affiliation_caveat(db: duckdb.DuckDBPyConnection, column: str, known_as: str) -> str:
    total = count(db, "SELECT count(*) FROM report_works")
    stated = count(db, "SELECT count(DISTINCT doi) FROM report_places")
    known = count(db, f"SELECT count(DISTINCT doi) FROM report_places WHERE {column} IS NOT NULL")
    return (
        "Counts are lower bounds, as some large publishers deposit no affiliations: "
        f"{stated:,} of {counted(total, 'work')} here ({share(stated, total)}) carry any, "
        f"and {known:,} {known_as}."
    )


def top_funders(db: duckdb.DuckDBPyConnection) -> Panel:
    rows = records(
        db,
        f"""
        SELECT coalesce(mode(name ORDER BY name), id) || if(id IS NULL, ' (no id)', '') AS label,
            coalesce(id, 'none') AS detail, count(DISTINCT doi) AS value
        FROM report_funders WHERE coalesce(id, name) IS NOT NULL
        GROUP BY id, CASE WHEN id IS NULL THEN name END
        ORDER BY value DESC, label, detail LIMIT {TOP}""",
    )
    funded = count(db, "SELECT count(DISTINCT doi) FROM report_funders")
    total = count(db, "SELECT count(*) FROM report_works")
    note = (
        f"Works for each funder; {funded:,} of {total:,} ({share(funded, total)}) state any "
        "funding. Sub-units count apart from their agency. Some ids are inferred from names."
    )
    return ranking("Top funders", note, "No work names a funder.", ("Funder", "Id", "Works"), rows)


def open_licences(db: duckdb.DuckDBPyConnection) -> Panel:
    total = count(db, "SELECT count(*) FROM report_works")
    licences = db.execute("""
        SELECT license, count(*) FROM report_open_access WHERE is_open
        GROUP BY 1 ORDER BY 2 DESC, 1""").fetchall()
    rows = [{"label": name, "detail": share(n, total), "value": n} for name, n in licences]
    is_open = sum(n for _, n in licences)
    caveat = "Free copies without such a licence cannot be seen here."
    note = (
        f"{is_open:,} of {counted(total, 'work')} ({share(is_open, total)}) have an open licence "
        f"that has started. {caveat}"
    )
    empty = f"No work has an open licence that has started. {caveat}"
    panel = ranking("Open access", note, empty, ("Licence", "Share", "Works"), rows)
    return replace(panel, is_wide=True)
