"""The tables against a plain-Python reading of the same real JSON."""

import html
import re
from datetime import date, datetime, timedelta

import pytest

from crossduck.transforms.cleaning.clean import plain_string
from crossduck.warehouse.storage.access import reading
from tests.support.common import REAL_SETS, data_tables, latest_real_records, query

pytestmark = pytest.mark.real_data

KINDS = ("author", "editor", "chair", "translator")
NOT_PLAIN = r"<[A-Za-z/!?]|&#?\w+;|[\0-\x08\x0e-\x1b\x7f-\x9f]|[Â-ß][\xa0-\xbf]|Ã |â€"


def text(value):
    return (value or "").strip() or None


def prose(value):
    """Only values with markup, entities or garbled letters are left to the product's cleaning."""
    if re.search(NOT_PLAIN, value or ""):
        return plain_string(value)
    return " ".join((value or "").split()) or None


def kept_text(value):
    """As `kept`, of a column whose original is not copied for trimming alone."""
    return text(value) if prose(value) == text(value) else value


def kept(value):
    """What `coalesce(x_raw, x)` gives: the deposited value."""
    return value or None


def at(record, path):
    for key in path.split("."):
        record = (record or {}).get(key)
    return record


def day(value):
    parts = [part for part in (value or {}).get("date-parts", [[]])[0] if part is not None]
    if not parts:
        return None, None
    try:
        return date(*[*parts, 1, 1][:3]), ("year", "month", "day")[len(parts) - 1]
    except ValueError:
        return day({"date-parts": [parts[:-1]]})


def moment(value):
    if not value:
        return None
    if "timestamp" in value:
        return datetime(1970, 1, 1) + timedelta(milliseconds=value["timestamp"])
    return datetime.fromisoformat(value["date-time"]).replace(tzinfo=None)


def numbered(record, key):
    found = record.get(key) or []
    return enumerate(found if isinstance(found, list) else [found], 1)


def texts(item, paths):
    return [(text if re.search("URL|key", p) else prose)(at(item, p)) for p in paths.split()]


def ror(item):
    ids = [entry["id"] for entry in item.get("id", []) if entry["id-type"] == "ROR"]
    return f"https://ror.org/{ids[0][-9:]}" if ids else None


def first(values):
    return next((value for value in values or [] if value.strip()), None)


def works(w):
    published = day(w.get("published")) if day(w.get("published"))[0] else day(w.get("issued"))
    yield (
        *texts(w, "type publisher volume issue page article-number language resource.primary.URL"),
        *(first(w.get(key)) for key in ("title", "subtitle", "container-title")),
        kept(w.get("abstract")),
        int(w["member"].rpartition("/")[2]) if "member" in w else None,
        w["prefix"].rpartition("/")[2],
        *published,
        *day(w.get("published-print")),
        *day(w.get("accepted")),
        *(moment(w.get(key)) for key in ("created", "deposited", "indexed")),
        w.get("is-referenced-by-count", w.get("cited-count")),
        w.get("references-count") if w.get("reference-count") is None else w["reference-count"],
    )


def references(w):
    fields = "key author article-title journal-title volume-title volume first-page"
    for n, r in numbered(w, "reference"):
        identifiers = (kept(r.get(key)) for key in ("DOI", "year", "ISSN"))
        yield n, kept_text(r.get("unstructured")), *texts(r, fields), *identifiers


def funders(w):
    for n, f in numbered(w, "funder"):
        yield n, prose(f.get("name")), kept(f.get("DOI")), ror(f)


def awards(w):
    for n, f in numbered(w, "funder"):
        yield from ((n, m, text(award)) for m, award in numbered(f, "award") if text(award))


def assertions(w):
    fields = "name label value group.name group.label URL explanation.URL"
    return ((n, *texts(a, fields), a.get("order")) for n, a in numbered(w, "assertion"))


def contributors(w):
    for kind in KINDS:
        for n, p in numbered(w, kind):
            roles = [role["role"] for role in p.get("role", [])] or None
            names = texts(p, "given family name suffix sequence")
            yield kind, n, *names, p.get("ORCID", "")[-19:] or None, roles


def affiliations(w):
    for kind in KINDS:
        for n, p in numbered(w, kind):
            for m, a in numbered(p, "affiliation"):
                yield kind, n, m, prose(a.get("name")), ror(a)


def institutions(w):
    return ((n, prose(i.get("name")), ror(i)) for n, i in numbered(w, "institution"))


def licenses(w):
    for n, x in numbered(w, "license"):
        yield n, *texts(x, "URL content-version"), moment(x.get("start")), x["delay-in-days"]


def links(w):
    fields = "URL content-type content-version intended-application"
    return ((n, *texts(x, fields)) for n, x in numbered(w, "link"))


def updates(w):
    for side in ("update-to", "updated-by"):
        yield from (
            (side, n, u["DOI"], u["type"], moment(u["updated"])) for n, u in numbered(w, side)
        )


def relations(w):
    for kind in w.get("relation", {}):
        yield from (
            (kind, n, kept(r["id"]), r["id-type"]) for n, r in numbered(w["relation"], kind)
        )


def subjects(w):
    return ((n, prose(subject)) for n, subject in numbered(w, "subject"))


def events(w):
    if event := w.get("event"):
        yield *texts(event, "name location acronym"), *day(event.get("start"))


def raw(*columns):
    return ", ".join(f"coalesce({column}_raw, {column}::VARCHAR)" for column in columns)


READINGS = {
    "works": (
        works,
        "type, publisher, volume, issue, page, article_number, language, resource_url, "
        f"{raw('title', 'subtitle', 'container_title', 'abstract')}, member_id, prefix, "
        "published_date, published_precision, published_print_date, published_print_precision, "
        "accepted_date, accepted_precision, created_at, deposited_at, indexed_at, "
        "cited_by_count, reference_count",
    ),
    "work_references": (
        references,
        f"position, {raw('unstructured')}, key, author, article_title, journal_title, "
        "volume_title, volume, first_page, coalesce(cited_doi_raw, "
        "CASE WHEN cited_doi_source IN ('publisher', 'crossref') THEN cited_doi END), "
        f"{raw('year', 'issn')}",
    ),
    "work_funders": (funders, f"position, name, {raw('funder_doi')}, ror_id"),
    "work_awards": (awards, "funder_position, position, award"),
    "work_assertions": (
        assertions,
        "position, name, label, value, group_name, group_label, url, explanation_url, "
        "display_order",
    ),
    "work_contributors": (
        contributors,
        "kind, position, given, family, name, suffix, sequence, orcid, roles",
    ),
    "work_affiliations": (affiliations, "kind, contributor_position, position, name, ror_id"),
    "work_institutions": (institutions, "position, name, ror_id"),
    "work_licenses": (licenses, "position, url, content_version, start_at, delay_in_days"),
    "work_links": (links, "position, url, content_type, content_version, intended_application"),
    "work_updates": (updates, f"direction, position, {raw('other_doi', 'type')}, updated_at"),
    "work_relations": (relations, f"relation, position, {raw('related_id')}, id_type"),
    "work_subjects": (subjects, "position, subject"),
    "work_events": (events, "name, location, acronym, start_date, start_precision"),
}


@pytest.fixture(scope="module")
def winners(real_data):
    return latest_real_records(real_data)


@pytest.mark.parametrize("table", READINGS)
def test_table_equals_a_plain_reading(real_home, winners, table):
    read, columns = READINGS[table]
    expected = sorted(repr((doi, *row)) for doi, record in winners.items() for row in read(record))
    found = sorted(map(repr, query(real_home, f"SELECT doi, {columns} FROM {table}")))
    assert expected
    assert sorted(set(found) ^ set(expected))[:6] == []
    assert len(found) == len(expected)


def test_cleaned_values_equal_a_plain_cleaning(real_home, winners):
    with reading(real_home) as db:
        titles = dict(db.sql("SELECT doi, title FROM works").fetchall())
        issns = set(db.sql("SELECT doi, issn FROM work_issns").fetchall())
        cited = db.sql("SELECT doi, position, cited_doi, year FROM work_references").fetchall()
        tagged = db.sql(
            r"SELECT doi FROM works WHERE regexp_matches(concat(title, abstract, container_title), "
            r"'</[a-z]|<jats|<mml|&amp;|&lt;|\n')"
        ).fetchall()
    assert tagged == []
    for doi, record in winners.items():
        if (title := first(record.get("title"))) and not re.search(
            r"<|&.*&|&amp;\S|[\0-\x1f\x7f-\x9f]|Â£", title
        ):
            assert titles[doi] == " ".join(html.unescape(title).split())
    assert issns == {(doi, i[-9:]) for doi, w in winners.items() for i in w.get("ISSN") or []}
    for doi, position, cited_doi, year in cited:
        reference = winners[doi]["reference"][position - 1]
        if re.fullmatch(r"10\.\d+/[\w.()/-]+", reference.get("DOI", ""), re.ASCII):
            assert cited_doi == reference["DOI"].lower()
        if re.fullmatch(r"[12]\d{3}[a-z]?", reference.get("year", "")):
            assert year == int(reference["year"][:4])


def test_all_real_sets_load_whole(real_home):
    held = "SELECT doi FROM works UNION ALL SELECT DISTINCT doi FROM ops.set_aside"
    assert query(real_home, f"SELECT count(*), count(DISTINCT doi) FROM ({held})") == [
        (20012, 20012)
    ]
    assert query(real_home, "SELECT status, records_read, records_quarantined FROM ops.loads") == [
        ("loaded", 27092, 0)
    ]
    assert query(real_home, "FROM ops.unknown_fields") == []
    jced = "SELECT count(*) FROM work_references WHERE doi = '10.1021/acs.jced.8b00433'"
    assert query(real_home, jced) == [(59,)]


def test_sample_counts_and_the_same_tables_by_another_road(
    load, home, real_data, real_home, monkeypatch
):
    monkeypatch.setenv("CROSSDUCK_LOAD_SHARD_MEGABYTES", "25")
    load(real_data / "sample-2024")
    tables = ("works", "work_references", "work_funders", "work_assertions")
    assert [query(home, f"SELECT count(*) FROM {t}")[0][0] for t in tables] == [
        *(6000, 107247, 1105, 6077)
    ]
    load(*(real_data / name for name in REAL_SETS))
    assert data_tables(home, load_ids=False) == data_tables(real_home, load_ids=False)
